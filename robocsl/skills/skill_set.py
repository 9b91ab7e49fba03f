"""The skills that every robot with a map has, joined to its own senses and driver."""

from robocsl.skills.approach import Approach
from robocsl.skills.explore import Explore
from robocsl.skills.go import Go
from robocsl.skills.narrow_passages import NarrowPassages
from robocsl.skills.senses import Driver, Senses


class MobileSkills:
    def __init__(self, senses: Senses, driver: Driver) -> None:
        self.robot, self.senses, self.driver = senses.robot, senses, driver
        self.go = Go(senses, driver)
        self.explore = Explore(senses, self.go, driver)
        self.passages = NarrowPassages(senses, self.go, driver, self.explore)
        self.approach = Approach(senses, self.go, driver)
        self.has_bearings = False
