"""Runs any learner object on a simulated robot, teaching it the true label of every object."""

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.mission.channel import Channel
from robocsl.mission.context import Context
from robocsl.mission.lifecycle import Lifecycle
from robocsl.mission.mission import Mission
from robocsl.mission.scene.visit import task_of
from robocsl.mission.scene.work import SceneWork
from robocsl.mission.supervision.supervisors import AskTeacher
from robocsl.mission.supervision.training import Training
from robocsl.runtime.assembly import simulated_robot
from robocsl.storage.journal import Journal

TRUE_LABELS = AskTeacher(lambda proposal: proposal.record.label)


class SupervisedRun:
    def __init__(self, robot, world, learner, journal=None):
        journal = journal or Journal(None, robot.spec.name, simulated=True)
        self.robot, self.world = robot, world
        channel = Channel(robot.limiter, robot.clock, journal)
        self.training, name = (
            Training(lambda: learner, journal, task_of(robot)),
            type(learner).__name__,
        )
        context = Context(robot.limiter, channel, Lifecycle(), journal, self.training, name)
        self.mission = Mission(context, SceneWork(context, robot, world, is_put_back=True))

    def handle_next(self):
        return self.mission.handle_next(TRUE_LABELS)


def simulate(learner, objects, *, robot=None, scene=None, noise=1.0, seed=0):
    """Yields each object's record. The default is the HERO 2000 in its default scene."""
    spec = robot or load_robot()
    run = SupervisedRun(*simulated_robot(spec, scene or load_scene(spec), noise, seed), learner)
    return (run.handle_next() for _ in range(objects))


def supervised_run(
    learner, seed, robot=None, *, scene=None, noise=1.0, deadline=None, grasps=False, skip=0
):
    """A simulated robot. By default it skips grasps, which change no cost without a queue."""
    spec = robot or load_robot()
    scene = scene or load_scene(spec)
    scene = scene.changed(costs=scene.costs.model_dump() | {"deadline": deadline})
    run = SupervisedRun(*simulated_robot(spec, scene, noise, seed, skip), learner)
    if not grasps:
        run.robot.grasp = lambda label: "left"
    return run
