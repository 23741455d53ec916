description: Average precision of detections by the PASCAL VOC and COCO rules, and their precision-recall curves.
inputs:
  truth: {type: "Many[Boxes]", doc: The objects in each image.}
  detections: {type: "Many[Boxes | None]", doc: "The labelled boxes found in each image, or a COCO list of results."}
  classes: {type: "list[str]", default: null, doc: By default all those of the ground truth.}
nodes:
  scores: {use: evaluate.detections, detections: $detections, truth: $truth, classes: $classes}
  plot: {use: evaluate.plot_precision_recall, curves: $scores.curves}
outputs:
  summary: $scores.summary
  ap: $scores.ap
  curves: $scores.curves
  picture: $plot
