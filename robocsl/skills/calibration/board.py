"""A robot with cameras calibrates itself, by looking at the printed board from many poses."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.optimize import least_squares

from robocsl.arrays import Floats
from robocsl.config.cameras import FRONT, WRIST
from robocsl.config.presets import Document
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.perception.camera.calibration import board_fit
from robocsl.perception.camera.calibration.board_fit import (
    BoardFit,
    BoardView,
    base_from_board,
    find_board,
)
from robocsl.robot.cameras.board import MIDDLE_HEIGHT
from robocsl.robot.drivers.feetech.jaw import JawScale
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.chain import base_from_camera, base_from_hand
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.transforms import apply, inverse
from robocsl.robot.limiter import LimitError
from robocsl.robot.robot import Calibration, Jaw, Robot
from robocsl.skills.calibration.procedure import CalibrationResult, PoorFitError, deg_text, mm_text
from robocsl.skills.camera.look import fresh_frame, open_jaw
from robocsl.skills.camera.steering import Steering
from robocsl.skills.camera.viewpoints import lookout

INSTRUCTION = (
    "Tape the printed board flat on a wall or a box, with its lower edge on the floor. Set the "
    "robot an arm's length from it, facing it, with a step of clear floor all round. It will move."
)

_NEAR, _FAR, _FIRST = 0.52, 0.77, 0.65  # Metres from the base's centre to the board.
_ROUNDS, _FIRST_VIEWS = 6, 6
_TURNS = (
    50 * DEGREE,
    -16 * DEGREE,
    0.0,
)  # From facing the board.
_POSTURES = np.radians([[-70, -70, 0], [20, 70, 60]])  # The shoulder, elbow and roll, from level.
_AIMS = np.array([[-0.2, -0.35], [0.15, 0.0]])  # Of the board in the picture, in focal lengths.
_BOARD_GAP, _FIRST_GAP, _FLOOR_GAP = 0.14, 0.36, 0.14  # For the fingertips.
_JOINT_MARGIN = 15 * DEGREE  # From the end stops, since the zeros are not known yet.
_TRIES = 100
_MOST_PIXELS, _MOST_ZERO, _MOST_WHEELS = 2.5, 25 * DEGREE, 0.25
_JAW_SLACK, _MOST_JAW = 0.0015, 0.015


def calibrate(robot: Robot, say: Callable[[str], None] = lambda _: None) -> CalibrationResult:
    """It starts from the robot's description, and gives the keys that are to replace its own."""
    robot.calibrate(start := Calibration.of(robot.spec))
    survey = _Survey(robot)
    say("Finding the board")
    shut = _shut_opening(robot)
    survey.find_board()
    for done in range(_ROUNDS):
        say(f"Looking at the board, {done + 1} of {_ROUNDS}")
        survey.go_round(1 if done % 2 else -1)
    robot.command(lookout(robot.spec))
    say("Working out the calibration")
    work = partial(board_fit.fit_board, robot.spec, start, survey.stops)
    fit = robot.computer.run(work, board_fit.SECONDS)
    _require_sound(fit)
    residuals = {f"{name} camera's error": f"{e:.2f} pixels" for name, e in fit.errors.items()}
    residuals |= {
        "joints' zeros, moved by up to": deg_text(max(map(abs, fit.calibration.joint_offsets))),
        "joints' zeros, standard error": deg_text(fit.joint_sd),
        "the jaw's shut position, moved by": mm_text(shut),
        "wheels, driving and turning": ", ".join(f"{s - 1:+.1%}" for s in fit.wheel_scales),
        "the printed board's size": f"{fit.print_scale:.1%}",
    }
    return CalibrationResult(_changes(robot.spec, fit, shut), residuals)


