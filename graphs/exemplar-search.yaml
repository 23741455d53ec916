description: Search photos with a photo or a painting, by an Exemplar-SVM that is trained for each query.
inputs:
  query: Image
  collection: {type: "Many[Image]", doc: The photos to search.}
  negatives: {type: "Many[Image]", default: null, doc: Unrelated photos to learn against. By default the collection.}
  box: {type: "list[float] | None", default: null, doc: "The part of the query to search for: x0, y0, x1, y1."}
  flips: {type: bool, default: true, doc: Also find mirror images.}
  overhang: {type: float, default: 0.3, doc: "How far a match may hang over a photo's edge, as a share of its size."}
  count: {type: int, default: 20, doc: How many matches to list.}
  size: {type: int, default: 256, doc: The longer side at which photos are indexed.}
  features: {type: Node, default: features.hog_pyramid, doc: Turns an `image` into a features.Pyramid.}
nodes:
  # Once for the collection.
  small: {use: image.resize, image: $collection, longest: $size}
  pyramids: {use: $features, image: $small}
  entries: {use: exemplar.index_entry, image: $collection, pyramid: $pyramids}
  index: {use: exemplar.build_index, entries: $entries}

  # The same for the negatives, if there are any.
  negative_small: {use: image.resize, image: $negatives, longest: $size}
  negative_pyramids: {use: $features, image: $negative_small}
  negative_entries: {use: exemplar.index_entry, image: $negatives, pyramid: $negative_pyramids, longest: 1}
  negative_index: {use: exemplar.build_index, entries: $negative_entries}

  # The positives.
  frame: {use: exemplar.frame_query, image: $query, index: $index, box: $box}
  views: {use: exemplar.jitter_views, frame: $frame}
  view_features: {use: $features, image: $views}
  exemplar: {use: exemplar.collect_views, pyramids: $view_features}

  # The closed form finds the first hard negatives, and the likely matches that must not be among them.
  whitened: {use: exemplar.whitened_template, exemplar: $exemplar, index: $index, negatives: $negative_index}
  candidates: {use: exemplar.scan_index, template: $whitened, index: $index, flips: $flips, overhang: $overhang}
  template:
    use: exemplar.train_svm
    exemplar: $exemplar
    start: $whitened
    hits: $candidates
    index: $index
    negatives: $negative_index
    flips: $flips
    overhang: $overhang

  scanned:
    use: exemplar.scan_index
    template: $template
    index: $index
    shortlist: $candidates
    flips: $flips
    overhang: $overhang
    count: $count
  hits: {use: exemplar.rescore_hits, hits: $scanned, template: $template, index: $index, signs: 0.4}
  ranked: {use: exemplar.rank_hits, hits: $hits, index: $index, count: $count}

  heat: {use: exemplar.uniqueness_map, template: $template, exemplar: $exemplar, frame: $frame}
  glyphs: {use: exemplar.draw_weights, template: $template, exemplar: $exemplar, frame: $frame}
  sheet: {use: exemplar.draw_matches, query: $query, matches: $ranked, index: $index}
outputs:
  matches: $ranked
  uniqueness: $heat
  weights: {from: $glyphs, doc: "The query, its features and the learnt weights."}
  picture: {from: $sheet, format: jpeg, doc: The best matches with their windows.}
