"""One robot's senses and skills, joined together."""

from robocsl.robot.robot import Robot
from robocsl.skills.approach import Approach
from robocsl.skills.camera.look import Look
from robocsl.skills.camera.pick import Pick
from robocsl.skills.camera.place import Place
from robocsl.skills.camera.senses import Senses
from robocsl.skills.explore import Explore
from robocsl.skills.go import Go


class SkillSet:
    def __init__(self, robot: Robot) -> None:
        self.robot, self.senses = robot, Senses(robot)
        self.go, self.look, self.pick = Go(self.senses), Look(robot), Pick(robot)
        self.explore = Explore(self.senses, self.go)
        self.approach = Approach(self.senses, self.go)
        self.place = Place(self.senses, self.go, self.pick)
        self.has_bearings = False
