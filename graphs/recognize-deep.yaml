description: "`recognize` with learned features. The network runs once for each photo."
extends: recognize
inputs:
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
nodes:
  # Neither the sample nor the mirror image is described anew.
  samples: {use: recognition.sample_features, features: $train_features.features, count: 50}
  flipped: {use: recognition.mirror_features, features: $train_features.features}
  mirror_photos: {use: recognition.encode, image: $mirror, features: $flipped, encoding: $encoding}
set:
  features: recognize-deep-features
  train_features.network: $network
  described.network: $network
  encoding.template_grid: 6
