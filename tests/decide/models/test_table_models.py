import numpy as np
import pytest

from robocsl.decide.models.binning import min_entropy_cuts


def test_no_bin_is_added_for_noise():
    rng = np.random.default_rng(0)
    values = rng.random(300)
    labels = ((values > 0.5) ^ (rng.random(300) < 0.1)).astype(int)
    assert min_entropy_cuts(values, labels, 6, min_bins=2) == pytest.approx([0.5], abs=0.03)
