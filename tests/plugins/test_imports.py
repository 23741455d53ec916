import re
from pathlib import Path

import sightgraph_plugins


def test_a_plugin_uses_only_what_another_exports():
    root = Path(sightgraph_plugins.__file__).parent
    reaching = [
        (path.relative_to(root), plugin)
        for path in root.rglob("*.py")
        for plugin in re.findall(
            r"^ *(?:from|import) sightgraph_plugins\.(\w+)\.", path.read_text("utf-8"), re.MULTILINE
        )
        if plugin != path.relative_to(root).parts[0]
    ]
    assert not reaching
