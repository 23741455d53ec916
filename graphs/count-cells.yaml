description: Count and measure bright cells in grey images of any depth, such as 16-bit TIFFs. Touching cells are split.
inputs:
  image: {type: "Many[Map]", doc: The images.}
  min_area: {type: int, default: 20, doc: Specks and holes of fewer pixels are noise.}
  pixel_size: {type: float, default: 1, doc: "The width of a pixel, in the unit that lengths and areas should have."}
  full_scale: {type: float, default: 65535, doc: "What white counts as: 65535 for 16-bit files, 255 for 8-bit ones."}
nodes:
  clean:  {use: image.despeckle, values: $image}
  smooth: {use: image.blur_map, values: $clean, sigma: 1}
  even:   {use: image.subtract_background, values: $smooth, radius: 50}
  bright: {use: image.threshold, image: $even, method: li, contrast: 5}
  solid:  {use: image.fill_holes, mask: $bright, max_area: $min_area}
  mask:   {use: image.remove_small, mask: $solid, min_area: $min_area}

  # A cell is deepest at its middle, so two that touch are two hills with a pass between them.
  depth: {use: image.distance, mask: $mask}
  hills: {use: image.blur_map, values: $depth, sigma: 1}
  seeds: {use: segment.peaks, values: $hills, mask: $mask, prominence: 0.3}
  grown: {use: segment.watershed, values: $hills, seeds: $seeds, mask: $mask, regions: bright}
  split: {use: segment.trim, labels: $grown, values: $even}

  cells:   {use: measure.regions, labels: $split, image: $image, pixel_size: $pixel_size, full_scale: $full_scale}
  totals:  {use: tables.summarize, table: $cells, columns: [area, diameter, intensity_mean]}
  summary: {use: tables.stack, tables: $totals}
  grey:    {use: image.to_image, values: $image}
  drawn:   {use: image.draw_labels, image: $grey, labels: $split, opacity: 0.15, longest: 1024}
outputs:
  cells: {from: $cells, doc: A row for each cell.}
  summary: {from: $summary, doc: A row for each image.}
  labels: $split
  picture: {from: $drawn, format: jpeg}
