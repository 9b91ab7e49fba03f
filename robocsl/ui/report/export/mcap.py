"""Writes a run's ROS 2 messages as an MCAP file. It needs the `mcap` extra."""

from collections.abc import Callable
from functools import cache
from io import BytesIO

import yaml
from mcap.writer import Writer

# The package's own writer cannot give a channel its QoS profile.
from mcap_ros2._dynamic import serialize_dynamic

from robocsl.ui.report.export.messages import Content, Message
from robocsl.ui.report.export.playback import Playback
from robocsl.ui.report.export.ros_types import TOPICS, Distro, definition

_KEEP_LAST = _RELIABLE = _TRANSIENT_LOCAL = _AUTOMATIC = 1
_VOLATILE = 2
_LATCHED = "/map", "/markers", "/state"


def to_mcap(playback: Playback, distro: Distro = "humble") -> bytes:
    writer = Writer(output := BytesIO())
    writer.start(profile="ros2", library="robocsl")

    @cache
    def schema(name: str) -> tuple[int, Callable[[Content], bytes]]:
        text = definition(name, distro)
        encode = serialize_dynamic(name, text)[name]
        return writer.register_schema(name, "ros2msg", text.encode()), encode

    @cache
    def channel(topic: str) -> int:
        metadata = {"offered_qos_profiles": _qos_profiles(topic)}
        return writer.register_channel(topic, "cdr", schema(TOPICS[topic])[0], metadata)

    def write(message: Message) -> None:
        now, topic, content = message
        writer.add_message(channel(topic), now, schema(TOPICS[topic])[1](content), now)

    playback.play(write)
    writer.finish()  # type: ignore[no-untyped-call]
    return output.getvalue()


def _qos_profiles(topic: str) -> str:
    """In Humble's form, with numbers for names, which later releases assume of a lone file."""
    durations = "deadline", "lifespan", "liveliness_lease_duration"
    profile = {
        "history": _KEEP_LAST,
        "depth": 100,
        "reliability": _RELIABLE,
        "durability": _TRANSIENT_LOCAL if topic in _LATCHED else _VOLATILE,
        "liveliness": _AUTOMATIC,
        "avoid_ros_namespace_conventions": False,
        **{name: {"sec": 0, "nsec": 0} for name in durations},
    }
    return yaml.safe_dump([profile])
