description: Search photos with a line drawing. It takes the same index as exemplar-search.
extends: exemplar-search
nodes:
  strokes: {use: exemplar.clean_sketch, image: $query}
  frame: {use: exemplar.frame_query, image: $strokes, index: $index, box: $box, trim: true, cells: 80, margin: 0.05}
set:
  exemplar.signed: false
