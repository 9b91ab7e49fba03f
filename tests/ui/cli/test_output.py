from robocsl.ui.cli.output import print_table


def test_a_table_is_aligned_plain_and_complete(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    long = "word " * 100 + "end"
    print_table([("[b]:cat:", long), ("", 2), ("猫", "a\nb\x1b[2J"), ("last", "")], indent=" ")
    assert capsys.readouterr().out.splitlines() == [
        f" [b]:cat:  {long}",
        "           2",
        " 猫        a\\nb\\x1b[2J",
        " last",
    ]


def test_an_empty_table_prints_nothing(capsys):
    print_table([])
    assert capsys.readouterr().out == ""
