"""What becomes of a test that needs OpenGL or the image model, where that is missing."""

from types import SimpleNamespace

import pytest

from robocsl.errors import InputError
from tests import conftest


@pytest.mark.parametrize("marker", ["model", "world"])
@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_it_is_skipped_with_the_reason_but_fails_in_ci(monkeypatch, marker, ci, outcome):
    def missing():
        raise InputError("install it")

    monkeypatch.setitem(conftest.NEEDS, marker, missing)
    monkeypatch.setenv("CI", ci)
    conftest.pytest_runtest_setup(SimpleNamespace(get_closest_marker={}.get))
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="install it") as ended:
        conftest.pytest_runtest_setup(SimpleNamespace(get_closest_marker={marker: True}.get))
    assert ended.type is outcome.Exception
