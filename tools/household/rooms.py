"""What the floor segmenter makes of photographs of real rooms, beside a rule on colours.

    python -m tools.household.rooms FOLDER [--sheet FILE.png]

The folder holds NAME.jpg and NAME.floor.png: white is floor, black is not, and mid grey is
unlabelled. Pictures whose names are alike up to a hyphen are also reported as a group.

The few patches of labelled floor nearest the middle of the bottom edge stand for floor that the
robot has driven over. No method is scored on them. Shares are pooled over the pictures' pixels.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from robocsl.perception.camera.segmentation import segment
from tools.common import print_table

LONG_SIDE, THRESHOLD, DRIVEN_PATCHES = 640, 0.35, 6
BINS, RARE = (16, 32, 32), 0.02  # In CIELAB; and a share of the commonest colour's count.
TILE, ACROSS = (200, 150), 3
METHODS = "segmenter", "segmenter, given the patch", "colour histogram of the patch"


def read(path):
    """The picture, where it is floor, and where it is anything else."""
    picture = cv2.imread(path)
    labels = cv2.imread(path.with_suffix(".floor.png"), cv2.IMREAD_GRAYSCALE)
    if picture is None or labels is None or picture.shape[:2] != labels.shape:
        raise SystemExit(f"{path} must be a picture, with {path.stem}.floor.png of the same size")
    size = [round(LONG_SIDE * side / max(labels.shape)) for side in labels.shape[::-1]]
    labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    picture = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA), labels > 191, labels < 64


def resized(mask, shape, interpolation=cv2.INTER_LINEAR):
    return cv2.resize(mask.astype(np.float32), shape[::-1], interpolation=interpolation)


def driven_patches(is_floor, grid):
    """A mask of the grid. It is empty if no patch is wholly floor."""
    places = np.argwhere(resized(is_floor, grid, cv2.INTER_AREA) > 0.99)
    distances = np.linalg.norm(places + 0.5 - (grid[0], grid[1] / 2), axis=1)
    is_driven = np.zeros(grid, bool)
    is_driven[*places[distances.argsort(kind="stable")[:DRIVEN_PATCHES]].T] = True
    return is_driven


def by_colour(picture, is_known):
    """Floor is whatever has a colour that is not rare on the known floor."""
    colours = cv2.cvtColor(cv2.GaussianBlur(picture, (5, 5), 0), cv2.COLOR_RGB2LAB)
    index = np.ravel_multi_index(np.moveaxis(colours * np.array(BINS) // 256, -1, 0), BINS)
    counts = np.bincount(index[is_known], minlength=np.prod(BINS)).reshape(BINS)
    counts = gaussian_filter(counts.astype(float), (1, 0.5, 0.5))
    return counts.ravel()[index] > RARE * counts.max()


def judge(picture, is_floor):
    """Where each method sees floor, and the pixels of the patch."""
    alone = segment(picture)
    is_driven = driven_patches(is_floor, alone.features.shape[:2])
    known = alone.features[is_driven]
    helped = segment(picture, known / np.linalg.norm(known, axis=1, keepdims=True))
    is_known = resized(is_driven, is_floor.shape, cv2.INTER_NEAREST_EXACT) > 0
    calls = [resized(each.not_floor, is_floor.shape) < THRESHOLD for each in (alone, helped)]
    return [*calls, by_colour(picture, is_known)], is_known


def tally(is_called, is_floor, is_other):
    """For each of the table's shares: the pixels that are called floor, and all of them."""
    lower = np.arange(len(is_floor))[:, None] >= len(is_floor) // 2
    parts = is_floor, is_other, is_floor & lower, is_other & lower
    return np.array([[(is_called & part).sum(), part.sum()] for part in parts])


def painted(picture, is_called, is_floor, is_other, is_known):
    """Green is floor found, blue floor missed, red false floor, and yellow the patch."""
    paint = picture.copy()
    paint[is_floor & is_called], paint[is_floor & ~is_called] = (0, 255, 0), (0, 0, 255)
    paint[is_other & is_called], paint[is_known] = (255, 0, 0), (255, 255, 0)
    return cv2.resize(
        cv2.addWeighted(picture, 0.55, paint, 0.45, 0), TILE, None, 0, 0, cv2.INTER_AREA
    )


def write_sheet(path, strips):
    strips = strips + [np.zeros_like(strips[0])] * (-len(strips) % ACROSS)
    rows = [np.hstack(strips[start : start + ACROSS]) for start in range(0, len(strips), ACROSS)]
    cv2.imwrite(path, np.vstack(rows)[..., ::-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sheet", type=Path, help="draw each picture's results, method by method")
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.jpg"))
    if not paths:
        print(f"skipped: no photographs at {options.folder}")
        return
    tallies, strips, without_patch = defaultdict(list), [], 0
    for path in paths:
        picture, is_floor, is_other = read(path)
        calls, is_known = judge(picture, is_floor)
        without_patch += not is_known.any()
        scored = is_floor & ~is_known, is_other & ~is_known
        group, hyphen, _ = path.stem.partition("-")
        for name in {"all", group if hyphen else "all"}:
            tallies[name].append([tally(call, *scored) for call in calls])
        strips.append(np.hstack([painted(picture, call, *scored, is_known) for call in calls]))
        cv2.putText(strips[-1], path.stem, (3, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 0, 255))
    rows = [
        [f"{name} ({len(each)})", method, *(f"{100 * n / of:.1f}" if of else "-" for n, of in sums)]
        for name, each in sorted(tallies.items())
        for method, sums in zip(METHODS, np.sum(each, axis=0), strict=True)
    ]
    print("Pixels called floor, %:\n")
    shares = "floor", "other", "floor, lower half", "other, lower half"
    print_table(["pictures", "method", *shares], rows)
    print(f"Pictures with no patch that is wholly floor: {without_patch}")
    if options.sheet:
        write_sheet(options.sheet, strips)


if __name__ == "__main__":
    main()
