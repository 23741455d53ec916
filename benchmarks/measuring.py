"""Timing whole commands."""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SIGHTGRAPH = Path(sys.executable).with_name("sightgraph")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float
    said: str


def measure(command: list[str | Path], **environment: str) -> Cost:
    """The times, peak resident memory and messages of a command. Its peak starts at the caller's, so stay small."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | environment
    )
    assert process.stdout
    ended, totals = threading.Event(), [0.0]

    def watch() -> None:
        while not ended.wait(0.5):
            with suppress(OSError):  # A process has just ended, or this is not Linux.
                totals.append(_megabytes_with_forks(process.pid))

    threading.Thread(target=watch, daemon=True).start()
    said = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    ended.set()
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{said}")
    unit = 1 if sys.platform == "darwin" else 1024
    megabytes = max(usage.ru_maxrss * unit / 1e6, *totals)
    return Cost(time.perf_counter() - start, megabytes, usage.ru_utime + usage.ru_stime, said)


def _megabytes_with_forks(parent: int) -> float:
    """The system's own peak is that of one process. Here shared pages count once. It is 0 if there are no forks."""
    forks = [fork for path in Path(f"/proc/{parent}/task").glob("*/children") for fork in path.read_text().split()]
    reports = [Path(f"/proc/{process}/smaps_rollup").read_text() for process in forks and [parent, *forks]]
    return sum(int(size) for report in reports for size in re.findall(r"^Pss: +(\d+)", report, re.M)) * 1024 / 1e6
