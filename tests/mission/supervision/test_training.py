import robocsl
from robocsl.mission.supervision.training import usable
from robocsl.storage.history import History


def test_readings_are_set_aside_while_their_procedure_is_defined_differently(
    tmp_path, caplog, gripper
):
    gripper(lambda _: "left")
    scene, state = tmp_path / "scene.yaml", tmp_path / "state"

    def run(tallest, objects):
        """The procedures whose readings of the first object can be used, and the warnings."""
        scene.write_text(f"extends: cups\nprocedures: {{top-edge: {{tallest: {tallest}}}}}")
        caplog.clear()
        with robocsl.connect("hero2000", scene=scene, state=state) as robot:
            list(robot.run(objects))
        history = History(state)
        first = usable(history.records, history.task)[0]
        return {r.measurement.split("@")[0] for r in first.readings}, caplog.text

    taken, _ = run("12 in", 1)
    assert {"top-edge"} < taken
    assert run("304.8 mm", 1) == (taken, "")
    kept, warning = run("13 in", 1)
    assert kept == taken - {"top-edge"}
    assert "top-edge has a new `tallest`" in warning
    assert run("12 in", 1)[0] == taken
