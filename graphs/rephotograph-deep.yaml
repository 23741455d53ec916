description: "`rephotograph` with learned features, which find the photo and place the query roughly."
extends: rephotograph
inputs:
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
set:
  features: {use: deep.features, model: $network, per_octave: 2, smallest: 5}
  index.separable: true
  index.sample: 60000
  negative_index.separable: true
  negative_index.sample: 60000
  views.count: 1
  frame.cells: 200
  exemplar.cells: 60
  hits.windows: 100
  hits.part: 2
  tried.usual: 30
  coarse.patch: 4
  coarse.rigidity: 2
  refined.sizes: [320, 320, 320, 480]
  refined.least: 0.3
  refined.tolerance: 1
  refined.anchors: 1
nodes:
  template: {use: exemplar.whitened_template, exemplar: $exemplar, index: $index, negatives: $negative_index, ridge: 4}
  scanned: {use: exemplar.scan_index, template: $template, index: $index, flips: $flips, overhang: $overhang}
