description: PASCAL VOC average precision of detections, and their precision-recall curves.
inputs:
  truth: {type: "Many[Boxes]", doc: The objects in each image.}
  detections: {type: "Many[Boxes]", keys: truth, doc: The labelled boxes found in each image.}
  classes: {type: "list[str]", default: null, doc: By default those that the detections name.}
nodes:
  scores: {use: evaluate.detections, detections: $detections, truth: $truth, classes: $classes}
  plot: {use: evaluate.plot_precision_recall, curves: $scores.curves}
outputs:
  summary: $scores.summary
  ap: $scores.ap
  curves: $scores.curves
  picture: $plot
