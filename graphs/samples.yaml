description: Write sample photos and a collection of collages, to try other graphs on.
nodes:
  photos: {use: samples.photos}
  collages: {use: samples.scenes}
outputs:
  photos: $photos
  collages: $collages
