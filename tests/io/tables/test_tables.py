"""Tables as people save them: the same result as the clean file, or a message."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robocsl.errors import InputError
from robocsl.io.tables import cells, sheets
from robocsl.tables.cases import read_cases
from robocsl.tables.problem import load_problem

CLEAN = "weight,shade,grade\n1.5,café,good\n1250,dark,no\n,,good\n0.25,dark,good\n"
EXPECTED = {
    "weight": [1.5, 1250.0, None, 0.25],
    "shade": ["café", "dark", None, "dark"],
    "grade": ["good", "no", "good", "good"],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def contents(table):
    columns = {name: [table.value(name, i) for i in range(len(table))] for name in table.columns}
    return columns | {"grade": table.labels.tolist()}


@pytest.fixture
def load(tmp_path):
    def load(table, keys="", error_cost="1"):
        (tmp_path / "t.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
        (tmp_path / "p.yaml").write_text(
            f"data: t.csv\nlabel: grade\nerror_cost: {error_cost}\n"
            f"measurements: {{weight: , shade: }}\n{keys}"
        )
        return load_problem(tmp_path / "p.yaml")

    return load


def weights(*values, delimiter=","):
    rows = [("weight", "shade", "grade"), *((str(value), "dark", "good") for value in values)]
    return "\n".join(map(delimiter.join, rows))


SAME = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1250", "1.250,00 €"),
    "thousands commas": CLEAN.replace("1250", '"$1,250"').replace("0.25", "25%"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", "?,?,").replace(",", "  "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "sep=,\nParts, by grade\n\n" + CLEAN,
    "title with a stray quote": '"12 inch parts\n' + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "padding": CLEAN.replace(",", " ,  "),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "cased names": CLEAN.replace("weight,shade,grade", "WEIGHT,Shade ,Grade"),
    "cased labels": CLEAN.replace("café,good", "café, GOOD"),
    "gaps": CLEAN.replace(",,", "?,NA,"),
    "dash among numbers": CLEAN.replace(",,", "-,n/a,"),
    "repeated header": CLEAN.replace(",,", "weight,shade,grade\n,,"),
    "comment": CLEAN + "# checked\n",
    "total with no label": CLEAN + "1251.75,,\n",
    "quoted note": CLEAN.replace("\n", ',"two\nlines"\n').replace('"two\nlines"', "note", 1),
}


@pytest.mark.parametrize("form", SAME)
def test_reads_as_the_clean_file(load, form):
    assert contents(load(SAME[form]).table) == EXPECTED


REFUSED = {
    "is empty": "\n \n",
    "no rows below": "weight,shade,grade\n",
    "holds no labels": "weight,shade,grade\n1,dark,\n",
    "did you mean 'shades'": CLEAN.replace("shade", "shades"),
    "several columns are named 'weight'": "weight,weight,shade,grade\n1,2,a,b\n",
    "under `columns`": CLEAN.split("\n", 1)[1],
    "line 3: 2 cells": CLEAN.replace("1250,", ""),
    "line 2: 4 cells": CLEAN.replace("1.5", "1,5"),
    "line 3: .*never closed": CLEAN.replace(",no", ',"no'),
    "not a text file": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "spreadsheet.*CSV": b"PK\3\4\x14\0\6\0",
    "line 2.*could be 1.234 or 1234.*decimal": weights("1.234", "2.500", delimiter=";"),
    "line 2.*could be 1234 or 1.234": weights('"1,234"', 7),
    "line 3.*'2,5' is not a number": weights("1.5", "2,5", "3.5", delimiter=";"),
    "line 22, column weight: '1O'": weights(*range(20), "1O"),
    "line 3, column weight: 'inf'": weights(1, "inf"),
    "line 3, column weight: '#DIV/0!'": weights(1, "#DIV/0!"),
    "line 2.*'0 kg'": weights(*(f"{n} kg" for n in range(20))),
}


@pytest.mark.parametrize("message", REFUSED)
def test_is_refused_by_name(load, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        load(REFUSED[message])


@pytest.mark.parametrize(
    ("table", "keys", "read"),
    [
        (weights("1.234", "2.500"), "", [1.234, 2.5]),
        (weights("1.234", "2.500", delimiter=";"), "decimal: comma", [1234, 2500]),
        (weights(1, "2.0", "5more"), "", ["1", "2", "5more"]),
        (weights("none", "mild"), "", ["none", "mild"]),
        (weights(1, 2), "categorical: weight", ["1", "2"]),
        (weights(1, -999), "gaps: [-999]", [1, None]),
        (weights(1.5, "-999.0"), "gaps: [-999]", [1.5, None]),
        (weights("NA", "EU"), "gaps: []", ["NA", "EU"]),
        (weights("Aa", "aa"), "exact_text: true", ["Aa", "aa"]),
        (weights("1_0", "2_0"), "", ["1_0", "2_0"]),
    ],
)
def test_what_a_column_holds(load, table, keys, read):
    assert contents(load(table, keys).table)["weight"] == read


def test_merged_spellings_and_dropped_rows_are_told(load, caplog):
    load(SAME["cased labels"] + "1,dark,?\n")
    assert "'GOOD' and 'good' are read as the same" in caplog.text
    assert "left out 1 row(s) with no grade, the first on line 6" in caplog.text


@pytest.mark.parametrize("table", [CLEAN, CLEAN.split("\n", 1)[1], EUROPEAN.split("\n", 1)[1]])
def test_columns_named_in_the_problem_file(load, table):
    assert contents(load(table, "columns: [weight, shade, grade]").table) == EXPECTED


def test_a_header_of_other_names_is_not_taken_for_a_row(load):
    with pytest.raises(InputError, match="line 1 looks like a header"):
        load(CLEAN.replace("weight,shade,grade", "a,b,c"), "columns: [weight, shade, grade]")


def test_the_cleveland_table(shared, tmp_path):
    names = (shared / "data/heart.csv").read_text().split()[0]
    problem = tmp_path / "p.yaml"
    problem.write_text(
        f"columns: [{names}]\nlabel: label\nerror_cost: 1\nmeasurements: {{all: {{columns: '*'}}}}"
    )
    assert len(load_problem(problem, shared / "data/heart.csv").table) == 297  # with a header
    table = load_problem(problem, shared / "data/processed.cleveland.data").table
    assert (len(table), set(table.labels)) == (303, set("01234"))
    assert [contents(table)[name].count(None) for name in ("ca", "thal", "age")] == [4, 2, 0]


def test_too_many_columns(load):
    with pytest.raises(InputError, match="limit of 10,000 columns"):
        load("weight,shade,grade" + ",x" * sheets.MAX_COLUMNS)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_is_read_exactly_with_either_mark(value):
    assert cells.number(repr(value), "point") == value
    assert cells.number(repr(value).replace(".", ","), "comma") == value


@given(st.text(',;"\t\n.1-e%a? ', max_size=40))
def test_any_text_loads_or_is_refused(tmp_path_factory, body):
    folder = tmp_path_factory.getbasetemp()
    (folder / "any.csv").write_text("x,y\n" + body)
    (folder / "any.yaml").write_text("data: any.csv\nlabel: y\nerror_cost: 1\nmeasurements: {x: }")
    try:
        problem = load_problem(folder / "any.yaml")
    except InputError:
        return
    assert set(problem.table.labels) == set(problem.task.labels)


class TestFurtherCases:
    @pytest.fixture
    def read(self, load, tmp_path):
        def read(table, error_cost="1", **options):
            known = load("weight,shade,grade\n1,Dark,2\n2,7,4\n", error_cost=error_cost)
            (tmp_path / "more.csv").write_text(table)
            return contents(read_cases(tmp_path / "more.csv", known.task, known.layout, **options))

        return read

    def test_are_matched_to_what_is_known(self, read):
        cases = read("Grade;shade;weight\n2,0;7,0;0,5\n4; DARK ;?\n4;8;1\n")
        assert cases == {
            "weight": [0.5, None, 1],
            "shade": ["7", "Dark", "8"],
            "grade": list("244"),
        }

    def test_a_text_column_stays_text(self, read):
        assert read("weight,shade,grade\n1,7,2\n")["shade"] == ["7"]

    def test_a_numeric_column_stays_numeric(self, read):
        with pytest.raises(InputError, match=r"line 2, column weight: .*'heavy'"):
            read("weight,shade,grade\nheavy,7,2\n")

    def test_labels_may_be_absent_when_not_needed(self, read):
        assert read("weight,shade\n1,7\n", need_labels=False)["grade"] == [None]
        with pytest.raises(InputError, match="column 'grade'"):
            read("weight,shade\n1,7\n")

    def test_a_new_label_is_kept_unless_its_cost_is_unknown(self, read):
        table = "weight,shade,grade\n1,7,2\n1,7,3\n"
        assert read(table)["grade"] == ["2", "3"]
        with pytest.raises(InputError, match=r"line 3.*unknown label '3'"):
            read(table, error_cost="{2: {4: 1}, 4: {2: 1}}")

    def test_labels_coded_another_way_are_refused(self, read):
        with pytest.raises(InputError, match="unknown label 'benign'"):
            read("weight,shade,grade\n1,7,benign\n")

    def test_a_typed_value(self, load):
        layout = load(CLEAN).layout
        assert [layout.read("weight", text) for text in ("1.5", "1,5", "")] == [
            1.5,
            1.5,
            None,
        ]
        assert layout.read("shade", " DARK") == "dark"
        for text in ("heavy", "1,234"):
            with pytest.raises(InputError, match=f"weight.*'{text}'"):
                layout.read("weight", text)


def test_a_quantity_is_refused_as_the_label(load):
    with pytest.raises(InputError, match="grade has 501 labels, more than the limit of 500"):
        load("weight,shade,grade\n" + "".join(f"1,dark,{row / 8}\n" for row in range(501)))


def test_categories_that_differ_by_a_stop_are_pointed_out(load, caplog):
    load(CLEAN)
    assert not caplog.text
    assert load(CLEAN + "2,dark,good.\n").task.labels == ("good", "no", "good.")
    assert "'good.' and 'good' are read as different" in caplog.text
