"""The cache is never stale, and never more than an optimisation."""

import errno
import json
import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from sightgraph import Engine, Image, InputError, Many, PluginError, RunError, node
from sightgraph._cache import disk, keys, memory
from support import toy
from support.files import flat, install, photos, python, results, write

MEAN = {
    "inputs": {"photos": "Many[Image]"},
    "nodes": {
        "level": {"use": "toy.brightness", "image": "$photos"},
        "shifted": {"use": "toy.add", "x": "$level", "amount": 1},
        "sum": {"use": "toy.total", "values": "$shifted"},
    },
    "outputs": {"shifted": "$shifted", "sum": "$sum"},
}


@pytest.fixture
def cached(tmp_path):
    """Runs a graph on a new engine. Gives its results, how often each node ran, and the notes."""

    def cached(graph, inputs=None, *, nodes=(), options=None, **arguments):
        with Engine(2, cache=tmp_path / "cache", **options or {}) as engine:
            engine.register_plugin(toy, "toy")
            for function in nodes:
                engine.register(function)
            run = engine.load(graph).stream(inputs, **arguments)
            try:
                found = run.results()
            except RunError as error:
                found = error.results
        calls = {name: node.calls for name, node in run.summary.nodes.items() if node.calls and "." in node.use}
        return found, calls, run.summary.notes

    return cached


def one_node(use, type="ndarray", **arguments):
    return {"inputs": {"x": type}, "nodes": {"n": {"use": use, "x": "$x", **arguments}}, "outputs": {"n": "$n"}}


def test_only_changed_photos_and_what_gathers_them_run_again(cached, tmp_path):
    folder = photos(tmp_path / "in", a=1, b=2, c=3)
    assert cached(MEAN, photos=folder)[1] == {"level": 3, "shifted": 3, "sum": 1}
    assert cached(MEAN, photos=folder)[1] == {}
    old = (folder / "b.png").stat()
    photos(folder, b=4, d=5)
    os.utime(folder / "b.png", ns=(old.st_atime_ns, old.st_mtime_ns))
    found, calls, _ = cached(MEAN, photos=folder)
    assert (found["sum"], calls) == (17, {"level": 2, "shifted": 2, "sum": 1})
    (folder / "a.png").rename(folder / "z.png")
    assert cached(MEAN, photos=folder)[1] == {"sum": 1}


def test_an_edit_to_the_graph_reruns_only_what_follows_it(cached):
    inputs = {"photos": [flat(1), flat(2)]}
    cached(MEAN, inputs)
    assert cached(MEAN, inputs | {"shifted.amount": {"each": [5, 6]}})[1] == {"shifted": 4, "sum": 1}
    found, calls, _ = cached(MEAN, inputs | {"shifted.amount": {"each": [6, 7]}})
    assert (found["sum"], calls) == (32, {"shifted": 2, "sum": 1})


def test_the_wiring_of_equal_inputs_is_part_of_the_key(cached):
    def digits(a: int, b: int, c: int) -> int:
        return 100 * a + 10 * b + c

    for wiring, expected in [("ppq", 112), ("pqq", 122), ("qpp", 211), ("pqp", 121)]:
        nodes = {"n": {"use": "host.digits", **{port: f"${name}" for port, name in zip("abc", wiring, strict=True)}}}
        graph = {"inputs": {"p": "int", "q": "int"}, "nodes": nodes, "outputs": {"n": "$n"}}
        assert cached(graph, nodes=[digits], p=Many({"k": 1}), q=Many({"k": 2}))[0]["n"]["k"] == expected


def test_arrays_are_keyed_by_shape_type_and_content_but_not_layout(cached):
    def shape(x: np.ndarray) -> str:
        return f"{x.shape} {x.dtype}"

    arrays = [np.zeros((4, 6), np.uint8), np.zeros((6, 4), np.uint8), np.zeros((4, 3), np.uint16)]
    for array in arrays:
        assert cached(one_node("host.shape"), nodes=[shape], x=array)[:2] == ({"n": shape(array)}, {"n": 1})
    assert cached(one_node("host.shape"), nodes=[shape], x=np.zeros((4, 12), np.uint8)[:, ::2])[1] == {}


