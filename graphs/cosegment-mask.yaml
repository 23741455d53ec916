description: One photo's sharp mask and confidence map, from a solved pair. A step of `cosegment`.
inputs:
  original: Image
  image: {type: Image, doc: "At the working size, like all that follows."}
  other: Image
  features: features.Pyramid
  other_features: features.Pyramid
  likelihood: Map
  other_likelihood: Map
  alpha: Map
  flow: Flow
  other_flow: Flow
nodes:
  round_trip: {use: flow.round_trip, flow: $flow, back: $other_flow}
  trust:
    use: cosegment.flow_confidence
    flow: $flow
    round_trip: $round_trip
    features: $features
    other_features: $other_features
    likelihood: $likelihood
    other: $other
    likeness: 0.2
  pooled:
    use: cosegment.pool_evidence
    likelihood: $likelihood
    other_likelihood: $other_likelihood
    alpha: $alpha
    flow: $flow
    confidence: $trust
  edges: {use: segment.local_edges, image: $image}
  coarse: {use: cosegment.cut_out, image: $image, likelihood: $pooled, edges: $edges}
  mask: {use: cosegment.sharpen_mask, mask: $coarse, original: $original}
  confidence: {use: image.restore_map, values: $trust, original: $original}
outputs:
  mask: $mask
  confidence: $confidence
