description: The features that `recognize` sees. RootSIFT and colour become visual words, and HOG is the template.
inputs:
  image: Image
nodes:
  sift: {use: features.sift_pyramid, image: $image}
  color: {use: features.color_pyramid, image: $image}
  hog: {use: features.hog_pyramid, image: $image, cell: 6, per_octave: 2, smallest: 6}
  bundled: {use: recognition.bundle_features, local: [$sift, $color], template: $hog}
outputs:
  features: $bundled
