description: A photo's superpixels, and how much each looks like part of an object. A step of `cosegment`.
inputs:
  image: Image
nodes:
  # The networks that judge the patches were fitted at this size, with these regions.
  small: {use: cosegment.working_size, image: $image, longest: 256}
  edges: {use: segment.local_edges, image: $small}
  lab: {use: image.convert, image: $small, space: lab}
  regions: {use: segment.felzenszwalb, image: $lab, scale: 10, sigma: 0.5, min_size: 28}
  search: {use: selective-search, image: $small, ranked.limit: 200}
  patches: {use: cosegment.describe_patches, image: $small, regions: $regions, edges: $edges, proposals: $search.proposals}
outputs:
  patches: $patches
  edges: $edges
