import numpy as np
import pytest

from robocsl.decide.learners.registry import make_learner
from tests.supervised import simulate
from tools.tan_schlimmer import concept
from tools.tan_schlimmer.recording import record_scene, scene_from
from tools.tan_schlimmer.trials import COST_SENSITIVE, attempt, converge, mean


def test_the_optimum_by_hand():
    # A, then B half the time; three times in four C, then D half the time.
    assert concept.optimum((1, 1, 19, 19)) == 1.5 + 0.75 * 1.5 * 19


def test_cs_id3_converges_near_the_optimum():
    run = concept.run("cs-id3", concept.Setting(condition=3, irrelevant=0), seed=0)
    assert run.converged
    assert not any(trial.wrong for trial in run.learning[-16:])
    assert any(trial.wrong or trial.extra for trial in run.learning[-32:-16])
    assert mean(run.settled, "cost") < 1.1 * concept.optimum(concept.CONDITIONS[3])


def test_cs_ibl_takes_no_irrelevant_feature_that_loses_every_tie():
    first, shuffled = (
        concept.run("cs-ibl", concept.Setting(1, 2, relevant_first), seed=0)
        for relevant_first in (True, False)
    )
    assert max(trial.measurements for trial in first.learning) == 4
    assert max(trial.measurements for trial in shuffled.settled) > 4


@pytest.fixture(scope="module")
def scene():
    """Two viewpoints are enough for the travel to matter."""
    return scene_from(270).changed(
        viewpoints={"distances": ["26 in"], "orientations": ["270 deg", "0 deg"]}
    )


@pytest.fixture(scope="module")
def recording(scene):
    return record_scene(scene)


@pytest.mark.parametrize("name", COST_SENSITIVE)
def test_playing_back_equals_the_simulator(scene, recording, name):
    learner = make_learner(name)
    for live in simulate(make_learner(name), 10, scene=scene, noise=0, seed=3):
        played = attempt(learner, recording.task, *recording.case(live.kind))
        assert played.wrong == (live.is_wrong or live.asked)
        assert played.cost == pytest.approx(live.sensing_seconds, rel=0.02)


def test_the_first_case_is_no_error(recording):
    run = converge(make_learner("ibl"), recording.task, [[recording.case("foam-cup")]])
    assert run.learning[0].wrong
    assert run.errors == 0


def test_irrelevant_features_are_half_as_many_again(recording):
    padded = recording.with_irrelevant(np.random.default_rng(0)).task
    assert len(padded.by_feature) == len(recording.task.by_feature) * 3 // 2
