"""Print pip constraints that hold each requirement of pyproject.toml at its oldest stated release."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
for requirements in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in requirements:
        print(re.split("[,;]", requirement)[0].replace(">=", "=="))  # Without its cap and its marker.
print("pyparsing<3.3")  # Later releases warn about names that the oldest matplotlib uses.
