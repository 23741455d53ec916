"""Timing whole commands."""

import os
import subprocess
import sys
import time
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
    said = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{said}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6, usage.ru_utime + usage.ru_stime, said)
