import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.tables.problem import load_problem

# These differ only in width, which a V-sweep sees as depth from the side and not from in front.
SCENE = """
replace: [objects, procedures]
objects:
  wide: {shape: box, width: 200 mm, depth: 80 mm, height: 150 mm, label: ignore}
  slim: {shape: box, width: 60 mm, depth: 80 mm, height: 150 mm, label: front-wrap}
procedures: {sweep: {function: v_sweep, pings: 21, tallest: 200 mm}}
viewpoints: {distances: [26 in, 13 in], orientations: [0 deg, 180 deg]}
costs: {deadline: 100 s, errors: {ignore: {front-wrap: 5000}}}
"""
ONE = ("--distances", 1, "--orientations", 1)


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "scene.yaml").write_text(SCENE)
    return tmp_path / "scene.yaml"


def test_it_finds_the_side_that_tells_the_objects_apart(robocsl, scene):
    result = robocsl("survey", "--scene", scene, *ONE, "--rounds", 6, "--json").json
    assert result["orientations"] in (["90 deg"], ["270 deg"])
    assert result["separation"] > result["separation_before"]
    assert (result["objects"], result["measurements_each"]) == (12, 3 * 4)


def test_what_it_writes_can_be_run_and_planned_on(robocsl, scene, tmp_path):
    out = tmp_path / "out"
    choice = robocsl("survey", "--scene", scene, *ONE, "--noise", 0, "--out", out, "--json").json
    name = "sweep@{},{}".format(*choice["distances"], *choice["orientations"]).replace(" ", "")

    options = ("--learner", "id3", "--objects", 3, "--json")
    run = robocsl("run", "--scene", out / "preferred.yaml", *options).json
    assert run["objects"][-1]["measurements"] == [name]

    problem = load_problem(out / "problem.yaml")
    assert list(problem.task.by_name) == [name]
    assert problem.task.error_cost("ignore", "front-wrap") == 5000
    assert problem.task.time_cost.deadline == 100
    depths = problem.table.columns[f"{name}.depth-in"]
    assert depths[problem.table.labels == "ignore"] == pytest.approx([100 / 25.4] * 3, abs=0.3)


def test_it_will_not_overwrite_the_scene_that_it_surveys(robocsl, scene, tmp_path):
    mine = scene.rename(tmp_path / "preferred.yaml")
    assert robocsl("survey", "--scene", mine, "--out", tmp_path).status == 2
    assert mine.read_text() == SCENE


def test_one_label_is_nothing_to_tell_apart(robocsl, scene):
    scene.write_text(SCENE.replace("label: front-wrap", "label: ignore"))
    assert "two labels" in robocsl("survey", "--scene", scene).err


def test_a_surveyed_preset_is_extended_by_its_name(robocsl, tmp_path):
    options = ("--robot", "so101", "--rounds", 1, "--out", tmp_path)
    assert robocsl("survey", "--scene", "bench", *options).status == 0
    preferred = load_scene(load_robot("so101"), tmp_path / "preferred.yaml")
    assert "tube" in preferred.objects
    assert len(preferred.viewpoints.orientations) == 1  # with no base, it cannot go round
