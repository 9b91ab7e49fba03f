"""`robocsl kinds` and `robocsl correct --goes-in`: the owner's kinds, and where each goes."""

import pytest

from robocsl.robot.cameras.tags import tag_for
from robocsl.storage.history import History
from robocsl.storage.records import no_rule_for
from tests.lessons import journal_of, record


@pytest.fixture
def home(robocsl, tmp_path):
    """Runs a command on two socks and a duck, none with a rule, and a stranger."""
    journal_of(
        tmp_path,
        record(taught="sock", question=no_rule_for("sock")),
        record(taught="sock"),
        record(taught="duck", question=no_rule_for("duck")),
        record(question="it is new"),
    ).close()
    return lambda *words: robocsl(*words, "--state", tmp_path)


def rules(home):
    kinds = home("kinds", "--json").json["kinds"]
    return {each["kind"]: (each["lessons"], each["goes_in"]) for each in kinds}


def questions(home):
    return [each["number"] for each in home("questions", "--json").json["questions"]]


def test_changing_a_rule_loses_no_lesson(home, tmp_path):
    lessons = [each.example for each in History(tmp_path).records]
    for bin in ("laundry", "toys", "leave", "laundry"):
        assert home("kinds", "sock", bin).status == 0
        assert rules(home) == {"sock": (2, bin), "duck": (1, None)}
    assert [each.example for each in History(tmp_path).records] == lessons
    assert History(tmp_path).bin_tags == {name: tag_for(name, []) for name in ("laundry", "toys")}


def test_a_new_rule_answers_its_own_question_and_no_other(home):
    assert questions(home) == [1, 3, 4]
    home("kinds", "sock", "laundry")
    assert questions(home) == [3, 4]


def test_a_rule_reaches_a_running_robot(home, tmp_path):
    running = journal_of(tmp_path)
    home("kinds", "duck", "toys")
    running.catch_up()
    running.close()
    assert running.destinations == {"duck": "toys"}


def test_names_match_in_any_case_and_a_new_kind_needs_no_lesson(home):
    home("kinds", "SOCK", "laundry")
    listed = home("kinds", "vest", "Laundry").out
    assert rules(home) == {"sock": (2, "laundry"), "duck": (1, None), "vest": (0, "laundry")}
    assert listed.splitlines()[-1].split() == ["vest", "0", "laundry", str(tag_for("laundry", []))]


def test_a_stranger_is_named_and_sent_in_one_command(home):
    assert home("correct", 4, "remote", "--goes-in", "drawer").status == 0
    assert rules(home)["remote"] == (1, "drawer")
    assert questions(home) == [1, 3]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("kinds", "sock"), "and then its bin"),
        (("kinds", " ", "toys"), "cannot name a kind"),
        (("kinds", "sock", "x" * 200), "cannot name a bin"),
        (("correct", 4, "--goes-in", "toys"), "number and its label"),
        (("correct", 9, "remote", "--goes-in", "toys"), "no object 9"),
        (("correct", 4, "socks", "--goes-in", "toys"), "did you mean 'sock'"),
        (("correct", 4, "remote", "--goes-in", ""), "cannot name a bin"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(home, tmp_path, words, message):
    read = (tmp_path / "journal.jsonl").read_bytes
    before, result = read(), home(*words)
    assert (result.status, read()) == (2, before)
    assert message in result.err


def test_the_owner_weights_a_kind_and_prices_a_wrong_bin(home):
    assert home("kinds", "SOCK", "--worth", 3, "--wrong-bin", 5000).status == 0
    listed = home("kinds", "--json").json
    assert (listed["worth"], listed["wrong_bin"]) == ({"sock": 3}, 5000)
    assert home("kinds").out.splitlines()[1].split()[-1] == "3"


@pytest.mark.parametrize(
    "words", ["sock --worth 0", "sock --worth nan", "hat --worth 2", "--worth 2", "--wrong-bin -1"]
)
def test_a_bad_weight_changes_nothing(home, words):
    assert home("kinds", *words.split()).status == 2
    assert home("kinds", "--json").json.items() >= {"worth": {}, "wrong_bin": 1000}.items()
