"""How many cores a run takes by default, and holding other libraries to them."""

import os

import pytest

from sightgraph._execution import cores
from support.files import python, write


def v1(quota, period=100_000):
    return {"cpu/cpu.cfs_quota_us": f"{quota}\n", "cpu/cpu.cfs_period_us": f"{period}\n"}


@pytest.mark.parametrize(
    ("files", "affinity", "expected"),
    [
        ({}, 64, 64),
        ({}, 3, 3),
        ({"cpu.max": "200000 100000\n"}, 64, 2),
        ({"cpu.max": "125000 50000\n"}, 64, 3),
        ({"cpu.max": "10000 100000\n"}, 64, 1),
        ({"cpu.max": "800000 100000\n"}, 3, 3),
        ({"cpu.max": "max 100000\n"}, 64, 64),
        ({"cpu.max": ""}, 64, 64),
        (v1(200_000), 64, 2),
        (v1(200_000, 50_000), 64, 4),
        (v1(-1), 64, 64),
        (v1(200_000, 0), 64, 64),
        ({"cpu.max": ""} | v1(200_000), 64, 2),
    ],
)
def test_the_default_is_the_affinity_within_the_quota(tmp_path, monkeypatch, files, affinity, expected):
    for name, text in files.items():
        write(tmp_path / name, text)
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(affinity), raising=False)
    assert cores.available_cores() == expected


def test_blas_is_limited_whichever_thread_set_it_before_and_obeys_the_host_afterwards(tmp_path):
    program = """
        from concurrent.futures import ThreadPoolExecutor
        import numpy, threadpoolctl
        from sightgraph._execution.cores import library_threads

        def show():
            print(*{each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"})

        def run():
            with library_threads.limited():
                library_threads.apply()
                show()

        threadpoolctl.threadpool_limits(2)
        with ThreadPoolExecutor(1) as other:
            other.submit(run).result()
            show()
            threadpoolctl.threadpool_limits(3)
            show()
    """
    done = python(tmp_path, write(tmp_path / "main.py", program))
    assert (done.stdout.split(), done.stderr) == (["1", "2", "3"], "")
