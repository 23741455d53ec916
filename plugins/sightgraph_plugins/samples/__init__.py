"""Sample photos, and small collections made from them, for trying graphs without data of your own."""

from .collages import scene, scenes
from .originals import photo, photos

__all__ = ["photo", "photos", "scene", "scenes"]
