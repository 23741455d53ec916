"""Locations, from EXIF, CSV and GeoJSON."""

from .._errors import FormatError
from .._values.location import Location
from .jsons import read_json, shaped_as, write_json
from .pictures import exif_tags, opened
from .sheets import read_sheet

_GPS_BLOCK = 0x8825
_LATITUDE, _LONGITUDE = 2, 4  # Each comes just after the tag of its hemisphere.
_COLUMNS = ("key", "latitude", "longitude")


def read_exif(data: bytes) -> Location | None:
    """None for a photo without GPS."""
    with opened(data) as picture:
        gps = exif_tags(picture, _GPS_BLOCK)
    if _LATITUDE not in gps or _LONGITUDE not in gps:
        return None

    def degrees(tag: int, negative: str) -> float:
        angle = sum(float(part) / 60**place for place, part in enumerate(gps[tag]))
        return -angle if gps[tag - 1].upper().startswith(negative) else angle

    try:
        place = Location(degrees(_LATITUDE, "S"), degrees(_LONGITUDE, "W"))
    except (KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError):  # Cameras without a fix write 0/0,
        return None
    return place if place.latitude or place.longitude else None  # or plain zeros.


def read_csv(data: bytes) -> dict[str, Location]:
    sheet = read_sheet(data, _COLUMNS, required=_COLUMNS)
    rows = (sheet.lines, sheet.columns["key"], sheet.numbers("latitude"), sheet.numbers("longitude"))
    places: dict[str, Location] = {}
    for line, key, latitude, longitude in zip(*rows, strict=True):
        if key in places:
            raise FormatError(f"line {line}: the key `{key}` has a row already")
        try:
            places[key] = Location(float(latitude), float(longitude))
        except ValueError as error:
            raise FormatError(f"line {line}: {error}") from error
    return places


def read_geojson(data: bytes) -> Location:
    document = read_json(data)
    with shaped_as("a GeoJSON Point"):
        longitude, latitude, *_ = document.get("geometry", document)["coordinates"]
        return Location(float(latitude), float(longitude))


def write_geojson(location: Location) -> bytes:
    point = {"type": "Point", "coordinates": [location.longitude, location.latitude]}
    return write_json({"type": "Feature", "geometry": point, "properties": {}})
