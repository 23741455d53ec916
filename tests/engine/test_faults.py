"""Each mistake in a graph is reported once, with its place and the likely fix."""

import pytest

from sightgraph import GraphError, RunError
from support.files import write

HEAD = "inputs:\n  image: Image\n  x: int\nnodes:\n"
TAIL = "\noutputs:\n  a: $a\n"


def faults_of(load, text, **others):
    with pytest.raises(GraphError) as caught:
        load(text, **others)
    return caught.value.faults


@pytest.mark.parametrize(
    ("nodes", "marked", "message", "help"),
    [
        ("a: toy.add", "toy.add", "must be a mapping", "{use: toy.add"),
        ("a: {x: $x}", "a", "does not say what it uses", "add `use"),
        ("a: {uses: toy.add}", "uses", "does not say what it uses", "rename `uses`"),
        ("a: {use: toy.ad, x: $x}", "toy.ad", "no node `toy.ad`", "`toy.add`"),
        ("a: {use: toi.add, x: $x}", "toi.add", "no plugin `toi`", "`toy.add`"),
        ("a: {use: add, x: $x}", "add", "no graph or node `add`", "`toy.add`"),
        ("a: {use: ./absent.yaml}", "./absent.yaml", "cannot read", "path"),
        ("a: {use: $x}", "$x", "not an input of type Node", "type: Node"),
        ("a: {use: toy.add, x: $x, amont: 1}", "amont", "no port or parameter `amont`", "`amount`"),
        ("a: {use: toy.grey, imag: $image}", "imag", "no port or parameter", "`image`"),
        ("a: {use: toy.grey}", "a", "needs `image`", "image: $name"),
        ("a: {use: toy.grey, image: $imgae}", "$imgae", "no input or node", "`$image`"),
        ("a: {use: toy.grey, image: image}", "image", "takes Image but is given the text", "`$image`"),
        ("a: {use: toy.grey, image: $x}", "$x", "takes Image but is given int", "`$image`"),
        ("a: {use: toy.bands, values: $image}", "$image", "takes Map but is given Image", "type Map"),
        ("a: {use: toy.grey, image: $image, gain: $image}", "$image", "takes float but is given Image", "float"),
        ("a: {use: toy.grey, image: $image.red}", "$image.red", "no named outputs", "`$image`"),
        ("a: {use: toy.settings, rate: -1}", "-1", "greater than 0", "greater than 0"),
        ("a: {use: toy.settings, rate: .nan}", ".nan", "valid number", "number"),
        ("a: {use: toy.settings, rate: true}", "true", "valid number", "number"),
        ("a: {use: toy.settings, count: 1.5}", "1.5", "valid integer", "integer"),
        ("a: {use: toy.settings, mode: carefull}", "carefull", "'fast' or 'careful'", "`careful`"),
        ("a: {use: toy.settings, names: bus}", "bus", "valid list", "[bus]"),
        ("a: {use: toy.settings, rate: {each: [1, -2]}}", "-2", "greater than 0", "greater"),
        ("a: {use: toy.settings, rate: {each: [1, 1.0]}}", "1.0", "twice", "remove"),
        ("a: {use: toy.settings, rate: {each: 1}}", "1", "takes a list", "[a, b]"),
        ("a: {use: toy.settings, rate: {each: []}}", "[", "no values", "at least one"),
        ("a: {use: toy.settings, rate: [1, 2]}", "[", "valid number", "each"),
        ("a: {use: toy.total, values: $x, per: [scale]}", "scale", "no axis `scale`", "remove"),
        ("a: {use: toy.add, x: $x, keys: x}", "keys", "returns `Many`", "remove"),
        ("a: {use: toy.add, x: $a}", "$a", "cycle: a → a", "no loops"),
        ("a: {use: toy.add, x: 1, amount: 1, amount: 2}", "amount", "twice, on lines 5 and 5", "remove"),
        ("a: {use: toy.add, x: !!python/object:os.system 1}", "!!python/object:os.system 1", "tag", "remove"),
        ("a: {use: toy.add, x: *nothing}", "*nothing", "no anchor", "quote"),
    ],
)
def test_a_mistake_is_pointed_at(load, nodes, marked, message, help):
    [fault] = faults_of(load, f"{HEAD}  {nodes}{TAIL}")
    position = fault.position
    assert (position.line, position.text) == (5, f"  {nodes}")
    assert position.text[position.column - 1 :][: position.length] == marked
    assert message in fault.message
    assert help in fault.help


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a graph is a mapping"),
        ("- a\n- b", "this is a list"),
        ("node: {}\noutputs: {a: $a}", "did you mean `nodes`"),
        ("nodes: [a]\noutputs: {a: $a}", "mapping of names"),
        ("inputs: {x: int}", "no outputs"),
        ("inputs: {x: Imag}\noutputs: {a: $x}", "did you mean `Image`"),
        ("inputs: {x: \"__import__('os')\"}\noutputs: {a: $x}", "is not a type"),
        ("inputs: {x: {type: int, defualt: 1}}\noutputs: {a: $x}", "did you mean `default`"),
        ("inputs: {x: {type: int, default: one}}\noutputs: {a: $x}", "valid integer"),
        ("inputs: {x: {type: list[int]}}\noutputs: {a: $x}", '"list[float]"'),
        ("inputs: {x: Image}\noutputs: {a: {from: $x, format: csv}}", "cannot be written as `csv`"),
        ("inputs: {x: Image}\noutputs: {a: x}", "did you mean `$x`"),
        ("inputs: {x: Image}\noutputs: {../a: $x}", "cannot be a name"),
        ("inputs:\n\tx: int", "not tabs"),
        ("inputs: {x: int}\noutputs: {a: $x}\n---\nnodes: {}", "one graph"),
        ("extends: graph.yaml", "extends itself"),
        ("nodes: {a: {use: graph.yaml}}\noutputs: {a: $a}", "uses itself"),
        ("extends: selective-serch", "did you mean `selective-search`"),
        ("inputs: {x: int}\noutputs: {a: $x}\nset: {y.z: 1}", "no input or node `y`"),
        ("inputs: {a: {type: int, default: $b}, b: {type: int, default: $a}}\noutputs: {a: $a}", "cycle"),
        (f"{HEAD}  x: {{use: toy.add, x: 1}}\noutputs: {{a: $x}}", "names both this node and the input"),
        (f"{HEAD}  a: {{use: toy.divide, x: 1}}{TAIL}", "`$a.quotient`, `$a.remainder`"),
        (f"{HEAD}  a: {{use: toy.add, x: 1}}\n  a: {{use: toy.add, x: 2}}{TAIL}", "on lines 5 and 6"),
    ],
)
def test_a_wrong_structure_is_explained(load, text, message):
    [fault] = faults_of(load, text)
    assert message in str(fault)
    assert "graph.yaml:" in str(fault)


