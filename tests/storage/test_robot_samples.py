"""The robot's files as each version wrote them. Once it is released, its samples never change."""

import shutil
from contextlib import closing

import pytest

from robocsl.config import calibration, presets
from robocsl.config.dialect import load_dialect
from robocsl.config.feed import Feed
from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.settings import Settings
from robocsl.config.units import DEGREE, INCH
from robocsl.errors import InputError
from robocsl.sim.deviations import with_random_deviations
from robocsl.skills.calibration.procedure import SimulatedOperator
from robocsl.tables.problem import load_problem
from tests.paths import SAMPLES
from tests.workshop import Workshop

OWN = SAMPLES / "version-1/own-robot"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES / "version-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("ROBOCSL_CONFIG", str(tmp_path / "site"))
    return tmp_path


def test_a_first_site_and_calibration_are_read(folder):
    settings = Settings(None, None)
    spec = settings.spec()
    assert (settings.port, settings.sonar_port) == ("/dev/robocsl-servos", "/dev/robocsl-sonar")
    assert (spec.name, spec.base.speed) == ("lekiwi", 0.05)
    assert spec.servos.centres == (2003, 2011, 1998, 2021, 1994)
    assert spec.deviations.sonar_tilt == pytest.approx(1.91 * DEGREE)
    assert (spec.deviations.drive_scale, spec.paces.procedures["h-scan"]) == (1.0468, 1.017)
    assert settings.calibration_store.poses() == {"high": (0, 0.5, -0.25, 0.125, 0)}


def test_a_first_unfinished_calibration_is_carried_on(folder):
    workshop, jobs = Workshop(with_random_deviations(load_robot("so101"), seed=0), noise=0), []
    carry_out = workshop.operator.carry_out
    workshop.operator = SimulatedOperator(
        lambda job, values: jobs.append(job) or carry_out(job, values)
    )
    workshop.calibrate("joints")
    assert jobs == ["middle", *["slope"] * 15]  # three of the four poses were left
    assert workshop.errors()["worst joint, deg"] < 0.1


def test_a_first_robot_runs_with_its_dialect_scene_and_procedure(robocsl):
    spec = load_robot(OWN / "robot.yaml")
    dialect, scene = load_dialect(spec.dialect), load_scene(spec)
    assert (spec.base.speed, spec.sonar.max_range) == pytest.approx((4 * INCH, 127 * INCH))
    assert (dialect.timeout, dialect.write_number("length", 0.25)) == (1.5, "25")
    assert scene.labels == (
        "front-wrap",
        "top-grip",
        "low-pinch",
        "high-pinch",
        "can-wrap",
        "ignore",
    )
    assert (scene.costs.deadline, scene.costs.errors) == (120, {"ignore": {"can-wrap": 50}})
    options = ("--robot", OWN / "robot.yaml", "--learner", "id3", "--noise", 0, "--objects", 3)
    objects = robocsl("run", *options, "--json").json["objects"]
    assert {o["kind"]: o["grasp"] for o in objects} == {"cup": "held", "can": "held", "box": "left"}
    assert sorted(objects[0]["measurements"]) == ["peek@26in,270deg", "v-sweep@26in,270deg"]


def test_a_first_feed_is_read():
    with closing(Feed(OWN / "feed.jsonl")) as feed:
        line = feed.advance()
    position = line.position()
    assert (position.x, position.y, position.heading) == pytest.approx((1.34, -0.2, 90 * DEGREE))
    assert (position.obstacles[0].radius, line.naming().label) == (0.1, "can-wrap")


def test_a_first_survey_is_read():
    survey = SAMPLES / "version-1/survey"
    scene = load_scene(load_robot(OWN / "robot.yaml"), survey / "preferred.yaml")
    problem = load_problem(survey / "problem.yaml")
    assert (list(scene.objects), scene.viewpoints.distances) == (
        ["cup", "can", "box"],
        (26 * INCH,),
    )
    assert (len(problem.table.labels), len(problem.task.measurements)) == (6, 2)
    assert problem.task.error_cost("ignore", "can-wrap") == 50


READERS = {
    "own-robot/robot.yaml": load_robot,
    "own-robot/dialect.yaml": load_dialect,
    "own-robot/scene.yaml": lambda path: load_scene(load_robot(), path),
    "survey/preferred.yaml": lambda path: load_scene(load_robot(), path),
    "site/site.yaml": lambda _: Settings(None, None),
    "site/real/lekiwi/calibration.json": lambda _: Settings(None, None).spec(),
    "site/real/lekiwi/poses.json": lambda _: Settings(None, None).calibration_store.poses(),
    "site/simulated/so101/joints.progress.json": (
        lambda _: Settings("so101", "sim").calibration_store.progress("joints")
    ),
}


@pytest.mark.parametrize("name", READERS)
def test_every_version_has_a_sample_and_the_next_is_refused(folder, name):
    path = folder / name
    newest = presets.VERSION if path.suffix == ".yaml" else calibration.VERSION
    assert all((SAMPLES / f"version-{n}" / name).is_file() for n in range(1, newest + 1))
    kind = path.stem.rpartition(".")[2]
    path.write_text(f'{{"format": "robocsl-{kind}", "version": {newest + 1}, "unheard-of": 1}}')
    with pytest.raises(InputError, match=f"{path.name} has format version {newest + 1}.*upgrade"):
        READERS[name](path)
