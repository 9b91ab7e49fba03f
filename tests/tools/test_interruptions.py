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
