"""Writes a run's ROS 2 messages as an MCAP file. It needs the `mcap` extra."""

from functools import cache
from io import BytesIO

from mcap.records import Schema
from mcap_ros2.writer import Writer

from robocsl.ui.report.export.messages import Message
from robocsl.ui.report.export.playback import Playback
from robocsl.ui.report.export.ros_types import TOPICS, definition


def to_mcap(playback: Playback) -> bytes:
    output = BytesIO()
    with Writer(output) as writer:

        @cache
        def schema(type_name: str) -> Schema:
            registered: Schema = writer.register_msgdef(type_name, definition(type_name))
            return registered

        def write(message: Message) -> None:
            now, topic, content = message
            writer.write_message(topic, schema(TOPICS[topic]), content, log_time=now)

        playback.play(write)
    return output.getvalue()
