description: The baseline of exemplar-detect that learns a distance for each exemplar, and calibrates it.
extends: exemplar-detect-nn-calibrated
set: {svms.method: distance}
