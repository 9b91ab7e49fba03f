"""What a cheap webcam does to an ideal image: distortion, blur, exposure, noise and JPEG.

The lens follows the division model (Fitzgibbon 2001). A pixel at a radius r from the centre, in
focal lengths, looks along the ray at  r / (1 - k r²).  The controller's model is a polynomial.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from robocsl.arrays import Floats
from robocsl.config.cameras import CameraSpec, LensSpec
from robocsl.config.units import DEGREE
from robocsl.sim import noise as levels
from robocsl.sim.noise import Noise

_FIELDS_OF_VIEW = 55 * DEGREE, 75 * DEGREE
_MAX_BARREL = 0.08  # At the corners.
_BLUR_PIXELS, _JPEG_QUALITY = 1.0, 80
_EXPOSURE_SD = 0.03  # From frame to frame, as automatic exposure hunts.
_BRIGHTEST = 225  # Automatic exposure keeps the median pixel below this.
_ANTICLOCKWISE = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_BOARD_VIEWS, _CORNER_SD = 10, 0.5  # Of the simulated calibration. The error is in pixels.


class Optics:
    def __init__(self, camera: CameraSpec, noise: Noise) -> None:
        self._camera, self._noise = camera, noise
        field_of_view, barrel = noise.rng.uniform(*_FIELDS_OF_VIEW), noise.rng.uniform(0, 1)
        barrel *= _MAX_BARREL * min(noise.scale, 2)
        self._focal_length = camera.size[0] / 2 / math.tan(field_of_view / 2)
        width, height = camera.upright_size
        self._centre = np.array([width - 1, height - 1]) / 2
        self._k = barrel * self._focal_length**2 / (self._centre**2).sum()
        pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) - self._centre
        ideal = pixels / (1 - self._k * (pixels**2).sum(-1, keepdims=True) / self._focal_length**2)
        self.ideal_size: tuple[int, int] = tuple((2 * np.ceil(ideal[-1, -1] + 1)).astype(int))
        self.ideal_field_of_view = 2 * math.atan(self.ideal_size[1] / 2 / self._focal_length)
        """From top to bottom."""
        x, y = cv2.split((ideal + (np.array(self.ideal_size) - 1) / 2).astype(np.float32))
        self._maps = x, y
        # Even at noise 0, two frames must differ, or the camera would seem frozen.
        grain = noise.rng.normal(0, max(levels.PIXEL * noise.scale, 0.5), 2 * height * width * 3)
        self._grain = np.rint(grain).astype(np.int16)
        """Each frame takes a random stretch of it, which is far quicker than fresh numbers."""

    def distort(self, ideal: NDArray[np.uint8], is_smooth: bool = True) -> NDArray[np.uint8]:
        how = cv2.INTER_LINEAR if is_smooth else cv2.INTER_NEAREST
        return np.asarray(cv2.remap(ideal, *self._maps, how), np.uint8)

    def expose(
        self, ideal: NDArray[np.uint8], gains: Floats, swept: Floats, overexposure: float = 1.0
    ) -> bytes:
        """Return the device's JPEG. `swept` is how far the view turned right and down meanwhile."""
        noise = self._noise
        smear = np.abs(swept) * self._focal_length / math.sqrt(12)
        across, down = np.hypot(smear, max(_BLUR_PIXELS * min(noise.scale, 2), 0.3)).tolist()
        image = cv2.GaussianBlur(self.distort(ideal), (0, 0), sigmaX=across, sigmaY=down)
        brightness = np.median((image[::16, ::16] * gains).max(axis=2))
        exposure = min(1, _BRIGHTEST / (brightness + 1)) * noise.factor(_EXPOSURE_SD) * overexposure
        lit = np.minimum(np.arange(256)[:, None, None] * gains * exposure, 1000).astype(np.int16)
        grain = self._grain[noise.rng.integers(image.size) :][: image.size].reshape(image.shape)
        sensed = cv2.add(cv2.LUT(image, lit), grain, dtype=cv2.CV_8U)
        if turns := self._camera.quarter_turns % 4:
            sensed = cv2.rotate(sensed, _ANTICLOCKWISE[turns])
        quality = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
        return cv2.imencode(".jpg", cv2.cvtColor(sensed, cv2.COLOR_RGB2BGR), quality)[1].tobytes()

    def calibrated(self) -> LensSpec:
        """The result of calibrating this lens against a board with OpenCV, errors included."""
        rng = self._noise.apart().rng
        board = np.mgrid[-4:5, -3:4, :1].reshape(3, -1).T * 0.025
        boards, corners = [], []
        for _ in range(_BOARD_VIEWS):
            turn = Rotation.from_rotvec(rng.normal(0, 0.35, 3))
            points = turn.apply(board) + rng.normal([0, 0, 0.3], [0.04, 0.04, 0.02])
            pixels = self._pixels(points) + rng.normal(0, _CORNER_SD * self._noise.scale, (63, 2))
            is_seen = (np.abs(pixels - self._centre) < self._centre).all(axis=1)
            boards.append(board[is_seen].astype(np.float32))
            corners.append(pixels[is_seen].astype(np.float32))
        flags = cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3 | cv2.CALIB_FIX_ASPECT_RATIO
        size = self._camera.upright_size
        _, matrix, k, *_ = cv2.calibrateCamera(
            boards, corners, size, np.eye(3), np.zeros(5), flags=flags
        )
        return LensSpec(
            focal_length=matrix[0, 0], centre=tuple(matrix[:2, 2]), distortion=tuple(k.flat[:2])
        )

    def _pixels(self, points: Floats) -> Floats:
        flat = points[:, :2] / points[:, 2:]
        shrink = 2 / (1 + np.sqrt(1 + 4 * self._k * (flat**2).sum(axis=1, keepdims=True)))
        return np.asarray(self._centre + self._focal_length * flat * shrink)
