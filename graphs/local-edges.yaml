description: Thin edges from local brightness, colour and texture gradients.
inputs:
  image: Image
nodes:
  small: {use: image.resize, image: $image, longest: 500}
  edges: {use: segment.local_edges, image: $small}
  map:   {use: segment.edge_map, edges: $edges, image: $image}
outputs:
  boundaries: $map
