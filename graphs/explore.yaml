description: A collection as a graph of photos that show the same things, with a tour and a page to walk it.
inputs:
  collection: {type: "Many[Image]", doc: The photos to explore.}
  size: {type: int, default: 256, doc: The longer side at which photos are indexed.}
  features: {type: Node, default: features.hog_pyramid, doc: Turns an `image` into a features.Pyramid.}
nodes:
  small: {use: image.resize, image: $collection, longest: $size}
  pyramids: {use: $features, image: $small}
  entries: {use: exemplar.index_entry, image: $collection, pyramid: $pyramids, longest: 512}
  index: {use: exemplar.build_index, entries: $entries}

  templates: {use: exemplar.photo_templates, index: $index}
  pairs: {use: exemplar.compare_photos, templates: $templates, index: $index}
  matrix: {use: exemplar.similarity_table, similarity: $pairs}
  route: {use: exemplar.plan_tour, similarity: $pairs}
  links: {use: exemplar.link_photos, similarity: $pairs, tour: $route}
  html: {use: exemplar.render_page, graph: $links, tour: $route, similarity: $pairs, index: $index}
outputs:
  similarity: {from: $matrix, doc: "The score of each row's photo in each column's."}
  tour: {from: $route, doc: "Every photo once, in visiting order."}
  graph: {from: $links, doc: "The links between similar photos, as GraphML."}
  page: {from: $html, doc: A page in which to click from a photo to its aligned neighbours.}
