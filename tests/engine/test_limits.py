"""Each limit that the docs state refuses its input within a cap on memory and on processor time."""

import json
import struct
import sys

import pytest

from support.files import python, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

# Whatever is not refused early runs into one of the caps, and so is not a SightgraphError.
CAPPED = """
    import json, resource, sys
    import sightgraph

    engine = sightgraph.Engine(workers=1)
    engine.load({"nodes": {"a": {"use": "toy.add", "x": 1}}, "outputs": {"a": "$a"}})
    import PIL.Image
    PIL.Image.init()
    PIL.Image.MAX_IMAGE_PIXELS = None
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (200 << 20),) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    types = {"pgm": "Image", "bmp": "Labels", "json": "Segments", "xml": "Boxes", "flo": "Flow"}
    messages = {}
    for name in sys.argv[1:]:
        try:
            suffix = name.partition(".")[2]
            engine.load(name) if suffix == "yaml" else sightgraph.read_file(name, getattr(sightgraph, types[suffix]))
        except Exception as error:
            messages[name] = str(error) if isinstance(error, sightgraph.SightgraphError) else repr(error)
    print(json.dumps(messages))
"""


def graph(*nodes):
    lines = "".join(f"  n{number}: {node}\n" for number, node in enumerate(nodes))
    return f"nodes:\n{lines}outputs: {{a: $n{len(nodes) - 1}}}\n"


def sweeps(swept, plain=0):
    amounts = [f"{{each: {list(range(10))}}}"] * swept + [0] * plain
    return graph("{use: toy.add, x: 1}", *(f"{{use: toy.add, x: $n{n}, amount: {a}}}" for n, a in enumerate(amounts)))


ALIASES = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
VAST_MASK = {"image_id": "a", "segmentation": {"size": [10**5, 10**5], "counts": [0, 10**10]}}
CASES = {
    "long.yaml": ("#" * 2_000_000, "limit of 1 MB"),
    "aliases.yaml": (f"description:\n  a0: &a0 [x, x]\n{ALIASES}", "limit of 200,000 values"),
    "brackets.yaml": ("nodes: " + "[" * 100_000, "limit of 32"),
    "subgraphs.yaml": (graph("{use: deep1.yaml}"), "limit of 32"),
    "presets.yaml": ("extends: preset1.yaml", "limit of 32"),
    "nodes.yaml": (graph("{use: wide1.yaml}"), "limit of 10,000 nodes"),
    "sweeps.yaml": (sweeps(20), "limit of 100,000"),
    "calls.yaml": (sweeps(5, plain=20), "limit of 1,000,000 calls"),
    "picture.pgm": (b"P5 16000 16000 255\n", "limit of 250 megapixels"),
    "labels.bmp": (b"BM" + struct.pack("<8xIIiiHH24x", 54, 40, 10**5, 10**5, 1, 24), "limit of 250 megapixels"),
    "mask.json": (json.dumps([VAST_MASK]), "limit of 250 megapixels"),
    "entities.xml": (f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><annotation>&e10;</annotation>', "amplification"),
    "flow.flo": (b"PIEH" + b"\xff" * 8, "length does not match"),
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for level in range(1, 41):
        write(folder / f"deep{level}.yaml", graph(f"{{use: deep{level + 1}.yaml}}"))
        write(folder / f"preset{level}.yaml", f"extends: preset{level + 1}.yaml")
    for level in range(1, 11):
        write(folder / f"wide{level}.yaml", graph(*[f"{{use: wide{level + 1}.yaml}}"] * 10))
    write(folder / "wide11.yaml", graph("{use: toy.add, x: 1}"))
    for name, (content, _) in CASES.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    done = python(folder, write(folder / "capped.py", CAPPED), *CASES)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", CASES)
def test_an_enormous_input_is_refused_under_the_caps(messages, name):
    assert CASES[name][1] in messages[name]
