"""The report's allowance of time, which keeps it under a tenth of the run or one second."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_LEAST, _SHARE, _MOST = 0.6, 0.06, 6.0
_SECONDS_PER_BYTE = 2e-8  # To decode a picture, roughly.


class Budget:
    """Counts processor time, so that a busy machine gets the same report as an idle one."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._spent: list[float] = []  # A list, so that any thread can add to it.
        self._deadline = 0.0

    def left(self, share: float = 1.0) -> float:
        """Seconds that remain of a share of the allowance, which grows as the run goes on."""
        return share * min(_MOST, max(_LEAST, _SHARE * (time.monotonic() - self._started))) - sum(self._spent)

    @contextmanager
    def spending(self) -> Iterator[None]:
        started = time.thread_time()
        try:
            yield
        finally:
            self._spent.append(time.thread_time() - started)

    def allow(self, seconds: float) -> None:
        """Set the deadline of `affords`, for the calling thread."""
        self._deadline = time.thread_time() + seconds

    def affords(self, size: int = 0) -> bool:
        """Whether there is time to decode a picture's file of this size."""
        return time.thread_time() + size * _SECONDS_PER_BYTE < self._deadline
