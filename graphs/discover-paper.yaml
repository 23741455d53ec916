description: Object discovery as published. Normalized cuts, SIFT words, LDA, and ranking by KL divergence.
extends: discover
inputs:
  scales: {type: "list[int]", default: [50, 100, 150], doc: The longer sides at which photos are cut.}
  cuts: {type: "list[int]", default: [3, 5, 7, 9], doc: The numbers of segments. At most `spectrum.count`.}
  fit: {type: Node, default: learn.lda, doc: "The topic model: learn.lda or learn.plsa."}
set: {sift.step: 6, sift.cell: 4, sift.root: false, vocabulary.size: 2000, vocabulary.per_word: 30}
nodes:
  # One eigendecomposition at each size serves every number of segments.
  shrunk: {use: image.resize, image: $small.image, longest: {each: $scales}}
  energy: {use: segment.contour_energy, image: $shrunk}
  spectrum: {use: segment.cut_spectrum, energy: $energy, regularization: 1}
  cut: {use: segment.normalized_cuts, spectrum: $spectrum, segments: {each: $cuts}}
  pieces: {use: discovery.to_pool, segments: $cut}
  pool: {use: discovery.join_pools, image: $small.image, pools: $pieces, per: [collection]}

  documents: {use: discovery.count_words, pool: $pool, words: [$words], per: [collection]}
  corpus: {use: discovery.gather_documents, documents: $documents}
  model: {use: $fit, corpus: $corpus, topics: $topics}
  scores: {use: discovery.divergence_scores, documents: $documents, topics: $model}
