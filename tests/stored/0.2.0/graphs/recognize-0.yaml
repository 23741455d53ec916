description: Opponent SIFT in place of grey SIFT and colour, and no template.
inputs:
  image: Image
nodes:
  sift: {use: features.sift_pyramid, image: $image, color: opponent}
  bundled: {use: recognition.bundle_features, local: $sift}
outputs:
  features: $bundled
