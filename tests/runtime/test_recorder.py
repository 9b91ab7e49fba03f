"""The recording of motions and pings."""

import numpy as np
import pytest

from robocsl.errors import HardwareError, InputError
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage.history import History
from robocsl.storage.recording import images
from robocsl.storage.recording.files import read_recording
from robocsl.testing import ScriptedLearner

LOOK = "v-sweep@26in,270deg"


@pytest.fixture
def hero(mock_robot, tmp_path):
    def connect(**options):
        learner = ScriptedLearner("top-grip", measure=[LOOK])
        return mock_robot("hero2000", state=tmp_path, learner=learner, **options)

    return connect


def entries(folder):
    return [entry for file in read_recording(folder) for entry in file.entries()]


def test_every_motion_and_ping_is_on_disk_at_once(hero, tmp_path):
    robot = hero()
    (entry,) = robot.run(1)
    times, names, values = zip(*entries(tmp_path), strict=True)  # before the robot is closed
    begun = [i for i, name in enumerate(names) if name in ("turn", "drive", "move", "jaw")]
    assert [names[i] for i in begun] == [motion.name for motion in robot.mock.motions]
    for i, motion in zip(begun, robot.mock.motions, strict=True):
        assert values[i] == pytest.approx(motion.target, abs=1e-4)
    assert names.count("done") == len(begun)
    heard = [value for name, value in zip(names, values, strict=True) if name == "ping"]
    (pings,) = History(tmp_path, details=True).details[0].trace.pings
    assert str([ping[4] and round(ping[4], 4) for ping in pings])[1:-1] in str(heard)
    assert list(times) == sorted(times)
    assert times[-1] >= entry["cycle_seconds"]
    assert (names[-1], values[-1], names.count("journalled")) == ("finished", 1, 1)


def test_a_pose_is_written_only_when_it_is_news(hero, tmp_path):
    robot = hero()._session.manipulator
    for _ in range(2):
        robot.robot.odometry = Pose(0, 0)
        robot.limiter.ping()
    robot.limiter.drive(0.1)  # and it is put back
    robot.limiter.ping()
    names = [name for _, name, _ in entries(tmp_path)]
    assert names == ["pose", "state", "ping", "ping", "drive", "done", "pose", "ping"]


def test_a_room_and_a_slide_are_recorded(mock_robot, tmp_path):
    mock_robot("lekiwi", scene="room", state=tmp_path)._session.manipulator.limiter.slide(
        0.01, 0.02
    )
    scenery = read_recording(tmp_path)[0].header.scenery
    assert (scenery.room, len(scenery.bins)) == ((3, 2.5), 2)
    last = [entry[1:] for entry in entries(tmp_path)[-2:]]
    assert last == [("slide", (0.01, 0.02)), ("done", None)]


def test_it_can_be_switched_off(hero, robocsl, tmp_path):
    with hero(record=False) as robot:
        list(robot.run(1))
    assert robocsl("run", "--objects", 1, "--state", tmp_path, "--no-record").status == 0
    assert not (tmp_path / "recording").exists()


def test_the_oldest_files_are_deleted(hero, tmp_path, monkeypatch):
    monkeypatch.setattr("robocsl.storage.recording.files.FILE_BYTES", 2000)
    monkeypatch.setattr("robocsl.storage.recording.files.MAX_BYTES", 9000)
    list(hero().run(3))
    files = read_recording(tmp_path)
    assert files[0].path.name != "000001.jsonl"
    assert 4000 < sum(file.path.stat().st_size for file in files) <= 9000
    assert {next(file.entries())[1] for file in files} == {"pose"}  # each can stand alone
    assert entries(tmp_path)[-1][1:] == ("finished", 3)


def test_many_short_runs_leave_few_files(hero, tmp_path, monkeypatch):
    monkeypatch.setattr("robocsl.storage.recording.files._MAX_FILES", 2)
    for _ in range(3):
        with hero() as robot:
            robot.stop()
    assert [file.path.stem for file in read_recording(tmp_path)] == ["000002", "000003"]


def test_damage_loses_only_its_own_line(hero, tmp_path, caplog):
    with hero() as robot:
        list(robot.run(1))
    path, before = tmp_path / "recording/000001.jsonl", entries(tmp_path)
    whole = path.read_bytes()
    path.write_bytes(whole[:-4])
    path.with_stem("000002").write_bytes(whole[:30])
    with hero() as robot:
        robot.stop()
    assert entries(tmp_path)[: len(before) - 1] == before[:-1]
    assert (entries(tmp_path)[-1][1], caplog.text) == ("stop", "")

    path.write_bytes(whole.replace(b'"ping"', b"\0\0", 1))
    assert len(list(read_recording(tmp_path)[0].entries())) == len(before) - 1
    assert "1 left out" in caplog.text
    path.write_bytes(whole.replace(b'"version":1', b'"version":2'))
    with pytest.raises(InputError, match="upgrade"):
        read_recording(tmp_path)


def test_a_failed_write_is_reported_once_and_the_robot_carries_on(hero, tmp_path):
    (tmp_path / "recording").touch()
    assert len(list(hero().run(1))) == 1
    (warning,) = [event for event in History(tmp_path).events if event.event == "warning"]
    assert "recording has stopped" in warning.reason


def test_a_stop_during_a_write_keeps_the_motion_from_the_driver(hero):
    session = hero()._session
    limiter, commands = session.manipulator.limiter, session.emulator.wire.commands
    limiter.on_event = lambda *_: setattr(limiter, "stopped_by", "another thread")
    with pytest.raises(HardwareError, match="another thread"):
        limiter.drive(0.1)
    assert session.emulator.wire.commands == commands


def test_the_oldest_frames_make_way_and_a_torn_one_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_BYTES", 5000)
    (tmp_path / "recording").mkdir()
    picture = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    names = [
        writer.save(run, picture)
        for run in (1, 2)
        for writer in [images.FrameWriter(tmp_path)]
        for _ in range(6)
    ]
    kept = sorted((tmp_path / "recording/frames").iterdir())
    assert 3000 < sum(path.stat().st_size for path in kept) <= 5000
    assert [path.stem for path in kept] == names[-len(kept) :]
    kept[-1].write_bytes(kept[-1].read_bytes()[:-9])
    assert [bool(images.read_frame(tmp_path, names[i])) for i in (0, -2, -1)] == [
        False,
        True,
        False,
    ]
