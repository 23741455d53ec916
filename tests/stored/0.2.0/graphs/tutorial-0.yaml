# regions.yaml
inputs:
  image: Image
  scale: {type: float, default: 400}
nodes:
  regions:  {use: segment.felzenszwalb, image: $image, scale: $scale, min_size: 200}
  measured: {use: measure.regions, labels: $regions, image: $image}
outputs:
  regions: $regions
  table: $measured
