"""The executor for dask.distributed."""

import logging
import pickle
import threading
import time
from collections.abc import Callable
from typing import Any

from .._errors import Cancelled, ExecutorError
from .executor import Result

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 60
_POLL = 0.25


class DaskExecutor:
    """`address` is a scheduler's, or `local` to start `workers` processes on this machine."""

    def __init__(self, address: str, workers: int) -> None:
        try:
            import distributed
        except ImportError as error:
            raise ExecutorError('a scheduler needs Dask: install the extra, as in `pip install ".[dask]"`') from error
        self._dask: Any = distributed
        self._cluster = None
        try:
            if address == "local":
                self._cluster = self._dask.LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    memory_limit=None,
                    silence_logs=logging.CRITICAL,
                )
            else:
                self._dask.comm.resolve_address(address)  # A client would try a malformed one until it timed out.
            self._client = self._dask.Client(self._cluster or address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise ExecutorError(f"cannot reach a Dask scheduler at `{address}`: {error}") from error

    def slots(self) -> int:
        deadline = time.monotonic() + _CONNECT_SECONDS
        while not (threads := self._threads()):
            if time.monotonic() > deadline:
                raise ExecutorError("the Dask scheduler has no workers: start some with `dask worker ADDRESS`")
            time.sleep(_POLL)
        return threads

    def run(self, job: Callable[[], Result], stopped: Callable[[], bool]) -> Result:
        self._check_connected()
        # Wrapped, or Dask would walk the job's arguments and hash its code.
        future = self._client.submit(_run, self._dask.protocol.pickle.dumps(job), pure=False)
        # Not `future.result(timeout)`: a timeout that falls while the result is on its way can lose it.
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        try:
            self._wait(done, stopped)
            result: Result = future.result()
            return result
        except self._dask.KilledWorker as error:
            raise RuntimeError("each worker that ran this item died") from error
        except self._dask.CancelledError as error:
            raise ExecutorError("the Dask scheduler is gone, or cancelled the work") from error
        finally:
            future.release()

    def close(self) -> None:
        self._client.close()
        if self._cluster:
            self._cluster.close()

    def _wait(self, done: threading.Event, stopped: Callable[[], bool]) -> None:
        workers_seen = asked = time.monotonic()
        while not done.wait(_POLL):
            if stopped():
                raise Cancelled("the run was stopped")
            self._check_connected()
            if time.monotonic() - asked > _CONNECT_SECONDS:
                asked = time.monotonic()
                workers_seen = asked if self._threads() else workers_seen
                if asked - workers_seen > _SECONDS_WITHOUT_WORKERS:
                    raise ExecutorError(f"the Dask scheduler has had no workers for {_SECONDS_WITHOUT_WORKERS} s")

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise ExecutorError("the Dask scheduler is gone")

    def _threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except (OSError, RuntimeError, AttributeError) as error:
            raise ExecutorError("the Dask scheduler is gone") from error


def _run(job: bytes) -> Any:
    try:
        work = pickle.loads(job)
    except (ImportError, AttributeError) as error:
        raise ExecutorError(f"a worker lacks code that the graph needs: {error}") from error
    return work()
