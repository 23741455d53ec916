description: Carries keypoints or a label map from one photo to another through a saved flow.
inputs:
  flow: Flow
  points: {type: Table, default: null, doc: "Columns x and y, in the photo that the flow lies on."}
  labels: {type: Labels, default: null, doc: A label for each pixel of the photo that the flow points into.}
nodes:
  moved:   {use: flow.carry_points, points: $points, flow: $flow}
  fetched: {use: flow.carry_labels, labels: $labels, flow: $flow}
outputs:
  points: {from: $moved, doc: "The points, in the photo that the flow points into."}
  labels: {from: $fetched, doc: "The labels, on the flow's grid."}
