"""The truth of a simulated home, and its owner, who sets objects down and says what they are."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.robot import RobotSpec
from robocsl.config.world import LEAVE, WorldObject, WorldSpec
from robocsl.decide.labels import match_label
from robocsl.errors import InputError, error_context
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.sim.devices.servo_mechanics import RobotServos
from robocsl.sim.home.floor_plan import FloorPlan
from robocsl.sim.home.home_layout import HomeLayout
from robocsl.sim.home.layout import Layout
from robocsl.sim.home.mechanics import HomeMechanics
from robocsl.sim.home.props import prop
from robocsl.sim.home.sheets import Sheet
from robocsl.sim.home.things import BIN_WIDTH, Bin, Thing, WallTag, add_floor_plane, fallen
from robocsl.sim.home.walkers import Walkers
from robocsl.sim.noise import Noise
from robocsl.sim.physics.robot import build_robot
from robocsl.sim.physics.stage import Collision, Stage
from robocsl.sim.rendering.cameras import Cameras
from robocsl.sim.rendering.shapes import SHADOWLESS, Shape, add_material, read_shape
from robocsl.sim.rendering.textures import floor_texture
from robocsl.sim.world import Fate, World

_FLOOR_REPEAT = 1.0  # Metres that a floor's picture covers.
_AHEAD, _ASIDE = (0.45, 0.7), 0.12  # Where the owner sets an object down, from the base's centre.
_CLEAR_OF_WALKERS, _SHEET_AHEAD, _SHEET_ROOM = 0.35, 0.62, 0.25
_POINTING_ERROR = 0.15  # The owner takes the robot to mean the nearest object within this.
_LAYOUT, _ROBOT, _OBJECTS, _ORDER, _WALKERS = range(5)  # Each has random numbers of its own.


class Answer(NamedTuple):
    """What the owner knows of an object. Of a stranger, only `kind` is given, for scoring."""

    kind: str
    goes_in: str | None
    tag: int | None


class Household(World):
    """`objects_met` in earlier runs are skipped, so that a resumed run meets new ones."""

    mechanics: HomeMechanics

    def __init__(
        self, world: WorldSpec, robot: RobotSpec, noise: float, seed: int, objects_met: int = 0
    ) -> None:
        super().__init__(noise)
        self.spec, self._seed, self._met = world, seed, objects_met
        self.noise = Noise(noise, self._rng(_ROBOT))
        self.plan = FloorPlan(world, self._rng(_LAYOUT, 0))
        is_a_home = self.plan.is_mapped or not (self.plan.is_open or world.one_at_a_time)
        self.layout = (HomeLayout if is_a_home else Layout)(world, self.plan, self._rng(_LAYOUT, 1))
        self._model = build_robot(robot, None)
        self.cameras = Cameras(self._model, robot, self.noise.apart())
        with error_context("floor"):
            texture = floor_texture(world.floor)
        repeat = [2 / _FLOOR_REPEAT] * 2
        material = add_material(self._model, texture, texrepeat=repeat, texuniform=True)
        add_floor_plane(self._model, material=material, group=SHADOWLESS)
        self.plan.add_to(self._model, texture.mean(axis=(0, 1)) / 255)
        self._shapes = list(map(_shape_of, world.objects))
        self._things = [] if world.one_at_a_time else self._scattered()
        self.walkers = Walkers(
            world.walkers, self.plan, self.layout, self._things, self._rng(_WALKERS)
        )
        fixtures: list[Bin | WallTag] = [*self.layout.bins, *self.layout.wall_tags]
        for fixture in fixtures:
            fixture.add_to(self._model)
        self.walkers.add_to(self._model)
        self._earlier_hits: list[Collision] = []
        self._claims: list[tuple[int | None, str]] = []
        """For each, the object that the robot had last held, as an index into `fates`."""
        self._earlier_fates: list[tuple[str | None, Fate]] = []
        self._sheet: Sheet | None = None
        self._shown: Thing | None = None

    def attach(self, servos: RobotServos) -> HomeMechanics:
        def new_stage(angles: Floats, base: list[float]) -> Stage[Thing]:
            walkers = self.walkers if self.walkers.people else None
            model = self._sheet.added_to(self._model) if self._sheet else self._model
            return Stage(model, self._things, angles, base, self.layout.bins, walkers)

        self.mechanics = HomeMechanics(servos, self.layout.start, self.noise.apart(), new_stage)
        return self.mechanics

    @property
    def stage(self) -> Stage[Thing]:
        return self.mechanics.stage

    @property
    def base(self) -> Pose:
        x, y, heading = self.stage.base.tolist()
        return Pose(x, y, wrap(heading))

    @property
    def hits(self) -> list[Collision]:
        """One for each of `collisions`."""
        return self._earlier_hits + self.stage.hits

    @property
    def collisions(self) -> int:
        return len(self.hits)

    @property
    def drove_into_walkers(self) -> int:
        return sum(hit.was_moving and hit.what.startswith("walker-") for hit in self.hits)

    def upcoming(self) -> tuple[Answer, Pose]:
        """The next object to be set down, and where that will be in the base's frame."""
        rng = self._rng(_ORDER, 1, self._met)
        place = Pose(rng.uniform(*_AHEAD), rng.uniform(-_ASIDE, _ASIDE))
        return self.answer(self.spec.objects[self._next_index()].kind), place

    def set_down(self, place: Pose | None = None, index: int | None = None) -> Answer:
        """Score the last object and take it away, and then set the next one down."""
        thing = self._placed_ahead(self._next_index() if index is None else index, place, [])
        self._earlier_fates, self._earlier_hits = self.fates(), self.hits
        self._things, self._met = [thing], self._met + 1
        self.cameras.relight()
        self.mechanics.restage()
        return self.answer(thing.kind)

    def show(self, what: str, name: str) -> None:
        """Put the `board`, a bin's `tag` or a `thing` of a kind ahead of the robot; or `nothing`.

        Whatever was last shown is taken away, unless the robot has put it in a bin.
        """
        kinds, tags = [o.kind for o in self.spec.objects], self._tags()
        known = {"thing": kinds, "tag": list(tags)}.get(what, [name])
        if (found := match_label(name, known)) is None:
            raise InputError(
                f"the simulated home has no {name!r}, only {', '.join(sorted(set(known)))}"
            )
        self._sheet = None
        if what == "thing" and self.spec.one_at_a_time:
            self.set_down(index=kinds.index(found))
            return
        things = self.as_they_lie()
        if what == "thing":
            self._shown = self._placed_ahead(kinds.index(found), None, things)
            things, self._met = [*things, self._shown], self._met + 1
        elif what != "nothing":
            place = self.base.ahead(_SHEET_AHEAD)
            gaps = [place.distance_to(at) for _, at in self.on_floor()]
            gaps += [place.distance_to(bin.pose) - BIN_WIDTH / 2 for bin in self.layout.bins]
            if min([*gaps, self.plan.clearance(place.x, place.y)]) < _SHEET_ROOM:
                raise InputError("the simulated robot has no room ahead; drive it elsewhere")
            self._sheet = Sheet(place, tags.get(found) if what == "tag" else None)
        self.rearrange(things)

    def rearrange(self, things: list[Thing], base: Pose | None = None) -> None:
        """Go on with the bins where the layout has them, these objects, and the robot at `base`."""
        kept = [thing for thing in things if thing in self.stage.things]
        first_places = self.stage.first_places[: len(kept)]
        for bin in self.layout.bins:
            self._model.body(f"bin-{bin.name}").pos[:2] = bin.pose[:2]
        self._earlier_hits, self._things = self.hits, things
        self.mechanics.restage(base)
        self.stage.first_places[: len(first_places)] = first_places

    def answer(self, kind: str) -> Answer:
        goes_in = self.spec.goes_in.get(kind)
        return Answer(kind, goes_in, self._tags().get(goes_in or LEAVE))

    def on_floor(self) -> Iterator[tuple[Answer, Pose]]:
        for index, thing in enumerate(self.stage.things):
            if self.stage.fate(index).bin is None:
                yield self.answer(thing.kind), Pose(*self.stage.objects[index].xipos[:2].tolist())

    def identify(self, place: Pose) -> Answer | None:
        """Say what lies at this place in the base's frame."""
        point = self.base.then(place)
        near = [(point.distance_to(at), answer) for answer, at in self.on_floor()]
        distance, answer = min(near, key=lambda each: each[0], default=(np.inf, None))
        return answer if distance < _POINTING_ERROR else None

    def note_claim(self, bin: str) -> None:
        """The robot says that it has just put an object in this bin."""
        held = self.stage.last_held
        self._claims.append((None if held is None else len(self._earlier_fates) + held, bin))

    def fates(self) -> list[tuple[str | None, Fate]]:
        bins = (self.spec.goes_in.get(thing.kind, LEAVE) for thing in self.stage.things)
        now = [(None if bin == LEAVE else bin, self.stage.fate(i)) for i, bin in enumerate(bins)]
        return self._earlier_fates + now

    def score(self, claims: Sequence[str] = ()) -> dict[str, int]:
        """A claim that has been noted is true only of the very object that was held."""
        counts = super().score(claims)
        true = {(index, fate.bin) for index, (_, fate) in enumerate(self.fates())}
        counts["false_claims"] += len(self._claims) - len(true.intersection(self._claims))
        return counts

    def _tags(self) -> dict[str, int]:
        return {bin.name: bin.tag for bin in self.layout.bins}

    def _placed_ahead(self, index: int, place: Pose | None, others: list[Thing]) -> Thing:
        each, rng = self.spec.objects[index], self._rng(_OBJECTS, self._met)
        thing = fallen(each.kind, self._shapes[index], each.mass, rng)
        near = (self.base.then(at) for at in _places_near(place or self.upcoming()[1], rng))
        free = (at for at in near if self.layout.has_room(thing, at, self.base, others))
        apart = (at for at in free if self.walkers.distance_to(at) > _CLEAR_OF_WALKERS)
        if (chosen := next(apart, None)) is None:
            raise InputError("there is no room for an object ahead of the robot; enlarge the world")
        thing.position[:2] += chosen[:2]
        return thing

    def as_they_lie(self) -> list[Thing]:
        """The objects where they now are, without one that was shown and is still on the floor."""
        stage = self.stage
        for thing, body in zip(stage.things, stage.objects, strict=True):
            thing.position, thing.quaternion = body.xpos.copy(), body.xquat.copy()
        return [
            thing
            for index, thing in enumerate(stage.things)
            if thing is not self._shown or stage.fate(index).bin
        ]

    def _scattered(self) -> list[Thing]:
        """Objects with a given place go down first, so that the others keep clear of them."""
        objects, things = self.spec.objects, dict[int, Thing]()
        for index, each in sorted(enumerate(objects), key=lambda item: item[1].x is None):
            thing = fallen(each.kind, self._shapes[index], each.mass, self._rng(_OBJECTS, index))
            self.layout.scatter(thing, each, list(things.values()))
            things[index] = thing
        return [things[index] for index in range(len(objects))]

    def _next_index(self) -> int:
        round_number, turn = divmod(self._met, len(self.spec.objects))
        return int(self._rng(_ORDER, 0, round_number).permutation(len(self.spec.objects))[turn])

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, 24, len(stream), *stream])


def _places_near(place: Pose, rng: np.random.Generator) -> Iterator[Pose]:
    for spread in np.linspace(0, 0.3, 100):
        yield place.then(Pose(*rng.normal(0, spread, 2).tolist()))


def _shape_of(each: WorldObject) -> Shape:
    with error_context(f"the object {each.kind}"):
        return _prop(each.prop or "") if each.mesh is None else read_shape(each.mesh, each.texture)


_prop = cache(prop)
