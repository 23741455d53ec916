description: The selective search paper's detector, scaled down. Spatial pyramids of SIFT words and intersection kernels.
extends: recognize
nodes:
  model: {use: recognition.build_model, classes: $labels, encoding: $encoding, classifiers: $classifiers}
  rescaled: {use: boxes.rescale, boxes: $kept, source: $small, target: $image}
set:
  features: recognize-paper-features
  encoding.method: words
  encoding.words: 256
  encoding.grid: 4
  examples.copies: 0
  examples.near: 4
  examples.background: 0
  classifiers.examples: $examples
  classifiers.rounds: 2
  classifiers.share: 1
  classifiers.per_class: 1
  classifiers.per_positive: 0
  classifiers.absent_only: true
  scored.prior: 0
