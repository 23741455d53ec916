description: Average best overlap (ABO, MABO) and recall of object proposals.
inputs:
  truth: {type: "Many[Boxes]", doc: The objects in each image.}
  proposals: {type: "Many[Boxes | None]", doc: "The boxes proposed for each image, best first."}
nodes:
  coverage: {use: evaluate.proposals, proposals: $proposals, truth: $truth, first: [100, 1000, 2000]}
outputs:
  summary: $coverage.summary
  abo: $coverage.abo
