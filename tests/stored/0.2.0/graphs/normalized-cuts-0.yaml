inputs:
  image: Image
nodes:
  small:    {use: image.resize, image: $image, longest: {each: [50, 100, 150]}}
  energy:   {use: segment.contour_energy, image: $small}
  spectrum: {use: segment.cut_spectrum, energy: $energy, count: 9}
  cuts:     {use: segment.normalized_cuts, spectrum: $spectrum, segments: {each: [3, 5, 7, 9]}}
outputs:
  segments: $cuts
