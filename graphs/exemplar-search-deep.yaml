description: "`exemplar-search` with learned features."
extends: exemplar-search
inputs:
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
set:
  features: {use: deep.features, model: $network, per_octave: 2, smallest: 5}
  index.separable: true
  index.sample: 60000
  negative_index.separable: true
  negative_index.sample: 60000
  views.count: 1
  overhang: 0.15
  frame.cells: 200
  exemplar.cells: 60
  hits.windows: 100
  hits.part: 2
nodes:
  template: {use: exemplar.whitened_template, exemplar: $exemplar, index: $index, negatives: $negative_index, ridge: 4}
  scanned:
    use: exemplar.scan_index
    template: $template
    index: $index
    frame: $frame
    flips: $flips
    overhang: $overhang
    coverage: 0.4
