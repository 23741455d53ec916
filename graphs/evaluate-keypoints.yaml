description: The share of keypoints that each pair's flows carry to their partners (PCK).
inputs:
  pairs: {type: Table, doc: "The table that was run, with the columns name, image1 and image2."}
  flow1: {type: "Many[Flow | None]", doc: The result on each pair's first photo.}
  flow2: {type: "Many[Flow | None]", doc: The result on each pair's second photo.}
  truth: {type: "Many[Table]", doc: "A CSV of x and y for each photo, named after it."}
nodes:
  scores: {use: evaluate.pair_keypoints, pairs: $pairs, flow1: $flow1, flow2: $flow2, truth: $truth}
outputs:
  summary: $scores.summary
  sides: $scores.sides
