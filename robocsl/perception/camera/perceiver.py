"""The cameras as one perceiver: an observation in, and floor, tags, objects and motion out."""

from collections import deque
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from robocsl.arrays import Floats
from robocsl.config.cameras import FRONT, WRIST
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.perception.camera import floor, floor_odometry, overhangs, segmentation, tags
from robocsl.perception.camera.floor import Reach
from robocsl.perception.camera.floor_memory import FloorMemory
from robocsl.perception.camera.floor_odometry import floor_motion, overlap
from robocsl.perception.camera.overhangs import LevelView
from robocsl.perception.camera.own_body import OwnBody
from robocsl.perception.camera.silhouettes import SegmentedFrame
from robocsl.perception.percepts import Landmark, Percept
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.kinematics.chain import base_from_hand
from robocsl.robot.kinematics.transforms import apply
from robocsl.robot.robot import Observation

_REACH = {WRIST: Reach(0.9, 2.2, 1.25), FRONT: Reach(0.38, 0.5, 0.0)}
"""The front camera is so low that a small error in its pitch spoils any longer range."""
_TRUSTED, _UNCHECKED = tags.Trust(0.6 * DEGREE, 0.02), tags.Trust(2 * DEGREE, 0.12)
_MAPPING_SECONDS = 0.015  # Measured, for one frame.
_RECENT_FRAMES, _LEAST_OVERLAP = 7, 0.08
_PAIR_RANGE = 1.8
_BLINDING_SHARE = 0.3
_LOAD_MARGIN = 41  # Pixels, by which what is held may shift.


