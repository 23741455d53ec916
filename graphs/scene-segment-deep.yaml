description: Segment a scene and rebuild it as a composite, matching its parts by learned features.
extends: scene-segment
inputs:
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
  features:
    type: Node
    default: {use: deep.features, cell: 16, model: $network}
    doc: Turns an `image` into a features.Pyramid.
set: {stack_size: 300, hierarchy.judge: learned, parts.certain: 0.5, matches.judge: learned, matches.slack: 1.3}
