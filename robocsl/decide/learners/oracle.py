"""A stand-in for a learner, for benchmarks. Told each label, the robot measures nothing."""

from robocsl.decide.case import Case
from robocsl.decide.loop import ASK, Decision, Example


class Oracle:
    """Whoever knows the label decides in its place. If nobody does, it asks."""

    def act(self, case: Case) -> Decision:
        return ASK

    def beliefs(self, case: Case) -> dict[str, float]:
        return {}

    def extra_measurement(self, case: Case, example: Example) -> None:
        return None

    def learn(self, example: Example) -> None:
        pass
