"""What the parts of one run share."""

from collections.abc import Callable
from dataclasses import dataclass

from robocsl.mission.channel import Channel
from robocsl.mission.lifecycle import Lifecycle
from robocsl.mission.supervision.training import Training
from robocsl.robot.limiter import SafetyLimiter
from robocsl.storage.journal import Journal


@dataclass
class Context:
    limiter: SafetyLimiter
    channel: Channel
    lifecycle: Lifecycle
    journal: Journal
    training: Training
    learner_name: str
    seconds_left: Callable[[], float] = lambda: float("inf")
    """Seconds until the owner's time limit."""
    waits: bool = False
    """Whether to stay ready for more objects and answers, once all else is done."""
    way_home: Callable[[], float] = lambda: 0.0
    """Seconds that the drive home would take. They are kept back from the time limit."""

    def is_late(self) -> bool:
        return self.channel.is_recalled or self.seconds_left() <= self.way_home()

    def checkpoint(self) -> None:
        """Obey a pause or a stop, and learn from any answers. Call it only at rest."""
        self.channel.checkpoint()
        self.training.catch_up()
