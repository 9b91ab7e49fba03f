"""Lays out teleop's screen as 24 lines of at most 79 characters."""

import math
import sys
import textwrap
from collections.abc import Mapping, Sequence

from robocsl.config.robot import RobotSpec
from robocsl.decide.case import Ping, Reading
from robocsl.mission.teleop.actions import Teleop
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import forward
from robocsl.robot.kinematics.frames import Pose
from robocsl.ui.report.blocks import printable

_WIDTH = 79
_PANEL_ROWS = 9
_PLOT_ROWS, _PLOT_COLUMNS = 6, 66
_KEY_HELP = (
    "base   w s a d, arrows    hand  i k ahead, j l left, u o up    speed  - +",
    "joint  1-5, then [ ]      jaw   , close  . open                stop   SPACE",
    "n new object   p measure     g try a grasp   t teach its label  v read sensors",
    "r rest         m save pose   b go to a pose                     q quit",
)


def main_screen(
    teleop: Teleop, title: str, joint: int, panel: Sequence[str], note: str
) -> list[str]:
    """Return the robot's state, a panel, the key help and a note. `joint` is the selected one."""
    robot, spec = teleop.robot, teleop.robot.spec
    state = "STOPPED: Enter resets" if robot.limiter.stopped_by else f"speed {teleop.jogger.speed}"
    opening = teleop.jogger.opening
    grip = "holding" if teleop.is_holding else "empty"
    status = [
        f"Base    {_pose(robot.travel.odometry) if spec.base else 'none'}",
        *arm_lines(spec, teleop.joints, joint),
        f"Jaw     {grip}" + ("" if opening is None else f", sent to {opening * 1000:.0f} mm"),
        f"Sonar   {_sonar(teleop)}",
        f"Object  {_object(teleop)}",
    ]
    return framed(title, state, status, panel, _KEY_HELP, note)


def framed(
    title: str,
    state: str,
    status: Sequence[str],
    panel: Sequence[str],
    key_help: Sequence[str],
    note: str,
) -> list[str]:
    notes = textwrap.wrap(note, _WIDTH, max_lines=2) or [""]
    return [
        f"robocsl teleop: {title}".ljust(_WIDTH - len(state)) + state,
        *status,
        "-" * _WIDTH,
        *[*panel, *[""] * _PANEL_ROWS][:_PANEL_ROWS],
        "-" * _WIDTH,
        *key_help,
        *["", *notes][-2:],
    ]


def arm_lines(spec: RobotSpec, joints: Joints, selected: int) -> list[str]:
    aim = forward(spec.arm, joints, spec.gripper.tip)
    x, y, _ = Pose(spec.arm.torso_ahead, 0, aim.yaw).ahead(aim.reach)
    angles = (
        f"{'>' if i == selected else ' '}{name} {_degrees(angle)}"
        for i, (name, angle) in enumerate(zip(Joints._fields, joints, strict=True))
    )
    return [
        f"Joints {' '.join(angles)} deg",
        f"Hand    x {_mm(x)}  y {_mm(y)}  z {_mm(aim.height)} mm  pitch {_degrees(aim.pitch)} deg",
    ]


def reading_panel(reading: Reading, pings: Sequence[Ping]) -> list[str]:
    """Return a reading's features, above a plot of each ping's range in the order taken."""
    values = (
        f"{name.rpartition('.')[2]} {'none' if value is None else value}"
        for name, value in reading.values.items()
    )
    lines = [
        f"{reading.measurement}, {reading.seconds:.1f} s: {reading.failure or ', '.join(values)}"
    ]
    if not pings:
        return textwrap.wrap(lines[0], _WIDTH, break_on_hyphens=False)
    ranges = sorted(ping[4] for ping in pings if ping[4] is not None)
    if not ranges:
        return [*lines, "No echo."]
    outliers = len(ranges) // 10  # so that a spurious ping does not flatten the rest
    near = ranges[outliers]
    far = max(ranges[-1 - outliers], near + 0.01)
    count = min(len(pings), _PLOT_COLUMNS)
    shown = [pings[i * len(pings) // count][4] for i in range(count)]
    rows = [None if echo is None else _level(echo, near, far, _PLOT_ROWS) for echo in shown]
    axis_labels = {_PLOT_ROWS - 1: f"{_mm(far)} mm", 0: f"{_mm(near)} mm"}
    for row in [*reversed(range(_PLOT_ROWS)), None]:
        marks = "".join(("." if row is None else "*") if at == row else " " for at in rows)
        lines.append(f"{'no echo' if row is None else axis_labels.get(row, ''):>9} |{marks}")
    return [*lines, f"{'':11}first ping{'last':>{max(count - 10, 5)}}"]


def sensors_panel(readings: Mapping[str, str]) -> list[str]:
    return [
        line
        for name, text in readings.items()
        for line in textwrap.wrap(f"{name:<7} {printable(text)}", _WIDTH, subsequent_indent=8 * " ")
    ]


def names_panel(names: Sequence[str]) -> list[str]:
    return textwrap.wrap(f"So far: {', '.join(map(printable, names)) or 'none'}", _WIDTH)


def menu_panel(choices: Sequence[str]) -> list[str]:
    entries = [f"{number:>2} {choice}"[:25].ljust(26) for number, choice in enumerate(choices, 1)]
    return ["".join(entries[row::_PANEL_ROWS]) for row in range(_PANEL_ROWS)]


def _sonar(teleop: Teleop) -> str:
    if not teleop.robot.spec.has_sonar:
        return "none"
    if teleop.sonar_fault:
        return f"invalid: {teleop.sonar_fault}"
    bars = "▁▂▃▄▅▆▇█" if "utf" in sys.stdout.encoding.lower() else "_.-=*#"
    ranges = sorted(each for each in teleop.recent_ranges if each is not None) or [0.0]
    top = 2 * ranges[len(ranges) // 2]
    trace = "".join(
        " " if r is None else bars[_level(r, 0, top, len(bars))] for r in teleop.recent_ranges
    )
    latest = teleop.recent_ranges[-1]
    return f"{'no echo' if latest is None else f'{latest * 1000:.0f} mm':<9}{trace}"


def _object(teleop: Teleop) -> str:
    sighting, current = teleop.sighting(), teleop.current
    if current is None:
        return "none"
    place = _pose(sighting.target) if sighting else "place unknown since the stop"
    return f"{place}   readings {len(current.readings)}{', taught' if current.is_taught else ''}"


def _level(value: float, low: float, high: float, levels: int) -> int:
    return min(max(round((value - low) / (high - low) * (levels - 1)), 0), levels - 1)


def _pose(pose: Pose) -> str:
    return f"x {_mm(pose.x)}  y {_mm(pose.y)} mm  heading {_degrees(pose.heading)} deg"


def _mm(length: float) -> str:
    return f"{round(length * 1000):5d}"


def _degrees(angle: float) -> str:
    return f"{round(math.degrees(angle), 1) + 0.0:6.1f}"
