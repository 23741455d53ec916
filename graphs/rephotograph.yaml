description: Find the modern view of an old photo or a painting, align the two by a homography, and blend them.
extends: exemplar-search
inputs:
  shortlist: {type: int, default: null, doc: "How many search results to try to align. By default 100, or `count`."}
  flips: {type: "Literal[False]", default: false, doc: A mirror image cannot be aligned.}
set: {scanned.count: $tried, ranked.count: $tried}
nodes:
  entries: {use: exemplar.index_entry, image: $collection, pyramid: $pyramids, longest: 800}
  tried: {use: exemplar.shortlist_length, shortlist: $shortlist, count: $count}

  # Each of the search's matches is aligned with the query.
  part: {use: exemplar.framed_part, query: $query, frame: $frame}
  part_features: {use: $features, image: $part}
  coarse: {use: exemplar.coarse_alignments, query: $part_features, matches: $ranked, index: $index, count: $count}
  refined: {use: exemplar.refine_alignment, query: $part, alignment: $coarse, index: $index}
  checked: {use: exemplar.check_alignment, query: $part, alignment: $refined, index: $index}

  # The best supported one wins.
  verified: {use: exemplar.rank_alignments, alignments: $checked, matches: $ranked, frame: $frame, index: $index}
  blend: {use: exemplar.draw_overlay, query: $query, placement: $verified.best}
  sheet: {use: exemplar.draw_then_and_now, query: $query, placement: $verified.best}
outputs:
  matches: {from: $verified.matches, doc: Best aligned first. `trusted` is false for a doubtful alignment.}
  homography: {from: $verified.homography, doc: From the query's pixels to the first match's.}
  overlay: {from: $blend, doc: The query blended into the first match.}
  picture: {from: $sheet, format: jpeg, doc: The aligned query beside the first match.}
