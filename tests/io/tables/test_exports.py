"""Workbooks and exports as people keep them: the same table as the clean one, or a refusal."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from robocsl.config.drafts import draft_problem
from robocsl.errors import InputError
from robocsl.estimator import CostSensitiveClassifier
from robocsl.io.tables.layout import TableSchema
from robocsl.tables.arrival_times import read_arrival_times
from robocsl.tables.cases import read_cases
from robocsl.tables.problem import load_problem

HEAD = ["kiln", "mass", "grade"]
ROWS = [[("gas", "wood")[n // 6], 10.5 + n * n, ("matt", "glossy")[n % 2]] for n in range(12)]
TOTAL = sum(row[1] for row in ROWS)
FRAME = pd.DataFrame(ROWS, columns=HEAD)


def text(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows).encode()


def workbook(*sheets, merge=(), cells=()):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    for area in merge:
        sheet.merged_cells.add(area)
    for place in cells:
        sheet[place] = "stray"
    book.save(saved)
    return saved.getvalue()


def zipped(**files):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return saved.getvalue()


def rewritten(book, old, new):
    archive = zipfile.ZipFile(io.BytesIO(book))
    return zipped(**{name: archive.read(name).replace(old, new) for name in archive.namelist()})


def feather_of(frame):
    frame.to_feather(saved := io.BytesIO())
    return saved.getvalue()


def contents(table):
    return [
        [*(table.value(n, row) for n in table.columns), table.labels[row]]
        for row in range(len(table))
    ]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


@pytest.fixture
def load(path):
    def load(data=None, keys="", measurements="{kiln: , mass: }"):
        if data is not None:
            path.write_bytes(data)
        problem = path.with_name("p.yaml")
        problem.write_text(f"label: grade\nerror_cost: 9\nmeasurements: {measurements}\n{keys}")
        return load_problem(problem, path)

    return load


def drafted(path, label=None):
    path.with_name("d.yaml").write_text(draft_problem(path, path.parent, label))
    return load_problem(path.with_name("d.yaml"))


CSV = text([HEAD, *ROWS])
NAMED_ONCE = [[row[0] * (n % 6 == 0), *row[1:]] for n, row in enumerate(ROWS)]
AROUND = {
    "a total": [HEAD, *ROWS, ["", TOTAL, "Total"]],
    "a total in another language": [HEAD, *ROWS, ["", TOTAL, "Yhteensä"]],
    "an outdated total": [HEAD, *ROWS, ["", 7, "Total"]],
    "a mean and notes": [HEAD, *ROWS, ["", TOTAL / 12, "Mean"], [], ["", "", "Draft"], ["By A B"]],
    "subtotals": [HEAD, *ROWS[:6], ["", 118, "Total"], *ROWS[6:], ["", TOTAL - 118, "Total"]],
    "a signature": [HEAD, *ROWS, ["", "Signed", "AB"]],
    "subtotals by kiln": [HEAD, *ROWS[:6], ["gas", 118, "Subtotal"], *ROWS[6:]],
    "a word under the numbers": [HEAD, *ROWS, ["", "grams", ""]],
    "headings": [HEAD, ["", "", "Week 1"], *ROWS[:6], ["", "", 2025], *ROWS[6:]],
    "a total on top": [HEAD, ["", TOTAL, "Total"], *ROWS],
    "a bare sum": [HEAD, *ROWS, ["", TOTAL, ""]],
    "a count of each label": [HEAD, *ROWS, [], ["", 6, "matt"], ["", 6, "glossy"]],
    "notes above": [["Trial"], ["Site:", "East", "Checked"], [], HEAD, *ROWS],
    "notes like a header": [["North", "Plot", "Team"], HEAD, *ROWS],
}
SAME = {
    **{f"{name}, as text": text(rows) for name, rows in AROUND.items()},
    **{f"{name}, in a workbook": workbook(rows) for name, rows in AROUND.items()},
    "merged cells": workbook([HEAD, *NAMED_ONCE], merge=["A2:A7", "A8:A13"]),
    "a merged title and note": workbook(
        [["Kilns"], HEAD, *ROWS, ["All dry"]], merge=["A1:C1", "A15:C15"]
    ),
    "a header of two rows": workbook(
        [["kiln", "Result"], ["", *HEAD[1:]], *ROWS], merge=["A1:A2", "B1:C1"]
    ),
    "a total with no saved result": workbook([HEAD, *ROWS, ["", "=SUM(B2:B13)", "Total"]]),
    "a later sheet": workbook(
        [["Column", "Meaning"], *([name, "see"] for name in HEAD)], [HEAD, *ROWS]
    ),
    "far down and across": workbook([[]] * 300 + [["", "", *row] for row in (HEAD, *ROWS)]),
    "stray cells": workbook([HEAD, *ROWS], cells=["F4", "XFD1048576"]),
    "psql": text([HEAD, ["-----+-----+-----"], *ROWS, ["(12 rows)"]], " | "),
    "mysql": text([rule := ["+---+---+---+"], *(["", *r, ""] for r in (HEAD, *ROWS)), rule], "|"),
    "sqlcmd": text([HEAD, ["----"] * 3, *ROWS, [], ["(12 rows affected)"]]),
    "hive": text([HEAD, *ROWS], "\x01"),
    "a merged heading": workbook([HEAD, *ROWS[:6], ["Wood"], *ROWS[6:]], merge=["A8:C8"]),
    "JSON Lines": FRAME.to_json(orient="records", lines=True).encode(),
    "Feather": feather_of(FRAME.set_axis([5, *range(20, 31)])),
    "R's write.table": FRAME.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_ALL).encode(),
    "R's, with tabs": FRAME.to_csv(sep="\t", index_label=False).encode(),
    "rows that end in a comma": text([HEAD, *([*row, ""] for row in ROWS)]),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zstd": pa.compress(CSV, "zstd", asbytes=True),
    "zip": zipped(table=CSV),
    "an index": FRAME.set_axis([5, *range(20, 31)]).to_parquet(),
    "a named index": FRAME.set_axis(pd.Index([5, *range(20, 31)], name="lot")).to_parquet(),
    "an index saved twice": text(
        [["", "Unnamed: 0", *HEAD], *([n, n, *r] for n, r in enumerate(ROWS))]
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_every_command_finds_the_clean_table(load, path, form):
    problem = load(SAME[form], measurements="{all: {columns: '*'}}")
    assert contents(problem.table) == ROWS
    assert contents(drafted(path).table) == contents(drafted(path, "grade").table) == ROWS
    assert contents(read_cases(path, problem.task, problem.layout)) == ROWS
    assert len(read_cases(path, problem.task, problem.layout, need_labels=False)) == len(ROWS)


@pytest.mark.parametrize(
    "last",
    [
        [["gas", 3, "total"], ["wood", 4, "total"]],
        [["Max", 3, ""]],
        [["gas", "", ""], ["gas", 3, "matt"]],
    ],
)
def test_a_case_is_not_taken_for_a_total(load, path, last):
    problem = load(text([HEAD, *ROWS, *last]))
    assert len(read_cases(path, problem.task, problem.layout, need_labels=False)) == 12 + len(last)


@pytest.mark.parametrize("last", [[["all", 7, "Total"]], [[], ["scale", 7, "checked"]]])
def test_a_doubtful_last_row_is_refused_by_name(load, last):
    with pytest.raises(
        InputError, match=rf"row {13 + len(last)}, column grade: .* total or a note"
    ):
        load(workbook([HEAD, *ROWS, *last]))


@pytest.mark.parametrize("saved", [b"<v />", b"<v>0</v>"], ids=["openpyxl", "XlsxWriter"])
def test_a_formula_with_no_result_is_refused_where_it_is_used(load, path, saved):
    book = workbook([HEAD, *([kiln, "=1+1", grade] for kiln, _, grade in ROWS)])
    assert len(load(rewritten(book, b"<v />", saved), measurements="{kiln: }").table) == 12
    for read in load, lambda: drafted(path):
        with pytest.raises(InputError, match=r"row 2, column mass: .*no saved result; recalculate"):
            read()
    assert load(rewritten(book, b"<v />", b"<v>2</v>")).table.value("mass", 0) == 2


@pytest.mark.parametrize("columns", [None, ["kiln"]])
def test_a_folder_of_parquet_files(load, path, columns):
    parquet.write_to_dataset(pa.table(FRAME), path, partition_cols=columns)
    (path / "_SUCCESS").touch()
    assert contents(load().table) == ROWS


def test_a_folder_of_text_files(load, path):
    path.mkdir()
    (path / "part-0.csv.gz").write_bytes(gzip.compress(text([HEAD, *ROWS[:5]])))
    (path / "part-1.csv.gz").write_bytes(gzip.compress(text([HEAD, *ROWS[5:]])))
    assert contents(load().table) == ROWS


def test_json_is_not_taken_for_delimited_text(path):
    FRAME.to_json(path, orient="records", indent=1)
    with pytest.raises(InputError, match=r"a JSON array.*save it as xlsx or CSV"):
        drafted(path)


@pytest.mark.parametrize("save", [text, workbook])
@pytest.mark.parametrize("title", [["Kiln log"], ["Kiln log", "", ""]])
def test_a_title_above_a_table_with_no_header(load, path, save, title):
    assert contents(load(save([title, *ROWS]), "columns: [kiln, mass, grade]").table) == ROWS
    assert contents(drafted(path).table) == ROWS


def test_a_case_with_one_value_is_no_heading(load, path):
    problem = load(CSV)
    path.write_bytes(text([HEAD, *ROWS[:6], ["oil", "", ""], ["", "", "matt"], *ROWS[6:]]))
    assert len(read_cases(path, problem.task, problem.layout, need_labels=False)) == 14


def test_a_databases_null_is_a_gap(load):
    assert contents(load(CSV + b"\\N,\\N,matt\n").table)[-1] == [None, None, "matt"]


def parquet_of(values):
    table = pa.table({"mass": values})
    parquet.write_table(table, saved := io.BytesIO(), store_schema=False, compression="zstd")
    return saved.getvalue()


TOO_LARGE = {
    "unpacked, is larger than the limit of 64 MiB": lambda: gzip.compress(b"\n" * (1 << 20)) * 80,
    "limit of 4,000,000 rows": lambda: b"\n" * 4_000_001,
    "too many rows for so small": lambda: gzip.compress(b"1,a\n" * 600_000, 1),
    "a line of .* 1 MiB": lambda: b"," * (2 << 20),
    "merged cells filled": lambda: rewritten(
        workbook([HEAD], merge=["A2:A3"]), b"A2:A3", b"A2:XFD999999"
    ),
    "it has more .* rows": lambda: parquet_of(pa.nulls(4_000_001)),
    "JSON: unpacked": lambda: parquet_of(pa.DictionaryArray.from_arrays([0] * 999, ["a" * 99_999])),
}


@pytest.mark.parametrize("message", TOO_LARGE)
def test_a_limit_holds_in_every_format(load, message):
    with pytest.raises(InputError, match=message):
        load(TOO_LARGE[message]())


DAYS = [datetime(2025, 1, 9) + timedelta(7 * n) for n in range(12)]
SECONDS = [(day - datetime(1970, 1, 1)).total_seconds() for day in DAYS]
SPELLINGS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%Y年%m月%d日"),
    *("%d %b %Y", "%d-%b-%y", "%A, %B %d, %Y", "%m/%d/%Y %I:%M:%S %p", "%a %b %d %H:%M:%S %Y"),
    *("%Y-%m-%dT%H:%M:%S.000Z", "%Y-%m-%d 01:00:00+01", "%Y-%m-%d %H:%M:%S UTC"),
    *("%a %d/%m/%Y", "%d%b%Y", "%Y%m%dT%H%M%S"),
]


CODES = [f"SKU-{n}-20{n:02}" for n in range(12)]


def dated(days):
    return text([HEAD, *(["gas", day, "matt"] for day in days)], ";")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_dates_are_dates(load, path, spelling):
    iso, days = load(dated(DAYS)), [day.strftime(spelling) for day in DAYS]
    assert load(dated(days)).table.columns["mass"].tolist() == SECONDS
    assert read_cases(path, iso.task, iso.layout).columns["mass"].tolist() == SECONDS
    path.write_bytes(text([["time"], *([f'"{day}"'] for day in days)]))
    assert read_arrival_times(path)[1] == 7 * 86_400


@pytest.mark.parametrize("count", [45_666, 45_666.5, 20_250_109, 1_736_380_800_000])
def test_a_count_is_not_taken_for_a_dates_seconds(load, path, count):
    problem = load(dated(DAYS))
    path.write_bytes(dated([count]))
    with pytest.raises(InputError, match=r"line 2, column mass: .*serial numbers.*format it"):
        read_cases(path, problem.task, problem.layout)
    assert problem.layout.convert("mass", SECONDS[0]) == SECONDS[0]


def test_a_date_is_not_taken_for_a_serial_number(load, path):
    problem = load(dated([45_666, 45_673]))
    path.write_bytes(workbook([HEAD, ["gas", DAYS[0], "matt"]]))
    with pytest.raises(InputError, match=r"row 2, column mass: .*serial numbers"):
        read_cases(path, problem.task, problem.layout)


def test_day_against_month_is_settled_or_named(load):
    unsettled = dated(["02/01/1970", "03/01/1970"])
    with pytest.raises(InputError, match="line 2, column mass: '02/01/1970' could have the day or"):
        load(unsettled)
    assert load(unsettled, "date_order: dmy").table.value("mass", 0) == 86_400
    assert load(dated(["13/01/1970"])).layout.convert("mass", "02/01/1970") == 86_400
    assert load(dated(["01/13/1970"])).layout.convert("mass", "01/02/1970") == 86_400
    with pytest.raises(InputError, match="day or the month"):
        load(dated(DAYS)).layout.convert("mass", "01/02/1970")


@pytest.mark.parametrize("slip", ["2025-02-30", "soon", "2025-01-01 10:00 IST"])
def test_a_slip_among_dates_is_named(load, slip):
    with pytest.raises(InputError, match=f"line 2, column mass: '{slip}' is not a date"):
        load(dated([slip, *DAYS]))


@pytest.mark.parametrize(
    "codes", [["May", "June"], ["1-2", "3-4"], ["1.2.3", "1.2.4"], ["3 m"], CODES]
)
def test_what_only_resembles_a_date_is_a_category(load, codes):
    assert load(dated(codes)).table.columns["mass"].tolist() == codes


def test_a_policy_that_took_dates_for_categories_still_does():
    schema = TableSchema(label="y", categories={"day": ("2025-01-09", "\\N")})
    assert [schema.convert("day", cell) for cell in ("2025-01-09", "\\N")] == ["2025-01-09", "\\N"]


def test_the_estimator_reads_dates_and_ignores_a_saved_index():
    frame = pd.DataFrame({"Unnamed: 0": range(12), "day": [f"{d:%d/%m/%Y}" for d in DAYS]})
    fitted = CostSensitiveClassifier(model="counts", bins=2).fit(frame, np.arange(12) > 5)
    later = pd.DataFrame({"Unnamed: 0": [11, 0], "day": ["01/02/2025", "01/03/2025"]})
    assert fitted.predict(later).tolist() == [False, True]
