"""Exemplar-SVM, and what is built on it."""

from .baselines import *  # noqa: F403
from .detection import *  # noqa: F403
from .exploration import *  # noqa: F403
from .geolocation import *  # noqa: F403
from .rephotography import *  # noqa: F403
from .search import *  # noqa: F403
