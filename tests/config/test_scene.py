import math

import pytest

from robocsl.config.dialect import load_dialect
from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.errors import InputError

SPEC = load_robot()


@pytest.fixture
def write(tmp_path):
    def write(text, name="mine.yaml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("length", ["0.3048", "12 in", "12in", "1 ft", "304.8 MM", "3.048e1 cm"])
def test_a_length_may_be_in_any_unit(write, length):
    scene = load_scene(SPEC, write(f"start: {{distance: {length}, orientation: 90°}}"))
    assert scene.start.distance.one_of == pytest.approx((0.3048,))
    assert scene.start.orientation.one_of == pytest.approx((math.pi / 2,))


def test_a_scene_adds_changes_and_removes(write):
    write("objects: {foam-cup: {height: 95 mm}, lying-box: null}", "lower.yaml")
    upper = """
        extends: lower.yaml
        objects: {paper-cup: {shape: cylinder, diameter: 5 cm, height: 9 cm, label: ignore}}
    """
    objects = load_scene(SPEC, write(upper)).objects
    assert len(objects) == 6
    assert (objects["foam-cup"].height, objects["foam-cup"].top) == pytest.approx((0.095, 0.081))
    assert objects["paper-cup"].top is None


def test_a_replaced_key_inherits_nothing(write):
    text = """
        replace: [objects]
        objects: {tin: {shape: cylinder, diameter: 5 cm, height: 9 cm, label: top-grip}}
    """
    assert list(load_scene(SPEC, write(text)).objects) == ["tin"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("obstacle: []", "did you mean 'obstacles'"),
        ("start: {orientation: 270}", "add `deg`"),
        ("start: {distance: 3 furlongs}", "unknown unit"),
        ("start: {distance: -1 in}", "greater than 0"),
        ("start: {distance: []}", "give one value"),
        ("objects: {foam-cup: {width: 1 in}}", "a cup takes exactly"),
        ("objects: {foam-cup: {height: 89}}", "foam-cup.height"),
        ("viewpoints: {orientations: [0 deg, 360 deg]}", "repeated"),
        ("costs: {error: -1}", "costs.error"),
        ("costs: {errors: {ignore: {wrap: 3}}}", "unknown label 'wrap'"),
        ("replace: [object]\nobjects: {}", "did you mean 'objects'"),
        ("extends: mine.yaml", "extends itself"),
        ("extends: cup", "did you mean 'cups'"),
        ('extends: "a\\0.yaml"', "unknown scene"),
        ("- a list", "expected `key: value`"),
    ],
)
def test_a_faulty_scene_is_named(write, text, message):
    with pytest.raises(InputError, match=rf"mine\.yaml.*{message}"):
        load_scene(SPEC, write(text))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("gripper: {speed: 60}", "gripper.speed"),  # meant as mm/s
        ("base: {turn_speed: 60}", "base.turn_speed"),  # meant as deg/s
        ("base: {speed: 1e-300}", "base.speed"),
        ("settle_time: 100", "settle_time"),  # meant as ms
        ("sonar: {ping_time: 1e300}", "sonar.ping_time"),
        ("sonar: {max_range: 4.5 mm}", "below `max_range`"),
        ("version: one", "version: give 1"),
    ],
)
def test_a_figure_that_no_robot_has_is_refused(write, keys, message):
    with pytest.raises(InputError, match=rf"mine\.yaml.*{message}"):
        load_robot(write(f"extends: lekiwi\nname: mine\n{keys}"))


@pytest.mark.parametrize("name", ["", "name:", "name: ''"])
@pytest.mark.parametrize("parent", ["hero2000", "named.yaml"])
def test_a_robot_never_inherits_the_name_that_its_examples_are_kept_under(write, parent, name):
    write("extends: lekiwi\nname: first", "named.yaml")
    with pytest.raises(InputError, match=r"mine\.yaml: name: this key is missing"):
        load_robot(write(f"extends: {parent}\n{name}"))


def test_a_name_must_fit_a_folder(write):
    with pytest.raises(InputError, match="name: give plain text"):
        load_robot(write(f"extends: lekiwi\nname: {'x' * 300}"))


def test_a_robot_finds_its_dialect_beside_it(write):
    write("extends: plain\nbaud: 300", "slow.yaml")
    spec = load_robot(write("extends: hero2000\nname: slow\ndialect: slow.yaml"))
    assert load_dialect(spec.dialect).baud == 300


@pytest.mark.parametrize("turn", ["TURN", "TURN {degrees}", "TURN {angle:d}", "TURN {angle"])
def test_a_statement_must_carry_its_numbers(write, turn):
    with pytest.raises(InputError, match="statements"):
        load_dialect(write(f"extends: plain\nstatements: {{turn: '{turn}'}}"))
