description: Each photo's five best object proposals, cut out at full size.
inputs:
  image: Image
  count: {type: int, default: 5, doc: Crops for each photo.}
  search: {type: Node, default: {use: selective-search}, doc: Any graph that finds `proposals` in an `image`.}
nodes:
  found: {use: $search, image: $image}
  best:  {use: boxes.best, boxes: $found.proposals, count: $count}
  crops: {use: boxes.crop, image: $image, boxes: $best}
  sheet: {use: image.montage, images: $crops}
outputs:
  crops: $crops
  boxes: $best
  picture: {from: $sheet, format: jpeg}
