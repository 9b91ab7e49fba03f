"""A room's map with an object in each state."""

from robocsl.storage.room_map import StoredRoom

ROOM = StoredRoom.model_validate(
    {
        "length": 3,
        "width": 2.5,
        "bins": {
            "<b>glass": {"x": 0.2, "y": 2, "radius": 0.15},
            "tins": {"x": 2.8, "y": 0.5, "radius": 0.15},
        },
        "pose": (1.234, 0.5, -1.5708),
        "sd": 0.012,
        "objects": [
            {"id": 0, "x": 1, "y": 1, "sd": 0.01, "state": "done", "record": 1, "bin": "tins"},
            {"id": 1, "x": 2, "y": 1, "sd": 0.01, "state": "left", "record": 2},
            {"id": 2, "x": 2, "y": 2, "sd": 0.01, "state": "in question", "record": 3},
            {"id": 3, "x": 1, "y": 2, "sd": 0.05, "state": "to do"},
        ],
        "path": [(0.4, 0.4), (0.8, 0.9), (2.5, 0.5), (1.234, 0.5)],
    }
)
