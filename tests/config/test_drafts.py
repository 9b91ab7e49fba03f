import pytest

from robocsl.config.drafts import draft_problem
from robocsl.tables.problem import load_problem

CLEAN = "id,size: mm,site,no,class\n" + "".join(
    f"{n},{n}.5,A,{'xy'[n % 2]},{'ab'[n % 2]}\n" for n in range(12)
)


def drafted(robocsl, tmp_path, text, *options):
    (tmp_path / "my table.csv").write_text(text)
    (tmp_path / "in").mkdir()
    result = robocsl("draft", tmp_path / "my table.csv", "--out", tmp_path / "in/p.yaml", *options)
    assert result.status == 0, result.err
    return load_problem(tmp_path / "in/p.yaml")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        "Export of the parts, May\n\n" + CLEAN.replace(",", "\t"),
        "Parts,,,,\n,,,,\n" + CLEAN,
    ],
    ids=["clean", "semicolons", "title and tabs", "padded title"],
)
def test_a_draft_loads_without_ids_and_constants(robocsl, tmp_path, text):
    problem = drafted(robocsl, tmp_path, text)
    assert (list(problem.task.by_name), problem.task.labels) == (["size: mm", "no"], ("a", "b"))
    assert problem.table.columns["size: mm"][:2].tolist() == [0.5, 1.5]


def test_a_table_without_a_header_keeps_its_first_row(robocsl, tmp_path):
    problem = drafted(robocsl, tmp_path, "63,a,1.5\n67,b,?\n41,a,2\n", "--label", "column2")
    assert (len(problem.table), list(problem.task.by_name)) == (3, ["column1", "column3"])


def test_a_draft_overwrites_nothing(robocsl, tmp_path):
    (table := tmp_path / "t.csv").write_text(CLEAN)
    assert robocsl("draft", table, "--out", table).status == 2
    assert table.read_text() == CLEAN


def test_a_table_given_as_a_problem_leads_to_draft(robocsl, tmp_path):
    (table := tmp_path / "t.csv").write_text(CLEAN)
    assert f"robocsl draft {table}" in robocsl("plan", table).err


def test_columns_with_a_common_prefix_become_one_measurement(tmp_path):
    rows = ["s1.f1,age,s1.f2,s2.f1,label", "1,2,3,4,a", "2,3,4,5,b"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    (tmp_path / "p.yaml").write_text(draft_problem(tmp_path / "t.csv", tmp_path))
    found = {m.name: m.features for m in load_problem(tmp_path / "p.yaml").task.measurements}
    assert found == {"s1": ("s1.f1", "s1.f2"), "age": ("age",), "s2.f1": ("s2.f1",)}


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            "18, oak, south, sound\n50, ash, north, weak\n66, oak, south, sound\n",
            3,
        ),
        ("oak,sound\nash,weak\noak,weak\nash,sound\n", 4),
        ("wood,verdict\noak,sound\nash,weak\n" * 2, 4),
        ("oak,size,sound\noak,1,sound\nash,2,weak\n", 2),
    ],
    ids=["few numbers", "no numbers", "joined files", "names like values"],
)
def test_a_first_row_that_is_like_the_others_is_data(robocsl, tmp_path, text, rows):
    assert len(drafted(robocsl, tmp_path, text).table) == rows
