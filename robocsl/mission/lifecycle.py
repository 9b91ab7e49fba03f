"""The controller's state machine: its states, and every transition between them."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from transitions import Machine


class ControllerState(Enum):
    CONNECTED = auto()
    READY = auto()
    LOCATING = auto()
    SENSING = auto()
    LEARNING = auto()
    GRASPING = auto()
    STOPPED = auto()


TRANSITIONS = (
    ("enable", ControllerState.CONNECTED, ControllerState.READY),
    ("locate", ControllerState.READY, ControllerState.LOCATING),
    ("find_nothing", ControllerState.LOCATING, ControllerState.READY),
    ("sense", ControllerState.LOCATING, ControllerState.SENSING),
    ("finish", ControllerState.SENSING, ControllerState.READY),
    ("learn", ControllerState.SENSING, ControllerState.LEARNING),
    ("grasp", ControllerState.LEARNING, ControllerState.GRASPING),
    ("look_again", ControllerState.GRASPING, ControllerState.SENSING),
    ("finish", ControllerState.GRASPING, ControllerState.READY),
    ("stop", "*", ControllerState.STOPPED),
    ("reset", ControllerState.STOPPED, ControllerState.CONNECTED),
)


class Lifecycle:
    """It has no callbacks, queue or automatic triggers, since any of them could bypass a stop."""

    state: ControllerState

    def __init__(self) -> None:
        self._machine = Machine(
            self, ControllerState, ControllerState.CONNECTED, auto_transitions=False
        )
        for trigger, source, destination in TRANSITIONS:
            self._machine.add_transition(trigger, source, destination)

    def fire(self, trigger: str) -> None:
        """Make a transition. Raises MachineError if the present state does not have it."""
        self._machine.dispatch(trigger)

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.fire("stop")
            raise
