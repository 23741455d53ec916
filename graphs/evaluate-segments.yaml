description: Boundary precision-recall and segmentation covering, against maps of classes.
inputs:
  truth: {type: "Many[Labels]", doc: "The class of each pixel, or 0 or 255 for none."}
  boundaries: {type: "Many[Map | None]", keys: truth, default: null, doc: The strength of the boundary at each pixel.}
  segments: {type: "Many[Labels | None]", keys: truth, default: null, doc: The segment of each pixel.}
nodes:
  lines:   {use: evaluate.boundaries, boundaries: $boundaries, truth: $truth}
  plot:    {use: evaluate.plot_precision_recall, curves: $lines.curves}
  regions: {use: evaluate.covering, segments: $segments, truth: $truth}
outputs:
  summary: $lines.summary
  curves: $lines.curves
  picture: $plot
  covering: $regions.summary
  coverings: $regions.images
