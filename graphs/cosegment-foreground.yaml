description: The first guess at the object that a photo shares with another. A step of `cosegment`.
inputs:
  image: {type: Image, doc: At the working size.}
  other: {type: Image, doc: At the working size.}
  features: features.Pyramid
  other_features: features.Pyramid
nodes:
  own: {use: cosegment-patches, image: $image}
  theirs: {use: cosegment-patches, image: $other}
  forth:
    use: cosegment.match_patches
    patches: $own.patches
    other: $theirs.patches
    features: $features
    other_features: $other_features
  back:
    use: cosegment.match_patches
    patches: $theirs.patches
    other: $own.patches
    features: $other_features
    other_features: $features
  judged:
    use: cosegment.foreground_likelihoods
    patches: $own.patches
    other: $theirs.patches
    resemblance: $forth
    other_resemblance: $back
  mask: {use: cosegment.cut_out, image: $image, likelihood: $judged.likelihood, edges: $own.edges}
  colors: {use: cosegment.fit_colors, image: $image, weights: $mask}
outputs:
  likelihood: $judged.likelihood
  mask: $mask
  colors: $colors
