"""A simulated robot that faces one of the pantry's objects, for tests of single procedures."""

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.runtime.assembly import emulated_manipulator
from robocsl.sim.physics_choice import PhysicsChoice
from robocsl.sim.scene.bench import Placement


class Pantry:
    def __init__(self, robot="lekiwi", noise=0, physics="builtin", **procedures):
        spec = load_robot(robot)
        scene = load_scene(spec, "pantry")
        scene = scene.changed(procedures=procedures) if procedures else scene
        engine = PhysicsChoice(physics).load(spec, scene, restarts=True)
        self.robot, self.emulator = emulated_manipulator(spec, scene, noise, 0, 0, engine)
        self.world, self.motions = self.emulator.world, []
        self.robot.limiter.on_motion = lambda *motion: self.motions.append(motion)

    def face(self, kind, **changes):
        self.world.place(Placement(kind, self.robot.scene.objects[kind].model_copy(update=changes)))
        self.robot.face(self.world.locate())
        self.robot.rest_arm()
        self.motions.clear()
        return self

    def measurement(self, procedure):
        return next(m for m in self.robot.measurements if m.name.startswith(f"{procedure}@"))

    def measure(self, procedure):
        return self.robot.measure(self.measurement(procedure))

    def values(self, procedure):
        reading = self.measure(procedure)
        assert reading.failure is None
        return {name.rpartition(".")[2]: value for name, value in reading.values.items()}


def lekiwi_with(folder, keys):
    (folder / "robot.yaml").write_text(f"extends: lekiwi\nname: mine\n{keys}\n")
    return folder / "robot.yaml"


def own_procedure(folder, body, **keys):
    (folder / "own.py").write_text(f"def own(view):\n    {body}\n")
    return {"function": f"{folder / 'own.py'}:own", **keys}
