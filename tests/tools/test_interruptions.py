import sys
from contextlib import closing

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on file size")


def test_a_job_that_is_interrupted_in_every_way_is_finished_with_no_false_claim(tmp_path):
    from tools.interruptions.jobs import RoomJob
    from tools.interruptions.trial import KINDS, Trial

    with closing(RoomJob("lekiwi", tmp_path, seed=0, objects=1, lessons=12)) as job:
        trial = Trial(job, np.random.default_rng(0), spacing=3000)
        tally = trial.run(KINDS)
    assert (+tally).items() >= {"interruptions": 5, "finished unaided": 1, "binned": 1}.items()
    faults = "false claims", "false poses", "lost", "left due", "bumps when running"
    assert not any(tally[fault] for fault in faults)


def test_a_hero_sets_its_load_down_to_listen_for_a_bin_that_has_been_moved(tmp_path):
    from tools.interruptions.jobs import RoomJob

    with closing(RoomJob("hero2000", tmp_path, seed=9, objects=1, lessons=1)) as job:
        job.meddle("bin", None)
        thing, bin = job.world.objects[0], job.world.bins[0]
        assert bin.pose.y > job.scene.bin.y + 0.3
        with job.connect() as robot:
            entries = list(robot.run(teacher=lambda *_: thing.spec.label))
        assert (entries[0]["bin"], thing.bin) == ("bin", "bin")
