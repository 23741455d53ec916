description: The five vision systems, on scikit-image's sample photos and on collages made from them.
nodes:
  astronaut: {use: samples.photo, name: astronaut}
  cat: {use: samples.photo, name: chelsea}
  collages: {use: samples.scenes}
  portrait: {use: samples.scene, thing: face, variant: 3}
  horse1: {use: samples.scene, thing: horse, variant: 1}
  horse2: {use: samples.scene, thing: horse, variant: 4}

  proposals: {use: selective-search, image: $astronaut}
  search: {use: exemplar-search, query: $cat, collection: $collages, box: [110, 40, 380, 280], count: 9}
  segmented: {use: scene-segment, query: $portrait, collection: $collages}
  discovered: {use: discover, collection: $collages, topics: 6, topic.count: 10}
  paired: {use: cosegment, image1: $horse1, image2: $horse2}

  cut1: {use: image.draw_mask, image: $horse1, mask: $paired.mask1, dim: 0.6}
  cut2: {use: image.draw_mask, image: $horse2, mask: $paired.mask2, dim: 0.6}
outputs:
  proposals: {from: $proposals.picture, format: jpeg, doc: "Selective search: the boxes most likely to hold an object."}
  matches: {from: $search.picture, format: jpeg, doc: "Exemplar-SVM: the cat's face, found among 48 collages."}
  segments: {from: $segmented.picture, format: jpeg, doc: "Scene segmentation: a collage, rebuilt from its matches."}
  topics: {from: $discovered.montages, format: jpeg, doc: "Object discovery: the kinds of thing in the collages."}
  object1: {from: $cut1, format: jpeg, doc: "Cosegmentation: the object that two collages share."}
  object2: {from: $cut2, format: jpeg, doc: The same in the second.}
  warped: {from: $paired.warp1, format: jpeg, doc: "Flow: the second collage, mapped onto the first."}
