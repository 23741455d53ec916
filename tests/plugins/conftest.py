import numpy as np
import pytest
from skimage import data

from sightgraph_plugins.image import resize


@pytest.fixture(scope="session")
def photo():
    """A small real photo, read-only as in a run."""
    pixels = resize(data.astronaut()[:, 40:440].copy(), longest=96)
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(params=range(6))
def random(request):
    """Runs a test once for each of several seeds."""
    return np.random.default_rng(request.param)
