description: One tree only.
extends: selective-search-fast
set: {scales: [100], color.space: hsv, trees.similarity: [color, texture, size, fill]}
