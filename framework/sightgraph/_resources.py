"""What the runs of one engine share."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

from ._cache.disk import DiskCache
from ._cache.packages import Packages
from ._execution.cluster import DaskExecutor
from ._execution.cores import Cores
from ._execution.executor import Executor
from ._plugins.registry import Registry


@dataclass
class Resources:
    registry: Registry
    cores: Cores
    memory: int
    scratch: Path | None
    cache: DiskCache | None
    scheduler: str | None
    may_fork: bool
    packages: Packages = field(default_factory=Packages)
    closed: threading.Event = field(default_factory=threading.Event)
    _executor: Executor | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def executor(self) -> Executor | None:
        """Connects on first use, so that a wrong graph is reported before any cluster starts."""
        with self._lock:
            if self.scheduler and not self._executor and not self.closed.is_set():
                self._executor = self._connect(self.scheduler)
            return self._executor

    def close(self) -> None:
        self.closed.set()
        with self._lock:
            if self._executor:
                self._executor.close()
                self._executor = None

    def _connect(self, address: str) -> Executor:
        named = self.registry.plugin(address.partition("://")[0])
        for plugin in [*self.registry.hosted(), *([named] if named else [])]:
            executor: Executor | None = plugin.hooks.hook.sightgraph_executor(address=address)
            if executor:
                return executor
        return DaskExecutor(address, self.cores.count)
