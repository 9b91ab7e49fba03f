"""Searches the floor: goes to the next best view of what is still unknown, and scans from there."""

import cmath
import math
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from scipy import ndimage

from robocsl.arrays import Bools, Floats, Ints
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Bin, Scene
from robocsl.config.units import DEGREE
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import wrap
from robocsl.room.arm import SweptPing
from robocsl.room.floor import Beam
from robocsl.room.navigator import Navigator
from robocsl.room.objects import SAME_OBJECT_RADII
from robocsl.room.visibility import free_ranges

_STEP_SHARE = 0.7  # The yaw between pings, as a share of the beam's half angle.
_MAX_TRIES = 2  # A cell that this many scans have failed to see is given up.
_MARGIN_CELLS = 2.0  # A ping frees the floor only this much short of its echo.
_ASIDE_SHARE = 0.2  # What a cell counts for, against one that is in the way to a bin.
_DETOUR_SHARE = 0.25  # The chance that a cell which is passed over now needs a journey later.
_STRIDE_CELLS = 6  # Between the places that are considered for a scan.
_MAX_SAMPLES = 500  # Of unknown cells, when those places are compared.
_FAR_SHARE = 0.8  # The farthest useful range from the base, as a share of its sight.
_SCAN_SECONDS, _LOWERING_SECONDS = 4.0, 0.8
_FIELD = 100 * DEGREE  # To each side of the base's heading, which the torso can cover.
_HEADINGS = np.arange(12) * math.tau / 12


