"""Teleop as LeRobot's owners know it: its keys, a gamepad and a leader arm, all at once."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from prompt_toolkit.keys import Keys

from robocsl.errors import InputError
from robocsl.mission.teleop.jogging import SPEEDS, ArmJogger
from robocsl.mission.teleop.live import LEVELS, PERIOD, LiveControl
from robocsl.robot.clock import VirtualClock
from robocsl.robot.drivers.gamepad import Gamepad, Sticks
from robocsl.robot.drivers.leader import LeaderArm
from robocsl.robot.interfaces import StallError
from robocsl.robot.kinematics.arm import rest_joints
from robocsl.ui.cli.teleop.console import ENTER, HAND, JAW, JOINT, CancelledError, Console
from robocsl.ui.cli.teleop.screen import arm_lines, framed, names_panel
from robocsl.ui.cli.teleop.terminal import Terminal

if TYPE_CHECKING:
    from robocsl.mission.demonstration import Demonstration

_KEY_SECONDS = 0.25  # A terminal reports no releases, so a key counts as held for this long.
_DRAW_SECONDS = 0.2
_HELD = {"w": Sticks(1), "s": Sticks(-1), "a": Sticks(left=1), "d": Sticks(left=-1)}
_HELD |= {"z": Sticks(turn=1), "x": Sticks(turn=-1)} | {k: Sticks(jaw=n) for k, n in JAW.items()}
_HELD |= {Keys.Up: _HELD["w"], Keys.Down: _HELD["s"], Keys.Left: _HELD["z"], Keys.Right: _HELD["x"]}
_KEY_HELP = (
    "base   w s ahead, a d left, z x turn      speed  r f             stop   SPACE",
    "hand   i k ahead, j l left, u o up        joint  1-5, then [ ]   jaw    , .",
    "e follow the leader, or cease             h rest the arm         q quit",
    "n look at a new object, then bin it by hand      t teach its kind and bin",
)


class LiveLoop(Console):
    motion_keys = (*_HELD, *HAND, *JOINT)

    def __init__(
        self,
        control: LiveControl,
        terminal: Terminal,
        title: str,
        leader: LeaderArm | None = None,
        gamepad: Gamepad | None = None,
        lesson: "Demonstration | None" = None,
    ) -> None:
        super().__init__(terminal, control.limiter, title)
        self._control, self._leader, self._gamepad, self._lesson = control, leader, gamepad, lesson
        self._jogger = ArmJogger(control.spec, control.limiter)
        self._jogger.speed = "slow"
        self._held, self._held_until, self._drawn_at = Sticks(), 0.0, 0.0
        self._is_following = self._was_holding = False
        self._has_gamepad = gamepad is not None

    def run(self) -> None:
        keys, due = self._terminal.keys, time.monotonic()
        while True:
            due = max(due + PERIOD, time.monotonic())
            try:
                while (left := due - time.monotonic()) > 0 and not keys:
                    self._terminal.read_keys(left)
                self._terminal.read_keys()
                if " " in keys:
                    self._stop(was_moving=False)
                while keys:
                    if (key := keys.popleft().lower()) == "q":
                        return
                    self._handle_key(key)
                time.sleep(max(due - time.monotonic(), 0))
                self._step()
            except CancelledError as reason:
                self._note = str(reason)
            except InputError as refusal:
                self._note = f"Refused: {refusal}"
            except StallError as stall:
                self._pause()
                self._limiter.stop(str(stall))
                self._note = f"Stopped: {stall}. Press Enter to reset."
            if isinstance(self._control.clock, VirtualClock):
                self._control.clock.sleep(PERIOD)
            if time.monotonic() > self._drawn_at + _DRAW_SECONDS:
                self._refresh()

    def _step(self) -> None:
        control, pad = self._control, self._gamepad.read() if self._gamepad else None
        if self._has_gamepad != (pad is not None):
            self._has_gamepad = pad is not None
            self._note = "The gamepad is back." if pad else "The gamepad is unplugged."
        if self._limiter.stopped_by:
            return
        if pad and pad.wants_stop:
            self._stop(was_moving=False)
        sticks = self._held if time.monotonic() < self._held_until else pad or Sticks()
        control.drive(sticks.ahead, sticks.left, sticks.turn, self._jogger.speed)
        if self._leader is not None and self._is_following:
            control.follow(self._leader.read())
            self._note = "" if self._note.startswith("Refused") else self._note
        elif sticks.jaw:
            control.nudge_jaw(sticks.jaw * SPEEDS[self._jogger.speed], PERIOD)

    def _refresh(self) -> None:
        control, lesson, self._drawn_at = self._control, self._lesson, time.monotonic()
        control.read_sensors()
        if lesson is not None and control.is_holding:
            lesson.watch_for_the_bin()
        elif lesson is not None and lesson.has_views and self._was_holding:
            where = f", and that it goes in {lesson.bin}" if lesson.bin else ""
            self._note = f"Press t to teach what that was{where}."
        self._was_holding = control.is_holding
        self._draw(self._panel, self._note)

    def _handle_key(self, key: str) -> None:
        jogger = self._jogger
        if key in ENTER and self._limiter.stopped_by:
            self._limiter.reset()
            self._note = "Reset."
        elif key in ("r", "f"):
            jogger.change_speed(1 if key == "r" else -1)
        elif key in ("1", "2", "3", "4", "5"):
            self._joint = int(key) - 1
        elif key in (*_HELD, "e") and self._limiter.stopped_by:
            raise InputError("the robot is stopped; press Enter to reset")
        elif key in _HELD:
            self._held, self._held_until, self._note = (
                _HELD[key],
                time.monotonic() + _KEY_SECONDS,
                "",
            )
        elif key == "e":
            if self._leader is None:
                raise InputError("there is no leader arm; give its port as --leader")
            was_following = self._is_following
            self._pause()
            jogger.forget_goal()
            self._is_following, self._note = not was_following, ""
        elif key in HAND or key in JOINT:
            self._pause()
            self._note = ""
            self._move(
                lambda: (
                    jogger.hand(*HAND[key])
                    if key in HAND
                    else jogger.joint(self._joint, JOINT[key])
                )
            )
        elif action := {"h": self._rest, "n": self._look, "t": self._teach}.get(key):
            self._pause()
            jogger.forget_goal()
            action()

    def _rest(self) -> None:
        self._move(lambda: self._limiter.move(rest_joints(self._control.spec)), "Going to rest")

    def _look(self) -> None:
        if self._control.is_holding:
            raise InputError("the hand is full; press n before you pick the object up")
        views = self._move(self._require_lesson().look, "Looking at it")
        self._control.forget_goals()
        self._note = f"Seen in {views} views. Now pick it up and bin it, and then press t."

    def _teach(self) -> None:
        from robocsl.mission.kinds import kind_named, known_kinds

        lesson = self._require_lesson()
        if not lesson.has_views:
            raise InputError("a lesson needs pictures; press n while the object lies ahead")
        journal = lesson.journal
        kind = kind_named(self._ask("Its kind", names_panel(known_kinds(journal))), journal)
        usual = lesson.bin or journal.destinations.get(kind, "")
        goes_in = self._ask("Its bin, or `leave`", names_panel([*journal.bin_tags]), usual)
        record = lesson.teach(kind, goes_in)
        self._note = (
            f"Saved lesson {record.number}: {kind}, which goes in {journal.destinations[kind]}."
        )

    def _require_lesson(self) -> "Demonstration":
        if self._lesson is None:
            raise InputError("lessons need a robot with cameras; a simulated one needs --state too")
        return self._lesson

    def _pause(self) -> None:
        """Before anything that keeps the loop waiting."""
        if not self._limiter.stopped_by:
            self._control.drive(0, 0, 0, self._jogger.speed)
        self._control.forget_goals()
        self._is_following, self._held_until = False, 0.0

    def _stop(self, was_moving: bool) -> None:
        self._limiter.stop("stopped by the operator")
        self._pause()
        self._jogger.forget_goal()
        if self._gamepad is not None:
            self._gamepad.await_centred_sticks()
        super()._stop(was_moving)

    def _draw(self, panel: Sequence[str], note: str) -> None:
        control, level = self._control, self._jogger.speed
        state = "STOPPED: Enter resets" if self._limiter.stopped_by else f"speed {level}"
        following = "following" if control.has_caught_up else "catching up gently"
        leader = "none" if self._leader is None else following if self._is_following else "press e"
        base = control.spec.base
        status = [
            f"Base    {min(LEVELS[level][0], base.speed):g} m/s" if base else "Base    none",
            *arm_lines(control.spec, control.joints, self._joint),
            f"Jaw     {'holding, ' * control.is_holding}{control.opening * 1000:.0f} mm",
            f"Leader  {leader}",
            "Gamepad "
            + (
                "left stick drives, right turns, triggers grip, B stops"
                if self._has_gamepad
                else "none"
            ),
        ]
        self._terminal.draw(framed(self._title, state, status, panel, _KEY_HELP, note))
