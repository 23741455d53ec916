description: Train an ensemble of Exemplar-SVMs on photos with boxes, and detect those objects in other photos.
inputs:
  train: {type: "Many[Image]", doc: The training photos.}
  train_boxes: {type: "Many[Boxes]", keys: train, doc: Their objects.}
  train_masks: {type: "Many[Labels]", keys: train, default: null, doc: "Their objects' masks, with 0 for the rest."}
  train_tags: {type: "Many[Table]", keys: train, default: null, doc: "A row for each object, such as VOC's XML gives."}
  image: Image
  classes: {type: "list[str] | None", default: null, pinned: false, doc: The classes to learn or to find. By default all.}
  size: {type: int, default: 640, pinned: false, doc: The longer side at which to scan. More finds smaller objects.}
  features:
    type: Node
    default: {use: features.hog_pyramid, per_octave: 6, smallest: 7}
    doc: Turns an `image` into a features.Pyramid.
nodes:
  # The training set.
  train_sized: {use: exemplar.working_copy, image: $train, longest: $size}
  train_pyramids: {use: $features, image: $train_sized}
  photos:
    use: exemplar.training_photo
    image: $train
    pyramid: $train_pyramids
    boxes: $train_boxes
    masks: $train_masks
    tags: $train_tags
  learnt: {use: exemplar.check_classes, truth: $train_boxes, classes: $classes}
  training: {use: exemplar.gather_training, photos: $photos, classes: $learnt}
  framing: {use: exemplar.frame_exemplars, training: $training}

  # One scan with cheap templates finds the hard windows that all SVMs share.
  screens: {use: exemplar.fit_screens, training: $training, framing: $framing}
  pool: {use: exemplar.pool_windows, training: $training, screens: $screens}
  svms: {use: exemplar.train_exemplars, training: $training, framing: $framing, pool: $pool}
  shared: {use: exemplar.train_aspects, training: $training, framing: $framing, pool: $pool, screens: $screens}

  # Calibration.
  trials: {use: exemplar.try_exemplars, training: $training, framing: $framing, pool: $pool, exemplars: $svms}
  sigmoids: {use: exemplar.fit_sigmoids, trials: $trials}
  cooccurrence: {use: exemplar.count_cooccurrence, trials: $trials}
  model:
    use: exemplar.build_detector
    training: $training
    framing: $framing
    screens: $screens
    exemplars: $svms
    shared: $shared
    sigmoids: $sigmoids
    cooccurrence: $cooccurrence

  # Detection.
  wanted: {use: exemplar.detector_classes, model: $model, classes: $classes}
  sized: {use: exemplar.working_copy, image: $image, longest: $size}
  pyramid: {use: $features, image: $sized}
  shortlist: {use: exemplar.screen_windows, pyramid: $pyramid, model: $model, classes: $wanted}
  evidence: {use: exemplar.score_windows, shortlist: $shortlist, model: $model}
  rescored: {use: exemplar.rescore_windows, evidence: $evidence, model: $model}
  found: {use: exemplar.select_detections, candidates: $rescored, image: $image}

  # Label transfer.
  named: {use: exemplar.name_exemplars, matches: $found.matches, model: $model}
  best: {use: exemplar.best_matches, matches: $found.matches, lowest: -0.7}
  painted: {use: exemplar.transfer_masks, matches: $best, model: $model, image: $image}
  neighbours: {use: exemplar.transfer_related, matches: $best, model: $model, image: $image}
  sheet: {use: exemplar.draw_pairs, matches: $best, model: $model, image: $image, masks: $painted}
outputs:
  detections: $found.boxes
  model: $model
  exemplars: {from: $named, doc: "The detections again, each with its exemplar and that one's tags."}
  masks: {from: $painted, doc: "The exemplars' masks on the best detections, numbered by rank."}
  related: {from: $neighbours, doc: "What overlapped those exemplars, such as a bicycle's rider."}
  picture: {from: $sheet, format: jpeg, doc: The best detections beside their exemplars.}