def test_a_value_that_the_cache_cannot_look_inside_is_never_shared(cached):
    class Opaque:
        def __init__(self, number):
            self.number = number

    def open_up(x) -> int:
        return x.number

    def wrap(x: int):
        return Opaque(x)

    for number in (1, 2):
        found, _, notes = cached(one_node("host.open_up", "Any"), nodes=[open_up], x=Opaque(number))
        assert found == {"n": number}
        assert "cannot look inside" in notes[0]
        found, _, notes = cached(one_node("host.wrap", "int"), nodes=[wrap], x=number)
        assert found["n"].number == number
        assert "`n` is not cached" in notes[0]


def test_the_seed_is_part_of_the_key_only_where_it_is_used(cached):
    graph = one_node("toy.noisy", "int")
    first, again, other = (cached(graph, x=1, seed=seed) for seed in (1, 1, 2))
    assert (first[0], again[1], other[1]) == (again[0], {}, {"n": 1})
    assert first[0] != other[0]
    assert [cached(one_node("toy.add", "int"), x=1, seed=seed)[1] for seed in (1, 2)] == [{"n": 1}, {}]


def test_a_returned_array_is_not_the_caches(cached):
    graph = {"inputs": {"x": "Image"}, "nodes": {"n": {"use": "toy.invert", "image": "$x"}}, "outputs": {"n": "$n"}}
    for _ in range(3):
        image = cached(graph, x=flat(5))[0]["n"]
        assert (image == 250).all()
        image[:] = 0


def test_a_hosts_function_is_keyed_by_what_it_refers_to(cached):
    settings = {"factor": 2}

    def scale(x: int) -> int:
        return x * settings["factor"]

    assert [cached(one_node("host.scale", "int"), nodes=[scale], x=5)[1] for _ in range(2)] == [{"n": 1}, {}]
    settings["factor"] = 3
    assert cached(one_node("host.scale", "int"), nodes=[scale], x=5)[0] == {"n": 15}
    settings["lock"] = threading.Lock()
    assert "cannot look inside" in cached(one_node("host.scale", "int"), nodes=[scale], x=5)[2][0]


def test_a_path_parameter_is_keyed_by_its_content(cached, tmp_path):
    def read(x: int, *, path: Path) -> str:
        return path.read_text()

    for text in ("one", "two"):
        graph = one_node("host.read", "int", path=str(write(tmp_path / "table.txt", text)))
        assert cached(graph, nodes=[read], x=0)[0] == {"n": text}


def test_failures_are_never_cached_and_a_rerun_redoes_only_them(cached, tmp_path):
    def fragile(image: Image) -> int:
        if os.path.exists(f"{tmp_path}/outage") and image.max() == 2:
            raise ConnectionError
        return int(image.max())

    arguments = {"photos": [flat(1), flat(2), flat(3)], "level.use": "host.fragile"}
    outage = write(tmp_path / "outage", "")
    assert cached(MEAN, arguments, nodes=[fragile])[0]["sum"] == 6
    assert cached(MEAN, arguments, nodes=[fragile])[1] == {"level": 1}
    outage.unlink()
    found, calls, _ = cached(MEAN, arguments, nodes=[fragile])
    assert (found["sum"], calls) == (9, {"level": 1, "shifted": 1, "sum": 1})


PLUGIN = {
    "lab____init__": "",
    "lab__nodes": """
        from pathlib import Path
        from sightgraph import node
        from .helpers import near

        @node
        def value(x: int) -> int:
            from far_away import far
            return near() + far() + int(Path(__file__).with_name("weights.txt").read_text()) + 1000
    """,
    "lab__helpers": "def near():\n    return 1\n",
    "far_away": "def far():\n    return 10\n",
}
EDITED = """
    nodes:
      before: {use: toy.add, x: 1}
      value: {use: lab.value, x: $before}
      after: {use: toy.add, x: $value}
    outputs: {before: $before, after: $after}
"""


@pytest.fixture
def lab(tmp_path):
    install(tmp_path / "site", "lab", "[sightgraph]\nlab = lab.nodes", **PLUGIN)
    write(tmp_path / "site/lab/weights.txt", "100")
    write(tmp_path / "g.yaml", EDITED)
    return tmp_path / "site"


