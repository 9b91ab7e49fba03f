import pytest

from robocsl.errors import InputError
from robocsl.io.documents import read_yaml

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "f.yaml").write_text(text, "utf-8")
        return read_yaml(tmp_path / "f.yaml")

    return read


def test_scalars_mean_what_they_say(read):
    assert read("no: [off, 010, 1e-3, ~, 'null']") == {"no": ["off", "010", "1e-3", None, "null"]}


def test_merged_keys_give_way(read):
    assert read("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": "1", "y": "3"}


def test_no_break_spaces_pasted_from_a_page(read):
    assert read("a:\n\N{NO-BREAK SPACE} b:\N{NO-BREAK SPACE}1\n") == {"a": {"b": "1"}}


REFUSED = {
    "is empty": "# nothing",
    "line 2: key 'a' is repeated": "a: 1\na: 2",
    "line 2: not valid YAML": "a:\n\tb: 1",
    "not valid YAML": "a: \x07",
    "plain text": "[a]: 1",
    "nested deeper than the limit": "[" * 60 + "]" * 60,
    "nested deeper": "&a [*a]",
    "limit of 200,000 values": LAUGHS,
}


@pytest.mark.parametrize("message", REFUSED)
def test_is_refused_by_name(read, message):
    with pytest.raises(InputError, match=rf"f\.yaml.*{message}"):
        read(REFUSED[message])


def test_too_many_values_are_refused_before_the_slow_reading(read, monkeypatch):
    monkeypatch.setattr("robocsl.io.documents.MAX_VALUES", 10)
    monkeypatch.delattr("yaml.compose")
    with pytest.raises(InputError, match="limit of 10 values"):
        read(str([1] * 11))
