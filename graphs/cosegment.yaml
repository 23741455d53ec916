description: The object that two photos share, and a flow from each onto the other. Joint cosegmentation and flow.
inputs:
  image1: Image
  image2: Image
  features:
    type: Node
    default: {use: features.hog_pyramid, cell: 4, per_octave: 3, smallest: 16}
    doc: Any node that turns an `image` into a features.Pyramid.
  longest: {type: int, default: 320, doc: The longer side at which both photos are solved.}
nodes:
  small1: {use: cosegment.working_size, image: $image1, longest: $longest}
  upright2: {use: cosegment.working_size, image: $image2, longest: $longest}
  features1: {use: $features, image: $small1}
  features2: {use: $features, image: $upright2}

  # A first guess at where the object is.
  foreground: {use: cosegment-foreground, image: $small1, other: $upright2, features: $features1, other_features: $features2}

  # If the objects face opposite ways, everything from here to the results sees the second photo mirrored.
  turned2: {use: image.mirror_image, image: $upright2}
  turned_features2: {use: $features, image: $turned2}
  facing:
    use: cosegment.mirror_test
    image1: $small1
    image2: $upright2
    features1: $features1
    features2: $features2
    mirror_features: $turned_features2
    likelihood1: $foreground.likelihood
    likelihood2: $foreground.other_likelihood
  small2: {use: image.mirror_image, image: $upright2, mirrored: $facing.mirrored}
  large2: {use: image.mirror_image, image: $image2, mirrored: $facing.mirrored}
  likelihood2: {use: image.mirror_map, values: $foreground.other_likelihood, mirrored: $facing.mirrored}
  guess2: {use: image.mirror_mask, mask: $foreground.other_mask, mirrored: $facing.mirrored}

  # A first guess at where it goes.
  descriptors:
    use: cosegment.describe_pair
    image1: $small1
    image2: $small2
    features1: $features1
    features2: $facing.features
    likelihood1: $foreground.likelihood
    likelihood2: $likelihood2
  matches1: {use: cosegment.match_table, source: $descriptors.first, target: $descriptors.second}
  matches2: {use: cosegment.match_table, source: $descriptors.second, target: $descriptors.first}
  candidates1: {use: cosegment.flow_candidates, matches: $matches1, likelihood: $foreground.likelihood}
  candidates2: {use: cosegment.flow_candidates, matches: $matches2, likelihood: $likelihood2}

  # The model: superpixels, the layers above them, and refinement from the top down.
  regions1: {use: segment.slic, image: $small1}
  regions2: {use: segment.slic, image: $small2}
  base1:
    use: cosegment.first_layer
    image: $small1
    regions: $regions1
    candidates: $candidates1
    likelihood: $foreground.likelihood
    mask: $foreground.mask
    colors: $foreground.colors
  base2:
    use: cosegment.first_layer
    image: $small2
    regions: $regions2
    candidates: $candidates2
    likelihood: $likelihood2
    mask: $guess2
    colors: $foreground.other_colors
  built1: {use: cosegment.build_layers, graph: $base1, image: $small1, matches: $matches1, candidates: $candidates1}
  built2: {use: cosegment.build_layers, graph: $base2, image: $small2, matches: $matches2, candidates: $candidates2}
  refined:
    use: cosegment.refine_layers
    graph1: $built1
    graph2: $built2
    image1: $small1
    image2: $small2
    matches1: $matches1
    matches2: $matches2
    candidates1: $candidates1
    candidates2: $candidates2

  # From nodes to pixels.
  blend1: {use: cosegment.pixel_flow, graph: $refined.first}
  blend2: {use: cosegment.pixel_flow, graph: $refined.second}
  details:
    use: cosegment.describe_pair
    image1: $small1
    image2: $small2
    features1: $features1
    features2: $facing.features
    likelihood1: $foreground.likelihood
    likelihood2: $likelihood2
    taps: 5
    spacing: 5
    channels: 16
    length: 128
    place: 0.2
  bent:
    use: cosegment.settle_on_patches
    flow1: $blend1
    flow2: $blend2
    coarse1: $descriptors.first
    coarse2: $descriptors.second
    fine1: $details.first
    fine2: $details.second
    likelihood1: $foreground.likelihood
    likelihood2: $likelihood2
  dense1: {use: cosegment.polish_flow, flow: $bent.first, back: $bent.second, features: $features1, other_features: $facing.features}
  dense2: {use: cosegment.polish_flow, flow: $bent.second, back: $bent.first, features: $facing.features, other_features: $features1}
  alpha1: {use: cosegment.alpha_map, graph: $refined.first}
  alpha2: {use: cosegment.alpha_map, graph: $refined.second}
  cut1:
    use: cosegment-mask
    original: $image1
    image: $small1
    other: $small2
    features: $features1
    other_features: $facing.features
    likelihood: $foreground.likelihood
    alpha: $alpha1
    other_likelihood: $likelihood2
    flow: $dense1
    other_flow: $blend2  # Settled flows always agree, so their round trip would prove nothing.
  cut2:
    use: cosegment-mask
    original: $large2
    image: $small2
    other: $small1
    features: $facing.features
    other_features: $features1
    likelihood: $likelihood2
    alpha: $alpha2
    other_likelihood: $foreground.likelihood
    flow: $dense2
    other_flow: $blend1

  # Back to the photos as they were given.
  flows: {use: cosegment.mirror_flows, flow1: $dense1, flow2: $dense2, mirrored: $facing.mirrored}
  flow1: {use: flow.restore, flow: $flows.first, target: $upright2, original: $image1, target_original: $image2}
  flow2: {use: flow.restore, flow: $flows.second, target: $small1, original: $image2, target_original: $image1}
  mask2: {use: image.mirror_mask, mask: $cut2.mask, mirrored: $facing.mirrored}
  confidence2: {use: image.mirror_map, values: $cut2.confidence, mirrored: $facing.mirrored}
  warp1: {use: flow.warp, image: $image2, flow: $flow1}
  warp2: {use: flow.warp, image: $image1, flow: $flow2}
  picture1: {use: flow.draw, flow: $flow1, mask: $cut1.mask}
  picture2: {use: flow.draw, flow: $flow2, mask: $mask2}
  layers1: {use: cosegment.draw_layers, image: $small1, graph: $refined.first}
  layers2: {use: cosegment.draw_layers, image: $small2, graph: $refined.second}
outputs:
  flow1: {from: $flow1, doc: "On image 1's grid, into image 2."}
  flow2: $flow2
  mask1: $cut1.mask
  mask2: $mask2
  warp1: {from: $warp1, doc: "Image 2, on image 1's grid."}
  warp2: $warp2
  confidence1: $cut1.confidence
  confidence2: $confidence2
  picture1: {from: $picture1, format: jpeg, doc: The flow as colours.}
  picture2: {from: $picture2, format: jpeg}
  layers1: {from: $layers1, format: jpeg, doc: The layered graph.}
  layers2: {from: $layers2, format: jpeg, doc: Mirrored if the objects face opposite ways.}
