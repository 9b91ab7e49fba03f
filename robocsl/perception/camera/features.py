"""Turns pictures into vectors with a pretrained network, on one processor core."""

import hashlib
import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robocsl.errors import InputError, require_extra

MODEL = "facebook/dinov2-small"
FOLDER_VARIABLE = "ROBOCSL_IMAGE_MODEL"
PATCH = 14
"""The side of a patch, in pixels."""

_WEIGHTS = "model.safetensors"
_GRAPH_VERSION = 1
"""Part of a cached file's name. Raise it when `dinov2.build_graph` changes."""
_POOLING_VERSION = 3
"""Part of the encoder's name. Raise it when `embed` changes."""
_SIDE = 168
"""A picture is resized to a square of this side. At 224 it takes twice as long."""
_CLASS_TOKEN_WEIGHT = 0.25
"""More of it notices strangers better, and less knows a category's new members better."""
_COLOUR_WEIGHT, _COLOUR_CELL = 0.6, 6
_CHROMATICITIES, _CHROMATICITY_SD = np.linspace(0.05, 0.75, 8), 0.06
_CENTRE_SD = 0.22  # of the picture's side
_FULL_CONTRAST = 0.7  # in log colour, from the background
_MEAN, _SD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)  # ImageNet's

Picture = NDArray[np.uint8]
"""Rows, columns, and red, green and blue."""


class ImageEncoder:
    """DINOv2's features of a picture: one vector for the whole, or one for each patch."""

    def __init__(self, graph: Path) -> None:
        self._session = one_core_session(graph)
        digest = self._session.get_modelmeta().custom_metadata_map["weights"]
        self.name = f"dinov2-{digest}/pooled-{_POOLING_VERSION}"
        """Identifies the weights and the pooling. Only vectors of one name can be compared."""

    def embed(self, rgb: Picture) -> tuple[float, ...]:
        """A vector of unit length for a picture of any shape, with the object in its middle.

        It is the mean patch plus some of the class token, followed by a histogram of colours.
        The network alone hardly tells a red cup from a blue one.
        """
        from PIL import Image

        square = Image.fromarray(_checked(rgb)).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
        tokens = self._tokens(np.asarray(square))
        looks = _unit(_CLASS_TOKEN_WEIGHT * _unit(tokens[0]) + _unit(tokens[1:].mean(axis=0)))
        colours = _colours(np.asarray(square.reduce(_COLOUR_CELL)))
        vector = _unit(np.concatenate([looks, _COLOUR_WEIGHT * colours]))
        # Half precision is ample, and is stored compactly without loss.
        return tuple(vector.astype(np.float16).tolist())

    def patches(self, rgb: Picture) -> NDArray[np.float32]:
        """The features of each patch, as an array of (rows, columns, features)."""
        height, width, _ = _checked(rgb).shape
        if height % PATCH or width % PATCH:
            raise InputError(f"the sides must be multiples of {PATCH}, not {width} x {height}")
        return self._tokens(rgb)[1:].reshape(height // PATCH, width // PATCH, -1)

    def _tokens(self, rgb: Picture) -> NDArray[np.float32]:
        pixels = ((rgb / np.float32(255) - _MEAN) / _SD).transpose(2, 0, 1)[None]
        tokens: NDArray[np.float32] = self._session.run(None, {"pixels": pixels})[0][0]
        return tokens


def one_core_session(graph: Path) -> Any:
    """Load a network, which leaves the other cores to the control loop."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


@cache
def load_encoder() -> ImageEncoder:
    """The encoder. Its graph is built on first use and cached; after that no network is needed."""
    require_extra("recognising pictures", "vision", "onnxruntime")
    from onnxruntime.capi import onnxruntime_pybind11_state as errors
    from platformdirs import user_cache_path

    weights = _weights_in_folder()
    source = _fingerprint(weights) if weights else MODEL.replace("/", "-")
    graph = user_cache_path("robocsl") / f"{source}-int8-v{_GRAPH_VERSION}.onnx"
    try:
        return ImageEncoder(graph)
    except (errors.NoSuchFile, errors.InvalidProtobuf, errors.InvalidArgument, errors.Fail):
        pass  # not built yet, or damaged
    require_extra("recognising pictures", "vision", "onnx", "safetensors", "huggingface_hub")
    _write(graph, _convert(weights or _weights_from_hub()))
    return ImageEncoder(graph)


def _weights_in_folder() -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    if not folder:
        return None
    weights = Path(folder).expanduser() / _WEIGHTS
    if not os.access(weights, os.R_OK):
        raise InputError(f"{FOLDER_VARIABLE}: cannot read {weights}; copy it there from {MODEL}")
    return weights


def _weights_from_hub() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, _WEIGHTS)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(MODEL, _WEIGHTS))
    except Exception as error:  # the hub's client passes on the errors of several HTTP libraries
        raise InputError(
            f"cannot download {MODEL} from Hugging Face ({type(error).__name__}); connect once, "
            f"or put its {_WEIGHTS} in a folder and set {FOLDER_VARIABLE} to that folder"
        ) from None


def _fingerprint(weights: Path) -> str:
    with weights.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:8]


def _convert(weights: Path) -> bytes:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from robocsl.perception.camera.dinov2 import build_graph

    try:
        graph = build_graph({k: v.astype(np.float32) for k, v in load_file(weights).items()})
    except (SafetensorError, KeyError):
        raise InputError(f"{weights} does not hold DINOv2's weights; fetch {MODEL} again") from None
    graph.metadata_props.add(key="weights", value=_fingerprint(weights))
    return bytes(graph.SerializeToString())


def _write(path: Path, content: bytes) -> None:
    """Write atomically, since several processes may start at once."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            partial = Path(folder, path.name)
            partial.write_bytes(content)
            partial.replace(path)
    except OSError as error:
        raise InputError(
            f"cannot keep the image model in {path.parent}: {error.strerror}; make it writable"
        ) from None


def _colours(square: Picture) -> NDArray[Any]:
    """The square root of a smooth histogram of red and blue chromaticity.

    It favours what is probably the object: the middle, and what differs from the border.
    """
    light = square + 8.0  # so that the noise in black pixels has no colour
    shares = (light / light.sum(axis=2, keepdims=True))[..., None]
    bins = np.exp(-(((shares - _CHROMATICITIES) / _CHROMATICITY_SD) ** 2) / 2)
    central = np.exp(-((np.linspace(-0.5, 0.5, len(square)) / _CENTRE_SD) ** 2) / 2)
    is_inside = np.pad(np.ones(np.subtract(square.shape[:2], 4), bool), 2)
    background = np.median(light[~is_inside], axis=0)
    contrast = np.linalg.norm(np.log(light / background), axis=2).clip(1e-3, _FULL_CONTRAST)
    weights = np.outer(central, central) * contrast**2
    counts = np.einsum("yx,yxr,yxb->rb", weights, bins[:, :, 0], bins[:, :, 2])
    return _unit(np.sqrt(counts).ravel())


def _unit(vector: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(vector / np.linalg.norm(vector))


def _checked(rgb: Picture) -> Picture:
    if rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8 or not rgb.size:
        raise InputError(f"a picture must be H x W x 3 of uint8, not {rgb.shape} of {rgb.dtype}")
    return rgb
