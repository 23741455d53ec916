"""Compiled kernels and their disk cache."""

import random

import pytest

from sightgraph import kernel
from support.files import python, write

CALLER = """
    import logging
    import callee
    from callee import OFFSET
    from sightgraph import kernel

    @kernel
    def outer(x):
        return callee.inner(x) + OFFSET

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    print(outer(1))
"""
CALLEE = "from sightgraph import kernel\nfrom constants import OFFSET\n@kernel\ndef inner(x):\n    return x * {}\n"


@pytest.fixture
def program(tmp_path):
    write(tmp_path / "caller.py", CALLER)
    write(tmp_path / "callee.py", CALLEE.format(2))
    write(tmp_path / "constants.py", "OFFSET = 100")

    def run(*prelude):
        done = python(tmp_path, "-c", "\n".join([*prelude, "import caller"]), NUMBA_CACHE_DIR="")
        assert done.returncode == 0, done.stderr
        return int(done.stdout), "compiling outer" in done.stderr

    return run


def test_the_disk_cache_is_used_until_a_callee_or_a_constant_changes(program, tmp_path):
    assert [program(), program()] == [(102, True), (102, False)]
    write(tmp_path / "callee.py", CALLEE.format(3))
    assert program() == (103, True)
    write(tmp_path / "constants.py", "OFFSET = 200")
    assert program() == (203, True)


def overwritten(data, start, new):
    return data[:start] + new + data[start + len(new) :]


def flipped(data, position):
    return overwritten(data, position, bytes([data[position] ^ 1]))


DAMAGE = {
    "zeroed block": lambda data: overwritten(data, len(data) // 20, bytes(min(4096, len(data) // 2))),
    "flipped bit": lambda data: flipped(data, len(data) // 3),
    "last byte lost": lambda data: data[:-1],
    "truncated": lambda data: data[:40],
    "empty": lambda data: b"",
    "garbage": lambda data: random.Random(0).randbytes(len(data)),
    "a pickle that exits": lambda data: overwritten(data, 0, b"csys\nexit\n(I3\ntR."),
}


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_entry_is_compiled_again_and_mended(tmp_path, pattern):
    """A kernel for each kind of damage, and one that is left alone."""
    names = [f"k{number}" for number in range(len(DAMAGE) + 1)]
    source = "from sightgraph import kernel\n" + "".join(f"@kernel\ndef {k}(x): return x + {k[1:]}\n" for k in names)
    source += f"kernels = {', '.join(names)}\n"
    source += "print([k(0) for k in kernels], [len(k.stats.cache_misses) for k in kernels])"
    path = write(tmp_path / "many.py", source)

    def check(misses):
        done = python(tmp_path, path, NUMBA_CACHE_DIR="")
        assert (done.returncode, done.stdout) == (0, f"{list(range(len(names)))} {misses}\n"), done.stderr

    check([1] * len(names))
    for file, damage in zip(sorted(tmp_path.glob(f"__pycache__/{pattern}"))[1:], DAMAGE.values(), strict=True):
        file.write_bytes(damage(file.read_bytes()))
    check([0] + [1] * len(DAMAGE))
    check([0] * len(names))


def test_the_sound_code_of_another_kernel_is_not_run(program, tmp_path):
    program()
    inner, outer = sorted(tmp_path.glob("__pycache__/*.nbc"))
    outer.write_bytes(inner.read_bytes())
    assert program() == (102, True)


def test_old_code_is_not_run_after_the_disk_was_too_full_for_the_new(program, tmp_path):
    full = """
import sys
def refuse(event, arguments):
    if event == "open" and ".nbc.tmp" in str(arguments[0]):
        raise OSError(28, "No space left on device")
sys.addaudithook(refuse)
"""
    program()
    write(tmp_path / "callee.py", CALLEE.format(3))
    assert [program(full), program()] == [(103, True), (103, True)]


def test_kernels_run_where_nothing_can_be_written(program, tmp_path):
    # An audit hook, because permissions do not stop root.
    read_only = """
import os, sys
def refuse(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise PermissionError(13, "Read-only")
sys.addaudithook(refuse)
"""
    assert program(read_only)[0] == 102
    assert not (tmp_path / "__pycache__").exists()


def test_two_threads_run_kernel_graphs_on_the_basic_threading_layer(tmp_path):
    program = """
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, sightgraph
        image = np.random.default_rng(0).integers(0, 255, (15, 20, 3), np.uint8).repeat(8, 0).repeat(8, 1)
        def boxes(workers):
            graph = sightgraph.Engine(workers).load("selective-search-fast")
            return graph.run(image=image, only="proposals")["proposals"].corners.tolist()
        first, second = ThreadPoolExecutor(2).map(boxes, [2, 2])
        assert first and first == second == boxes(1)
    """
    done = python(tmp_path, write(tmp_path / "main.py", program), NUMBA_THREADING_LAYER="workqueue")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_kernel_releases_the_gil_and_is_never_parallel():
    assert kernel(lambda: 0).targetoptions["nogil"]
    with pytest.raises(ValueError, match=r"Work\.map"):
        kernel(parallel=True)


def test_a_fastmath_callee_gives_the_same_bytes_when_compiled_and_when_loaded(tmp_path):
    program = """
        import hashlib
        import numpy as np
        from sightgraph_plugins.recognition.pooling import _pool_fisher

        random = np.random.default_rng(0)
        boxes = np.sort(random.random((1000, 2, 2)), 1).reshape(-1, 4)
        words, codes = random.integers(0, 32, 1200, np.int32), random.integers(-90, 90, (1200, 64), np.int8)
        out = np.zeros((1000, 11 * 32 * 2 * 64), np.int8)
        _pool_fisher(np.array([[30, 40]], np.int32), words, codes, boxes, 1000, 3, 0.25, 768.0, out, (0, out.shape[1]))
        print(out.any(), hashlib.sha256(out).hexdigest())
    """
    path = write(tmp_path / "program.py", program)
    compiled, loaded = (python(tmp_path, path, NUMBA_CACHE_DIR=str(tmp_path / "kernels")).stdout for _ in range(2))
    assert compiled.startswith("True")
    assert compiled == loaded
