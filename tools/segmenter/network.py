"""The segmenter: a small U-Net (Ronneberger et al. 2015), with DINOv2's patches at its waist.

The patches say what things are, and the picture says where their edges lie.
"""

import torch
from torch import nn
from torch.nn.functional import interpolate, normalize

CLASSES = 4
_FEATURES, _AFFINITY = 384, 12.0


def _layer(inputs, outputs, side=3, stride=1, dilation=1):
    padding = dilation * (side // 2)
    convolution = nn.Conv2d(inputs, outputs, side, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _resized(maps, like):
    return interpolate(maps, like.shape[2:], mode="bilinear")


class Segmenter(nn.Module):
    def __init__(self):
        super().__init__()
        self.patch = nn.Sequential(nn.Dropout(0.15), _layer(_FEATURES, 96, 1))
        self.guess = nn.Conv2d(96, CLASSES, 1)
        self.context = _layer(96 + 2 * CLASSES + 2, 48, 1)
        self.down = nn.ModuleList([_layer(3, 8), _layer(8, 16, 3, 2), _layer(16, 32, 3, 2)])
        self.waist = _layer(48 + 32, 48)
        self.wide = nn.ModuleList([_layer(48, 48, dilation=step) for step in (2, 5)])
        self.narrow = nn.ModuleList([_layer(48, 16, 1), _layer(32, 8, 1)])
        self.up = nn.ModuleList([_layer(32, 32), _layer(16, 16)])
        self.classify = nn.Conv2d(16, CLASSES, 3, padding=1)

    def forward(self, picture, features, hints):
        """Returns log odds for each pixel, and the first guess at them for each patch.

        `hints` has two maps: each patch's likeness to known floor, and whether there is a load.
        """
        patches = self.patch(features)
        guess = self.guess(patches)
        chances = guess.softmax(1)
        # Each patch hears the vote of those like it, so that one surface gets one answer.
        flat = normalize(features.flatten(2), dim=1)
        affinity = (_AFFINITY * flat.transpose(1, 2) @ flat).softmax(1)
        votes = (chances.flatten(2) @ affinity).reshape(chances.shape)
        context = self.context(torch.cat([patches, chances, votes, hints], 1))
        levels = [picture]
        for layer in self.down:
            levels.append(layer(levels[-1]))
        maps = self.waist(torch.cat([levels[3], _resized(context, levels[3])], 1))
        for layer in self.wide:
            maps = maps + layer(maps)
        for narrow, up, level in zip(self.narrow, self.up, levels[2:0:-1], strict=True):
            maps = up(torch.cat([level, _resized(narrow(maps), level)], 1))
        return self.classify(maps), guess
