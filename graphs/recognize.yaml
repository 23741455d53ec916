description: Trains an object detector on photos with boxes, and runs it. It classifies selective search's proposals.
inputs:
  train: {type: "Many[Image]", doc: The training photos.}
  train_boxes: {type: "Many[Boxes]", keys: train, doc: "Their objects, as VOC, COCO, CVAT or Create ML annotations."}
  image: {type: Image, doc: The photos to search.}
  classes: {type: "list[str] | None", default: null, pinned: false, doc: The classes to learn or to find. By default all.}
  size: {type: int, default: 500, pinned: false, doc: The longer side at which photos are described.}
  search: {type: Node, default: selective-search, pinned: false, doc: "A graph from `image` to `proposals`, best first."}
  features: {type: Node, default: recognize-features, doc: A graph from `image` to `features`.}
nodes:
  labels: {use: recognition.choose_classes, truth: $train_boxes, classes: $classes}
  train_small: {use: image.shrink, image: $train, longest: $size}
  truth: {use: boxes.rescale, boxes: $train_boxes, source: $train_small.original, target: $train_small.image}
  train_search: {use: $search, image: $train_small.image}

  # The codebooks.
  picked: {use: recognition.pick_photos, photos: $train_small.image}
  picked_features: {use: $features, image: $picked}
  samples: {use: recognition.sample_features, features: $picked_features.features}
  encoding: {use: recognition.fit_encoding, samples: $samples}

  # What each training photo teaches.
  train_features: {use: $features, image: $train_small.image}
  train_photos:
    use: recognition.encode
    image: $train_small.image
    features: $train_features.features
    encoding: $encoding
  lessons:
    use: recognition.lesson
    photo: $train_photos
    proposals: $train_search.proposals
    truth: $truth
    classes: $labels
  examples: {use: recognition.first_examples, lesson: $lessons, classes: $labels, encoding: $encoding}
  offsets: {use: recognition.box_offsets, lesson: $lessons, encoding: $encoding}
  scenes: {use: recognition.describe_scene, lesson: $lessons, encoding: $encoding}

  # And its mirror image.
  mirror: {use: image.mirror_image, image: $train_small.image}
  mirror_truth: {use: recognition.mirror_boxes, boxes: $truth, image: $train_small.image}
  mirror_proposals: {use: recognition.mirror_boxes, boxes: $train_search.proposals, image: $train_small.image}
  mirror_features: {use: $features, image: $mirror}
  mirror_photos: {use: recognition.encode, image: $mirror, features: $mirror_features.features, encoding: $encoding}
  mirrored:
    use: recognition.lesson
    photo: $mirror_photos
    proposals: $mirror_proposals
    truth: $mirror_truth
    classes: $labels
  mirror_examples: {use: recognition.first_examples, lesson: $mirrored, classes: $labels, encoding: $encoding, near: 1}
  mirror_offsets: {use: recognition.box_offsets, lesson: $mirrored, encoding: $encoding}
  mirror_scenes: {use: recognition.describe_scene, lesson: $mirrored, encoding: $encoding}

  classifiers:
    use: recognition.train_classifiers
    examples: [$examples, $mirror_examples]
    lessons: $lessons
    classes: $labels
    encoding: $encoding
  context: {use: recognition.train_scenes, scenes: [$scenes, $mirror_scenes], classes: $labels, encoding: $encoding}
  regressors: {use: recognition.train_regressors, offsets: [$offsets, $mirror_offsets], classes: $labels}
  model:
    use: recognition.build_model
    classes: $labels
    encoding: $encoding
    classifiers: $classifiers
    scenes: $context
    regressors: $regressors

  # Detection, which needs nothing from above but the model.
  wanted: {use: recognition.model_classes, model: $model, classes: $classes}
  codebooks: {use: recognition.model_encoding, model: $model}
  small: {use: image.resize, image: $image, longest: $size}
  found: {use: $search, image: $small}
  described: {use: $features, image: $small}
  photo: {use: recognition.encode, image: $small, features: $described.features, encoding: $codebooks}
  scored: {use: recognition.score_proposals, photo: $photo, proposals: $found.proposals, model: $model, classes: $wanted}
  rescored: {use: recognition.add_context, boxes: $scored, photo: $photo, model: $model}
  refined: {use: recognition.refine_boxes, boxes: $rescored, photo: $photo, model: $model}
  kept: {use: boxes.suppress, boxes: $refined, overlap: 0.3, limit: 200}
  voted: {use: recognition.vote_boxes, boxes: $kept, voters: $refined}
  rescaled: {use: boxes.rescale, boxes: $voted, source: $small, target: $image}
  shown: {use: recognition.confident, boxes: $rescaled}
  drawn: {use: boxes.draw, image: $image, boxes: $shown, count: 200}
outputs:
  detections: $rescaled
  model: $model
  picture: $drawn
