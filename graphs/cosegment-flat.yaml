description: Joint cosegmentation and flow on the superpixels alone, without the layers above them.
extends: cosegment
set: {built1.most: 1, built2.most: 1}