def test_all_faults_come_together_and_none_twice(load):
    nodes = """\
  a: {use: toy.ad}
  b: {use: toy.add, x: $a}
  c: {use: toy.add, x: $b, amont: 1}
  d: {use: toy.settings, rate: 0, mode: slow}"""
    assert [fault.position.line for fault in faults_of(load, HEAD + nodes + TAIL)] == [5, 7, 8, 8]


def test_a_fault_in_a_dict_names_its_path(engine):
    with pytest.raises(GraphError, match=r"<dict>: nodes\.a\.rate"):
        engine.load({"nodes": {"a": {"use": "toy.settings", "rate": -1}}, "outputs": {"a": "$a"}})


def test_an_axis_cannot_outlive_the_axis_that_its_keys_depend_on(load):
    text = """
        inputs: {numbers: "Many[int]"}
        nodes:
          digits: {use: toy.digits, x: $numbers}
          a: {use: toy.total, values: $digits, per: [digits]}
        outputs: {a: $a}
    """
    assert "add `numbers` to `per`" in faults_of(load, text)[0].help


def test_text_that_is_not_utf8_is_named(engine, tmp_path):
    (tmp_path / "g.yaml").write_bytes("nodes: {}\ndescription: café".encode("latin-1"))
    with pytest.raises(GraphError, match=r"not UTF-8 text\n  at .*g\.yaml:2:1"):
        engine.load(tmp_path / "g.yaml")


@pytest.mark.parametrize(("text", "column"), [("inputs:\n\xa0\xa0x: int", 1), ("inputs:\n  x:\xa0int", 5)])
def test_a_space_pasted_from_a_web_page_is_named(load, text, column):
    [fault] = faults_of(load, text)
    assert (fault.message, fault.position.line, fault.position.column) == ("this is a no-break space", 2, column)


ALIASES = "description:\n  a0: &a0 [x, x]\n" + "".join(f"  a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(20))
SWEEPS = "".join(f"  n{i + 1}: {{use: toy.add, x: $n{i}, amount: {{each: {list(range(10))}}}}}\n" for i in range(20))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (ALIASES, "200,000 values"),
        ("nodes: " + "[" * 100_000, "deeper than the limit of 32"),
        ("#" * 2_000_000, "1 MB"),
        (f"inputs: {{n0: int}}\nnodes:\n{SWEEPS}outputs: {{a: $n20}}", "limit of 100,000"),
    ],
    ids=["aliases", "depth", "size", "sweeps"],
)
def test_an_enormous_graph_is_refused_with_the_limit(load, text, limit):
    [fault] = faults_of(load, text)
    assert fault.code == "limit"
    assert limit in fault.message


@pytest.mark.parametrize(("copies", "limit"), [(2, "10,000 nodes"), (1, "deeper than the limit of 32")])
def test_subgraphs_cannot_expand_without_bound(engine, tmp_path, copies, limit):
    depth = 40 // copies
    write(tmp_path / f"g{depth}.yaml", "nodes: {n0: {use: toy.add, x: 1}}\noutputs: {a: $n0}")
    for level in range(depth):
        nodes = ", ".join(f"n{i}: {{use: g{level + 1}.yaml}}" for i in range(copies))
        write(tmp_path / f"g{level}.yaml", f"nodes: {{{nodes}}}\noutputs: {{a: $n0}}")
    with pytest.raises(GraphError, match=limit):
        engine.load(tmp_path / "g0.yaml")


def test_a_dict_that_holds_itself_is_refused(engine):
    graph = {}
    graph["nodes"] = graph
    with pytest.raises(GraphError, match="limit of 32"):
        engine.load(graph)


def test_two_nodes_of_one_name_are_refused_with_both_lines(load):
    [fault] = faults_of(load, f"{HEAD}  a: {{use: toy.add, x: 1}}\n  a: {{use: toy.add, x: 2}}{TAIL}")
    assert "`a` is written twice, on lines 5 and 6" in fault.message


def test_a_port_that_takes_none_keeps_the_key_of_a_failed_member(load):
    graph = load("""
        inputs: {x: "Many[int]"}
        nodes:
          answer: {use: toy.reject, x: $x, value: 2}
          truth: {use: toy.reject, x: $x, value: 3}
          marks: {use: toy.marked, answers: $answer, truth: $truth}
        outputs: {marks: $marks}
    """)
    with pytest.raises(RunError) as caught:
        graph.run(x={"a": 1, "b": 2, "c": 3, "d": 4})
    assert list(caught.value.results["marks"].items()) == [("a", [1, 1]), ("b", [None, 2]), ("d", [4, 4])]
