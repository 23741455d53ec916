description: A baseline for exemplar-search. The nearest photos by their gist.
extends: tiny-image-search
set: {features: features.scene_gist}
