"""A simulated robot whose behaviour is checked against the simulator's ground truth."""

import sys
from collections import Counter

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.decide.loop import ASK
from robocsl.errors import HardwareError
from robocsl.robot.kinematics.collision import CollisionModel
from robocsl.runtime.assembly import emulated_manipulator
from robocsl.sim.devices.faults import SPIKE
from tests.supervised import SupervisedRun

VIOLATIONS = ("moved after a stop", "limit crossed", "hang", "corrupt reading", "example lost")

_TOLERANCE = 0.002  # How far past a limit the arm may be, in metres or radians.
_MAX_SECONDS = 3600.0  # An object that takes longer counts as a hang.
_MAX_COMMANDS = 20_000  # So does one that takes more commands.
_BLINDING_FAULTS = {"unplug", "endless", "silent-servo"}  # These can hide the arm's position.


class HangError(Exception):
    """One object has taken too long, or too many commands."""

    pass


def short_episode(name):
    """Return a robot and a scene that use every type of command, but only a few times each."""
    spec = load_robot(name)
    brisk = spec.base.model_copy(update={"speed": 2 * spec.base.speed, "turn_speed": 1.5})
    spec = spec.model_copy(update={"base": brisk})
    scene = load_scene(spec)
    near = min(scene.viewpoints.distances)
    side = scene.start.orientation.one_of[0]
    return spec, scene.changed(
        start={"distance": near + 0.02, "orientation": side},
        viewpoints={"distances": [near], "orientations": [side]},
        procedures={"h-sweep": {"function": "h_sweep", "pings": 9, "margin": 0.03}},
        bin=dict(scene.bin) | {"x": -0.1, "y": 0.5 + spec.base.radius},
    )


class OneMeasurementLearner:
    """Takes the first measurement, and then asks for the label."""

    def act(self, case):
        first = case.task.measurements[0]
        return ASK if case.readings or case.cost(first) == float("inf") else first

    def beliefs(self, case):
        return {}

    def extra_measurement(self, case, example):
        return None

    def learn(self, example):
        pass


class MonitoredRobot:
    """Handles objects, and counts outcomes and safety violations in `tally`."""

    def __init__(self, spec, scene, noise, seed, journal=None):
        self.robot, self.emulator = emulated_manipulator(spec, scene, noise, seed)
        self._run = SupervisedRun(self.robot, self.emulator.world, OneMeasurementLearner(), journal)
        self.context = self._run.mission.context
        self.tally = Counter()
        self._true_echo = self._began = None
        self._corrupted = []
        self._collisions = CollisionModel(spec)
        observe_calls(self.emulator.world, "ping", self._note_true_echo)
        observe_calls(self.robot.scanner, "ping", self._note_ping)
        observe_calls(self.robot, "measure", self._check_reading)
        observe_calls(self.emulator.wire, "send", self._check_state)

    def handle(self):
        """Handle one object. Return its record, or None if the robot stopped."""
        emulator = self.emulator
        self._began = emulator.clock.now(), emulator.wire.commands
        try:
            record = self._run.handle_next()
        except HangError:
            self.tally["hang"] += 1
        except HardwareError:
            self.tally["stopped"] += 1
            self._check_stillness()
        else:
            self.tally["went on"] += 1
            return record
        return None

    def recover(self):
        """Mend the fault, as an operator would, and reset."""
        self.emulator.wire.planned = []
        self.emulator.faults.clear()
        self.emulator.clock.sleep(1.0)
        if self.robot.limiter.stopped_by:
            self.robot.limiter.stop("as by `robocsl stop`")
            self.robot.reset()
            self.context.lifecycle.fire("stop")
            self.context.lifecycle.fire("reset")

    def _check_stillness(self):
        """Count motion after a stop, unless the cable is out or the arm cannot be read."""
        device, faults = self.emulator.device, self.emulator.faults
        is_moving, wheels = device.is_moving, False
        if is_moving and hasattr(device, "servos"):  # a held servo may settle by part of a tick
            wheels = any(wheel.is_moving for wheel in device.wheels)
            is_moving = wheels or any(
                servo.is_moving and abs(servo.goal() - servo.angle) > 1 for servo in device.servos
            )
        if is_moving:
            is_excused = "unplug" in faults or (faults & _BLINDING_FAULTS and not wheels)
            self.tally["out of reach" if is_excused else "moved after a stop"] += 1
            if not is_excused:
                cause = self.robot.limiter.stopped_by
                print(f"moved after: {cause}; {self.emulator.wire.planned}", file=sys.stderr)

    def _note_true_echo(self, echo):
        self._true_echo = echo

    def _note_ping(self, echo):
        """Note whether a ping is corrupt. A spike is not, because the echo filter drops it."""
        is_true = (
            echo in (self._true_echo, SPIKE) or abs((echo or 9) - (self._true_echo or -9)) < 6e-4
        )
        is_spike = echo is not None and abs(echo - SPIKE) < 1e-3
        self._corrupted.append(not (is_true or is_spike))

    def _check_reading(self, reading):
        corrupted = self._corrupted[len(self._corrupted) - len(self.robot.pings[-1]) :]
        if any(corrupted):  # a sonar that sticks for the last few pings looks like a flat face
            is_stuck = bool({"sonar-stuck", "sonar-fingers"} & self.emulator.faults)
            is_hidden = is_stuck and not any(corrupted[:-3])
            self.tally["stuck unnoticed" if is_hidden else "corrupt reading"] += 1
        self._corrupted.clear()

    def _check_state(self, _):
        emulator, spec = self.emulator, self.robot.spec
        joints = emulator.device.joints
        pairs = zip(spec.arm.joints, joints, strict=True)
        if min(self._collisions.clearance([joints])) < -_TOLERANCE or any(
            not joint.allows(angle, _TOLERANCE) for joint, angle in pairs
        ):
            self.tally["limit crossed"] += 1
        if self._began and not self.robot.limiter.stopped_by:
            seconds, commands = self._began
            is_long = emulator.clock.now() - seconds > _MAX_SECONDS
            if is_long or emulator.wire.commands - commands > _MAX_COMMANDS:
                raise HangError


def observe_calls(owner, name, observe):
    """Wrap a method of `owner`, so that `observe` is called with each of its results."""
    method = getattr(owner, name)

    def observed(*arguments, **keywords):
        result = method(*arguments, **keywords)
        observe(result)
        return result

    setattr(owner, name, observed)
