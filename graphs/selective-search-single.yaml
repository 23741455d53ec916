description: Object proposals by selective search, in the paper's single-strategy mode (1 tree).
extends: selective-search-fast
set:
  scales: [100]
  color.space: hsv
  trees.similarity: [color, texture, size, fill]
