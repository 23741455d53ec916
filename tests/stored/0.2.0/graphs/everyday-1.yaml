inputs:
  image: Image
  levels: {type: "list[float]", default: [0.3, 0.5, 0.7]}
nodes:
  bright:  {use: image.threshold, image: $image, level: {each: $levels}}
  parts:   {use: measure.regions, labels: $bright}
  counted: {use: tables.summarize, table: $parts, columns: area}
  table:   {use: tables.stack, tables: $counted}
  plot:    {use: tables.plot, table: $table, x: levels, y: count}
outputs:
  table: $table
  plot: $plot
