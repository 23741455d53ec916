description: A baseline for exemplar-search. The nearest photos by their colour histograms.
extends: tiny-image-search
set: {features: exemplar.color_counts, index.power: 0.5}
