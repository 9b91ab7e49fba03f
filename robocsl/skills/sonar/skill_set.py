"""The senses and skills of a robot that works in a room by sonar, joined together."""

from robocsl.config.scene import RoomSpec
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.skills.skill_set import MobileSkills
from robocsl.skills.sonar.courier import Courier
from robocsl.skills.sonar.driver import SonarDriver
from robocsl.skills.sonar.fixes import Fixes
from robocsl.skills.sonar.senses import SonarSenses


class RoomSkills(MobileSkills):
    senses: SonarSenses
    driver: SonarDriver

    def __init__(self, manipulator: Manipulator, room: RoomSpec) -> None:
        scanner, scene = manipulator.scanner, manipulator.scene
        manipulator.spec.require_sonar("working in a room")
        senses = SonarSenses(manipulator.robot, scanner, scene, room)
        self.fixes = Fixes(senses, scanner, room)
        super().__init__(senses, SonarDriver(senses, self.fixes, scanner, scene))
        self.courier = Courier(senses, scanner, self.fixes, self.driver, self.go, scene)
        manipulator.world, manipulator.delivering.courier = senses.world, self.courier
        scanner.turn_away = lambda _: senses.arm.lift()
