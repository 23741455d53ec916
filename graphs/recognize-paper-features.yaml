description: The features that `recognize-paper` sees. Grey, opponent and RGB SIFT, at one scale.
inputs:
  image: Image
nodes:
  sift:
    use: features.sift_pyramid
    image: $image
    color: {each: [grey, opponent, rgb]}
    sigma: 1.2
    root: false
    smallest: 10000  # No level but the first.
  bundled: {use: recognition.bundle_features, local: $sift}
outputs:
  features: $bundled
