"""Learning from examples."""

from .kmeans import *  # noqa: F403
from .svm import *  # noqa: F403
