description: Object proposals by selective search, in the paper's quality mode (80 trees).
extends: selective-search-fast
set:
  scales: [50, 100, 150, 300]
  color.space: {each: [hsv, lab, rgi, hue, intensity]}
  trees.similarity: {each: [[color, texture, size, fill], [texture, size, fill], [fill], [size]]}
  ranked.limit: null
