"""Object detectors that classify proposals: selective search's bag of words, and a stronger default."""

from .classifiers import *  # noqa: F403
from .context import *  # noqa: F403
from .detection import *  # noqa: F403
from .encoding import *  # noqa: F403
from .examples import *  # noqa: F403
from .mirroring import *  # noqa: F403
from .pooling import *  # noqa: F403
from .regression import *  # noqa: F403
from .training import *  # noqa: F403
