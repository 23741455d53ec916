description: Search photos with a line drawing. It takes the same index as exemplar-search.
extends: exemplar-search
set: {overhang: 0.1, whitened.ridge: 0.4, template.blend: 0.5, hits.signs: 1}
nodes:
  strokes: {use: exemplar.clean_sketch, image: $query}
  frame: {use: exemplar.frame_query, image: $strokes, index: $index, box: $box, trim: true, cells: 160, fewest: 160}
  drawn: {use: exemplar.collect_views, pyramids: $view_features}
  exemplar: {use: exemplar.relax_sketch, exemplar: $drawn, index: $index}
  heat: {use: exemplar.uniqueness_map, template: $template, exemplar: $drawn, frame: $frame}
  glyphs: {use: exemplar.draw_weights, template: $template, exemplar: $drawn, frame: $frame}
