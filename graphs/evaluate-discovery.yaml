description: How well discovered topics outline and retrieve the true classes.
inputs:
  segments: {type: Segments, doc: "COCO results for the whole collection, with a category for each topic."}
  truth: {type: "Many[Labels]", doc: "The class of each pixel, or 0 or 255 for none."}
  regions: {type: "Many[Labels]", keys: truth, default: null, doc: Maps that number the separate objects of each photo.}
  names: {type: Path, default: null, doc: "A text file with a class's name on each line, from 0."}
  ignore: {type: "list[str]", default: null, doc: Classes to leave out.}
  top: {type: int, default: 10, doc: How many photos of each topic the overlap is averaged over.}
nodes:
  known: {use: evaluate.true_classes, truth: $truth, names: $names, ignore: $ignore}
  overlap: {use: evaluate.topic_overlap, segments: $segments, classes: $known, truth: $truth, regions: $regions, top: $top}
  retrieval: {use: evaluate.topic_retrieval, segments: $segments, classes: $known}
  scores: {use: evaluate.discovery, overlap: $overlap, retrieval: $retrieval}
outputs:
  summary: $scores.summary
  classes: $scores.classes
