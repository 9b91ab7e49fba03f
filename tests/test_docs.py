"""The manual's examples run, its commands exist, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from robocsl.ui.cli.main import build_app

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("hardware/*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, *languages):
    found = FENCED.findall(page.read_text("utf-8"))
    return [code for language, code in found if language in languages]


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.stem)
def test_the_python_examples_run(page, tmp_path, monkeypatch, mock_robot):
    """A page's examples share their names, as in one session. Tests among them are run."""
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(code, f"{page.name}, example {number}", "exec"), names)
    for name, example_test in names.items():
        if name.startswith("test_"):
            example_test(mock_robot)


def test_the_examples_import_only_what_is_offered():
    code = "\n".join(block for page in PAGES for block in blocks(page, "python"))
    modules = set(re.findall(r"^(?:from|import) (robocsl[\w.]*)", code, re.M))
    assert modules == {"robocsl", "robocsl.estimator", "robocsl.extend", "robocsl.testing"}


@pytest.fixture(scope="module")
def options():
    return {
        name: {"--help", *(flag for p in command.params for flag in p.opts + p.secondary_opts)}
        for name, command in typer.main.get_command(build_app()).commands.items()
    }


def unknown_words(script, options):
    unknown = []
    calls = r"(?:^|[|;&] )[ $]*(?:\S*/)?robocsl ([^|;&#\n]*)"
    for call in re.findall(calls, script.replace("\\\n", " "), re.M):
        name, *words = shlex.split(call)
        if name != "--help" and name not in options:
            unknown.append(name)
        flags = re.findall(r"(?<![\w-])--[\w-]+", " ".join(words))
        unknown += [f"{name} {flag}" for flag in flags if flag not in options.get(name, ())]
    return unknown


@each_page
def test_commands_and_options_exist(page, options):
    assert unknown_words("\n".join(blocks(page, "", "sh", "bash", "console")), options) == []


def test_a_wrong_command_or_option_is_noticed(options):
    script = "robocsl rnu\ncat x | robocsl run --seed 1 \\\n  --speed=2  # --no-matter"
    assert unknown_words(script, options) == ["rnu", "run --speed"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_links_to_every_page():
    links = set(re.findall(r"\]\(([^)#\s]+)", prose(ROOT / "README.md")))
    pages = {page.relative_to(ROOT).as_posix() for page in PAGES} - {"README.md"}
    assert pages - links == set()
