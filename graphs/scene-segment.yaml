description: Segment a scene by matching its parts against a collection, and rebuild it as a composite.
inputs:
  query: Image
  collection: {type: "Many[Image]", doc: Photos of similar scenes. At least 10; thousands are better.}
  labels: {type: "Many[Labels]", default: null, doc: "Class maps named after the collection's photos, 0 for unlabelled."}
  stack_size: {type: int, default: 500, doc: How many of the nearest photos a query is compared with.}
  size: {type: int, default: 256, doc: The longer side at which photos are worked on.}
  features: {type: Node, default: scenes.gist_cells, doc: Turns an `image` into a features.Pyramid.}
nodes:
  # Once for the collection.
  photos: {use: image.resize, image: $collection, longest: $size}
  photo_gists: {use: features.scene_gist, image: $photos, grid: 8}
  photo_features: {use: $features, image: $photos}
  entries: {use: scenes.describe_scene, original: $collection, small: $photos, gist: $photo_gists, features: $photo_features}
  index: {use: scenes.build_index, scenes: $entries}

  # The stack.
  small: {use: image.resize, image: $query, longest: $size}
  gist: {use: features.scene_gist, image: $small, grid: 8}
  cells: {use: $features, image: $small}
  scene: {use: scenes.describe_scene, original: $query, small: $small, gist: $gist, features: $cells}
  projected: {use: scenes.project_scene, scene: $scene, index: $index}
  stack: {use: scenes.retrieve_stack, scene: $projected, index: $index, size: $stack_size}

  # The boundary process: across lines, and then between whole regions.
  edges: {use: segment.local_edges, image: $small}
  contrast: {use: scenes.side_contrast, stack: $stack, edges: $edges}
  weighed: {use: scenes.weigh_edges, edges: $edges, contrast: $contrast}
  superpixels: {use: segment.felzenszwalb, image: $small, scale: 40, sigma: 0.6, min_size: 40}
  regions: {use: segment.region_graph, regions: $superpixels}
  patchwork:
    use: scenes.measure_regions
    image: $small
    regions: $regions
    edges: $edges
    contrast: $contrast
    scene: $projected
    stack: $stack
    index: $index
  hierarchy: {use: scenes.merge_regions, regions: $regions, patchwork: $patchwork}
  contours: {use: scenes.draw_boundaries, hierarchy: $hierarchy, weighed: $weighed}

  # The region process, and the MRF.
  groups: {use: scenes.group_patches, stack: $stack, hierarchy: $hierarchy}
  group: {use: scenes.heat_maps, groups: $groups}
  states: {use: scenes.label_regions, groups: $groups, hierarchy: $hierarchy}
  parts: {use: scenes.cut_segments, states: $states, hierarchy: $hierarchy}

  # What the segments match.
  matches: {use: scenes.match_segments, segments: $parts, scene: $projected, stack: $stack, index: $index}
  stitched: {use: scenes.stitch_composite, segments: $parts, sources: $matches, index: $index}
  voted: {use: scenes.transfer_labels, segments: $parts, sources: $matches, labels: $labels}
  sheet:
    use: scenes.draw_comparison
    image: $small
    boundaries: $contours
    segments: $parts
    composite: $stitched
    groups: $groups
    stack: $stack
    index: $index

  # Back to the query's own pixels.
  full_contours: {use: image.restore_map, values: $contours, original: $query}
  full_heat: {use: image.restore_map, values: $group, original: $query}
  full_parts: {use: image.restore_labels, labels: $parts, original: $query}
  full_voted: {use: image.restore_labels, labels: $voted, original: $query}
  full_stitched: {use: image.restore_image, image: $stitched, original: $query}
outputs:
  boundaries: $full_contours
  segments: $full_parts
  sources: {from: $matches, doc: "Each segment's matches, best first."}
  composite: $full_stitched
  heat: {from: $full_heat, doc: How far each pixel matches the same photos as each group.}
  classes: {from: $full_voted, doc: "The classes that the matches vote for, if there are `labels`."}
  picture: {from: $sheet, format: jpeg, doc: "Every step, and the composite beside the best whole-image match."}
