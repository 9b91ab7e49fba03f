from robocsl.config.robot import load_robot
from robocsl.decide.learners.registry import make_learner
from tools.calibration import FrozenLearner, sort


def test_a_frozen_learner_decides_as_it_was_taught_and_learns_no_more():
    robot, learner = load_robot("hero2000"), make_learner("cs-id3")
    (example,) = sort(learner, robot, robot, objects=1, seed=0)
    later = sort(FrozenLearner(learner), robot, robot, objects=3, seed=1)
    assert {record.label for record in later} != {example.label}
    assert [record.decision for record in later] == [example.label] * 3
