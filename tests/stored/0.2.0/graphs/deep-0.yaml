inputs:
  image: Image
nodes:
  small: {use: image.resize, image: $image, longest: 224}
  cells: {use: deep.features, image: $small}      # a features.Pyramid, as from features.hog_pyramid
  whole: {use: deep.embedding, image: $small}     # one vector
outputs:
  cells: $cells
  whole: $whole
