"""The SO-101 arm, built from measurements of its maker's model. Lengths here are in millimetres.

The arm is drawn stretched out level, with the jaw closing sideways. In every link's frame x then
points forward, y left and z up, from the link's joint on the arm's centre plane. The bodies and
joints have the maker's names, so that either model can be used.
"""

from dataclasses import dataclass
from itertools import pairwise

import mujoco
import numpy as np

from robocsl.arrays import Floats
from robocsl.sim.physics.solids import add_solid, box

PAN_AXIS_AHEAD = 0.03884  # Metres from the maker's origin.
JAW_SHUT = np.radians(-10)
PLASTIC, _SERVO = (1.0, 0.78, 0.15), (0.2, 0.2, 0.22)

_Triple = tuple[float, float, float]
_Section = tuple[float, float, float, float]


def _prism(y: tuple[float, float], *outline: tuple[float, float]) -> Floats:
    """A solid with this outline in x and z."""
    return np.array([(x, side, z) for x, z in outline for side in y], float)


def _loft(*sections: _Section) -> list[Floats]:
    """A solid between each two cross sections. One is x, the least and most y, and half its z."""
    slices = [box((x, x), (low, high), (-half, half)) for x, low, high, half in sections]
    return [np.vstack(pair) for pair in pairwise(slices) if pair[0][0, 0] < pair[1][0, 0]]


@dataclass(frozen=True)
class _Link:
    body: str
    joint: str
    origin: _Triple
    """In the frame of the link before."""
    axis: _Triple
    degrees: _Triple
    """The joint's lowest angle, its angle as drawn, and its highest."""
    grams: float
    centre_of_mass: _Triple
    inertia: _Triple
    """About x, y and z, in kg mm^2."""
    plastic: list[Floats]
    servo: list[Floats]


_BASE = [box((-61, 26), (-45, 45), (-2.4, 15)), box((-69.8, -20), (-24, 24), (15, 69.6))]
_BASE_SERVO = box((-20, 14), (-16, 16), (27, 61))

