"""The senses and skills of a robot that works by sight, joined together."""

from robocsl.robot.robot import Robot
from robocsl.skills.camera.driver import CameraDriver
from robocsl.skills.camera.look import Look
from robocsl.skills.camera.pick import Pick
from robocsl.skills.camera.place import Place
from robocsl.skills.camera.senses import Senses
from robocsl.skills.skill_set import MobileSkills


class SkillSet(MobileSkills):
    senses: Senses
    driver: CameraDriver

    def __init__(self, robot: Robot) -> None:
        senses = Senses(robot)
        super().__init__(senses, CameraDriver(senses))
        self.look, self.pick = Look(senses, self._back_off), Pick(robot)
        self.place = Place(senses, self.go, self.driver, self.pick)

    def _back_off(self) -> bool:
        """Reverse only if the robot parked itself, since it has then seen the floor behind it."""
        was_parked, self.approach.is_parked = self.approach.is_parked, False
        if was_parked:
            self.driver.free_arm()
        return was_parked
