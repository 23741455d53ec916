description: Joint cosegmentation and flow with learned features.
extends: cosegment
inputs:
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
nodes:
  settled:
    use: cosegment.settle_flows
    flow1: $blend1
    flow2: $blend2
    features1: $features1
    features2: $facing.features
    likelihood1: $foreground.likelihood
    likelihood2: $likelihood2
set:
  features: {use: deep.features, model: $network, cell: 10, smallest: 16}
  foreground.forth.learned: true
  foreground.back.learned: true
  foreground.judged.feature_weight: 0
  # A cell already sees its surroundings, and needs little help from the likelihood.
  facing.step: 14
  facing.taps: 1
  facing.channels: 64
  facing.outline: 0
  facing.place: 0
  facing.margin: 0.25
  descriptors.step: 10
  descriptors.taps: 3
  descriptors.spacing: 14
  descriptors.channels: 32
  descriptors.whitening: 0.5
  descriptors.outline: 0.1
  descriptors.place: 0.2
  candidates1.consensus: 1
  candidates2.consensus: 1
  candidates1.window: 40
  candidates2.window: 40
  # Better matches need less smoothing.
  base1.neighbor_flow: 0.15
  base2.neighbor_flow: 0.15
  base1.parent_flow: 0.01
  base2.parent_flow: 0.01
  base1.rotation: 0.3
  base2.rotation: 0.3
  dense1.flow: $settled.first
  dense1.back: $settled.second
  dense2.flow: $settled.second
  dense2.back: $settled.first
  dense1.cells: []
  dense2.cells: []
  cut1.other_flow: $dense2
  cut2.other_flow: $dense1
  cut1.trust.likeness: 0.35
  cut2.trust.likeness: 0.35
