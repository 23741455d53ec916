"""Joint cosegmentation and flow: the object that two photos share, and a map from each onto the other."""

from .foreground import *  # noqa: F403
from .model import *  # noqa: F403
