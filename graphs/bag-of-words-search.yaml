description: A baseline for exemplar-search. The nearest photos by their bags of dense SIFT words.
extends: tiny-image-search
inputs:
  features: {type: Node, default: {use: features.dense_sift, step: 4, cell: 6}, doc: The dense SIFT of an `image`.}
  grids: {type: "list[int]", default: [1], doc: "[1, 2, 4] gives a spatial pyramid."}
nodes:
  samples: {use: features.sample_sift, sift: $described, count: 1000}
  vocabulary: {use: features.fit_vocabulary, samples: $samples, size: 1000}
  words: {use: features.assign_words, sift: $described, vocabulary: $vocabulary}
  bags: {use: features.bag_of_words, words: $words, grids: $grids}
  entries: {use: exemplar.vector_entry, image: $collection, features: $bags}
  index: {use: exemplar.build_vector_index, entries: $entries, vocabulary: $vocabulary, power: 0.5, idf: true}

  known_words: {use: exemplar.index_vocabulary, index: $index}
  crop_words: {use: features.assign_words, sift: $crop_features, vocabulary: $known_words}
  crop_bags: {use: features.bag_of_words, words: $crop_words, grids: $grids}
  ranked: {use: exemplar.rank_vectors, crops: $crop_bags, index: $index, count: $count}
