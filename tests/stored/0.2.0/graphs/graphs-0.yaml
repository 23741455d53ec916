description: Ranked object proposals.
inputs:
  image: Image
  scales: {type: "list[float]", default: [50, 100], doc: Sizes of the first regions.}
nodes:
  color:   {use: image.convert, image: $image, space: {each: [hsv, lab]}}
  regions: {use: segment.felzenszwalb, image: $color, scale: {each: $scales}}
  trees:
    use: selective_search.merge
    image: $color
    regions: $regions
    similarity: {each: [[color, texture, size, fill], [texture, size, fill]]}
  ranked:  {use: selective_search.rank, trees: $trees}     # a Many port: gathers all 8 trees
outputs:
  proposals: $ranked
