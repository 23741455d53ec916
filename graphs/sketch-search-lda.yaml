description: sketch-search by the whitened closed form alone, with no mining.
extends: sketch-search
nodes:
  template:
    use: exemplar.whitened_template
    exemplar: $exemplar
    index: $index
    negatives: $negative_index
    ridge: 0.4
  hits: {use: exemplar.scan_index, template: $template, index: $index, flips: $flips, overhang: $overhang}
