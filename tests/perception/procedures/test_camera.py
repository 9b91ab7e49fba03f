import numpy as np
import pytest

from robocsl import InputError
from robocsl.perception.procedures.segmentation import Box, find_silhouette
from tests.perception.procedures.pantry import Pantry, lekiwi_with, own_procedure

CAMERA = {"function": "camera", "tallest": "180 mm"}
ON_HAND = "{link: hand, ahead: 60 mm, left: 30 mm, up: 60 mm, pitch: -12 deg, yaw: -4 deg}"


@pytest.mark.parametrize("mount", ["{}", ON_HAND])
def test_a_painted_frame_gives_the_objects_colour_and_size(mount, tmp_path):
    robot = lekiwi_with(tmp_path, f"sensors: {{camera: {{mount: {mount}}}}}")
    seen = Pantry(robot, camera=CAMERA).face("tube").values("camera")
    assert (seen["red"], seen["green"]) == pytest.approx((65 / 395, 105 / 395), abs=0.01)
    assert (seen["height-mm"], seen["width-mm"]) == pytest.approx((155, 28), rel=0.07, abs=4)
    assert seen["fill"] > 0.85


def test_nothing_stands_out_of_an_empty_floor_or_one_of_its_own_colour():
    pantry = Pantry(noise=1, camera=CAMERA)
    for _ in range(2):
        assert set(pantry.face("steel-shaker").values("camera").values()) == {0}
    pantry.face("tube").world.remove_object()
    assert set(pantry.values("camera").values()) == {0}


def test_a_large_frame_is_shrunk_and_measured_in_its_own_pixels():
    frame = np.full((600, 800, 3), 120, np.uint8)
    rows, columns = np.ogrid[:600, :800]
    frame[np.hypot(rows - 300, columns - 500) < 100] = 200, 30, 30
    found = find_silhouette(frame, Box(250, 50, 900, 550))
    assert found.box == pytest.approx((400, 200, 600, 400), abs=5)
    assert (found.fill, found.colour) == (pytest.approx(np.pi / 4, abs=0.05), (200, 30, 30))
    assert find_silhouette(frame, Box(900, 0, 1000, 100)) is None


@pytest.mark.parametrize("fault", ["missing", "black", "stale"])
def test_a_bad_frame_is_a_failed_measurement_whose_time_is_charged(fault):
    pantry = Pantry(camera=CAMERA).face("tube")
    pantry.robot.limiter.start_reading("camera")()
    pantry.emulator.faults.switch_on(f"camera-{fault}")
    reading = pantry.measure("camera")
    assert (reading.values, reading.seconds - reading.travel_seconds) == ({}, pytest.approx(0.3))
    assert {"missing": "no frame"}.get(fault, fault) in reading.failure


def test_a_camera_that_faces_away_fails(tmp_path):
    robot = lekiwi_with(tmp_path, "sensors: {camera: {mount: {yaw: 90 deg}}}")
    assert "out of the camera's view" in Pantry(robot).face("tube").measure("camera").failure


def test_the_camera_needs_no_centring_and_is_planned_without_it():
    pantry = Pantry().face("tube")
    travel = pantry.robot.face(pantry.world.locate())
    reading = pantry.measure("camera")
    assert [name for name, _ in pantry.motions] == ["drive"]
    planned = travel["start", pantry.measurement("camera").place]
    assert reading.travel_seconds == pytest.approx(planned, abs=0.3)
    assert pantry.measure("top-edge").travel_seconds > 2


@pytest.mark.parametrize(("background", "seconds"), [(True, 0.0), (False, 0.3)])
def test_in_the_background_the_camera_works_while_the_sonar_moves(background, seconds):
    sweep = {"function": "h_sweep", "pings": 5, "margin": "30 mm"}
    pantry = Pantry(sweep=sweep, camera=CAMERA | {"background": background}).face("tube")
    pantry.measure("sweep")
    assert pantry.measure("camera").seconds == pytest.approx(seconds)
    # A frame that was started for one object is not used for the next.
    pantry.face("tube").measure("sweep")
    reading = pantry.face("candle").measure("camera")
    assert reading.seconds - reading.travel_seconds == pytest.approx(0.3)


def test_only_a_free_procedure_that_moves_nothing_may_run_in_the_background(tmp_path):
    with pytest.raises(InputError, match="no `price`"):
        Pantry(camera=CAMERA | {"background": True, "price": 1})
    with pytest.raises(InputError, match="may only read sensors"):
        Pantry(own=own_procedure(tmp_path, "return {'a': view.close_jaw()}", background=True))
