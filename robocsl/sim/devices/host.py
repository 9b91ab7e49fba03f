"""An emulated LeRobot host: what runs on a LeKiwi's Raspberry Pi, between its servos and Wi-Fi."""

import base64
import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.errors import InputError
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import sync_write, word
from robocsl.sim.devices.servo_bus import ServoBusEmulator

PERIOD, NEWEST = 1 / 30, "0.7.1"

_ARM = "shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"
_WHEELS = "base_left_wheel", "base_back_wheel", "base_right_wheel"
_SPEEDS = "x.vel", "y.vel", "theta.vel"
_WATCHDOG_SECONDS, _TOP_SPEED = 0.5, 3000
_STOP_MARGIN, _JAW_TRAVEL = 23, 1251  # Ticks: past a joint's drawn range; and 110 degrees.
_HEADINGS = np.radians([150, -90, 30])
_TO_WHEELS = np.column_stack([np.cos(_HEADINGS), np.sin(_HEADINGS), [math.radians(0.125)] * 3])
_TO_WHEELS *= 4096 / (math.tau * 0.05)  # From metres and degrees a second, to ticks a second.

Calibration = dict[str, dict[str, int]]


def lerobot_calibration(spec: RobotSpec) -> Calibration:
    """What LeRobot would save, if an owner swept each of this robot's joints from end to end."""
    assert spec.servos is not None
    servos, whole_turn, ranges = spec.servos, (0, 4095), []
    for centre, joint in zip(servos.centres[:-1], spec.arm.joints, strict=False):
        half = round(max(-joint.min, joint.max) * 4096 / math.tau) + _STOP_MARGIN
        ranges.append((centre - half, centre + half))
    is_reversed = servos.jaw_open < servos.jaw_closed
    low = servos.jaw_closed - _JAW_TRAVEL * is_reversed
    ranges += [whole_turn, (low, low + _JAW_TRAVEL), *[whole_turn] * 3]
    wheels = servos.wheels.ids if servos.wheels and spec.base else ()
    names = [*(f"arm_{name}" for name in _ARM), *_WHEELS] if wheels else _ARM
    return {
        name: {"id": id, "drive_mode": int(is_reversed and id == servos.jaw), "homing_offset": 0}
        | {"range_min": low, "range_max": high}
        for name, id, (low, high) in zip(
            names, (*servos.arm, servos.jaw, *wheels), ranges, strict=False
        )
    }


class HostEmulator:
    """Does one pass of the host's loop at each `step`. `version` decides its units and format."""

    def __init__(self, device: ServoBusEmulator, spec: RobotSpec, version: str = NEWEST) -> None:
        parts = version.split(".")
        if len(parts) != 3 or not all(part.isdecimal() and len(part) < 5 for part in parts):
            raise InputError(f"{version!r} is no version of LeRobot; give one such as 0.4.4")
        numbers = tuple(map(int, parts))
        self._has_degrees, self._is_multipart = numbers >= (0, 6, 0), numbers >= (0, 6, 1)
        self._device, self._commanded_at = device, math.inf
        self._arm = {f"{n}.pos": m for n, m in lerobot_calibration(spec).items() if "arm_" in n}
        self._servos = {servo.id: servo for servo in device.servos}
        self._wheels = [servo.id for servo in device.wheels]
        self._is_configured = False

    @property
    def ranges(self) -> list[list[int]]:
        return [
            sorted((motor["range_min"], motor["range_max"]), reverse=bool(motor["drive_mode"]))
            for motor in self._arm.values()
        ]

    def step(
        self, now: float, command: bytes | None, jpegs: Callable[[], Mapping[str, bytes]]
    ) -> list[bytes]:
        """Carry out the newest command, if there is one, and return the observation's parts."""
        if not self._is_configured:
            self._configure()
        if command is not None:
            with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
                self._act(dict(json.loads(command)))
                self._commanded_at = now
        if now - self._commanded_at > _WATCHDOG_SECONDS:
            self.stop_base()
        self._device.receive(b"")  # brings the servos up to now
        fields: dict[str, Any] = {key: self._value(key) for key in self._arm}
        speeds = [self._servos[id].memory.get(reg.SPEED) for id in self._wheels]
        fields |= dict(zip(_SPEEDS, np.linalg.solve(_TO_WHEELS, speeds).tolist(), strict=True))
        pictures = jpegs()
        if self._is_multipart:
            return [json.dumps({"_cams": [*pictures], **fields}).encode(), *pictures.values()]
        fields |= {name: base64.b64encode(jpeg).decode() for name, jpeg in pictures.items()}
        return [json.dumps(fields).encode()]

    def stop_base(self) -> None:
        self._commanded_at = math.inf
        self._write(reg.GOAL_SPEED, dict.fromkeys(self._wheels, word(0)))

    def _configure(self) -> None:
        arm = [motor["id"] for motor in self._arm.values()]
        self._device.start_at_rest()
        self._write(reg.P_GAIN, dict.fromkeys(arm, b"\x10"))
        self._write(reg.TORQUE, dict.fromkeys(self._servos, bytes([1, 254])))  # and acceleration
        self._is_configured = True

    def _act(self, action: Mapping[str, float]) -> None:
        speeds = _TO_WHEELS @ [action[key] for key in _SPEEDS]
        speeds *= _TOP_SPEED / max(_TOP_SPEED, *np.abs(speeds))
        goals = {
            m["id"]: self._goal(key, action[key]) for key, m in self._arm.items() if key in action
        }
        wheels: Sequence[bytes] = [word(round(speed)) for speed in speeds]
        self._write(reg.GOAL, goals)
        self._write(reg.GOAL_SPEED, dict(zip(self._wheels, wheels, strict=True)))

    def _value(self, key: str) -> float:
        motor = self._arm[key]
        low, high = motor["range_min"], motor["range_max"]
        ticks = self._servos[motor["id"]].memory.get(reg.POSITION)
        share = (min(max(ticks, low), high) - low) / (high - low)
        if "gripper" in key:
            return 100 - 100 * share if motor["drive_mode"] else 100 * share
        return (ticks - (low + high) / 2) * 360 / 4095 if self._has_degrees else 200 * share - 100

    def _goal(self, key: str, value: float) -> bytes:
        motor = self._arm[key]
        low, high = motor["range_min"], motor["range_max"]
        if "gripper" in key:
            ticks = low + (100 - value if motor["drive_mode"] else value) / 100 * (high - low)
        elif self._has_degrees:
            ticks = value * 4095 / 360 + (low + high) / 2
        else:
            ticks = low + (value + 100) / 200 * (high - low)
        return word(min(max(int(ticks), low), high))

    def _write(self, address: int, values: Mapping[int, bytes]) -> None:
        self._device.receive(sync_write(address, values))


def as_the_host_sends(jpeg: bytes, quarter_turns: int) -> bytes:
    """LeRobot turns a picture upright and to RGB, and then encodes it as if it were BGR."""
    import cv2

    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert picture is not None
    upright = np.ascontiguousarray(np.rot90(picture, -quarter_turns)[..., ::-1])
    return cv2.imencode(".jpg", upright, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
