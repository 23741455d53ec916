description: Object discovery with learned features in place of visual words.
extends: discover
inputs:
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
set:
  features: {use: deep.features, model: $network, cell: 10}
  merged.texture: $cells
  merged.color_share: {each: [0, 0.15]}
  merged.edge_power: 0.3
  merged.size_power: 0.4
  joined.smallest: 0.02
  pool.texture: $cells
  pool.count: 8
  pool.weights:
    {size: 0.373, size_squared: 0.039, outline: 0.03, inner_edges: -0.25, color_contrast: 0.1, texture_contrast: 0.6,
     ragged: -0.003, ragged_outline: 0.006}
  texture.appearance: $cells
  texture.context: 0.25
  described.parts: [$texture]
  basis.dimensions: 48
  basis.whitening: 0.8
  model.trust: 0.45
  model.variety: 1.3
