"""Places as points in space, in metres from the Earth's centre. Poles and the date line are then nothing special."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightgraph import Location

Points: TypeAlias = NDArray[np.float64]

EARTH_RADIUS = 6_371_009.0


def to_points(latitudes: ArrayLike, longitudes: ArrayLike) -> Points:
    """…×3 points from degrees."""
    north, east = np.radians(latitudes), np.radians(longitudes)
    directions = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=-1)
    return np.asarray(EARTH_RADIUS * directions)


def to_location(point: Points) -> Location:
    """The place above a point, to a centimetre."""
    x, y, z = point
    latitude, longitude = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).round(7).tolist()
    return Location(latitude, longitude)


def chords(points: Points, others: Points) -> NDArray[Any]:
    """The straight distance from each point to each of the others. Up to 1,000 km it is the arc within 0.1%."""
    return np.asarray(np.linalg.norm(points[..., None, :] - others, axis=-1))


def to_map(points: Points, center: Location) -> Points:
    """Metres east and north on the azimuthal equidistant map around `center`."""
    east, north, up = (points @ _axes(center).T).T
    distance, bearing = EARTH_RADIUS * np.arctan2(np.hypot(east, north), up), np.arctan2(east, north)
    return np.column_stack([distance * np.sin(bearing), distance * np.cos(bearing)])


def _axes(center: Location) -> Points:
    up, east = to_points([center.latitude, 0], [center.longitude, center.longitude + 90]) / EARTH_RADIUS
    return np.array([east, np.cross(up, east), up])
