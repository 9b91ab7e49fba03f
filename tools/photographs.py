"""Checks the camera's image code on other people's photographs, against their own outlines.

    python -m tools.photographs FRUIT GRABCUT [--sheet FILE]

FRUIT is `18-object-detection/Python/train-detector` of MicrosoftLearning/AI-102-AIEngineer on
GitHub; its photographs of one fruit are used. GRABCUT is `data` of SeeingFarther/Grabcut, which has
13 images of Microsoft's GrabCut set and their masks. Each is read as the camera reads a file, and
shrunk to 320 pixels. The object is sought in its true box, made 1.6 times as wide and as high.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np

from robocsl.io.pictures import read_picture
from robocsl.perception.procedures.segmentation import Box, find_silhouette

SLACK, TOLERANCE, SIZE = 0.3, 0.1, 320


def frame_of(path):
    frame = read_picture(path)
    scale = SIZE / max(frame.shape)
    return cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def fruit(folder):
    """Yield each frame with its true box, and None since there is no mask."""
    for file in json.loads((folder / "tagged-images.json").read_text())["files"]:
        if len(file["tags"]) == 1:
            frame, (tag,) = frame_of(folder / "images" / file["filename"]), file["tags"]
            corner = np.array([tag["left"], tag["top"]])
            corners = np.array([corner, np.add(corner, [tag["width"], tag["height"]])])
            yield frame, corners * frame.shape[1::-1], None


def grabcut(folder):
    for path in sorted((folder / "imgs").glob("*.jpg")):
        frame, mask = frame_of(path), cv2.imread(str(folder / "seg_GT" / f"{path.stem}.bmp"), 0)
        mask = cv2.resize(mask, frame.shape[1::-1], interpolation=cv2.INTER_AREA) > 127
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        yield frame, np.array([[x, y], [x + width, y + height]]), np.median(frame[mask], axis=0)


def report(name, photographs):
    """Print the errors, and return the frames with the true box in green and ours in blue."""
    sizes, colours, drawn = [], [], []
    for frame, truth, colour in photographs:
        size = truth[1] - truth[0]
        found = find_silhouette(frame, Box(*(truth + SLACK * size * [[-1], [1]]).ravel()))
        ours = np.reshape(found.box if found else [0] * 4, (2, 2))
        sizes.append(np.abs((ours[1] - ours[0]) / size - 1).max())
        if found and colour is not None:
            shares = np.divide(found.colour, sum(found.colour)) - colour / colour.sum()
            colours.append(np.abs(shares).max())
        tile = np.zeros((SIZE, SIZE, 3), np.uint8)
        tile[: frame.shape[0], : frame.shape[1]] = frame
        for corners, ink in ((truth, (0, 255, 0)), (ours, (0, 80, 255))):
            cv2.rectangle(tile, *corners.round().astype(int).tolist(), ink, 2)
        drawn.append(tile)
    close = sum(error <= TOLERANCE for error in sizes)
    print(f"{name}: width and height within {TOLERANCE:.0%} in {close} of {len(sizes)};", end=" ")
    print(f"median error {np.median(sizes):.1%}; none found in {sizes.count(1)}")
    if colours:
        print(f"  colour's shares: median error {np.median(colours):.3f}, most {max(colours):.3f}")
    return drawn


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fruit", type=Path)
    parser.add_argument("grabcut", type=Path)
    parser.add_argument("--sheet", help="Draw every result in this image file.")
    options = parser.parse_args()
    tiles = report("fruit", fruit(options.fruit)) + report("GrabCut", grabcut(options.grabcut))
    if options.sheet:
        tiles += [0 * tiles[0]] * (-len(tiles) % 7)
        sheet = np.vstack([np.hstack(tiles[i : i + 7]) for i in range(0, len(tiles), 7)])
        cv2.imwrite(options.sheet, sheet[:, :, ::-1])


if __name__ == "__main__":
    main()
