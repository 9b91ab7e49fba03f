import math
import os
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robocsl.core.errors import InputError
from robocsl.files.feed import Feed, FeedLine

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