# fmt: off
_LINKS = (
    _Link(
        "shoulder", "shoulder_pan", (0, 0, 0), (0, 0, -1), (-110, 0, 110),
        100, (30.8, 0, 87.7), (84, 81, 24),
        [box((-12, 46), (-12, 12), (16.2, 26)), box((22, 48), (-22, 22), (26, 62)),
         box((-12, 46), (-12, 12), (62, 73)), box((14.5, 50.6), (-26, 26), (73, 100.5))],
        [box((18, 42.8), (-18, 18), (100.5, 126.8))],
    ),
    _Link(
        "upper_arm", "shoulder_lift", (30.39, 0, 116.6), (0, 1, 0), (-100, 76.03, 100),
        103, (89.2, 0, 13.6), (37, 147, 145),
        [_prism(side, (-12, -3), (-9, 8), (-3, 12), (50, 24.8), (56, 1.5), (3, -12), (-7, -10))
         for side in ((-31.8, -18.5), (18.5, 31.8))]
        + [_prism((-27, 27), (44, 23.3), (122.5, 42.6), (129.8, 19), (50, 0))],
        [_prism((-19, 19), (99, 13), (124, 19), (129, -7), (118, -12), (106, -11))],
    ),
    _Link(
        "lower_arm", "elbow_flex", (116, 0, 0), (0, 1, 0), (-96.8, -73.82, 96.8),
        104, (98.2, 0, -0.5), (28, 160, 145),
        [_prism(side, (-12, 0), (-8, 9), (0, 12), (55, 10), (55, -14), (0, -12), (-8, -9))
         for side in ((-30.3, -18.5), (18.5, 30.3))]
        + [box((48, 91), (-26, 26), (-14, 9.5)), box((91, 119), (-26, 26), (-19.5, 18.3))],
        [box((119, 145.6), (-18, 18), (-12.4, 12.4))],
    ),
    _Link(
        "wrist", "wrist_flex", (135, 0, 0), (0, 1, 0), (-95, -2.21, 95),
        79, (38.6, 9.8, 0), (37, 19, 27),
        [_prism(side, (-12, 0), (-8, 9), (0, 12), (24, 12), (24, -12), (0, -12), (-8, -9))
         for side in ((-27.3, -18.5), (18.5, 27.3))]
        + _loft((23, -27.3, 35, 15.5), (40, -26.5, 35, 15.5), (50, -21, 35, 15.5),
                (59, -8, 35, 15.5)),
        [],
    ),
    _Link(
        "gripper", "wrist_roll", (0, 0, 0), (-1, 0, 0), (-157.2, 92.79, 162.8),
        87, (86.3, 0, 0), (35, 27, 43),
        [box((66, 72), (-35, 29.5), (-24, 24)),
         np.vstack([box((72, 92), (-14, -5), (-24, 24)), box((72, 98.2), (-14, -5), (-21, 21)),
                    box((72, 98.2), (-25, -5), (-16, 16))]),
         box((72, 96.4), (-5, 1), (-21, 15.5)),
         *_loft((72, -35.4, -15.2, 16), (98.2, -35.4, -15.2, 16), (104.5, -35.2, -15.2, 12.4),
              (104.5, -35.2, -13.5, 12.4), (112, -32.6, -13.5, 10.4), (124.3, -28.4, -13.5, 8.9),
              (124.3, -28.4, -11.8, 8.9), (144.3, -21.1, -11.8, 7.4), (144.3, -21.1, -10.1, 7.4),
              (155.5, -16.8, -10.1, 6), (155.5, -16.8, -8.1, 6), (162, -14.4, -8.1, 4.2),
              (165.5, -13, -8.1, 1.6))],
        [box((72, 96.9), (-5, 28.5), (-15, 15))],
    ),
    _Link(
        "moving_jaw_so101_v1", "gripper", (84.5, 20.2, 0), (0, 0, 1), (-10, 0, 100),
        12, (30, -1.6, 0.5), (1.9, 6.6, 5.3),
        [box((-8.5, 15), (-9.5, 9.5), side) for side in ((-24, -18), (18, 24))]
        + _loft((15, -10.2, 8.4, 22), (22, -10.2, 7.6, 20), (22, -10.2, 7.6, 12.5),
                (23, -10.2, 7.4, 11.3), (23, -8.5, 7.4, 11.3), (36, -8.5, 6.2, 9.2),
                (61.5, -8.5, 3.3, 7.2), (61.5, -10.5, 3.3, 7.2), (72, -10.5, -2.3, 5.9),
                (72, -12.5, -2.3, 5.9), (78, -12.5, -5.3, 4.4), (82, -12.5, -7.4, 1.8)),
        [],
    ),
)
# fmt: on

JOINTS = tuple(link.joint for link in _LINKS)
AS_DRAWN = np.radians([link.degrees[1] for link in _LINKS])
FINGER_BODIES = tuple(link.body for link in _LINKS[-2:])
UPPER_ARM, FOREARM = (link.origin[0] / 1000 for link in _LINKS[2:4])
SHOULDER_HEIGHT = _LINKS[1].origin[2] / 1000


def build_arm() -> mujoco.MjSpec:
    """Return the arm's links and joints, without motors."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    body = spec.worldbody.add_body(name="base", pos=[PAN_AXIS_AHEAD, 0, 0])
    _add_solids(spec, body, _BASE, [_BASE_SERVO])
    for link in _LINKS:
        body = body.add_body(
            name=link.body,
            pos=np.divide(link.origin, 1000),
            explicitinertial=True,
            mass=link.grams / 1000,
            ipos=np.divide(link.centre_of_mass, 1000),
            inertia=np.divide(link.inertia, 1e6),
        )
        low, drawn, high = np.radians(link.degrees)
        body.add_joint(name=link.joint, axis=link.axis, range=[low, high], ref=drawn)
        _add_solids(spec, body, link.plastic, link.servo)
    return spec


def _add_solids(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, plastic: list[Floats], servo: list[Floats]
) -> None:
    for solids, colour in ((plastic, PLASTIC), (servo, _SERVO)):
        for vertices in solids:
            add_solid(spec, body, vertices / 1000, colour)