def edit(path, old, new):
    """Of the same size, with its old date kept."""
    status = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_any_edit_to_a_plugin_is_seen_and_other_plugins_stay_cached(command, lab, tmp_path):
    def run():
        assert command("run", "g.yaml").returncode == 0
        nodes = json.loads((tmp_path / "out/run.json").read_text())["nodes"]
        ran = {name for name in ("before", "value", "after") if nodes.get(name, {}).get("calls")}
        return int((tmp_path / "out/after.json").read_text()), ran

    assert [run(), run()] == [(1111, {"before", "value", "after"}), (1111, set())]
    edits = [("lab/helpers.py", 1112), ("far_away.py", 1122), ("lab/weights.txt", 1222), ("lab/nodes.py", 2222)]
    for name, expected in edits:
        edit(lab / name, "1", "2")
        assert run() == (expected, {"value", "after"})


def test_a_library_upgrade_is_seen(command, lab, tmp_path):
    write(lab / "far-1.0.dist-info/RECORD", "far_away.py,,\n")
    command("run", "g.yaml")
    edit(lab / "far_away.py", "1", "2")
    (lab / "far-1.0.dist-info").rename(lab / "far-2.0.dist-info")
    command("run", "g.yaml")
    assert (tmp_path / "out/after.json").read_text() == "1121\n"


def test_a_process_that_runs_old_code_does_not_fill_the_cache_for_the_new(lab, tmp_path):
    write(lab / "lab/helpers.py", "TABLE = {'near': 1}\ndef near():\n    return TABLE['near']\n")
    run = "print(sightgraph.Engine(cache='cache').load('g.yaml').run()['after'])"
    editing = f"open({str(lab / 'lab/helpers.py')!r}, 'a').write('TABLE[\"near\"] = 2')"
    assert (
        python(tmp_path, "-c", f"import sightgraph, lab.nodes, time; time.sleep(0.05); {editing}; {run}").stdout
        == "1111\n"
    )
    assert python(tmp_path, "-c", f"import sightgraph; {run}").stdout == "1112\n"


