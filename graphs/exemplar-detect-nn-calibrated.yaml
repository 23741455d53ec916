description: The nearest-neighbour baseline of exemplar-detect, with a sigmoid for each exemplar.
extends: exemplar-detect-nn
set: {rescored.scoring: calibrated, best.lowest: 0.5}
