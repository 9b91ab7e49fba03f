"""Trains the segmenter's two networks, and writes their weights into the package.

Each scene is kept in --cache, so a second run only fits.
"""

import argparse
import warnings
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import maximum_filter
from sklearn.neural_network import MLPClassifier

from robocsl.perception.camera import segmentation
from robocsl.perception.camera.segmentation import CELLS, NO_FLOOR, WEIGHTS
from tools.segmenter.scenes import cached_shots, cell_shares

_SCENES = {"open": 50, "home": 80, "rug": 80}
_PLAIN_SHARE = 0.15  # Of the patches far from any edge or object, which are many and easy.
_PIXELS_A_SHOT = 900
_UNSURE_SHARE = 0.7


def coarse_examples(shots, rng):
    for _, labels, features in shots:
        rows, columns, _ = features.shape
        shares = np.array(cell_shares(labels, (rows * CELLS, columns * CELLS)))
        cells = shares.reshape(2, rows, CELLS, columns, CELLS).transpose(1, 3, 0, 2, 4) > 0.4
        is_edge = cells[:, :, 0].any(axis=(2, 3)) != cells[:, :, 0].all(axis=(2, 3))
        is_kept = maximum_filter(cells[:, :, 1].any(axis=(2, 3)), 3)
        is_kept |= rng.random(is_edge.shape) < np.where(is_edge, 0.7, _PLAIN_SHARE)
        yield features[is_kept], cells[is_kept].reshape(is_kept.sum(), -1)


def fine_examples(shots, weights, rng):
    """The first network fails on objects unlike any that it has met, so it is made to fail here."""
    for picture, labels, features in shots:
        odds = segmentation.coarse_odds(weights, features)[0]
        if rng.random() < _UNSURE_SHARE:
            blotches = cv2.resize(np.float32(rng.uniform(0, 1.3, (12, 9))), odds.shape[::-1])
            is_near = cv2.dilate(cell_shares(labels, odds.shape)[1], np.ones((3, 3)))
            doubt = (
                is_near * blotches * rng.uniform(0, 14) + rng.normal(0, 1.5, odds.shape) * is_near
            )
            odds = np.float32(np.where(is_near > 0, np.minimum(odds, 6), odds) - doubt)
        cues = segmentation.fine_cues(picture, features, odds, NO_FLOOR)
        solid, loose = cell_shares(labels, cues.shape[:2])
        is_edge = cv2.morphologyEx(solid, cv2.MORPH_GRADIENT, np.ones((9, 9))) > 0.5
        chances = (1 + 4 * is_edge + 12 * (cv2.dilate(loose, np.ones((13, 13))) > 0)).ravel()
        chosen = rng.choice(solid.size, _PIXELS_A_SHOT, p=chances / chances.sum())
        yield cues.reshape(solid.size, -1)[chosen], solid.ravel()[chosen] > 0.45


def fitted(name, examples, units, penalty, epochs):
    inputs, targets = map(np.concatenate, zip(*examples, strict=True))
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0)
    inputs -= mean
    inputs /= spread
    network = MLPClassifier(
        (units,), alpha=penalty, batch_size=512, random_state=0, warm_start=True
    )
    for rate, count in ((2e-3, epochs), (2e-4, 2)):
        network.set_params(learning_rate_init=rate, max_iter=count).fit(inputs, targets)
    print(f"{name}: {len(inputs)} examples, loss {network.loss_:.3f}", flush=True)
    (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
    return {
        f"{name}_0": first / spread[:, None],
        f"{name}_bias_0": first_bias - mean / spread @ first,
        f"{name}_1": second,
        f"{name}_bias_1": second_bias,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=Path("build/segmenter"))
    options, rng = parser.parse_args(), np.random.default_rng(0)
    options.cache.mkdir(parents=True, exist_ok=True)
    warnings.filterwarnings("ignore", "Stochastic Optimizer")  # the epochs are fixed on purpose
    scenes = [(kind, seed) for kind, count in _SCENES.items() for seed in range(count)]

    def shots(chosen):
        return (shot for scene in chosen for shot in cached_shots(options.cache, *scene))

    # The second network learns how far to trust the first, so it needs scenes that are new to that.
    unseen = scenes[::4]
    rest = [scene for scene in scenes if scene not in unseen]
    trial = fitted("coarse", coarse_examples(shots(rest), rng), 128, 0.3, 7)
    weights = fitted("fine", fine_examples(shots(unseen), trial, rng), 32, 0.01, 12)
    weights |= fitted("coarse", coarse_examples(shots(scenes), rng), 192, 0.3, 12)
    np.savez_compressed(WEIGHTS, **{name: w.astype(np.float16) for name, w in weights.items()})


if __name__ == "__main__":
    main()
