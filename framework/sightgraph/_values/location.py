"""A place on the Earth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A place in WGS 84 degrees. North and east are positive."""

    latitude: float
    longitude: float

    def __post_init__(self) -> None:
        if not (-90 <= self.latitude <= 90 and -180 <= self.longitude <= 180):
            raise ValueError(f"latitude {self.latitude}, longitude {self.longitude} is not on the Earth")
