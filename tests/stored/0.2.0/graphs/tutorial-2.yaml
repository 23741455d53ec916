# crops.yaml
inputs:
  image: Image
nodes:
  found: {use: selective-search, image: $image}
  best:  {use: boxes.best, boxes: $found.proposals, count: 3}
  crops: {use: boxes.crop, image: $image, boxes: $best}
outputs:
  crops: $crops
