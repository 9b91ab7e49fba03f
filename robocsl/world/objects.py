"""Tracks each loose object as one thing, from detections that come and go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from robocsl.arrays import Floats
from robocsl.perception.percepts import Detection
from robocsl.robot.cameras.frames import Picture
from robocsl.robot.kinematics.frames import Pose

_GATE, _GATE_SHARE = 0.07, 0.1  # Metres; and a share of the distance, for each of two sightings.
_DRIFT_GATE, _DRIFT_NODES = 0.12, 15  # Added for a track that was last seen so many nodes ago.
_FOUND_WITHIN = 0.2  # Of where a track should be, for an object that is looked for.
_DRIFTED = 0.5  # How far apart two tracks of one object may lie.
_UNLIKE = 0.5  # Colours this far apart count as much against a match as the edge of the gate.
_NO_MATCH = 2.0
_SEEN_THROUGH = 0.03  # Clear floor all round a track, this near, shows that nothing is there.


@dataclass(eq=False)
class Track:
    node: int
    place: Pose
    """As seen from that node of the pose graph, so that it moves with any correction of it."""
    radius: float
    distance: float
    """From which it was placed."""
    picture: Picture | None
    picture_distance: float
    colour: Floats | None = None
    support: float = 1.0
    """It rises with each sighting, and falls when the place is seen to be bare."""
    is_settled: bool = False
    """Whether the mission is done with it."""
    number: int | None = None
    """Of its record in the journal."""
    times_unreached: int = 0
    poor_sides: list[float] = field(default_factory=list)
    """The headings from which it has been worked on in vain."""

    @property
    def is_a_glimpse(self) -> bool:
        """Most such turn out to be the corner of a rug, or of furniture."""
        return self.support < 1


class Objects:
    def __init__(self, pose_of: Callable[[int], Pose]) -> None:
        self._pose_of = pose_of
        self.tracks: list[Track] = []

    def place(self, track: Track) -> Pose:
        return self._pose_of(track.node).then(track.place)

    def remove(self, track: Track) -> None:
        self.tracks = [other for other in self.tracks if other is not track]

    def find(self, track: Track, node: int, detections: Sequence[Detection]) -> bool:
        """Take the likeliest of the latest detections to be this track, if any is near enough."""
        origin, reach = self._pose_of(node), _FOUND_WITHIN + track.radius
        expected = self.place(track).seen_from(origin)
        near = [each for each in detections if each.place.distance_to(expected) < reach]
        if near:
            costs = [d.place.distance_to(expected) / reach + _unlikeness(track, d) for d in near]
            self.move(track, node, near[np.argmin(costs)])
        return bool(near)

    def move(self, track: Track, node: int, detection: Detection) -> None:
        """The detection is known to be of this track, so any other track of it is a double."""
        doubles = [
            each for each in self.tracks if (each.node, each.place) == (node, detection.place)
        ]
        self.tracks = [each for each in self.tracks if each not in (*doubles, track)] + [track]
        track.node, track.place, track.radius = node, detection.place, detection.radius
        track.distance, track.support = detection.distance, max(track.support, 2)
        if settled := next((each for each in doubles if each.is_settled), None):
            track.is_settled, track.number = True, settled.number

    def possible_doubles(self, track: Track) -> list[Track]:
        """Those that overlap it, itself included, or lie close by and were not seen beside it."""
        gaps = ((each, self.place(each).distance_to(self.place(track))) for each in self.tracks)
        return [
            each
            for each, gap in gaps
            if gap < each.radius + track.radius or (each.node < track.node and gap < _DRIFTED)
        ]

    def relocate(self, track: Track, place: Pose) -> None:
        track.place = place.seen_from(self._pose_of(track.node))
        self.tracks = [each for each in self.tracks if each is not track] + [track]

    def add(self, node: int, detection: Detection) -> Track:
        distance = detection.distance
        track = Track(
            node, detection.place, detection.radius, distance, detection.picture, distance
        )
        track.colour, track.support = detection.colour, _support(detection)
        self.tracks.append(track)
        return track

    def update(self, node: int, detections: Sequence[Detection], clear: Floats) -> None:
        """`clear` is the floor that was seen well, in the node's frame."""
        tracks, origin = self.tracks.copy(), self._pose_of(node)
        places = [self.place(track).seen_from(origin) for track in tracks]
        costs = np.full((len(tracks), len(detections)), _NO_MATCH)
        for i, j in np.ndindex(costs.shape):
            gap = places[i].distance_to(detections[j].place) / _gate(tracks[i], detections[j], node)
            if gap < 1:
                costs[i, j] = gap + _unlikeness(tracks[i], detections[j])
        matches = zip(*linear_sum_assignment(costs), strict=True)
        pairs = {i: j for i, j in matches if costs[i, j] < _NO_MATCH}
        for i, (track, place) in enumerate(zip(tracks, places, strict=True)):
            if i in pairs:
                _refresh(track, node, detections[pairs[i]])
            elif _is_bare(place, clear):
                track.support -= 1
        self.tracks = [track for track in tracks if track.support > 0]
        for j, detection in enumerate(detections):
            # The finger can cut one object in two, and its second part is no new object.
            is_part = detection.is_cut and (costs[:, j] < _NO_MATCH).any()
            if j not in pairs.values() and not is_part:
                self.add(node, detection)


def _support(detection: Detection) -> float:
    return 0.4 if detection.is_cut or detection.is_faint or detection.may_be_shade else 1.0


def _unlikeness(track: Track, detection: Detection) -> float:
    """Neighbours lie closer together than the pose may drift, so colour must tell them apart."""
    if track.colour is None or detection.colour is None:
        return 0.0
    return min(float(np.linalg.norm(track.colour - detection.colour)) / _UNLIKE, _NO_MATCH)


def _gate(track: Track, detection: Detection, node: int) -> float:
    drift = _DRIFT_GATE * min((node - track.node) / _DRIFT_NODES, 1)
    size = max(track.radius, detection.radius) / 2
    return _GATE + size + drift + _GATE_SHARE * max(track.distance, detection.distance)


def _refresh(track: Track, node: int, detection: Detection) -> None:
    track.support = min(track.support + _support(detection), 3)
    is_whole = not detection.is_cut
    if (is_whole and detection.distance < track.distance + 0.3) or node - track.node > _DRIFT_NODES:
        track.node, track.place, track.radius = node, detection.place, detection.radius
        track.distance = detection.distance
    if is_whole and (track.picture is None or detection.distance < track.picture_distance):
        track.picture, track.picture_distance = detection.picture, detection.distance
        track.colour = detection.colour


def _is_bare(place: Pose, clear: Floats) -> bool:
    around = place[:2] + 0.05 * np.mgrid[-1:2, -1:2].reshape(2, -1).T
    near = clear[np.hypot(*(clear[:, :2] - place[:2]).T) < 0.15, :2]
    gaps = np.linalg.norm(around[:, None] - near, axis=2).min(axis=1, initial=np.inf)
    return bool(gaps.max() < _SEEN_THROUGH)
