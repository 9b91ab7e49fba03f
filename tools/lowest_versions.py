"""Print pip constraints that pin each dependency to the lowest version that is declared."""

import tomllib
from pathlib import Path

EXTRAS = ("camera", "mujoco", "sklearn", "vision", "world")

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = [each for name in EXTRAS for each in project["optional-dependencies"][name]]
    for requirement in project["dependencies"] + extras:
        if not requirement.startswith("robocsl["):
            print(requirement.replace(">=", "=="))
