"""Trains the segmenter, and writes it into the package. This needs PyTorch.

Each scene is kept in --cache, so a second run only fits.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import adaptive_avg_pool2d, cross_entropy

from robocsl.perception.camera.segmentation import NETWORK
from tools.segmenter.examples import SCENES, batches, scene
from tools.segmenter.network import Segmenter

_BATCH, _RATE, _DECAY, _GUESS_WEIGHT = 12, 6e-3, 0.05, 0.5


def tensors(arrays):
    return [torch.from_numpy(each).permute(0, 3, 1, 2) for each in arrays]


def loss_of(network, picture, features, hints, shares, weights):
    with torch.autocast("cpu", torch.bfloat16):
        logits, guess = network(picture, features, hints)
    errors = cross_entropy(logits.float(), shares, reduction="none") * weights[:, 0]
    coarse = adaptive_avg_pool2d(shares * weights, guess.shape[2:])
    return errors.mean() + _GUESS_WEIGHT * cross_entropy(guess.float(), coarse)


def train(scenes, epochs, rng):
    torch.manual_seed(0)
    network = Segmenter().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_DECAY)
    steps = epochs * (sum(map(len, scenes)) // _BATCH + 4)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.1)
    for epoch in range(epochs):
        losses = []
        for batch in batches(scenes, _BATCH, rng):
            optimiser.zero_grad()
            (loss := loss_of(network, *tensors(batch))).backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"pass {epoch + 1}: loss {np.mean(losses):.4f}", flush=True)
    return network.eval()


def export(network, example, path):
    names = ["picture", "features", "hints"]
    axes = {name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in names}
    inputs = tuple(each[:1] for each in tensors(example)[:3])
    torch.onnx.export(
        network, inputs, path, input_names=names, dynamic_axes=axes, opset_version=17, dynamo=False
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=Path("build/segmenter"))
    parser.add_argument("--epochs", type=int, default=9)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    options.cache.mkdir(parents=True, exist_ok=True)
    scenes = [scene(options.cache, seed) for seed in range(SCENES)]
    export(train(scenes, options.epochs, rng), next(batches(scenes, _BATCH, rng)), NETWORK)


if __name__ == "__main__":
    main()
