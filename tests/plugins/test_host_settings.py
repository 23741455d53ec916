"""What a host program has set for its own use of a library changes no result, and is left as it was."""

from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pytest
import sklearn

from sightgraph import Engine, Image, Table
from sightgraph.testing import sample_image
from sightgraph_plugins import tables
from sightgraph_plugins.image import plotted
from support.files import python, write

TABLE = Table({"x": [1, 20, 3000], "y": [-1.5, 2e6, 3.0], "name": ["a", "b", "a"]})
SETTINGS = {
    "text.usetex": True,
    "font.family": "serif",
    "font.size": 20,
    "mathtext.fontset": "stix",
    "text.hinting": "none",
    "text.antialiased": False,
    "axes.formatter.use_locale": True,
    "axes.unicode_minus": False,
    "figure.autolayout": True,
    "figure.facecolor": "black",
    "path.sketch": (1, 100, 2),
    "image.interpolation": "nearest",
}


def pictures():
    return [
        tables.plot(TABLE, x="x", y="y", by="name", log_x=True, title="T"),
        tables.plot(TABLE, x="x", y="y", kind="bar"),
        tables.histogram(TABLE, column="y"),
        plotted(lambda figure: figure.subplots().imshow(np.eye(300)), 200, 200),
    ]


@pytest.mark.parametrize("style", ["classic", "dark_background", "ggplot", "seaborn-v0_8-poster", SETTINGS], ids=str)
def test_plots_ignore_the_hosts_style(style):
    expected = pictures()
    with mpl.style.context(style):
        before = dict.copy(mpl.rcParams)
        np.testing.assert_equal(pictures(), expected)
        assert dict.copy(mpl.rcParams) == before
        assert mpl.rcParams["font.size"] == before["font.size"]


def test_plots_ignore_a_matplotlibrc(tmp_path):
    write(tmp_path / "matplotlibrc", "".join(f"{key}: {value}\n" for key, value in SETTINGS.items()))
    script = (
        "import matplotlib, numpy, sightgraph; from sightgraph_plugins import tables;"
        "assert matplotlib.rcParams['text.usetex'];"
        "numpy.save('plot', tables.plot(sightgraph.Table({'x': [1, 2000]}), x='x', y='x', log_x=True))"
    )
    assert python(tmp_path, "-c", script).returncode == 0
    expected = tables.plot(Table({"x": [1, 2000]}), x="x", y="x", log_x=True)
    assert np.array_equal(np.load(tmp_path / "plot.npy"), expected)


def test_a_host_thread_keeps_its_settings_while_a_plot_is_drawn():
    def host():
        seen.append(mpl.rcParams["lines.linewidth"])
        mpl.rcParams["lines.linewidth"] = 9

    def draw(figure):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(host).result()
        seen.append(figure.subplots().plot([0, 1])[0].get_linewidth())

    seen = []
    with mpl.rc_context({"lines.linewidth": 7}):
        plotted(draw, 100, 100)
        assert [*seen, mpl.rcParams["lines.linewidth"]] == [7, mpl.rcParamsDefault["lines.linewidth"], 9]


def test_a_plot_that_fails_leaves_the_host_its_settings():
    with mpl.rc_context({"lines.linewidth": 7}):
        with pytest.raises(ZeroDivisionError):
            plotted(lambda _: 1 / 0, 100, 100)
        assert mpl.rcParams["lines.linewidth"] == 7


def test_nodes_do_not_see_the_hosts_numpy_or_scikit_learn_settings():
    def settings(image: Image) -> list:
        return [np.geterr(), np.get_printoptions()["legacy"], sklearn.get_config()]

    expected = settings(sample_image())
    with Engine(workers=1) as engine, np.errstate(all="raise"), np.printoptions(legacy="1.13"):
        engine.register(settings)
        nodes = {"seen": {"use": "host.settings", "image": "$image"}}
        graph = engine.load({"inputs": {"image": "Image"}, "nodes": nodes, "outputs": {"seen": "$seen"}})
        with sklearn.config_context(assume_finite=True):
            assert graph.run(image=sample_image())["seen"] == expected
