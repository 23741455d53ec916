inputs:
  image: Image
nodes:
  bright:  {use: image.threshold, image: $image}
  opened:  {use: image.morphology, mask: $bright, operation: open, radius: 2}
  parts:   {use: measure.regions, labels: $opened, image: $image}
  inner:   {use: tables.filter, table: $parts, column: on_border, equals: false}
  largest: {use: tables.sort, table: $inner, by: area, descending: true, count: 3}
  boxes:   {use: boxes.from_table, table: $largest}
  crops:   {use: boxes.crop, image: $image, boxes: $boxes, margin: 5}
outputs:
  parts: $largest
  crops: $crops
