description: How well a segmentation covers the true regions at each of several scales, as one table and one plot.
inputs:
  image: {type: "Many[Image]", doc: The photos.}
  truth: {type: "Many[Labels]", keys: image, doc: "The class or region of each pixel, or 0 for none."}
  scales: {type: "list[float]", default: [25, 50, 100, 200, 400, 800, 1600, 3200], doc: Larger ones give larger regions.}
nodes:
  small:    {use: image.resize, image: $image, longest: 500}
  size:     {use: image.size_of, image: $image}
  edges:    {use: segment.pixel_graph, image: $small}
  regions:  {use: segment.felzenszwalb, image: $edges, scale: {each: $scales}}
  restored: {use: image.restore_labels, labels: $regions, original: $size}
  scored:   {use: evaluate.covering, segments: $restored, truth: $truth, per: [scales]}
  stacked:  {use: tables.stack, tables: $scored.summary}
  table:    {use: tables.select, table: $stacked, rename: {scales: scale}}
  plot:     {use: tables.plot, table: $table, x: scale, y: covering, log_x: true}
outputs:
  table: $table
  plot: $plot
