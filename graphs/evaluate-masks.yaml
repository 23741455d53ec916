description: The IoU of both masks of each pair, against true masks.
inputs:
  pairs: {type: Table, doc: "The table that was run, with the columns name, image1 and image2."}
  mask1: {type: "Many[Mask | None]", doc: The result on each pair's first photo.}
  mask2: {type: "Many[Mask | None]", doc: The result on each pair's second photo.}
  truth: {type: "Many[Mask | Labels]", doc: "The table's folder, if mask1.png and mask2.png lie beside each pair's photos."}
nodes:
  scores: {use: evaluate.pair_masks, pairs: $pairs, mask1: $mask1, mask2: $mask2, truth: $truth}
outputs:
  summary: $scores.summary
  sides: $scores.sides