class _Survey:
    """Moves the robot about in front of the board, and keeps the views from each stop."""

    def __init__(self, robot: Robot) -> None:
        self._robot, self._steering = robot, Steering(robot)
        self._rng, self._rough = np.random.default_rng(0), robot.calibration
        self._board = robot.read_odometry().ahead(_FIRST)
        self.stops: list[list[BoardView]] = []

    def find_board(self) -> None:
        """The arm stays drawn in, and the base still, until a rough fit gives the distance."""
        robot = self._robot
        views = self._look(_FIRST_VIEWS, _FIRST_GAP)
        for name, least in ((WRIST, _FIRST_VIEWS // 2), (FRONT, 1)):
            seen = [view for view in views if view.frame.camera == name]
            if len(seen) < least:
                raise PoorFitError(
                    f"the {name} camera does not see the board; face the robot to it from an "
                    "arm's length, in good light, and check which camera is which"
                )
            if base_from_board(robot.spec, self._rough, seen[0])[2, 2] < math.cos(45 * DEGREE):
                raise PoorFitError(
                    f"the {name} camera sees the board turned over; stand the board with its "
                    "title at the top, and turn the camera's picture upright"
                )
        work = partial(board_fit.fit_board, robot.spec, self._rough, [views])
        _require_sound(fit := robot.computer.run(work, 0.2))
        self._rough = fit.calibration
        self._keep(views)

    def go_round(self, side: int) -> None:
        """Each move only drives or only turns, so that it measures one of the wheels' scales."""
        self._stop_after(Pose(self._to_board().x - _NEAR, 0), 3)
        for turn in _TURNS:
            bearing = Pose(0, 0).facing(self._to_board()).heading
            self._stop_after(Pose(0, 0, bearing + side * turn), 2)
        self._stop_after(Pose(self._to_board().x - _FAR, 0), 2)

    def _stop_after(self, step: Pose, views: int) -> None:
        if step.x > 0:
            self._robot.command(lookout(self._robot.spec))
        self._steering.shift(step)
        self._keep(self._look(views, _BOARD_GAP) or self._look(views, _BOARD_GAP))

    def _keep(self, views: list[BoardView]) -> None:
        if not views:
            raise PoorFitError("the board was lost from sight; keep it still, and well lit")
        self.stops.append(views)
        places = [base_from_board(self._robot.spec, self._rough, view)[:2, 3] for view in views]
        self._board = self._robot.odometry.then(Pose(*np.median(places, axis=0).tolist()))

    def _draw(self, bounds: Floats) -> Floats:
        return np.asarray(self._rng.uniform(bounds[0], bounds[1]))

    def _to_board(self) -> Pose:
        return self._board.seen_from(self._robot.odometry)

    def _look(self, count: int, gap: float) -> list[BoardView]:
        frames = []
        for number in range(count):
            self._move_arm(gap, (-1) ** (number + len(self.stops)))
            frames.append(fresh_frame(self._robot, WRIST))
        frames.append(fresh_frame(self._robot, FRONT))
        return [view for view in map(find_board, frames) if view is not None]

    def _move_arm(self, gap: float, side: int) -> None:
        """To a random posture that aims the camera at the board, and keeps `gap` from it."""
        spec, rough, place = self._robot.spec, self._rough, self._to_board()
        target, level = np.array([place.x, place.y, MIDDLE_HEIGHT]), lookout(spec)

        def miss(free: Floats, posture: Floats, aim: Floats) -> Floats:
            joints = Joints(free[0], posture[0], posture[1], free[1], level.roll + posture[2])
            seen = apply(inverse(base_from_camera(spec.arm, joints, rough.mounts[WRIST])), target)
            return np.asarray(seen / np.linalg.norm(seen) - aim / np.linalg.norm(aim))

        for _ in range(_TRIES):
            posture, aim = self._draw(_POSTURES), np.append(self._draw(_AIMS), 1)
            posture[2] *= side
            first = [lookout(spec, math.atan2(place.y, place.x)).torso, -posture[:2].sum()]
            torso, pitch = least_squares(miss, first, method="lm", args=(posture, aim)).x
            joints = Joints(torso, posture[0], posture[1], pitch, level.roll + posture[2])
            tip = apply(base_from_hand(spec.arm, joints), np.array([spec.gripper.tip, 0, 0]))
            ranges = zip(spec.arm.joints, joints, strict=True)
            is_in_range = all(joint.allows(angle, -_JOINT_MARGIN) for joint, angle in ranges)
            if is_in_range and tip[2] > _FLOOR_GAP and math.dist(tip[:2], place[:2]) > gap:
                with suppress(LimitError):
                    return self._robot.command(
                        Joints(*np.subtract(joints, rough.joint_offsets).tolist())
                    )
        raise PoorFitError("the arm cannot aim at the board; set the robot further from it")


def _shut_opening(robot: Robot) -> float:
    """What the jaw reads when it has closed on nothing, if that is more than its play."""
    robot.command(lookout(robot.spec))
    robot.command(Jaw(0.0))
    opening = robot.grip().opening
    open_jaw(robot)
    if opening > _MOST_JAW:
        raise PoorFitError(f"the jaw stays {mm_text(opening)} open; take out whatever is in it")
    return opening if opening > _JAW_SLACK else 0.0


def _require_sound(fit: BoardFit) -> None:
    if (worst := max(fit.errors.values())) > _MOST_PIXELS:
        raise PoorFitError(
            f"the pictures disagree by {worst:.1f} pixels; check that the board is flat and "
            "cannot move, and that the cameras and the joints' horns are tight"
        )
    if max(map(abs, fit.calibration.joint_offsets)) > _MOST_ZERO:
        raise PoorFitError("a joint's zero is far out; run `robocsl calibrate joints`")
    if max(abs(scale - 1) for scale in fit.wheel_scales) > _MOST_WHEELS:
        raise PoorFitError("the base does not go where its wheels say; check that they grip")


def _changes(spec: RobotSpec, fit: BoardFit, shut: float) -> Document:
    found, old = fit.calibration, spec.deviations
    changes: Document = {
        "cameras": {
            name: {
                "mount": found.mounts[name].model_dump(),
                "lens": found.lenses[name].model_dump(mode="json"),
                "board_error": round(error, 2),
            }
            for name, error in fit.errors.items()
        },
        "deviations": {
            "joint_offsets": list(map(deg_text, np.add(old.joint_offsets, found.joint_offsets))),
            "drive_scale": round(float(old.drive_scale * fit.wheel_scales[0]), 4),
            "turn_scale": round(float(old.turn_scale * fit.wheel_scales[1]), 4),
        },
    }
    if (servos := spec.servos) is not None:
        closed = round(JawScale(spec.gripper, servos).ticks(shut))
        homing = list(servos.homing_offsets or [0] * 6)  # no other offsets would have let it move
        changes["servos"] = {"jaw_closed": closed, "homing_offsets": homing}
    return changes
