"""Where jobs run when they do not run on the scheduler's own threads."""

from collections.abc import Callable
from typing import Protocol, TypeVar

Result = TypeVar("Result")


class CannotTravel(Exception):
    """A job or its result cannot pass between processes, so the caller must do it."""


class Executor(Protocol):
    """Runs what it is handed, and decides nothing. Its workers share the file system with the caller."""

    def slots(self) -> int:
        """How many jobs it can run at once."""
        ...

    def run(self, job: Callable[[], Result], stopped: Callable[[], bool]) -> Result:
        """Run a job that cloudpickle can send, and wait for it or for `stopped()`. Any thread may call this."""
        ...

    def close(self) -> None: ...
