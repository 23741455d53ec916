inputs:
  image: Image
  search: {type: Node, default: {use: selective-search-fast, color.space: hsv}}
nodes:
  found: {use: $search, image: $image}
  drawn: {use: boxes.draw, image: $image, boxes: $found.proposals}
outputs:
  picture: {from: $drawn, format: jpeg}
