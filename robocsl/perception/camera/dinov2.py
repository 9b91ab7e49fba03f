"""Builds DINOv2's ONNX graph from the publisher's weights, so that torch is not needed.

The network is a vision transformer (Oquab et al. 2023, "DINOv2: Learning Robust Visual Features
without Supervision"). Each block computes, with learned scales a and b:

    x += a * attention(layer_norm(x));  x += b * mlp(layer_norm(x))

Its input `pixels` is (1, 3, H, W). Its output `tokens` is (1, 1 + H/14 * W/14, width): the class
token, then the patches row by row.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[np.float32]]

_HEAD_WIDTH = 64
_OPSET, _IR_VERSION = 17, 8
_MAX_WEIGHT = 63
"""Seven bits: with eight, sums of products overflow on x86 processors that lack VNNI."""


def build_graph(weights: Weights) -> ModelProto:
    """The network, with linear layers that multiply in int8."""
    graph = _Graph(weights)
    x = graph.embeddings("pixels")
    for block in range(sum(name.endswith("norm1.weight") for name in weights)):
        at = f"encoder.layer.{block}"
        attended = graph.attention(graph.norm(x, f"{at}.norm1"), f"{at}.attention.attention")
        x = graph.residual(x, attended, f"{at}.attention.output.dense", f"{at}.layer_scale1")
        hidden = graph.linear(graph.norm(x, f"{at}.norm2"), f"{at}.mlp.fc1")
        hidden = graph.op("Gelu", hidden, domain="com.microsoft")
        x = graph.residual(x, hidden, f"{at}.mlp.fc2", f"{at}.layer_scale2")
    graph.nodes.append(helper.make_node("Identity", [graph.norm(x, "layernorm")], ["tokens"]))
    pixels = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, "height", "width"])
    tokens = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, "count", graph.width])
    return helper.make_model(
        helper.make_graph(graph.nodes, "dinov2", [pixels], [tokens], graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)],
        ir_version=_IR_VERSION,
    )


class _Graph:
    """Collects nodes. Each method adds a layer, and returns the name of its output."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self.width = len(weights["layernorm.weight"])
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input is the name of a tensor, or else a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def embeddings(self, pixels: str) -> str:
        """The class token and the patches, with position embeddings resized to the picture."""
        kernel, bias = self._layer("embeddings.patch_embeddings.projection")
        patches = self.op("Conv", pixels, kernel, bias, strides=kernel.shape[2:])
        positions = self._weights["embeddings.position_embeddings"]
        side = math.isqrt(positions.shape[1] - 1)
        grid = positions[0, 1:].T.reshape(1, self.width, side, side)
        # Resizing is linear and separable. As two products it takes 1 ms instead of 30.
        rows, columns = (self._resampling(patches, axis, side) for axis in (2, 3))
        resized = self.op("MatMul", self.op("MatMul", rows, grid), self.op("Transpose", columns))
        flat = self.op("Reshape", self.op("Add", patches, resized), [1, self.width, -1])
        first = self._weights["embeddings.cls_token"] + positions[:, :1]
        return self.op("Concat", first, self.op("Transpose", flat, perm=[0, 2, 1]), axis=1)

    def norm(self, x: str, layer: str) -> str:
        return self.op("LayerNormalization", x, *self._layer(layer), epsilon=1e-6)

    def attention(self, x: str, layer: str) -> str:
        parts = [self.linear(x, f"{layer}.{part}") for part in ("query", "key", "value")]
        heads = self.width // _HEAD_WIDTH
        return self.op("MultiHeadAttention", *parts, num_heads=heads, domain="com.microsoft")

    def residual(self, x: str, branch: str, layer: str, scale: str) -> str:
        scaled = self.op("Mul", self.linear(branch, layer), self._weights[f"{scale}.lambda1"])
        return self.op("Add", x, scaled)

    def linear(self, x: str, layer: str) -> str:
        weight, bias = self._layer(layer)
        steps = np.abs(weight).max(axis=1).clip(1e-12) / np.float32(_MAX_WEIGHT)
        levels = np.round(weight.T / steps).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, levels, steps, "", bias, domain="com.microsoft")

    def _resampling(self, like: str, axis: int, length: int) -> str:
        """The matrix that interpolates `length` values to as many as `like` has along `axis`."""
        count = self.op("Shape", like, start=axis, end=axis + 1)
        shape = self.op("Concat", count, [length], axis=0)
        return self.op("Resize", np.eye(length, dtype=np.float32), "", "", shape, mode="cubic")

    def _layer(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
