description: The first guess at the object that two photos share. A step of `cosegment`.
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
  likelihood: {use: image.restore_map, values: $judged.likelihood, original: $image}
  mask: {use: cosegment.cut_out, image: $image, likelihood: $likelihood, edges: $own.edges}
  colors: {use: cosegment.fit_colors, image: $image, weights: $mask}
  other_likelihood: {use: image.restore_map, values: $judged.other_likelihood, original: $other}
  other_mask: {use: cosegment.cut_out, image: $other, likelihood: $other_likelihood, edges: $theirs.edges}
  other_colors: {use: cosegment.fit_colors, image: $other, weights: $other_mask}
outputs:
  likelihood: $likelihood
  mask: $mask
  colors: $colors
  other_likelihood: $other_likelihood
  other_mask: $other_mask
  other_colors: $other_colors
