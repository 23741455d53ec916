description: A baseline for exemplar-search. The query's plain HOG slides over the photos, with no learning.
extends: exemplar-search-lda
set: {views.count: 1}
nodes:
  template: {use: exemplar.plain_template, exemplar: $exemplar, index: $index}
