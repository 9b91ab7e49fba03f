"""Teleop in steps, for a robot that works in a scene: its key bindings and main loop."""

from collections.abc import Sequence

from prompt_toolkit.keys import Keys

from robocsl.decide.labels import match_label
from robocsl.errors import InputError, describe_unknown
from robocsl.mission.scene.locators import sighting_at
from robocsl.mission.teleop.actions import Teleop
from robocsl.mission.teleop.jogging import Jogger
from robocsl.perception.sightings import Locator
from robocsl.ui.cli.prompts import parse_position
from robocsl.ui.cli.teleop.console import ENTER, HAND, JAW, JOINT, CancelledError, Console
from robocsl.ui.cli.teleop.screen import main_screen, menu_panel, reading_panel, sensors_panel
from robocsl.ui.cli.teleop.terminal import Terminal

_BASE = {"w": (1, 0), "s": (-1, 0), "a": (0, 1), "d": (0, -1)}
_BASE |= dict(zip((Keys.Up, Keys.Down, Keys.Left, Keys.Right), _BASE.values(), strict=True))
_SPEED = {"+": 1, "=": 1, "-": -1}
_JOGS = {*_BASE, *HAND, *JOINT, *JAW}


class KeyLoop(Console):
    """Reads keys, acts on them and redraws the screen."""

    motion_keys = _JOGS

    def __init__(
        self, teleop: Teleop, terminal: Terminal, title: str, locator: Locator | None
    ) -> None:
        super().__init__(terminal, teleop.robot.limiter, title)
        self._teleop, self._locator = teleop, locator

    def run(self) -> None:
        while True:
            self._draw(self._panel, self._note)
            key = self._next_key().lower()
            if key == "q":
                return
            try:
                self._handle_key(key)
            except CancelledError as reason:
                self._note = str(reason)
            except InputError as refusal:
                self._note = f"Refused: {refusal}"
            if not self._terminal.keys:
                self._teleop.read_sensors()

    def _handle_key(self, key: str) -> None:
        teleop = self._teleop
        if key == " ":
            self._stop(was_moving=False)
        elif key in ENTER and teleop.robot.limiter.stopped_by:
            teleop.robot.limiter.reset()
            self._note = "Reset."
        elif key in _JOGS:
            self._note = ""
            self._move(lambda: teleop.jog(lambda jogger: self._jog(jogger, key)))
        elif key in _SPEED:
            teleop.jogger.change_speed(_SPEED[key])
        elif key in ("1", "2", "3", "4", "5"):
            self._joint = int(key) - 1
        elif key == "r":
            self._move(lambda: teleop.go_to_pose(None), "Going to rest")
        elif action := {
            "n": self._new_object,
            "p": self._measure,
            "v": self._view_sensors,
            "g": self._grasp,
            "t": self._teach,
            "m": self._save_pose,
            "b": self._go_to_pose,
        }.get(key):
            action()

    def _jog(self, jogger: Jogger, key: str) -> None:
        if key in _BASE:
            jogger.base(*_BASE[key])
        elif key in HAND:
            jogger.hand(*HAND[key])
        elif key in JOINT:
            jogger.joint(self._joint, JOINT[key])
        else:
            jogger.jaw(JAW[key])

    def _new_object(self) -> None:
        if self._locator is None:
            typed = self._ask("Object's `x y [heading]`, in metres from the base's centre", [])
            self._teleop.select_object(sighting_at(parse_position(typed)))
        elif sighting := self._move(self._locator.locate, "Waiting for the locator"):
            self._teleop.select_object(sighting)
        else:
            raise InputError("the locator has no more objects")
        self._panel, self._note = [], "Now press p to sense it."

    def _measure(self) -> None:
        teleop = self._teleop
        teleop.require_sighting()
        names = dict.fromkeys(sensing.procedure_name for sensing in teleop.robot.sensing.values())
        procedure = self._choose("procedure", list(names))
        name = procedure
        if name not in teleop.robot.sensing:  # it does not run from just anywhere
            travel_times = teleop.viewpoints(procedure)
            shown = [f"{place} ({seconds:.0f} s)" for place, seconds in travel_times.items()]
            name += f"@{self._choose('viewpoint', list(travel_times), shown)}"
        reading = self._move(lambda: teleop.measure(name), f"Running {name}")
        self._panel = reading_panel(reading, teleop.robot.pings[-1])

    def _view_sensors(self) -> None:
        self._panel = sensors_panel(self._teleop.survey_sensors())

    def _grasp(self) -> None:
        self._teleop.require_sighting()
        name = self._choose("grasp", list(self._teleop.robot.scene.grasps))
        outcome = self._move(lambda: self._teleop.try_grasp(name), f"Trying {name}")
        self._note = f"{name}: {outcome}."

    def _teach(self) -> None:
        label = self._choose("label", self._teleop.robot.scene.labels)
        self._note = f"Saved example {self._teleop.teach(label)}: {label}."

    def _save_pose(self) -> None:
        name = self._ask("A name for this pose", menu_panel(list(self._teleop.store.poses())))
        self._teleop.save_pose(name)
        self._note = f"Saved the pose {name}."

    def _go_to_pose(self) -> None:
        name = self._choose("pose", list(self._teleop.store.poses()))
        self._move(lambda: self._teleop.go_to_pose(name), f"Going to {name}")

    def _stop(self, was_moving: bool) -> None:
        self._teleop.stop(was_moving)
        super()._stop(was_moving)

    def _choose(self, kind: str, choices: Sequence[str], shown: Sequence[str] = ()) -> str:
        if not choices:
            raise InputError(f"there is no {kind} to choose")
        typed = self._ask(f"Type the {kind}'s number or name", menu_panel(shown or choices))
        numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
        if chosen := numbered.get(typed) or match_label(typed, choices):
            return chosen
        raise InputError(describe_unknown(kind, typed, choices))

    def _draw(self, panel: Sequence[str], note: str) -> None:
        self._terminal.draw(main_screen(self._teleop, self._title, self._joint, panel, note))
