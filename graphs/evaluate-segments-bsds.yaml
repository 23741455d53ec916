description: Boundary precision-recall and segmentation covering, against several people's drawings by the BSDS rule.
extends: evaluate-segments
inputs:
  truth: {type: "Many[evaluate.Drawings]", doc: The groundTruth .mat files.}
nodes:
  lines: {use: evaluate.bsds_boundaries, boundaries: $boundaries, truth: $truth}
