"""A sonar that is blocked gives no reading, so nothing can be learned from it."""

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.perception.sightings import ObjectGoneError
from robocsl.robot.interfaces import SonarError
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import PolarOffset
from robocsl.runtime.assembly import emulated_robot
from robocsl.skills.scene.manipulator import Manipulator


@pytest.mark.parametrize("name", ["hero2000", "lekiwi", "so101"])
@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        ("sonar-fingers", SonarError, "own fingers"),
        ("sonar-covered", SonarError, "even from the floor"),
        ("gone", ObjectGoneError, "nothing echoes"),
    ],
)
def test_a_blocked_sonar_is_told_from_an_object_that_has_gone(name, fault, error, words):
    spec = load_robot(name)
    scene = load_scene(spec)
    emulator = emulated_robot(spec, scene)
    robot = Manipulator(emulator.connect(), emulator.clock, spec, scene)
    robot.face(emulator.world.locate())
    emulator.faults.add(fault)
    with pytest.raises(error, match=words):
        robot.measure(robot.measurements[0])


def test_fingers_that_come_into_the_beam_late_in_a_sweep_are_noticed():
    spec = load_robot("so101")
    emulator = emulated_robot(spec, load_scene(spec))
    scanner = Manipulator(emulator.connect(), emulator.clock, spec, load_scene(spec)).scanner
    for count in range(12):
        if count == 8:
            emulator.faults.add("sonar-fingers")
        scanner.ping(Aim(spec.sonar.rest_reach, spec.sonar.rest_height))
    with pytest.raises(SonarError, match="own fingers"):
        scanner.check_not_stuck(PolarOffset())
