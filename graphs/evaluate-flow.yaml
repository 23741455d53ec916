description: Flow accuracy in both directions of each pair, against true flows.
inputs:
  pairs: {type: Table, doc: "The table that was run, with the columns name, image1 and image2."}
  flow1: {type: "Many[Flow | None]", doc: The result on each pair's first photo.}
  flow2: {type: "Many[Flow | None]", doc: The result on each pair's second photo.}
  truth: {type: "Many[Flow]", doc: "The table's folder, if flow1.flo and flow2.flo lie beside each pair's photos."}
nodes:
  scores: {use: evaluate.pair_flows, pairs: $pairs, flow1: $flow1, flow2: $flow2, truth: $truth}
outputs:
  summary: $scores.summary
  sides: $scores.sides
