"""The JSON Schema accepts what `check` does, and marks common mistakes."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from sightgraph import GraphError
from support.files import install, python

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schema")
    install(folder / "site", "cracked", "[sightgraph]\ncracked = cracked\n", cracked="import no_such_library")
    done = python(folder, "-m", "sightgraph", "schema", "-o", "new/schema.json")
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "new/schema.json").read_text()), done.stderr


@pytest.fixture(scope="module")
def faults(written):
    validator = Draft7Validator(written[0])
    return lambda text: [error.message[:200] for error in validator.iter_errors(yaml.safe_load(text))]


def with_node(node):
    return f"inputs: {{image: Image}}\nnodes:\n  n: {{{node}}}\noutputs: {{o: $image}}"


def test_it_is_a_schema_and_a_broken_plugin_is_only_noted(written):
    Draft7Validator.check_schema(written[0])
    assert "no_such_library" in written[1]


def test_every_bundled_and_documented_graph_validates(faults):
    texts = {path.name: path.read_text("utf-8") for path in ROOT.glob("graphs/*.yaml")}
    assert len(texts) > 50
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        blocks = re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
        texts |= {f"{page.name} {number}": block for number, block in enumerate(blocks)}
    assert {name: found for name, text in texts.items() if (found := faults(text))} == {}


@pytest.mark.parametrize(
    "text",
    [
        with_node("use: toy.settings, rate: 1e-3, count: '4', text: 5, names: [no, 1.0]"),
        with_node("use: toy.settings, rate: {each: [1, 2.5]}"),
        with_node("use: segment.felzenszwalb, image: $image, scale: 1, sigma: null"),
        with_node("use: selective-search-fast, image: $image, scales: [1], color.space: hsv"),
        with_node("use: 'bundled:selective-search-fast', image: $image"),
        "inputs: {größe: \"Literal['a', 'b'] | None\", x: 'dict[str, float]'}\noutputs: {o: $x}",
        "extends: selective-search-fast\nnodes: {more: {use: toy.settings}}\nset: {more.rate: 2}",
    ],
)
def test_what_the_engine_takes_is_accepted(text, faults, load):
    load(text)
    assert faults(text) == []


@pytest.mark.parametrize(
    "text",
    [
        with_node("use: image.resise, image: $image"),
        with_node("uses: image.resize, image: $image"),
        with_node("use: image.resize, image: $image, longets: 5"),
        with_node("use: image.resize, image: image, longest: 5"),
        with_node("use: image.resize, longest: 5"),
        with_node("use: image.convert, image: $image, space: hvs"),
        with_node("use: image.convert, image: $image, space: [hsv, lab]"),
        with_node("use: image.convert, image: $image, space: {each: [hsv, lba]}"),
        with_node("use: image.convert, image: $image, space: {each: []}"),
        with_node("use: toy.settings, rate: -1"),
        with_node("use: toy.settings, rate: fast"),
        with_node("use: toy.settings, count: 1.5"),
        with_node("use: selective-serch, image: $image"),
        with_node("use: selective-search-fast, image: $image, scale: [1]"),
        with_node("use: selective-search-fast"),
        "inputs: {image: Imag}\noutputs: {o: $image}",
        "inputs: {image: {type: Image, defualt: a.png}}\noutputs: {o: $image}",
        "inputs: {image: Image}\noutput: {o: $image}",
        "inputs: {image: Image}\noutputs: {o: image}",
        "inputs: {image: Image}\noutputs: {o: {from: $image, format: jepg}}",
        "inputs: {image: Image, a.b: int}\noutputs: {o: $image}",
        "inputs: {image: Image}",
        "extends: selective-serch",
        "extends: selective-search-fast\nset: {colour.space: hsv}",
    ],
)
def test_a_mistake_is_rejected(text, faults, load):
    with pytest.raises(GraphError):
        load(text)
    assert faults(text)
