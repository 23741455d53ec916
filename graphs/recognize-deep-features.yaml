description: The features that `recognize-deep` sees. One grid from a network, and coarser ones averaged from it.
inputs:
  image: Image
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
nodes:
  grid: {use: deep.features, image: $image, model: $network, cell: 18, per_octave: 2, smallest: 3}
  bundled: {use: recognition.bundle_features, template: $grid}
outputs:
  features: $bundled
