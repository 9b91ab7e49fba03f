"""Which object comes next, on an open floor that has all been searched."""

import math
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from robocsl.mission.agenda import Agenda, Appraisal
from robocsl.mission.context import Context
from robocsl.perception.percepts import Detection
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.go import Go
from robocsl.storage.journal import Journal
from tests.homes import surveyed

NEAR, FAR = Pose(0.5, 0), Pose(2, 0.5)


def agenda_for(seconds_left, worths):
    world, skills = surveyed(Pose(0.5, 1)), Mock()
    tracks = [world.objects.add(0, Detection(place, 0.03, 1.0)) for place in (NEAR, FAR)]
    skills.senses.world, skills.driver = world, Mock(speed=0.1, sight=Mock(seconds=5))
    skills.go.estimate_between = Go(skills.senses, skills.driver).estimate_between
    skills.explore.next_view.return_value = None
    skills.passages.area_cut_off.return_value = 0
    skills.approach.estimate = lambda track, _: 10 * track.place.x
    channel, journal = SimpleNamespace(is_recalled=False), Journal(None, "robot", simulated=True)
    context = Context(Mock(), channel, Mock(), journal, Mock(), "tcsc", lambda: seconds_left)

    def appraise(track):
        return Appraisal(worths[tracks.index(track)], 60, track.place)

    return Agenda(context, skills, bool, lambda: None, appraise), context


@pytest.mark.parametrize(
    ("seconds_left", "worths", "first"),
    [
        (math.inf, (0, 1), NEAR),
        (600, (0, 1), FAR),  # the near one is to be left
        (30, (1, 3), FAR),  # there is time for only one
        (600, (1, 3), NEAR),
        (600, (0, 0), NEAR),
    ],
)
def test_with_little_time_it_does_what_is_worth_most(seconds_left, worths, first):
    assert agenda_for(seconds_left, worths)[0].next_track().place == first


def test_it_keeps_time_to_go_home_and_says_what_is_left(caplog):
    agenda, context = agenda_for(30, (1, 1))
    context.way_home = lambda: 40
    assert agenda.next_track() is None
    agenda.note_left()
    assert "not yet dealt with: 2" in caplog.text


@pytest.mark.parametrize(("worths", "searches"), [((0.05, 0.05), False), ((1, 0.05), True)])
def test_a_poor_object_waits_only_if_searching_has_found_better(worths, searches):
    agenda, _ = agenda_for(70, worths)
    skills = agenda._skills
    skills.explore.next_view.return_value, skills.go.estimate = Pose(0, 0.5), lambda cost: 60
    skills.go.costmap = Mock(return_value=Mock(cost_to=lambda view: 1))
    agenda.next_track().is_settled = True
    assert isinstance(agenda._next_job(), Pose) == searches
