from dataclasses import replace
from functools import partial

import pytest

from robocsl.config.robot import Deviations, load_robot
from robocsl.config.scene import load_scene
from robocsl.config.site import previous_of
from robocsl.config.units import DEGREE
from robocsl.errors import HardwareError, InputError
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.sim.deviations import with_random_deviations
from robocsl.skills.calibration import base, timing
from robocsl.skills.calibration.procedure import PoorFitError, SimulatedOperator
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.world.routes import Segment, travel_seconds
from tests.workshop import TARGETS, Workshop


@pytest.fixture(autouse=True)
def _own_config(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOCSL_CONFIG", str(tmp_path))


def deviating(name, noise=0.0, **deviations):
    truth = load_robot(name).model_copy(update={"deviations": Deviations(**deviations)})
    return Workshop(truth, noise=noise)


def meddle(rig, change):
    """`change` takes the job, its values and the honest way to carry it out."""
    honest = rig.operator
    rig.operator = SimulatedOperator(lambda job, values: change(job, values, honest.carry_out))
    return honest


@pytest.mark.parametrize(("name", "noise", "length"), [("hero2000", 1, 2.5), ("lekiwi", 0, 0.5)])
def test_hidden_errors_are_recovered(name, noise, length):
    truth = with_random_deviations(load_robot(name), seed=1)
    wide = truth.sonar.model_copy(update={"half_angle": 15 * DEGREE})
    rig = Workshop(truth.model_copy(update={"sonar": wide}), seed=1, noise=noise)
    assert all(error > TARGETS[key] for key, error in rig.errors().items())
    rig.calibrate("joints")
    rig.calibrate("sonar")
    rig.calibrate("base", partial(base.calibrate, length=length))
    assert {key: e for key, e in rig.errors().items() if e > TARGETS[key]} == {}


@pytest.mark.parametrize("ticks", [4095, 3500])
def test_an_encoder_may_wrap_inside_the_travel(ticks):
    rig = deviating("so101", joint_offsets=((2048 - ticks) * TICK, 0, 0, 0, 0))
    rig.calibrate("joints")
    arm = rig.emulator.connect(rig.believed()).arm
    for angle in (-100 * DEGREE, 100 * DEGREE):
        arm.move(arm.joints()._replace(torso=angle))
        reached = rig.truth.deviations.true_angles(rig.emulator.device.joints)[0]
        assert reached == pytest.approx(angle, abs=0.3 * DEGREE)


@pytest.mark.parametrize("name", ["hero2000", "so101"])
def test_a_joint_that_runs_backwards_is_found(name):
    flipped = (False, False, True, False, False)
    rig = deviating(name, joints_flipped=flipped, joint_offsets=(0, 0, 0.1, 0, 0))
    rig.calibrate("joints")
    assert rig.believed().deviations.joints_flipped == flipped
    assert rig.errors()["worst joint, deg"] < 0.1


def test_an_unmoved_joint_is_named_and_the_steps_before_it_are_kept():
    rig, jobs = deviating("so101"), []
    honest = meddle(rig, lambda job, v, do: 0 if (job, *v[:1]) == ("end", 2) else do(job, v))
    with pytest.raises(InputError, match="the elbow joint was moved through 0 deg"):
        rig.calibrate("joints")
    rig.operator = honest
    meddle(rig, lambda job, values, do: jobs.append((job, *values)) or do(job, values))
    rig.calibrate("joints")
    assert [job[1] for job in jobs if job[0] == "end"] == [2, 2, 3, 3, 4, 4]


@pytest.mark.parametrize(
    ("part", "change", "reason"),
    [
        ("joints", lambda j, v, do: -do(j, v) if v == (0,) else do(j, v), "torso joint's angles"),
        ("sonar", lambda j, v, do: do(j, (0.75,) if v == (0.7,) else v), "the board read"),
        ("base", lambda j, v, do: do(j, v) / 10, "the drives came to 10%"),
    ],
)
def test_a_poor_fit_is_refused_and_the_old_file_stands(part, change, reason):
    rig = deviating("hero2000")
    store = rig.settings.calibration_store
    rig.calibrate("base")
    before = store.path.read_bytes()
    honest = meddle(rig, change)
    with pytest.raises(PoorFitError, match=reason):
        rig.calibrate(part)
    assert store.path.read_bytes() == before
    rig.operator = honest
    rig.calibrate(part)
    assert previous_of(store.path).read_bytes() == before


def test_another_robots_calibration_is_refused():
    wrapped = deviating("so101", joint_offsets=(3.0, 0, 0, 0, 0))
    wrapped.calibrate("joints")
    with pytest.raises(HardwareError, match=r"servo 1 \(torso\).*another robot's"):
        deviating("so101").emulator.connect(wrapped.believed())
    other = deviating("lekiwi")
    other.settings.calibration_store.folder.mkdir()
    other.settings.calibration_store.path.write_bytes(
        wrapped.settings.calibration_store.path.read_bytes()
    )
    with pytest.raises(InputError, match="calibration of a simulated so101"):
        other.calibrate("sonar")


def test_measured_times_become_the_costs():
    nominal = load_robot("hero2000")
    slow = nominal.base.model_copy(update={"speed": nominal.base.speed / 1.5})
    rig = Workshop(nominal.model_copy(update={"base": slow, "settle_time": 0.8}), noise=0)
    rig.calibrate("timing", timing.calibrate)
    specs = rig.truth, rig.believed()
    true, believed = (travel_seconds(spec, [Segment(1.5, 0.4)]) for spec in specs)
    assert believed == pytest.approx(true, rel=0.02)
    emulator, scene = rig.emulator, load_scene(nominal)
    true, believed = (
        Manipulator(emulator.connect(), emulator.clock, s, scene).measurements for s in specs
    )
    for real, costed in zip(true, believed, strict=True):
        assert replace(costed, duration=real.duration) == real
        assert costed.duration.mean == pytest.approx(real.duration.mean, rel=0.03)


def roll_stops_at(rig, half_travel, middle):
    """Give the roll these end stops, and have the operator pose it at `middle`. In degrees."""
    roll = rig.emulator.device.arm[4]

    def change(job, values, do):
        answer = do(job, values)
        if job == "middle" or (job, *values[:1]) == ("end", 4):
            angle = middle if job == "middle" else -values[1] * half_travel
            roll.angle = 2048 + angle * DEGREE / TICK
            roll.advance(0.0)
        return answer

    return meddle(rig, change)


@pytest.mark.parametrize("middle", [-40, -12, 12])
def test_a_roll_of_nearly_a_whole_turn_needs_only_a_rough_middle_pose(middle):
    rig = deviating("so101")
    roll_stops_at(rig, 169, middle)
    rig.calibrate("joints")
    assert rig.errors()["worst joint, deg"] < 0.2
    assert not any(rig.believed().deviations.joints_flipped)


@pytest.mark.parametrize("middle", [80, 165, 175])
def test_a_middle_pose_that_is_far_out_is_taken_again_by_the_retry(middle):
    rig = deviating("so101")
    honest = roll_stops_at(rig, 169, middle)
    with pytest.raises(InputError, match=r"roll joint.*near the middle"):
        rig.calibrate("joints")
    rig.operator = honest
    rig.calibrate("joints")
    assert rig.errors()["worst joint, deg"] < 0.2


def test_a_timing_with_one_wild_trial_is_refused():
    rig = deviating("hero2000")
    expected_and_measured = [10.0, 10.0, 10.0, 10.0, 10.0, 30.0, 10.0, 10.0]
    rig.settings.calibration_store.step("timing", "drive", lambda: expected_and_measured)
    with pytest.raises(PoorFitError, match=r"drive took 1\.50 times"):
        rig.calibrate("timing", timing.calibrate)
