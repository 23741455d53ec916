description: The published object discovery, with colour words beside SIFT and selective search's masks beside the cuts.
extends: discover-paper
set: {colors.step: 6, documents.words: [$words, $colors]}
nodes:
  search: {use: selective-search-masks, image: $small.image, outlined.limit: 40}
  proposed: {use: discovery.to_pool, segments: $search.masks}
  pool: {use: discovery.join_pools, image: $small.image, pools: [$pieces, $proposed], per: [collection]}
