description: Detections as one COCO results file, for pycocotools.
inputs:
  detections: {type: "Many[Boxes]", doc: The labelled boxes found in each image.}
  reference: {type: Path, default: null, doc: The COCO ground truth whose image and category ids to use.}
nodes:
  listed: {use: evaluate.coco_results, detections: $detections, reference: $reference}
outputs:
  results: $listed
