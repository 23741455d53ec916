"""Room for more training vectors than should be in memory at once."""

import threading
from tempfile import SpooledTemporaryFile

import numpy as np
from numpy.typing import NDArray

_IN_MEMORY = 64 << 20


class Shelf:
    """Vectors of one length, each at a numbered place in a temporary file. Any number of threads may use it."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        self._length = self._end = 0
        self._vacant: list[int] = []

    def put(self, vectors: NDArray[np.int8]) -> NDArray[np.int64]:
        """The place of each row."""
        places = np.empty(len(vectors), np.int64)
        with self._lock:
            self._length = vectors.shape[1]
            for row, vector in enumerate(np.ascontiguousarray(vectors)):
                places[row] = place = self._vacant.pop() if self._vacant else self._end
                self._end = max(self._end, place + 1)
                self._file.seek(place * self._length)
                self._file.write(vector.data)
        return places

    def get(self, places: NDArray[np.int64]) -> NDArray[np.int8]:
        vectors = np.empty((len(places), self._length), np.int8)
        with self._lock:
            for vector, place in zip(vectors, places.tolist(), strict=True):
                self._file.seek(place * self._length)
                self._file.readinto(vector.data)
        return vectors

    def vacate(self, places: NDArray[np.int64]) -> None:
        with self._lock:
            self._vacant += places.tolist()

    def close(self) -> None:
        self._file.close()
