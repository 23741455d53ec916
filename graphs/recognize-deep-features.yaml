description: The features that `recognize-deep` sees. One grid from a network, and coarser ones averaged from it.
inputs:
  image: Image
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
  cell: {type: int, default: 18, doc: The side of a cell in pixels.}
nodes:
  grid: {use: deep.features, image: $image, model: $network, cell: $cell, per_octave: 2, smallest: 3}
  bundled: {use: recognition.bundle_features, template: $grid}
outputs:
  features: $bundled
