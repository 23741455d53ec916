description: One symmetric template for each class, as by Dalal and Triggs. The nearest neighbour names each detection.
extends: exemplar-detect-nn
set: {framing.shapes: 1, framing.fit: 0.5, shared.latent: false, screens.keep: 600, rescored.scoring: aspect}
