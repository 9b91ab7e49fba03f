import pytest

from robocsl.errors import InputError
from robocsl.tables.arrival_times import read_arrival_times


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("time\n-\n1\n3.5\n", "left out 1 row"),
        ("time\n2026/01/13 14:05:09\n2026-01-13 14:05:11.5\n", ""),
    ],
)
def test_awkward_times_are_read_or_warned_of(tmp_path, caplog, text, warning):
    (tmp_path / "t.csv").write_text(text)
    assert read_arrival_times(tmp_path / "t.csv") == [0, 2.5]
    assert warning in caplog.text


def test_a_slip_is_named_by_line(tmp_path):
    (tmp_path / "t.csv").write_text("time\n1\nabout 2\n")
    with pytest.raises(InputError, match="line 3, column time: 'about 2'"):
        read_arrival_times(tmp_path / "t.csv")


def test_a_spreadsheets_days_are_not_taken_for_seconds(tmp_path):
    (tmp_path / "t.csv").write_text("time\n46035\n46037.5\n")
    with pytest.raises(InputError, match="count of days; format them"):
        read_arrival_times(tmp_path / "t.csv")
