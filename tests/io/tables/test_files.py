"""Every container of a table gives the same table, or a message that names the cause."""

import gzip
import io
import sys
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from robocsl import plan_policy
from robocsl.errors import InputError
from robocsl.tables.cases import read_cases
from robocsl.tables.problem import load_problem

FRAME = pd.DataFrame(
    {"mm": [1.234, None, 20], "xray": ["fêlé", "net", None], "grade": ["rebut", "bon", "bon"]}
)
CSV = FRAME.to_csv(index=False).encode()


@pytest.fixture
def load(tmp_path):
    def load(data, keys=""):
        (tmp_path / "p.yaml").write_text(
            f"label: grade\nerror_cost: 9\nmeasurements: {{mm: , xray: }}\n{keys}"
        )
        if isinstance(data, bytes):
            (tmp_path / "table").write_bytes(data)
            data = tmp_path / "table"
        return load_problem(tmp_path / "p.yaml", data)

    return load


def rows(table):
    return [[table.value(n, row) for n in table.columns] for row in range(len(table))]


def workbook(*sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for sheet in map(book.create_sheet, "ABC"[: len(sheets)]):
        for row in sheets["ABC".index(sheet.title)]:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


CELLS = [["mm", "xray", "grade"], [1.234, "fêlé", "rebut"], ["?", "net", "bon"], ["20", "", "bon"]]
CONTAINERS = {
    "gzip": lambda: gzip.compress(CSV),
    "parquet": FRAME.to_parquet,
    "xlsx": lambda: workbook([["Notes"]], [["Welds"], [], *CELLS]),
    "data frame": lambda: FRAME,
    "nullable types": FRAME.convert_dtypes,
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_container_reads_as_the_csv(load, name):
    problem, expected = load(CONTAINERS[name]()), load(CSV)
    assert (
        rows(problem.table) == rows(expected.table) == [[1.234, "fêlé"], [None, "net"], [20, None]]
    )
    assert problem.task == expected.task


@pytest.mark.parametrize("name", ["parquet", "xlsx"])
def test_a_typed_number_ignores_the_decimal_key(load, name):
    assert load(CONTAINERS[name](), "decimal: comma").table.value("mm", 0) == 1.234


@pytest.mark.parametrize(("name", "module"), [("parquet", "pyarrow"), ("xlsx", "openpyxl")])
def test_a_missing_extra_is_named(load, monkeypatch, name, module):
    data = CONTAINERS[name]()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install 'robocsl\[{name}\]'"):
        load(data)


@pytest.mark.parametrize("name", ["gzip", "parquet", "xlsx"])
def test_a_file_cut_short_is_refused(load, name):
    with pytest.raises(InputError, match=rf"(?i)table.*{name}"):
        load(CONTAINERS[name]()[:-30])


def test_a_workbooks_error_names_its_sheet_and_row(load):
    with pytest.raises(InputError, match="sheet A, row 5, column mm: '#DIV/0!'"):
        load(workbook([*CELLS, ["#DIV/0!", "net", "bon"]]))


def test_standard_input(robocsl, load, tmp_path, monkeypatch):
    load(CSV)
    for command in (
        ("draft", "-"),
        ("learn", tmp_path / "p.yaml", "--data", "-", "--learner", "ibl"),
    ):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV))))
        assert robocsl(*command).status == 0


@pytest.mark.parametrize("store", [lambda frame: frame, pd.DataFrame.to_parquet])
def test_declared_types_are_kept_and_read_from_a_later_csv(load, tmp_path, store):
    sizes = pd.Categorical(["L", "S", "M"], ["S", "M", "L"], ordered=True)
    problem = load(store(FRAME.assign(mm=sizes, xray=pd.Categorical([7, 8, 7]))))
    assert rows(problem.table) == [[2, "7"], [0, "8"], [1, "7"]]
    (tmp_path / "new.csv").write_text("mm,xray\nm,8.0\nXL,7\n")
    cases = read_cases(tmp_path / "new.csv", problem.task, problem.layout, need_labels=False)
    assert (rows(cases), cases.unfamiliar[0].example) == ([[1, "8"], [None, "7"]], "XL")

    days = pd.to_datetime(["1970-01-02", None, "1970-01-03"])
    problem = load(store(FRAME.assign(mm=days, xray=[True, False, True])))
    (tmp_path / "new.csv").write_text("mm,xray\n1970-01-02,True\n,false\n1970-01-03 00:00,1\n")
    cases = read_cases(tmp_path / "new.csv", problem.task, problem.layout, need_labels=False)
    assert rows(cases) == rows(problem.table) == [[86400, 1], [None, 0], [172800, 1]]


def test_a_workbooks_dates_stay_in_order(load):
    days = [[datetime(1970, 1, day), "net", "bon"] for day in (2, 3)]
    assert load(workbook([CELLS[0], *days])).table.columns["mm"].tolist() == [86400, 172800]


def test_only_a_path_or_a_data_frame_is_a_table(load, tmp_path):
    load(CSV)
    with pytest.raises(InputError, match="path or a pandas DataFrame, not ndarray"):
        plan_policy(tmp_path / "p.yaml", data=np.zeros((3, 3)))


STRAY = "mm,xray,grade,note\n1,fêlé,rebut,a\n2,net,bon,20".encode() + b"\xb0C\n"


def test_one_stray_byte_is_named_and_the_encoding_settles_it(load):
    with pytest.raises(InputError, match=r"line 2, column xray: 'fêlé' is UTF-8.*`encoding`"):
        load(STRAY)
    assert rows(load(STRAY, "encoding: utf-8").table) == [[1, "fêlé"], [2, "net"]]


def test_the_encoding_key(load):
    polish = "mm,xray,grade\n1,pęknięty,zły\n".encode("cp1250")
    assert load(polish, "encoding: cp1250").task.labels == ("zły",)
    with pytest.raises(InputError, match=r"line 2, column grade.*not in the encoding utf-8"):
        load(polish, "encoding: utf-8")
    for name in ("klingon", "base64"):
        with pytest.raises(InputError, match=f"encoding: unknown encoding '{name}'"):
            load(polish, f"encoding: {name}")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("header", ["mm,xray,grade", '"MM", Xray ,grade'])
def test_files_joined_end_to_end(load, encoding, header):
    first, second = CSV.decode(), f"{header}\n3,net,bon\n"
    problem = load(first.encode(encoding) + second.encode(encoding))
    assert (len(problem.table), problem.task.labels) == (4, ("rebut", "bon"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a,1,net,bon\ngrade,xray,mm,id\n", "line 3: a second header"),
        ("#1,1,net,bon\n#2,1,net,bon,dent\n", "line 3: 5 cells"),
        ("#b\n#a,1,net,bon\n", "line 2: 1 cells"),
        ("1,1,net,bon\n#2,1,net\n", "line 3: 3 cells"),
    ],
)
def test_a_row_that_cannot_be_read_is_never_dropped(load, body, message):
    with pytest.raises(InputError, match=message):
        load(f"id,mm,xray,grade\n{body}".encode())
