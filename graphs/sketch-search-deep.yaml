description: "`sketch-search` with learned features."
extends: sketch-search
inputs:
  network: {type: str, default: facebook/dinov2-small, doc: "A model's name on the Hugging Face hub, or its folder."}
set:
  features: {use: deep.features, model: $network, per_octave: 2, smallest: 5}
  index.separable: true
  index.sample: 60000
  negative_index.separable: true
  negative_index.sample: 60000
  views.count: 1
  frame.cells: 80
  frame.fewest: 80
  drawn.cells: 20
  whitened.ridge: 100
  candidates.coverage: 0.12
  scanned.keep: 100
  hits.windows: 100
  hits.part: 1
nodes:
  # Drawings of nothing show what the features say about any drawing.
  doodles: {use: exemplar.draw_doodles}
  doodle_features: {use: $features, image: $doodles}
  exemplar: {use: exemplar.discount_style, exemplar: $drawn, doodles: $doodle_features, index: $index}

  # The best candidates show how the subject looks in photos.
  expanded: {use: exemplar.expand_query, exemplar: $exemplar, template: $whitened, hits: $candidates, index: $index}
  template:
    use: exemplar.whitened_template
    exemplar: $expanded
    index: $index
    negatives: $negative_index
    ridge: 100
