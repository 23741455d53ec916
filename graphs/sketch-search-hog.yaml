description: A baseline for sketch-search. The drawing's plain HOG slides over the photos, with no learning.
extends: sketch-search-lda
set: {views.count: 1}
nodes:
  template: {use: exemplar.plain_template, exemplar: $drawn, index: $index}
