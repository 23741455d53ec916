# sweep.yaml
inputs:
  image: "Many[Image]"
nodes:
  regions:  {use: segment.felzenszwalb, image: $image, scale: {each: [100, 200, 400, 800]}}
  measured: {use: measure.regions, labels: $regions}
  counted:  {use: tables.summarize, table: $measured, columns: [area]}
  table:    {use: tables.stack, tables: $counted}
  plot:     {use: tables.plot, table: $table, x: regions.scale, y: count, by: image}
outputs:
  table: $table
  plot: $plot
