"""Prints pip constraints that hold each dependency in pyproject.toml to its floor."""

import re
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))[
    "project"
]
for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
    if floor := re.match(r"([\w.-]+)[^;]*?[>=]=([\w.]+)", requirement):
        print(f"{floor[1]}=={floor[2]}")
