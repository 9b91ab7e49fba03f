import json
import math
import os
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robocsl.config.feed import Feed, FeedLine
from robocsl.errors import InputError

TEXT = (
    '{"x": 1.5, "y": "-20 cm", "heading": "90 deg", "label": " grip ", "kind": "café"}\n\n'
    '{"X": 1, "y": 0, "label": 4, "camera": 2, "obstacles": [{"x": 1, "y": 1, "radius": "5cm"}]}'
)


def read(path):
    with closing(Feed(path)) as feed:
        return [(line.position(), line.naming()) for line in iter(feed.advance, None)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_feed_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "feed").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    (first, named), (second, numbered) = read(tmp_path / "feed")
    assert (first.x, first.y, first.heading) == pytest.approx((1.5, -0.2, math.pi / 2))
    assert (named.label, named.kind, numbered.label, numbered.kind) == ("grip", "café", "4", None)
    assert (second.x, second.heading, second.obstacles[0].radius) == (1, 0, 0.05)


def test_no_byte_is_taken_from_a_pipe_before_it_is_wanted():
    reader, writer = os.pipe()
    os.write(writer, b'{"x": 1, "y": 0}\n{"x": 2, "y": 0}\n')
    with closing(Feed(Path(f"/dev/fd/{reader}"))) as feed:
        assert feed.advance().position().x == 1
        assert os.read(reader, 100) == b'{"x": 2, "y": 0}\n'
        os.close(writer)
        assert feed.advance() is None
    os.close(reader)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1.0, 2.0", "line 2: expected one JSON object"),
        ('[{"x": 1, "y": 0}]', "line 2: expected one JSON object"),
        ("[" * 50_000, "line 2: expected one JSON object"),
        ('{"x": 1}', "line 2: y: this key is missing"),
        ('{"x": NaN, "y": 0}', "line 2: x"),
        ('{"x": true, "y": 0}', "line 2: x: expected a number"),
        ('{"x": 1200, "y": 0}', "line 2: x"),
        ('{"x": "3 furlongs", "y": 0}', "unknown unit"),
        ('{"x": 1, "y": 0, "heading": 90}', "add `deg`"),
        ('{"x": 1, "y": 0, "heeding": 1}', "did you mean 'heading'"),
        ('{"x": 1, "y": 0, "x": 2}', "'x' is repeated"),
        ('{"x": 1, "y": 0, "label": ["a"]}', "line 2: label"),
        ('{"x": 1, "y": 0, "obstacles": [{"x": 1, "y": 1}]}', "obstacles.0.radius"),
        ('{"x": 1, "y": 0, "kind": "\\u001b[2J"}', "kind: .* control character"),
        (" " * 70_000, "longer than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "feed").write_text('{"x": 1, "y": 0}\n' + line)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "feed")


@given(
    st.dictionaries(
        st.sampled_from(["x", "y", "heading", "label", "obstacles"]),
        st.sampled_from(["1", "1e999", "9" * 400, "null", '""', '"1 m"', "[]", "[1]", "{}"]),
    )
)
def test_any_line_gives_a_finite_position_or_a_refusal(entries):
    text = "{" + ", ".join(f'"{key}": {value}' for key, value in entries.items()) + "}"
    with suppress(InputError):
        line = FeedLine(text, "feed")
        position, _ = line.position(), line.naming()
        assert math.isfinite(position.x + position.y + position.heading)


@pytest.fixture
def camera(tmp_path):
    """A feed on a pipe, and a function that writes lines with these values of x to it."""
    os.mkfifo(tmp_path / "pipe")
    pipe, feed = os.open(tmp_path / "pipe", os.O_RDWR), Feed(tmp_path / "pipe")

    def write(*xs, **keys):
        os.write(pipe, "".join(json.dumps({"x": x, "y": 0, **keys}) + "\n" for x in xs).encode())

    yield feed, write
    feed.close()
    os.close(pipe)


def fresh(feed):
    return feed.advance_to_fresh().position().x


def test_lines_written_while_the_robot_worked_are_dropped(camera):
    feed, write = camera
    write(1)
    assert fresh(feed) == 1
    write(2, 3)
    feed.note_rest()
    write(4, 5)
    assert fresh(feed) == 5


def test_a_list_written_all_at_once_keeps_its_order(camera):
    feed, write = camera
    write(1, 2, 3)
    assert [(fresh(feed), feed.note_rest())[0] for _ in range(3)] == [1, 2, 3]


@pytest.mark.parametrize(("live", "expected"), [(True, [2, 4]), (False, [1, 2])])
def test_a_feed_may_say_whether_it_is_live(camera, live, expected):
    feed, write = camera
    write(1, 2, live=live)
    first = fresh(feed)
    write(3, live=live)
    feed.note_rest()
    write(4, live=live)
    assert [first, fresh(feed)] == expected


def test_a_pipe_that_a_camera_has_filled_gives_its_newest_line(camera):
    feed, write = camera
    write(*[1] * 2500, 2)
    assert fresh(feed) == 2


def test_a_followed_file_is_waited_on(tmp_path):
    path = tmp_path / "feed"
    path.write_text("")
    with closing(Feed(path)) as feed:
        feed.follow, feed.idle = True, lambda: path.write_text('{"x": 3, "y": 0}\n')
        assert fresh(feed) == 3


def test_a_pipe_says_how_long_it_has_been_silent_and_that_it_has_ended(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("robocsl.config.feed._SILENT_SECONDS", 0.01)
    os.mkfifo(path := tmp_path / "feed")
    writer = os.open(path, os.O_RDWR)

    def hang_and_then_die():
        if "has been silent for" in caplog.text:
            os.write(writer, b'{"x": 1, "y": 0}\n')
            os.close(writer)

    with closing(Feed(path)) as feed:
        feed.idle = hang_and_then_die
        assert feed.advance().position().x == 1
        assert "ended" not in caplog.text
        assert feed.advance() is None
    assert "has ended, after line 1" in caplog.text
