"""docs/nodes.md is what the docstrings say today."""

import runpy
from pathlib import Path


def test_the_node_reference_is_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts/node_reference.py"))
    fresh = "\n".join(script["page"]())
    assert "### segment.felzenszwalb\n" in fresh
    assert script["PAGE"].read_text("utf-8").splitlines() == fresh.splitlines(), "run `make docs`"
