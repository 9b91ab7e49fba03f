"""The cameras as one perceiver: an observation in, and floor, tags, objects and motion out."""

from collections import deque
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats
from robocsl.config.cameras import FRONT, WRIST
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.perception.camera import floor, floor_odometry, overhangs, segmentation, tags
from robocsl.perception.camera.floor import Reach
from robocsl.perception.camera.floor_memory import FloorMemory
from robocsl.perception.camera.floor_odometry import floor_motion, overlap
from robocsl.perception.camera.looming import looming_edge
from robocsl.perception.camera.overhangs import LevelView
from robocsl.perception.camera.silhouettes import SegmentedFrame
from robocsl.perception.percepts import Detection, Landmark, Percept
from robocsl.perception.sonar import ahead
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.robot import Observation

_REACH = {WRIST: Reach(0.9, 2.2, 1.25), FRONT: Reach(0.38, 0.5, 0.0)}
"""The front camera is so low that a small error in its pitch spoils any longer range."""
_TRUSTED, _UNCHECKED = tags.Trust(0.6 * DEGREE, 0.02), tags.Trust(2 * DEGREE, 0.12)
_MAPPING_SECONDS = 0.015  # Measured, for one frame.
_RECENT_FRAMES, _LEAST_OVERLAP = 7, 0.08
_PAIR_RANGE = 1.8
_BLINDING_SHARE = 0.3
_OWN_MARGIN, _LOAD_RANGE = 0.03, 0.45


class CameraPerceiver:
    def __init__(self, spec: RobotSpec) -> None:
        self._spec = spec
        self._recent = deque[SegmentedFrame](maxlen=_RECENT_FRAMES)
        self._memory = FloorMemory()
        self._load: NDArray[np.bool_] | None = None
        self._level: LevelView | None = None
        self.is_carrying = False
        self.is_startled = False
        """Whether something has just come near, which only the front camera may see."""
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
                edge = looming_edge(self._recent[-1], seen) if self._recent and detail else None
                percept = self._with_motion(percept, seen)
                if front := observation.frames.get(FRONT):
                    percept = self._with_overhangs(percept, front, seen)
                if edge is not None and not (percept.motion and percept.motion.has_slipped):
                    percept = replace(percept, overhangs=edge, has_loomed=True)
        return reduce(ahead.with_echo, observation.ranges, percept)

    @property
    def known_floor(self) -> segmentation.Map:
        return self._memory.features

    @property
    def is_blinded(self) -> bool:
        """Whether a load keeps the wrist camera from seeing the way, so the front one must."""
        if not self.is_carrying or self._load is None:
            return self.is_carrying
        height, width = self._load.shape
        return bool(self._load[: height // 2, width // 4 : -width // 4].mean() > _BLINDING_SHARE)

    def _to_segment(self, observation: Observation, detail: int | None) -> list[Frame]:
        """Any load hides the nearest floor, so a close look then needs the front camera too."""
        is_close_look = self.is_carrying and detail == segmentation.FINE
        needs_front = self.is_blinded or self.is_startled or is_close_look
        wanted = (WRIST, FRONT) if needs_front and FRONT in self.aligned_cameras else (WRIST,)
        return [frame for name, frame in observation.frames.items() if name in wanted]

    def _segmented(self, frame: Frame, detail: int) -> SegmentedFrame:
        seen = SegmentedFrame.of(self._spec, frame, self.known_floor, detail, self.is_carrying)
        if frame.camera == WRIST:
            self._memory.note(seen)
            is_of_use = self.is_carrying and floor.shows_floor(seen)
            self._load = seen.is_hidden if is_of_use else None
        return seen

    def _with_floor(self, percept: Percept, seen: SegmentedFrame, detail: int) -> Percept:
        reach = _REACH[seen.frame.camera]
        reach = reach._replace(searched=reach.searched * detail / segmentation.FINE)
        (free, to_free), (feet, to_feet) = floor.clear_spots(seen, reach), floor.feet(seen, reach)
        searched = [free[to_free < reach.searched], feet[to_feet < reach.searched]]
        found = floor.detections(seen, reach) if reach.searched else ()
        own = [each for each in found if self._may_be_own(each, detail)]
        for each in own:
            feet = feet[np.hypot(*(feet[:, :2] - each.place[:2]).T) > each.radius + _OWN_MARGIN]
        found = tuple(each for each in found if each not in own)
        return replace(
            percept,
            free=np.vstack([percept.free, free]),
            occupied=np.vstack([percept.occupied, feet]),
            searched=np.vstack([percept.searched, *searched]),
            detections=percept.detections + found,
        )

    def _may_be_own(self, found: Detection, detail: int) -> bool:
        """Its shadow, or part of its load. A real thing so near was seen from further off."""
        if self.is_carrying and (found.is_cut or found.distance < _LOAD_RANGE):
            return True
        return found.may_be_shade and detail == segmentation.COARSE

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
