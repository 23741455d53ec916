description: "`recognize` with learned features. The network runs once for each photo."
extends: recognize
inputs:
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
  cell: {type: int, default: 18, doc: The side of a cell at the working size. Less suits smaller objects.}
nodes:
  # Neither the sample nor the mirror image is described anew.
  samples: {use: recognition.sample_features, features: $train_features.features, count: 50}
  flipped: {use: recognition.mirror_features, features: $train_features.features}
  mirror_photos: {use: recognition.encode, image: $mirror, features: $flipped, encoding: $encoding}
set:
  features: recognize-deep-features
  train_features.network: $network
  train_features.cell: $cell
  described.network: $network
  described.cell: $cell
  encoding.template_grid: 6