def test_a_file_that_changes_during_the_run_is_not_cached_under_its_old_content(cached, tmp_path, monkeypatch):
    from sightgraph._cache import keys

    folder = photos(tmp_path / "in", a=1)
    with monkeypatch.context() as patch:
        patch.setattr(keys, "file_digest", lambda path, real=keys.file_digest: (real(path), photos(folder, a=7))[0])
        assert "sum" not in cached(MEAN, photos=folder)[0]
    assert cached(MEAN, photos=photos(folder, a=1))[0]["sum"] == 2


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data[:-1] + b"?"]
)
def test_damaged_entries_are_misses_and_are_mended(cached, tmp_path, damage):
    folder = photos(tmp_path / "in", a=1, b=2)
    cached(MEAN, photos=folder, output=tmp_path / "clean")
    for path in (tmp_path / "cache").rglob("*"):
        if path.is_file():
            path.write_bytes(damage(path.read_bytes()))
    assert cached(MEAN, photos=folder, output=tmp_path / "again")[1:] == ({"level": 2, "shifted": 2, "sum": 1}, [])
    assert results(tmp_path / "again") == results(tmp_path / "clean")
    assert cached(MEAN, photos=folder, output=tmp_path / "again")[1] == {}


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_cache_that_cannot_be_written_is_one_warning_and_is_still_read(cached, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    cached(MEAN, photos=[flat(1)])
    monkeypatch.setattr(disk, "write_whole", refuse)
    monkeypatch.setattr(os, "utime", refuse)
    found, calls, notes = cached(MEAN, photos=[flat(1), flat(2), flat(3)])
    assert (found["sum"], calls["level"]) == (9, 2)
    assert [os.strerror(code) in note for note in notes] == [True]


def test_a_file_in_the_caches_place_is_one_warning(cached, tmp_path):
    write(tmp_path / "cache", "mine")
    found, _, notes = cached(MEAN, photos=[flat(1), flat(2)])
    assert (found["sum"], len(notes), (tmp_path / "cache").read_text()) == (5, 1, "mine")


def test_the_cache_keeps_to_its_size_and_drops_what_is_longest_unused(tmp_path):
    cache = disk.DiskCache(tmp_path, limit=400_000)
    keys = [bytes([number]) * 32 for number in range(100)]
    for number, key in enumerate(keys):
        cache.put(key, [bytes(20_000)])
        os.utime(cache._path(key), (number, number))
        assert cache.get(keys[0])
        assert cache.measure()[1] <= 400_000
    assert cache.get(keys[-1])
    assert cache.get(keys[1]) is None


def test_info_and_clear_touch_only_entries(command, tmp_path):
    write(tmp_path / "g.yaml", "nodes: {a: {use: toy.add, x: 1}}\noutputs: {a: $a}")
    command("run", "g.yaml", "--no-cache")
    assert not (tmp_path / "default-cache").exists()
    command("run", "g.yaml")
    mine = [write(tmp_path / f"default-cache/{name}", "mine") for name in ("notes.txt", "entries/ab/notes.txt")]
    assert ": 0 entries" not in command("cache", "info").stdout
    assert "removed" in command("cache", "clear").stdout
    assert ": 0 entries" in command("cache", "info", "--cache", "default-cache").stdout
    assert all(path.exists() for path in mine)


def test_what_changes_during_a_run_is_not_cached_under_its_old_key(tmp_path):
    def look(x: np.ndarray, *, folder: Path) -> str:
        return f"{x.max()} {(folder / 'link/text').read_text()}"

    text = write(tmp_path / "real/text", "old")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/link").symlink_to(text.parent)
    engine = Engine(1, cache=tmp_path / "cache")
    engine.register(look)
    graph = engine.load(one_node("host.look", folder=str(tmp_path / "folder")))

    def arrays():
        return [np.full(1, number) for number in range(30)]

    for _ in graph.stream(x=arrays()):
        text.write_text("new")
    text.write_text("old")
    for _ in graph.stream(x=(given := arrays())):
        given[-1][:] = 0
    assert list(graph.run(x=arrays())["n"].values()) == [f"{number} old" for number in range(30)]
    text.write_text("last")
    assert graph.run(x=np.zeros(1, int))["n"] == "0 last"


@dataclass
class Derived:
    size: int

    def __post_init__(self):
        self.double = 2 * self.size


def test_attributes_beyond_the_fields_survive_the_cache(cached):
    def derive(x: int) -> Derived:
        return Derived(x)

    runs = [cached(one_node("host.derive", "int"), nodes=[derive], x=2) for _ in range(2)]
    assert [(found["n"].double, calls) for found, calls, _ in runs] == [(4, {"n": 1}), (4, {})]


def test_attributes_of_a_hosts_classes_and_functions_are_in_the_key(cached):
    class Settings:
        _factor = 1

    def scale(x: int) -> int:
        return x * Settings._factor * scale.factor

    for Settings._factor, scale.factor in [(1, 1), (2, 1), (2, 3)]:
        assert cached(one_node("host.scale", "int"), nodes=[scale], x=1)[0]["n"] == Settings._factor * scale.factor


def test_an_unreadable_optional_input_is_not_taken_for_an_absent_one(cached, tmp_path):
    def has(image: Image, other: Image | None) -> bool:
        return other is not None

    nodes = {"n": {"use": "host.has", "image": "$image", "other": "$other"}}
    graph = {"inputs": {"image": "Image", "other": "Image | None"}, "nodes": nodes, "outputs": {"n": "$n"}}
    inputs = {"image": photos(tmp_path / "in", a=1, b=2), "other": photos(tmp_path / "other", a=1)}
    assert dict(cached(graph, inputs, nodes=[has])[0]["n"]) == {"a": True, "b": False}
    (tmp_path / "other/b.png").symlink_to("gone")
    assert dict(cached(graph, inputs, nodes=[has])[0]["n"]) == {"a": True}


def test_a_module_imported_by_a_call_is_in_the_key(command, lab, tmp_path):
    edit(lab / "lab/nodes.py", "from far_away import far", "far = __import__('far_away').far")
    command("run", "g.yaml")
    edit(lab / "far_away.py", "1", "2")
    command("run", "g.yaml")
    assert (tmp_path / "out/after.json").read_text() == "1121\n"


def test_a_changed_model_does_not_remake_what_it_is_applied_to(cached):
    def described(x: float) -> np.ndarray:
        time.sleep(0.01)  # Too quick for its size, were it only a step on the way.
        return np.full(20_000, x)

    def mean(x: np.ndarray) -> int:
        return int(x.mean())

    def applied(x: np.ndarray, model: int) -> float:
        return float(x[0] + model)

    graph = {
        "inputs": {"xs": "Many[float]", "amount": "int"},
        "nodes": {
            "described": {"use": "host.described", "x": "$xs"},
            "mean": {"use": "host.mean", "x": "$described"},
            "sum": {"use": "toy.total", "values": "$mean"},
            "model": {"use": "toy.add", "x": "$sum", "amount": "$amount"},
            "applied": {"use": "host.applied", "x": "$described", "model": "$model"},
        },
        "outputs": {"applied": "$applied"},
    }
    for amount in (1, 2):
        _, calls, _ = cached(graph, xs=Many({"a": 1.0, "b": 2.0}), amount=amount, nodes=[described, mean, applied])
    assert calls == {"model": 1, "applied": 2}


def test_a_preflight_refuses_a_run_or_joins_the_key(cached, monkeypatch):
    def revision(model):
        if model == "absent":
            raise ValueError("there is no such model")
        return os.environ["REVISION"]

    @node(preflight=revision)
    def loads(x: int, *, model: str = "small") -> int:
        return x

    calls = []
    for value in "aab":
        monkeypatch.setenv("REVISION", value)
        calls.append(cached(one_node("host.loads", "int"), x=1, nodes=[loads])[1])
    assert calls == [{"n": 1}, {}, {"n": 1}]
    with pytest.raises(InputError, match="`n` cannot run: there is no such model"):
        cached(one_node("host.loads", "int", model={"each": ["small", "absent"]}), x=1, nodes=[loads])
    wired = one_node("host.loads", "int", model="$name") | {"inputs": {"x": "int", "name": "str"}}
    assert "not known before the run" in cached(wired, x=1, name=Many({"a": "small"}), nodes=[loads])[2][0]


def test_a_preflight_that_cannot_read_or_is_misspelled_says_so(cached, tmp_path):
    @node(preflight=lambda model: (tmp_path / model).read_text())
    def loads(x: int, *, model: str = "absent") -> int:
        return x

    @node(preflight=lambda modle: modle)
    def misspelled(x: int, *, model: str = "small") -> int:
        return x

    with pytest.raises(InputError, match=r"`n` cannot run: .*absent"):
        cached(one_node("host.loads", "int"), x=1, nodes=[loads])
    with pytest.raises(PluginError, match="takes `modle`, which the node does not"):
        cached(one_node("host.misspelled", "int"), x=1, nodes=[misspelled])


def test_the_files_of_a_path_parameter_are_not_checked_for_each_item(cached, tmp_path, monkeypatch):
    def look(x: int, *, folder: Path) -> int:
        return x

    for number in range(200):
        write(tmp_path / f"folder/{number}", "text")
    checks, touch = [], keys.last_touch
    monkeypatch.setattr(keys, "last_touch", lambda path: checks.append(path) or touch(path))
    monkeypatch.setattr(memory, "_LONGEST_WAIT", 3600)
    graph, items = one_node("host.look", "int", folder=str(tmp_path / "folder")), Many({str(n): n for n in range(200)})
    assert cached(graph, nodes=[look], x=items)[1] == {"n": 200}
    assert len(checks) < 1000
    assert cached(graph, nodes=[look], x=items)[1] == {}


def test_writes_that_wait_are_dropped_if_one_of_many_files_changes(cached, tmp_path):
    def look(x: int, *, folder: Path) -> str:
        if x == 0:
            write(folder / "0", "changed")
        return (folder / "0").read_text()

    for number in range(50):
        write(tmp_path / f"folder/{number}", "old")
    graph = one_node("host.look", "int", folder=str(tmp_path / "folder"))
    cached(graph, nodes=[look], x=Many({str(n): n for n in range(30)}))
    write(tmp_path / "folder/0", "old")
    assert cached(graph, nodes=[look], x=29)[0]["n"] == "old"
