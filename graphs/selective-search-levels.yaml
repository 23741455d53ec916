description: A picture of one selective search tree, from its first regions to its last.
extends: selective-search-single
nodes:
  panels: {use: selective_search.draw_levels, image: $small, tree: $trees}
outputs:
  levels: $panels
