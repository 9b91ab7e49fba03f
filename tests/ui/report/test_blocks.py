"""Paragraphs, tables and trees, as text and as pictures."""

import io
import sys
from xml.etree import ElementTree

import matplotlib
import pytest

from robocsl.errors import InputError
from robocsl.ui.report.blocks import Grid, TreeNode, limited_tree, to_text
from robocsl.ui.report.plots.diagrams import draw_blocks
from robocsl.ui.report.plots.figures import figure_style, save

LABELS = ["<b>", "[red]a[/red]", ":cup:", r"$\x$", "_x", "杯子", "1.23456", "a\x1bb\u2028"]
SHOWN = [*LABELS[:-1], r"a\x1bb\u2028"]
TREE = TreeNode(["root"], [TreeNode([name], condition=name, label=name) for name in LABELS])
TABLE = Grid("Labels", ["label"], [[name] for name in LABELS])


def draw(blocks, path):
    with figure_style():
        save(draw_blocks(blocks), path, "A test")
    return path.read_bytes()


def test_labels_stay_text_in_a_terminal():
    assert to_text([TABLE]).splitlines()[2:] == [f"  {name}" for name in SHOWN]
    assert [line[4:] for line in to_text([TREE]).splitlines()[1:]] == [f"{n}: {n}" for n in SHOWN]


def test_columns_line_up_and_no_value_is_cut(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    long = "word " * 60 + "end"
    assert to_text([Grid("T", ["name", "n", "note"], [["杯子", 100, long], ["a", None, ""]])]) == (
        f"T\n  name    n  note\n  杯子  100  {long}\n  a       -"
    )


@pytest.mark.parametrize(
    ("is_terminal", "encoding", "corner"),
    [(True, "utf-8", "└──"), (True, "cp1252", "`--"), (False, "utf-8", "`--")],
)
def test_a_tree_is_ascii_unless_a_terminal_can_show_more(
    monkeypatch, is_terminal, encoding, corner
):
    stdout = io.TextIOWrapper(io.BytesIO(), encoding)
    stdout.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stdout", stdout)
    assert to_text([TreeNode(["a"], [TreeNode(["b"])])]) == f"a\n{corner} b"


def test_a_tree_stops_at_the_last_level_that_fits():
    def binary_tree(depth):
        return TreeNode(["node"], [binary_tree(depth - 1)] * 2 if 0 < depth < 9 else [])

    assert (limited_tree(binary_tree, None).size, limited_tree(binary_tree, 6).size) == (31, 127)


@pytest.mark.filterwarnings("error::UserWarning")
def test_labels_stay_text_in_pictures(tmp_path):
    svg = ElementTree.fromstring(draw([" ".join(LABELS), TABLE, TREE], tmp_path / "a.svg"))
    texts = [text.text for text in svg.findall(".//{*}text")]
    assert texts[0] == " ".join(SHOWN)
    assert [texts.count(name) for name in SHOWN] == [3] * len(SHOWN)
    assert draw([TABLE], tmp_path / "a.png").startswith(b"\x89PNG")


def test_a_picture_neither_reads_nor_changes_the_users_settings(tmp_path):
    plain = draw([TREE], tmp_path / "a.svg")
    with matplotlib.rc_context({"figure.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        assert draw([TREE], tmp_path / "a.svg") == plain
        assert matplotlib.rcParams.copy() == before


def test_a_picture_too_large_for_a_png_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"too large for a PNG; name an \.svg"):
        draw([Grid("T", ["wide"], [["W" * 4000]])], tmp_path / "a.png")
