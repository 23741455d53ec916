description: A photo's superpixels, and how much each looks like part of an object. A step of `cosegment`.
inputs:
  image: {type: Image, doc: At the working size.}
nodes:
  edges: {use: segment.local_edges, image: $image}
  lab: {use: image.convert, image: $image, space: lab}
  regions: {use: segment.felzenszwalb, image: $lab, scale: 12, sigma: 0.5, min_size: 44}
  search: {use: selective-search, image: $image, ranked.limit: 200}
  patches: {use: cosegment.describe_patches, image: $image, regions: $regions, edges: $edges, proposals: $search.proposals}
outputs:
  patches: $patches
  edges: $edges
