description: Object proposals by selective search, in the paper's fast mode (8 trees).
inputs:
  image: Image
  scales: {type: "list[float]", default: [50, 100], doc: "Sizes of the first regions: the paper's k."}
nodes:
  small: {use: image.resize, image: $image, longest: 500}
  color: {use: image.convert, image: $small, space: {each: [hsv, lab]}}

  # The first regions. Blurring and sorting are shared between the scales.
  edges: {use: segment.pixel_graph, image: $color, sigma: 0.8, prune: true}
  regions: {use: segment.felzenszwalb, image: $edges, scale: {each: $scales}}

  # What grouping needs to know about them, shared between the similarities.
  touching: {use: segment.region_graph, regions: $regions}
  colors: {use: features.color_histograms, image: $color, regions: $regions}
  slopes: {use: features.texture_bins, image: $color}
  textures: {use: features.texture_histograms, image: $slopes, regions: $regions}

  trees:
    use: selective_search.merge
    image: $color
    regions: $touching
    color: $colors
    texture: $textures
    similarity: {each: [[color, texture, size, fill], [texture, size, fill]]}

  ranked: {use: selective_search.rank, trees: $trees, min_side: 14, limit: 2500}
  rescaled: {use: boxes.rescale, boxes: $ranked, source: $small, target: $image}
  drawn: {use: boxes.draw, image: $image, boxes: $rescaled}
outputs:
  proposals: $rescaled
  picture: {from: $drawn, format: jpeg}
