"""Pictures of graphs."""

import random
import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from sightgraph._drawing.layout import lay_out
from sightgraph._drawing.mermaid import graph_mermaid
from sightgraph._drawing.svg import graph_svg
from support.files import write

GRAPH = """
    inputs:
      image: Image
      adder: {type: Node, default: toy.add}
    nodes:
      level: {use: toy.brightness, image: $image}
      end: {use: $adder, x: $level, amount: {each: [1, 2]}}
      words: {use: toy.settings, text: $$level}
    outputs: {end: $end}
"""


def test_mermaid_has_every_box_and_wire(load):
    text = graph_mermaid(load(GRAPH).to_dict())
    labels = dict(re.findall(r'(n\d+)\(?\["(.*)"', text))
    assert {(labels[a], labels[b]) for a, b in re.findall(r"(n\d+) --> (n\d+)", text)} == {
        ("image<br>Image", "level<br>toy.brightness"),
        ("level<br>toy.brightness", "end<br>toy.add<br>each amount"),
        ("adder<br>Node", "end<br>toy.add<br>each amount"),
        ("end<br>toy.add<br>each amount", "end"),
    }
    assert "words<br>toy.settings" in labels.values()


def test_text_stays_text():
    graph = {"nodes": {"a": {"use": '<b>"&.yaml'}}}
    [node] = ElementTree.fromstring(graph_svg(graph, {"a": "</text><i>"})).findall("{*}g[@data-node='a']")
    assert list(node.itertext()) == ["a", '<b>"&.yaml', "</text><i>"]
    assert "#60;b#62;#34;#38;.yaml" in graph_mermaid(graph)


@pytest.mark.parametrize("seed", range(20))
def test_wires_lead_down_to_their_boxes_and_nothing_overlaps(seed):
    rng = random.Random(seed)
    sources = [rng.sample(range(box), min(box, rng.randrange(4))) for box in range(rng.randrange(1, 70))]
    rows = lay_out(sources, [rng.uniform(30, 200) for _ in sources])
    assert all(a.x + a.width / 2 < b.x - b.width / 2 for row in rows for a, b in pairwise(row))
    assert all(upper.row == slot.row - 1 for row in rows for slot in row for upper in slot.above)
    fed = {slot.owner: [upper.owner for upper in slot.above] for row in rows for slot in row if slot.width}
    assert fed == dict(enumerate(sources))


def test_wires_that_need_not_cross_do_not():
    top, bottom = lay_out([[], [], [], [2], [0], [1]], [50] * 6)
    assert [slot.above[0] for slot in bottom] == top


def test_long_wires_do_not_take_quadratic_room():
    count = 1000
    rows = lay_out([[], *([box] for box in range(count - 1)), range(count)], [50] * (count + 1))
    assert sum(map(len, rows)) < 4 * count


def test_the_command_follows_the_suffix(command, tmp_path):
    write(tmp_path / "g.yaml", GRAPH)
    boxes = ElementTree.fromstring(command("draw", "g.yaml").stdout).findall("{*}g[@class='node']")
    assert [box.get("data-node") for box in boxes] == ["level", "end", "words"]
    assert command("draw", "g.yaml", "--format", "mermaid").stdout.startswith("flowchart TD\n")
    command("draw", "g.yaml", "-o", "g.md")
    assert (tmp_path / "g.md").read_text().startswith("```mermaid\nflowchart TD\n")
    for target, complaint in (("g.png", "does not end in .svg"), ("g.md/g.svg", "cannot write")):
        done = command("draw", "g.yaml", "-o", target)
        assert (done.returncode, complaint in done.stderr) == (2, True)