class CameraPerceiver:
    def __init__(self, spec: RobotSpec) -> None:
        self._spec = spec
        self._recent = deque[SegmentedFrame](maxlen=_RECENT_FRAMES)
        self._memory, self._body = FloorMemory(), OwnBody(spec)
        self._load: NDArray[np.bool_] | None = None
        self._load_votes = np.zeros(0, int)
        self._level: LevelView | None = None
        self.is_carrying = False
        self.aligned_cameras: set[str] = set()
        """Those that have been calibrated on this robot."""
        self.tag_pairs: list[tuple[Floats, Floats]] = []
        """The corners of tags that the wrist camera placed, and their pixels in the front one."""

    def seconds(self, observation: Observation, detail: int | None) -> float:
        """What perceiving it is measured to take."""
        each = segmentation.SECONDS[detail] + _MAPPING_SECONDS if detail else 0.0
        return (
            len(self._to_segment(observation, detail)) * each
            + len(observation.frames) * tags.SECONDS
            + floor_odometry.SECONDS
            + overhangs.SECONDS * (FRONT in observation.frames)
        )

    def perceive(self, observation: Observation, detail: int | None) -> Percept:
        """With no `detail`, the frame shows the same floor as the last, and is not segmented."""
        percept = Percept(
            observation.time, observation.odometry, landmarks=self._landmarks(observation)
        )
        self._memory.pass_over(observation.odometry)
        if not self.is_carrying:
            self._load = None
        for frame in self._to_segment(observation, detail):
            frame = replace(frame, time=observation.time)
            if detail is not None:
                seen = self._segmented(frame, detail)
                percept = self._with_floor(percept, seen, detail)
            elif self._recent:
                seen = replace(self._recent[-1], frame=frame)
            else:
                continue
            if frame.camera == WRIST:
                percept = self._with_motion(percept, seen)
                if front := observation.frames.get(FRONT):
                    percept = self._with_overhangs(percept, front, seen)
        return percept

    @property
    def is_blinded(self) -> bool:
        """Whether the hand's load hides the way ahead, so that the front camera must watch it."""
        if not self.is_carrying or self._load is None:
            return self.is_carrying
        height, width = self._load.shape
        return bool(self._load[: height // 2, width // 4 : -width // 4].mean() > _BLINDING_SHARE)

    def _to_segment(self, observation: Observation, detail: int | None) -> list[Frame]:
        """Any load hides the nearest floor, so a close look then needs the front camera too."""
        needs_front = self.is_blinded or (self.is_carrying and detail == segmentation.FINE)
        wanted = (WRIST, FRONT) if needs_front and FRONT in self.aligned_cameras else (WRIST,)
        return [frame for name, frame in observation.frames.items() if name in wanted]

    def _segmented(self, frame: Frame, detail: int) -> SegmentedFrame:
        body = OwnBody(self._spec) if self.is_carrying else self._body  # a load is no finger
        seen = SegmentedFrame.of(frame, body, self._memory.features, detail)
        if frame.camera != WRIST:
            return seen
        if not self.is_carrying:
            self._memory.note(seen)
            return seen
        load = self._find_load(seen)
        # In some frames a wall joins the load's outline, or part of the load passes for floor.
        votes = np.where(load, 1, -1)
        self._load_votes = votes if self._load is None else self._load_votes + votes
        self._load = self._load_votes >= 0
        grown = cv2.dilate(self._load.astype(np.uint8), np.ones((_LOAD_MARGIN,) * 2, np.uint8))
        return replace(seen, is_hidden=seen.is_hidden | (grown > 0) | (load & (seen.loose > 0.5)))

    def _find_load(self, seen: SegmentedFrame) -> NDArray[np.bool_]:
        """All that is not floor and joins the fingers, with all below it in the picture."""
        frame = seen.frame
        hand = base_from_hand(self._spec.arm, frame.joints)
        x, y = frame.pixels_of(apply(hand, np.array([self._spec.gripper.tip - 0.01, -0.012, 0])))
        is_covered = (seen.not_floor > 0.3) | seen.is_hidden
        is_covered[int(y) :] = True  # a load may look like floor, so it is taken to fill all below
        regions, _ = ndimage.label(is_covered)
        return np.asarray(np.maximum.accumulate(regions == regions[-1, int(x)], axis=0))

    def _with_floor(self, percept: Percept, seen: SegmentedFrame, detail: int) -> Percept:
        reach = _REACH[seen.frame.camera]
        reach = reach._replace(searched=reach.searched * detail / segmentation.FINE)
        (free, to_free), (feet, to_feet) = floor.clear_spots(seen, reach), floor.feet(seen, reach)
        searched = [free[to_free < reach.searched], feet[to_feet < reach.searched]]
        found = floor.detections(seen, reach) if reach.searched else ()
        return replace(
            percept,
            free=np.vstack([percept.free, free]),
            occupied=np.vstack([percept.occupied, feet]),
            searched=np.vstack([percept.searched, *searched]),
            detections=percept.detections + found,
        )

    def _with_motion(self, percept: Percept, seen: SegmentedFrame) -> Percept:
        """Compare it with the frame from the last place that shares the most floor with it."""
        moved = [old for old in self._recent if old.frame.odometry != seen.frame.odometry]
        latest = [old for old in moved if old.frame.odometry == moved[-1].frame.odometry]
        is_new_place = bool(moved) and moved[-1] is self._recent[-1]
        self._recent.append(seen)
        shares = [overlap(old.frame, seen.frame) for old in latest]
        if not is_new_place or max(shares) < _LEAST_OVERLAP:
            return percept
        return replace(percept, motion=floor_motion(latest[int(np.argmax(shares))], seen))

    def _with_overhangs(self, percept: Percept, front: Frame, seen: SegmentedFrame) -> Percept:
        before, self._level = self._level, LevelView.of(front)
        if before is None or (percept.motion and percept.motion.has_slipped):
            return percept
        step = front.odometry.seen_from(before.odometry)
        if (edges := overhangs.edges_above(before, self._level, step)) is None:
            return percept
        return replace(percept, overhangs=overhangs.overhangs(edges, seen))

    def _landmarks(self, observation: Observation) -> tuple[Landmark, ...]:
        """Where both cameras see a tag, the better measurement of it."""
        best: dict[int, Landmark] = {}
        placed: dict[int, Floats] = {}
        for name in (name for name in (WRIST, FRONT) if name in observation.frames):
            frame = observation.frames[name]
            trust = _TRUSTED if name in self.aligned_cameras else _UNCHECKED
            for view in tags.find_tags(frame):
                if name == FRONT and view.tag in placed:
                    self.tag_pairs.append((placed[view.tag], view.pixels))
                if (located := tags.locate(frame, view, trust)) is None:
                    continue
                landmark, corners = located
                if name == WRIST and np.hypot(*corners[0, :2]) < _PAIR_RANGE:
                    placed[view.tag] = corners
                rivals = landmark, best.get(view.tag, landmark)
                best[view.tag] = min(rivals, key=lambda each: np.linalg.det(each.covariance))
        return tuple(best.values())
