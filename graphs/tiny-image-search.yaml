description: A baseline for exemplar-search. The nearest photos by their pixels at 32×32.
inputs:
  query: Image
  collection: {type: "Many[Image]", doc: The photos to search.}
  box: {type: "list[float] | None", default: null, doc: "The part of the query to search for: x0, y0, x1, y1."}
  flips: {type: bool, default: true, doc: Also find mirror images.}
  count: {type: int, default: 20, doc: How many matches to list.}
  size: {type: int, default: 256, doc: The longer side at which photos are described.}
  features: {type: Node, default: exemplar.tiny_image, doc: Describes an `image`.}
nodes:
  small: {use: image.resize, image: $collection, longest: $size}
  described: {use: $features, image: $small}
  entries: {use: exemplar.vector_entry, image: $collection, features: $described}
  index: {use: exemplar.build_vector_index, entries: $entries}

  crops: {use: exemplar.query_crops, image: $query, box: $box, flips: $flips, longest: $size}
  crop_features: {use: $features, image: $crops}
  ranked: {use: exemplar.rank_vectors, crops: $crop_features, index: $index, count: $count}
outputs:
  matches: $ranked