class Explorer:
    def __init__(self, spec: RobotSpec, scene: Scene, navigator: Navigator) -> None:
        assert spec.base is not None
        self._spec, self._base, self._scene = spec, spec.base, scene
        self._navigator, self._floor, self._arm = navigator, navigator.floor, navigator.arm
        self._tries = np.zeros(self._floor.places.shape, int)
        yaws = np.arange(-math.pi, math.pi, _STEP_SHARE * spec.sonar.half_angle).tolist()
        self._yaws: list[float] = list(filter(self._arm.can_face, yaws))
        navigator.search = self
        nearest = self._floor.nearest_covered(self._arm.search_aim)
        self.blind_radius = spec.arm.torso_ahead + nearest
        """The robot cannot see the floor this near to its centre. It must be clear at the start."""

    @property
    def unsearched(self) -> Bools:
        radius = SAME_OBJECT_RADII * self._scene.object_radius
        known = [(each.place, radius) for each in self._navigator.objects.standing]
        return self._floor.unknown & ~self._floor.near(known)

    def begin(self) -> None:
        """Forget the floor, apart from where the robot stands."""
        self._floor.forget()
        self._floor.mark_free(self._navigator.pose.place, self.blind_radius)
        self.try_again()

    def try_again(self) -> None:
        self._tries[:] = 0

    def step(self, at_any_cost: bool = False) -> bool:
        """Go and make one more scan. Return False if none would be worth its time."""
        if at_any_cost:
            return self._go_to_best_view(self._floor.unknown.astype(float), 0.0)
        return self._go_to_best_view(self.unsearched.astype(float), 1 / self._seconds_a_cell())

    def step_toward(self, bin: Bin) -> bool:
        """Go and scan the likeliest way to the bin. Return False if no way is left to try."""
        unknown = self._floor.unknown
        while (way := self._navigator.way_to(bin, unknown & (self._tries >= _MAX_TRIES))).any():
            if not (in_the_way := way & unknown & (self._tries < _MAX_TRIES)).any():
                break
            values = in_the_way + _ASIDE_SHARE * self.unsearched
            if self._go_to_best_view(values, 0.0, in_the_way):
                return True
            self._tries[in_the_way] = _MAX_TRIES
        return False

    def look_around(self) -> None:
        """Scan from here, if that is worth its time. It saves coming back."""
        here, least = self._navigator.pose.place, 1 / (_DETOUR_SHARE * self._seconds_a_cell())
        values = self.unsearched * (self._tries < _MAX_TRIES)
        in_view = self._in_view_from(here, self._navigator.pose.heading, values)
        if in_view.sum() > least * _SCAN_SECONDS:
            self.scan()
            self._tries += in_view

    def scan(self) -> None:
        """Sweep wherever the beam would cover unknown floor."""
        navigator, arm = self._navigator, self._arm
        navigator.fix()
        is_useful = self._useful_yaws(self._floor.unknown, 0j) > 0
        is_useful = ndimage.binary_dilation(is_useful)  # a ping counts only if a neighbour agrees
        is_useful &= [navigator.can_look(yaw) for yaw in self._yaws]
        runs = [self._yaws[run] for (run,) in ndimage.find_objects(ndimage.label(is_useful)[0])]
        if runs and abs(arm.yaw - runs[-1][-1]) < abs(arm.yaw - runs[0][0]):
            runs = [run[::-1] for run in reversed(runs)]
        pings = []
        for run in runs:
            navigator.prepare_to_look(run[0])
            pings += arm.sweep(run)
        self.add(pings)

    def yaws_on_the_way(self, step: complex, start: float, seconds: float) -> list[float]:
        """Return the sweep, on from `start` to either side, that covers the most unknown floor."""
        best: list[float] = []
        can_look, most = self._navigator.can_look, 0.0
        span = (seconds - _LOWERING_SECONDS) * self._spec.arm.torso.speed
        if span < 2 * self._spec.sonar.half_angle:
            return best
        gains = dict(
            zip(self._yaws, self._useful_yaws(self._floor.unknown, 0.75 * step), strict=True)
        )
        for sign in (1, -1):
            ahead = [yaw for yaw in self._yaws[::sign] if 0 <= sign * (yaw - start) <= span]
            yaws = list(takewhile(lambda yaw: can_look(yaw) and can_look(yaw, step), ahead))
            while yaws and not any(gains[yaw] for yaw in yaws[-2:]):
                yaws.pop()
            if len(yaws) > 1 and (gain := sum(gains[yaw] for yaw in yaws)) > most:
                best, most = yaws, gain
        return best

    def add(self, pings: Sequence[SweptPing]) -> None:
        navigator = self._navigator
        beams = [(self._beam(ping.aim, ping.turn, ping.moved), ping.range) for ping in pings]
        for detection in self._floor.add_scan(beams):
            navigator.objects.add(detection)
        navigator.objects.drop_unheard(self._floor)
        navigator.on_change()

    def _useful_yaws(self, wanted: Bools, moved: complex) -> Ints:
        """Return how many of the wanted cells that are in view the beam covers at each yaw."""
        cells, aim = self._floor.places[wanted], self._arm.search_aim
        cells = cells[self._is_in_view(np.array([self._navigator.pose.place + moved]), cells)[0]]
        beams = (self._beam(aim._replace(yaw=yaw), 0.0, moved) for yaw in self._yaws)
        return np.array([self._floor.covered(beam, cells, None).sum() for beam in beams])

    def _go_to_best_view(
        self, values: Floats, least_rate: float, required: Bools | None = None
    ) -> bool:
        """Scan from the pose that shows the most value a second, and some `required` cell."""
        floor, pose = self._floor, self._navigator.pose
        is_wanted = (values > 0) & (self._tries < _MAX_TRIES)
        paths, grid = self._navigator.paths(), np.s_[::_STRIDE_CELLS, ::_STRIDE_CELLS]
        places = np.append(pose.place, floor.places[grid][paths.spare[grid] >= floor.cell])
        lengths = paths.lengths(places)
        places, lengths = places[np.isfinite(lengths)], lengths[np.isfinite(lengths)]
        stride = 1 + int(is_wanted.sum()) // _MAX_SAMPLES
        cells = floor.places[is_wanted][::stride]
        in_view = self._is_in_view(places, cells)
        bearings = np.angle(cells - places[:, None]) - pose.heading
        seen = np.array([in_view & (np.cos(bearings - h) > math.cos(_FIELD)) for h in _HEADINGS])
        turning = np.abs([wrap(h) for h in _HEADINGS])[:, None] / self._base.turn_speed
        seconds = _SCAN_SECONDS + lengths / self._base.speed + turning
        rates = stride * (seen @ values[is_wanted][::stride]) / seconds
        if required is not None:
            rates *= seen @ required[is_wanted][::stride]
        if not rates.size or rates.max() <= least_rate:
            return False
        turn, best = np.unravel_index(rates.argmax(), rates.shape)
        place, heading = complex(places[best]), pose.heading + float(_HEADINGS[turn])
        expected = self._in_view_from(place, heading, is_wanted)
        if self._navigator.go(place, heading):
            self.scan()
        self._tries += expected
        return True

    def _in_view_from(self, place: complex, heading: float, wanted: Bools) -> Bools:
        cells, in_view = self._floor.places[wanted], wanted.copy()
        is_ahead = np.cos(np.angle(cells - place) - heading) > math.cos(_FIELD)
        in_view[wanted] = self._is_in_view(np.array([place]), cells)[0] & is_ahead
        return in_view

    def _seconds_a_cell(self) -> float:
        """Return what it is worth to search a cell: its chance of holding an object, at the rate
        found so far, times the cost of asking for help with one."""
        searched = int(np.count_nonzero(~self.unsearched))
        return self._scene.costs.ask * (1 + len(self._navigator.objects.all)) / max(searched, 1)

    def _is_in_view(self, places: np.ndarray, cells: np.ndarray) -> Bools:
        """For each place and cell: is it in range, and in no known object's or bin's shadow?"""
        scene, ranges = self._scene, np.abs(cells - places[:, None])
        assert scene.room is not None
        circles = [(each.place, each.radius) for each in self._navigator.objects.standing]
        circles += [(complex(bin.x, bin.y), bin.radius) for bin in scene.all_bins.values()]
        free = free_ranges(places, cells, circles, scene.room, self._spec.sonar.half_angle)
        farthest = np.minimum(
            free - _MARGIN_CELLS * self._floor.cell, _FAR_SHARE * self._floor.sight
        )
        return np.asarray((ranges > self.blind_radius) & (ranges < farthest))

    def _beam(self, aim: Aim, turn: float, moved: complex) -> Beam:
        pose, mount = self._navigator.pose, self._spec.sonar.pose
        offset = self._spec.arm.torso_ahead + complex(aim.reach, mount.left) * cmath.rect(
            1, aim.yaw
        )
        return Beam(
            pose.to_room(offset) + moved,
            aim.height,
            pose.heading + aim.yaw + mount.yaw,
            aim.pitch,
            turn,
        )
