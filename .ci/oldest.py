"""Prints requirements for the oldest release of each library that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = (name for extra in project["optional-dependencies"].values() for name in extra)
for requirement in sorted({*project["dependencies"], *extras}):
    name, oldest = requirement.split(">=")
    print(f"{name}=={oldest}")
