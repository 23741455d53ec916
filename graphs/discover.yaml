description: Find the kinds of thing that recur in unlabelled photos, and outline the best examples of each.
inputs:
  collection: {type: "Many[Image]", doc: The photos.}
  topics: {type: int, default: 25, doc: How many kinds to look for. Ask for more than you expect.}
  size: {type: int, default: 320, doc: The longer side at which photos are worked on.}
  features: {type: Node, default: {use: features.hog_pyramid, smallest: 1000}, doc: Turns an `image` into a features.Pyramid.}
nodes:
  small: {use: image.shrink, image: $collection, longest: $size}

  # Visual words: fine and coarse SIFT, and colour.
  sift: {use: features.dense_sift, image: $small.image, cell: 3, root: true}
  samples: {use: features.sample_sift, sift: $sift}
  vocabulary: {use: features.fit_vocabulary, samples: $samples, size: 400, dimensions: 32}
  words: {use: features.assign_words, sift: $sift, vocabulary: $vocabulary}
  coarse_sift: {use: features.dense_sift, image: $small.image, cell: 6, root: true}
  coarse_words: {use: features.assign_words, sift: $coarse_sift, vocabulary: $vocabulary}
  colors: {use: features.color_words, image: $small.image}
  cells: {use: $features, image: $small.image}

  # Many segmentations, and the segments among them that look whole.
  edges: {use: segment.local_edges, image: $small.image}
  superpixels: {use: segment.felzenszwalb, image: $small.image, scale: 40, sigma: 0.6, min_size: 40}
  regions: {use: segment.region_graph, regions: $superpixels}
  merged:
    use: discovery.merge_regions
    regions: $regions
    edges: $edges
    color: $colors
    texture: $words
    color_share: {each: [0.2, 0.5, 0.9]}
  joined: {use: discovery.join_pools, image: $small.image, pools: $merged, per: [collection], smallest: 0.03}
  pool: {use: discovery.keep_whole, pool: $joined, edges: $edges, color: $colors, texture: $words}

  # Each segment as a vector.
  texture: {use: discovery.describe_content, pool: $pool, appearance: $words, context: 0.35}
  structure: {use: discovery.describe_content, pool: $pool, appearance: $coarse_words, context: 0.35}
  color: {use: discovery.describe_content, pool: $pool, appearance: $colors, weight: 0.45}
  layout: {use: discovery.describe_layout, pool: $pool, features: $cells, weight: 0.6}
  place: {use: discovery.describe_place, pool: $pool, weight: 0.15}
  described: {use: discovery.join_descriptions, parts: [$texture, $structure, $color, $layout, $place], per: [collection]}
  basis: {use: discovery.fit_basis, descriptions: $described}
  points: {use: discovery.embed_segments, pool: $pool, description: $described, basis: $basis}

  # The topics.
  model: {use: discovery.find_groups, points: $points, topics: $topics}
  scores: {use: discovery.likeness_scores, points: $points, groups: $model}
  candidates: {use: discovery.suppress_copies, original: $small.original, pool: $pool, scores: $scores}
  ranked: {use: discovery.rank_segments, candidates: $candidates}

  topic: {use: image.segment_montages, segments: $ranked, photos: $small.image}
  small_map: {use: discovery.topic_map, pool: $pool, scores: $scores}
  full_map: {use: image.restore_labels, labels: $small_map, original: $small.original}
outputs:
  segments: {from: $ranked, doc: Each topic's best 100. The category is the topic.}
  montages: {from: $topic, format: jpeg, doc: Each topic's best segments.}
  topic_map: {from: $full_map, doc: The topic of each pixel.}
