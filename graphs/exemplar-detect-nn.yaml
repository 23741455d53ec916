description: The nearest-neighbour baseline of exemplar-detect. Each exemplar's own features are its template.
extends: exemplar-detect
set: {svms.method: nearest, rescored.scoring: raw, rescored.vote: false, best.lowest: null}
