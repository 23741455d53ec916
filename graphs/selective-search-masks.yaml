description: Object proposals as masks, best first, as well as boxes.
extends: selective-search
nodes:
  outlined: {use: selective_search.masks, image: $image, trees: $trees, boxes: $rescaled, limit: 100}
outputs:
  masks: $outlined
