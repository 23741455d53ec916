description: Dense flow between two photos by SIFT flow, the baseline for cosegment.
inputs:
  image1: Image
  image2: Image
  longest: {type: int, default: 256, doc: The longer side of the size at which both photos are matched.}
  cell: {type: int, default: 4, doc: The width of a SIFT cell in pixels at that size.}
  levels: {type: int, default: 4, doc: The number of levels from coarse to fine.}
  match: {type: Node, default: flow.match_sift, doc: "Finds the flow between the levels, with its weights."}
nodes:
  small:    {use: flow.common_size, image1: $image1, image2: $image2, longest: $longest}
  sift1:    {use: features.dense_sift, image: $small.image1, step: 1, cell: $cell}
  sift2:    {use: features.dense_sift, image: $small.image2, step: 1, cell: $cell}
  levels1:  {use: flow.sift_levels, sift: $sift1, count: $levels}
  levels2:  {use: flow.sift_levels, sift: $sift2, count: $levels}
  matched1: {use: $match, source: $levels1, target: $levels2}
  matched2: {use: $match, source: $levels2, target: $levels1}
  full1:    {use: flow.restore, flow: $matched1, target: $small.image2, original: $image1, target_original: $image2}
  full2:    {use: flow.restore, flow: $matched2, target: $small.image1, original: $image2, target_original: $image1}
  warped1:  {use: flow.warp, image: $image2, flow: $full1}
  warped2:  {use: flow.warp, image: $image1, flow: $full2}
  drawn1:   {use: flow.draw, flow: $matched1}
  drawn2:   {use: flow.draw, flow: $matched2}
outputs:
  flow1: {from: $full1, doc: From each pixel of image 1 to its place in image 2.}
  flow2: {from: $full2, doc: From each pixel of image 2 to its place in image 1.}
  warp1: {from: $warped1, doc: Image 2 on image 1's grid.}
  warp2: {from: $warped2, doc: Image 1 on image 2's grid.}
  picture1: {from: $drawn1, format: jpeg}
  picture2: {from: $drawn2, format: jpeg}
