"""Builds worlds from the public scans, floors and plans, and keeps the held-out ones apart."""

import csv

import yaml

from tools.common import shared_folder

FLOORS = "wood", "tiles", "concrete"
"""The segmenter was not trained on these."""
HELD_OUT_PLANS = "flat-c", "flat-c2", "flat-d", "flat-e"
_BINS = ("toys", "kitchen")


def scans(held_out):
    """The objects in the index's odd rows played no part in the design."""
    with (shared_folder() / "household/objects/index.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))[int(held_out) :: 2]


def destinations(rows):
    """Every fifth object is a stranger, and every tenth is to be left."""
    return {
        row["name"]: "leave" if number % 10 == 7 else _BINS[number % 2]
        for number, row in enumerate(rows)
        if number % 5 != 4
    }


def write_world(path, rows, floor, goes_in, **keys):
    data = (shared_folder() / "household").resolve()
    objects = [
        {
            "kind": row["name"],
            "mesh": str(data / "objects" / row["name"] / "model.obj"),
            "texture": str(data / "objects" / row["name"] / "texture.png"),
            "mass": f"{row['mass_g']} g",
        }
        for row in rows
    ]
    if "map" in keys:
        keys["map"] = str(data / "homes" / f"{keys['map']}.yaml")
    picture = data / "floors" / f"{floor}.jpg"
    world = {"floor": str(picture) if picture.exists() else floor, "bins": list(_BINS), **keys}
    path.write_text(yaml.safe_dump(world | {"goes_in": goes_in, "objects": objects}), "utf-8")
    return path
