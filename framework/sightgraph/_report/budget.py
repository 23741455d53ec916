"""The report's allowance of time, which is a small share of the run's."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_LEAST, _SHARE, _MOST = 0.6, 0.06, 6.0
_MARGIN = 0.1
_SECONDS_PER_BYTE = 2e-8  # To decode a picture, roughly.


class Budget:
    """Counts processor time, so that a busy machine gets the same report as an idle one."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._spent: list[float] = []  # A list, so that any thread can add to it.
        self._deadline = self._margin = self._excused = 0.0

    def left(self, share: float = 1.0) -> float:
        """Seconds that remain of a share of the allowance, which grows as the run goes on."""
        return share * self.allowance() - sum(self._spent)

    @contextmanager
    def spending(self) -> Iterator[None]:
        started = time.thread_time()
        try:
            yield
        finally:
            self._spent.append(time.thread_time() - started)

    def allowance(self) -> float:
        return min(_MOST, max(_LEAST, _SHARE * (time.monotonic() - self._started)))

    def allow(self, seconds: float) -> None:
        """Set the deadline of `affords`, for the calling thread."""
        self._deadline = time.thread_time() + seconds
        self._margin = _MARGIN * seconds

    def affords(self, size: int = 0) -> bool:
        """Whether there is time to decode a picture's file of this size."""
        return time.thread_time() + decoding_time(size) < self._deadline

    def affords_an_item(self) -> bool:
        """With a margin, so that an item that is begun is seldom left half drawn."""
        return time.thread_time() + self._margin < self._deadline

    def excuse(self, seconds: float) -> None:
        """Move the deadline, for time that large photos took. There is a limit to that too."""
        seconds = min(seconds, _MOST / 2 - self._excused)
        self._excused += seconds
        self._deadline += seconds


def decoding_time(size: int) -> float:
    return size * _SECONDS_PER_BYTE
