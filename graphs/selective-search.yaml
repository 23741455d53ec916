description: Object proposals, best first. Selective search with 16 small trees and a fitted ranker.
extends: selective-search-fast
nodes:
  # These take the place of the paper's ranking by chance.
  contours: {use: selective_search.contours, trees: $trees}
  candidates: {use: selective_search.describe, image: $small, trees: $trees, contours: $contours}
  scored: {use: selective_search.score, candidates: $candidates}
  paired: {use: selective_search.add_pairs, boxes: $scored}
  ranked: {use: boxes.suppress, boxes: $paired, overlap: 0.95, penalty: 4, limit: 2000}
set:
  small.longest: 288
  color.space: {each: [hsv, lab, rgi, hue]}
  edges.sigma: 0.5
  scales: [50, 120]
  regions.min_size: 25
  trees.similarity: {each: [[color, texture, size, fill], [size, fill]]}
