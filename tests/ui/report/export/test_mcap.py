"""MCAP exports, read by `rosbags` with its own copy of ROS 2's message definitions."""

import io
import json
import math
import shutil
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from robocsl.config.robot import load_robot
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import sonar_aim
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage.history import History
from robocsl.storage.recording.files import RecordingWriter, read_recording
from robocsl.storage.recording.images import delete_frames
from robocsl.storage.recording.schema import Geometry, Header, Scenery
from robocsl.storage.room_map import save_room
from robocsl.testing import ScriptedLearner, connect_mock
from robocsl.ui.report.export.ros_types import TOPICS, definition
from tests.paths import RELEASE_1
from tests.ui.report.rooms import ROOM

STORES = {"humble": get_typestore(Stores.ROS2_HUMBLE), "jazzy": get_typestore(Stores.ROS2_JAZZY)}


def run(robot, folder, measure=(), record=True):
    """One object, which is left."""
    learner = ScriptedLearner("ignore", measure=measure)
    with connect_mock(robot, state=folder, learner=learner, noise=0, record=record) as mock:
        return next(mock.run(1, supervise="none"))


@pytest.fixture
def export(robocsl, tmp_path):
    """Gives each topic's messages by time."""

    def read(folder, *options):
        result = robocsl("export", folder, "--out", tmp_path / "run.mcap", *options)
        assert result.status == 0, result.err
        topics, ros = defaultdict(list), STORES["jazzy" if "jazzy" in options else "humble"]
        with Reader(tmp_path / "run.mcap") as reader:
            assert all(len(each.ext.offered_qos_profiles) == 1 for each in reader.connections)
            for connection, time, data in reader.messages():
                topics[connection.topic].append(
                    (time, ros.deserialize_cdr(data, connection.msgtype))
                )
        assert all(a < b for (a, _), (b, _) in pairwise(topics["/tf"]))
        return topics

    return read


def place(message, frame, within="map"):
    """The position and the x axis of a frame."""
    parents = {each.child_frame_id: each for each in message.transforms}
    position, axis = np.zeros(3), np.array([1.0, 0, 0])
    while frame != within:
        step, frame = parents[frame].transform, parents[frame].header.frame_id
        turn = Rotation.from_quat([getattr(step.rotation, name) for name in "xyzw"])
        position = turn.apply(position) + [getattr(step.translation, name) for name in "xyz"]
        axis = turn.apply(axis)
    return position, axis


def drawn(message, group):
    return [marker for marker in message.markers if marker.ns == group]


def decided(topics):
    return [json.loads(message.data)["number"] for _, message in topics["/decisions"]]


def median_miss(topics):
    """How far the echoes are from the object's marker, along the floor."""
    frames, misses = dict(topics["/tf"]), []
    (marker,) = drawn(topics["/markers"][-1][1], "objects")
    for time, ping in topics["/sonar"]:
        if math.isfinite(ping.range):
            position, axis = place(frames[time], ping.header.frame_id)
            centre = marker.pose.position
            misses.append(math.dist((position + ping.range * axis)[:2], (centre.x, centre.y)))
    return np.median(misses)


@pytest.mark.parametrize("distro", STORES)
def test_the_definitions_are_those_of_ros(distro):
    ours = get_typestore(Stores.EMPTY)
    for name in set(TOPICS.values()):
        ours.register(get_types_from_msg(definition(name, distro), name))
        assert ours.hash_rihs01(name) == STORES[distro].hash_rihs01(name)


@pytest.mark.parametrize("robot", ["hero2000", "lekiwi", "so101"])
def test_the_echoes_fall_on_the_object_with_or_without_a_recording(export, tmp_path, robot):
    with connect_mock(robot) as probe:
        spec, first = probe._session.manipulator.spec, probe._session.manipulator.measurements[0]
    entry = run(robot, tmp_path, [first.name])
    topics = export(tmp_path)
    heard = [value for _, name, value in read_recording(tmp_path)[0].entries() if name == "ping"]
    ranges = [ping.range for _, ping in topics["/sonar"]]
    assert ranges == pytest.approx([math.inf if each is None else each for each in heard])
    assert topics["/sonar"][0][1].field_of_view == pytest.approx(math.radians(24))
    assert json.loads(topics["/decisions"][0][1].data) == entry
    assert median_miss(topics) < 0.11

    frames = dict(topics["/tf"])
    for time, state in topics["/joint_states"][::20]:
        aim = sonar_aim(spec, Joints(*state.position[:5]))
        position, axis = place(frames[time], "sonar_link", "base_link")
        assert (position[2], axis[2]) == pytest.approx((aim.height, math.sin(aim.pitch)))
        assert math.atan2(axis[1], axis[0]) == pytest.approx(aim.yaw)

    shutil.rmtree(tmp_path / "recording")
    topics = export(tmp_path)
    assert median_miss(topics) < 0.11
    assert bool(topics["/joint_states"]) == spec.arm.sags


