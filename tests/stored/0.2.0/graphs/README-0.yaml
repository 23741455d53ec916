inputs:
  image: Image
nodes:
  small:   {use: image.resize, image: $image, longest: 400}
  regions: {use: segment.felzenszwalb, image: $small, scale: {each: [100, 400, 1600]}, min_size: 200}
  drawn:   {use: image.draw_labels, image: $small, labels: $regions}
outputs:
  picture: $drawn
