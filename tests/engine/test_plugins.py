"""Installed plugins, as a fresh process finds them."""

import pytest

from sightgraph import Format, Image, PluginError, hookimpl, node
from support.files import flat, install, write

CONSTANT = "from sightgraph import node\n@node\ndef blur() -> int:\n    '''Blurs.'''\n    return {}\n"


def use(tmp_path, *names):
    nodes = ", ".join(f"n{i}: {{use: {name}}}" for i, name in enumerate(names))
    outputs = ", ".join(f"n{i}: $n{i}" for i in range(len(names)))
    return write(tmp_path / "g.yaml", f"nodes: {{{nodes}}}\noutputs: {{{outputs}}}")


def test_nodes_of_one_name_are_told_apart_by_their_plugins(command, tmp_path):
    for number, name in enumerate(["one", "two"], 1):
        install(tmp_path / "site", name, f"[sightgraph]\n{name} = {name}", **{name: CONSTANT.format(number)})
    assert command("run", use(tmp_path, "one.blur", "two.blur")).returncode == 0
    assert [(tmp_path / f"out/n{i}.json").read_text() for i in (0, 1)] == ["1\n", "2\n"]


def test_a_clash_of_plugin_names_names_both_packages(command, tmp_path):
    install(tmp_path / "site", "rival", "[sightgraph]\nimage = rival", rival=CONSTANT.format(1))
    done = command("check", use(tmp_path, "image.blur"))
    assert done.returncode == 2
    assert "`rival 1.0`, `sightgraph " in done.stderr
    assert command("check", use(tmp_path, "toy.settings")).returncode == 0


def test_a_broken_plugin_is_named_and_blocks_nothing_else(command, tmp_path):
    install(tmp_path / "site", "needy", "[sightgraph]\nneedy = needy", needy="import absent_package")
    assert command("run", use(tmp_path, "toy.settings")).returncode == 0
    done = command("run", use(tmp_path, "needy.blur"))
    assert done.returncode == 2
    assert "plugin `needy` of needy 1.0 cannot be loaded: it needs the package `absent_package`" in done.stderr
    assert "Traceback" not in done.stderr
    listed = command("list", "plugins")
    assert listed.returncode == 0
    assert "absent_package" in listed.stdout


def test_a_malformed_entry_point_or_signature_blocks_nothing_else(command, tmp_path):
    points = "[sightgraph]\nodd = odd\nworse = not a module!\n[sightgraph.graphs]\nodd = not a module!\nblank = .x"
    install(tmp_path / "site", "odd", points, odd="import sightgraph\n@sightgraph.node\ndef many(*images): pass")
    listed = command("list")
    assert listed.returncode == 0, listed.stderr
    assert "partly broken: node `odd.many` takes `*images`" in listed.stdout
    assert "broken: plugin `worse`" in listed.stdout
    assert command("check", "selective-search").returncode == 0


def test_a_plugin_is_imported_only_when_a_graph_names_it(command, tmp_path):
    points = "[sightgraph]\nslow = slow.nodes\n[sightgraph.graphs]\nslow = slow.graphs"
    install(tmp_path / "site", "slow", points, slow____init__="open('imported', 'w')", slow__nodes=CONSTANT.format(1))
    write(tmp_path / "site/slow/graphs/offered.yaml", use(tmp_path, "toy.settings").read_text())
    for arguments in (["--help"], ["--version"], ["list", "graphs"], ["run", "offered"]):
        assert command(*arguments).returncode == 0
    assert command("check", use(tmp_path, "toy.absent")).returncode == 2
    assert not (tmp_path / "imported").exists()
    assert "Blurs." in command("describe", "slow.blur").stdout
    assert (tmp_path / "imported").exists()


def test_graphs_of_one_name_are_told_apart_by_their_owners(command, tmp_path):
    install(tmp_path / "site", "mine", "[sightgraph.graphs]\nmine = mine", mine____init__="")
    write(tmp_path / "site/mine/selective-search.yaml", use(tmp_path, "toy.settings").read_text())
    assert "`bundled:selective-search`, `mine:selective-search`" in command("check", "selective-search").stderr
    assert command("check", "mine:selective-search").returncode == 0


def test_an_installed_observer_hears_of_every_run(command, tmp_path):
    source = """
        from sightgraph import hookimpl
        @hookimpl
        def sightgraph_run_finished(summary):
            print("observed", summary.done)
    """
    install(tmp_path / "site", "spy", "[sightgraph.observers]\nspy = spy\nbad = absent_module", spy=source)
    done = command("run", use(tmp_path, "toy.settings"))
    assert (done.returncode, done.stdout) == (0, "observed 1\n")
    assert "absent_module" in done.stderr


def test_hooks_supply_nodes_formats_and_graphs(engine, tmp_path):
    class Plugin:
        @hookimpl
        def sightgraph_nodes(self):
            return {"made": lambda image: image}

        @hookimpl
        def sightgraph_formats(self):
            return [Format("shape", Image, (".txt",), write=lambda image: str(image.shape).encode())]

        @hookimpl
        def sightgraph_graphs(self):
            text = """
                inputs: {image: Image}
                nodes: {same: {use: extra.made, image: $image}, typed: {use: toy.invert, image: $same}}
                outputs: {shape: {from: $typed, format: shape}}
            """
            return {"shapes": write(tmp_path / "any.yaml", text)}

    engine.register_plugin(Plugin(), "extra")
    assert engine.load("shapes").run(image=flat(0), output=tmp_path / "out")["shape"].read_text() == "(4, 6, 3)"


def test_a_misspelt_hook_and_a_taken_name_are_refused(engine):
    class Plugin:
        @hookimpl
        def sightgraph_format(self):
            return []

    with pytest.raises(PluginError, match="sightgraph_format"):
        engine.register_plugin(Plugin(), "extra")
    with pytest.raises(PluginError, match="belongs to `sightgraph"):
        engine.register(node(lambda: 0), "image.mine")
