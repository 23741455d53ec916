"""Carrying the classes of a segment's matches over to it."""

import numpy as np

from sightgraph import Labels, Many, Table, node
from sightgraph_plugins.image import resample


@node
def transfer_labels(segments: Labels, sources: Table, labels: Many[Labels]) -> Labels:
    """For each segment, the class that covers most of it in its matches' label maps.

    Class 0 means unlabelled: it has no vote, and is given where nothing else has one. Photos may lack a label map.
    """
    if not any(key in labels for key in sources["key"].tolist()):
        raise ValueError(f"no match has a label map: name each map after its photo, such as `{sources['key'][0]}`")
    classes = np.zeros(segments.shape, np.int32)
    for segment in np.unique(sources["segment"]):
        inside, keys = segments == segment, sources["key"][sources["segment"] == segment].tolist()
        votes = [resample(labels[key], segments.shape, nearest=True)[inside] for key in keys if key in labels]
        names, counts = np.unique(np.concatenate([[0], *votes]), return_counts=True)
        classes[inside] = names[np.argmax(counts * (names != 0))]
    return classes
