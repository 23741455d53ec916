extends: selective-search
nodes:
  sizes: {use: image.resize, image: $small, longest: {each: [288, 160]}}
  color: {use: image.convert, image: $sizes, space: {each: [hsv, lab]}}