def test_a_journal_from_release_1_gives_what_it_has(export):
    assert export(RELEASE_1, "--ros", "jazzy")["/sonar"][0][1].variance == 0
    topics = export(RELEASE_1)
    pings = [p for c in History(RELEASE_1, details=True).details for r in c.trace.pings for p in r]
    ranges = [ping.range for _, ping in topics["/sonar"]]
    assert ranges == pytest.approx([ping[4] or math.inf for ping in pings])
    assert (decided(topics), topics["/joint_states"]) == ([1, 2, 3, 4], [])


def test_an_unknown_robot_is_exported_with_a_warning(robocsl, tmp_path):
    journal = (RELEASE_1 / "journal.jsonl").read_text()
    (tmp_path / "journal.jsonl").write_text(journal.replace("hero2000", "mine"))
    result = robocsl("export", tmp_path, "--out", tmp_path / "run.mcap")
    assert (result.status, "--robot" in result.err) == (0, True)


def test_runs_of_every_kind_follow_each_other(export, tmp_path):
    shutil.copy(RELEASE_1 / "journal.jsonl", tmp_path)
    for record in (True, False, True):
        run("hero2000", tmp_path, record=record)
    topics = export(tmp_path)
    assert decided(topics) == [1, 2, 3, 4, 5, 6, 7]
    assert (topics["/tf"][-1][0] - topics["/tf"][0][0]) / 1e9 < 3600


def test_a_correction_moves_odom_and_the_room_is_drawn(export, tmp_path):
    connect_mock("lekiwi", state=tmp_path).close()
    save_room(tmp_path, ROOM)
    writer, scenery = RecordingWriter(tmp_path), Scenery(object_radius=0.04, room=(3, 2.5))
    geometry = Geometry.of(load_robot("lekiwi"))
    writer.begin_file(Header(began=100, last_number=0, geometry=geometry, scenery=scenery))
    writer.append(0, "pose", (1, 1, math.pi / 2))
    writer.append(0, "slide", (0.3, 0.4))
    writer.append(5, "done", None)
    writer.append(6, "pose", (0.7, 1.3, math.pi / 2))
    writer.append(6, "drive", 1.0)
    writer.append(7, "stop", None)
    writer.close()
    topics = export(tmp_path)
    frames = {time / 1e9 - 100: message for time, message in topics["/tf"]}
    for seconds, expected in {2.5: (0.8, 1.15), 5: (0.6, 1.3), 7: (0.7, 1.3)}.items():
        assert place(frames[seconds], "base_link")[0][:2] == pytest.approx(expected, abs=1e-3)
    assert place(frames[7], "base_link", "odom")[0][:2] == pytest.approx((0.3, 0.4))
    for _, markers in topics["/markers"]:
        assert (len(drawn(markers, "walls")), len(drawn(markers, "objects"))) == (4, 3)
    assert len(drawn(markers, "path")[0].points) == len(ROOM.path)

    shutil.rmtree(tmp_path / "recording")
    ((_, markers),) = export(tmp_path)["/markers"]
    assert (len(drawn(markers, "walls")), len(drawn(markers, "bins"))) == (4, 2)


@pytest.mark.model
@pytest.mark.world
def test_a_frames_calibration_and_the_grid_agree_with_what_the_robot_saw(export, tmp_path):
    (world := tmp_path / "world.yaml").write_text(
        "{size: [2 m, 3 m], start: {x: 0.8 m, y: 1.5 m, heading: 0 deg}, wall_tags: false}"
    )
    with connect_mock("lekiwi-stock", world=world, state=tmp_path) as mock:
        robot, skills = mock._session.robot, mock._session.skills
        skills.driver.raise_arm()
        skills.driver.steering.shift(Pose(0.2, 0, 0.2))
        skills.senses.look()
        frame, pose = robot.observe("wrist").frames["wrist"], skills.senses.pose
    topics = export(tmp_path)
    time, image = topics["/wrist_camera/image_raw/compressed"][-1]
    info, frames = dict(topics["/wrist_camera/camera_info"])[time], dict(topics["/tf"])[time]
    picture = np.asarray(Image.open(io.BytesIO(image.data)), float)
    assert picture.shape == (info.height, info.width, 3) == (320, 240, 3)
    assert picture.mean((0, 1)) == pytest.approx(frame.picture.mean((0, 1)), abs=2)
    assert info.k[[0, 2, 5]] * 2 == pytest.approx(
        [frame.lens.focal_length, *frame.lens.centre], abs=0.6
    )
    position, axis = place(frames, image.header.frame_id, "base_link")
    assert [*position, *axis] == pytest.approx(
        frame.base_from_camera[:3, [3, 0]].T.ravel(), abs=1e-3
    )
    assert place(frames, "base_link")[0][:2] == pytest.approx(pose[:2], abs=1e-3)

    grid = topics["/map"][-1][1]
    rows, columns = np.nonzero(grid.data.reshape(grid.info.height, grid.info.width) == 100)
    ahead = grid.info.origin.position.x + columns * grid.info.resolution
    assert (np.median(ahead), len(set(rows)) > 8) == (pytest.approx(1.2, abs=0.2), True)  # the wall

    delete_frames(tmp_path)
    assert not [topic for topic in export(tmp_path) if "camera" in topic]
