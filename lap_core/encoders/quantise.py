"""Rewrites a transformer's linear layers to multiply in 8 bits, without any real footage.

Fixed activation ranges need calibration on frames like the user's. Here every token is scaled by
its own peak at run time, so generated pictures are enough: they only even out the channels.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from lap_core.encoders.openvino_runtime import ops, ov
from lap_core.timeline import Array

Node = Any

_GELU_FLOOR = -0.17


@dataclass(frozen=True)
class _Channels:
    """What each input channel of a layer held on the generated pictures. Shapes: (C,)."""

    low: Array
    mean: Array
    high: Array


@dataclass(frozen=True)
class _Codes:
    """A layer's input as `codes * peak * step + offset`, with a peak per token."""

    codes: Node
    peak: Node
    step: Array
    offset: Array


def generated_pictures(size: tuple[int, int], count: int, seed: int) -> Iterator[Array]:
    """Overlapping shapes of all sizes, which have the statistics of photographs."""
    rng = np.random.default_rng(seed)
    side = 2 * max(size)
    for _ in range(count):
        canvas = np.full((side, side, 3), rng.uniform(0, 255), np.float32)
        saturation = rng.uniform(0, 60)
        radii = rng.uniform(4, 16) / np.sqrt(1 - rng.random(rng.integers(20, 1500)))
        for radius in np.sort(np.minimum(radii, side / 2))[::-1]:
            colour = (rng.uniform(0, 255) + rng.normal(0, saturation, 3)).tolist()
            centre, extent = rng.uniform(0, side, 2), radius * rng.uniform(0.4, 3, 2)
            box = (centre.tolist(), extent.tolist(), rng.normal(0, 20))
            if rng.random() < 0.5:
                cv2.ellipse(canvas, box, colour, -1)
            else:
                cv2.fillConvexPoly(canvas, cv2.boxPoints(box).astype(np.int32), colour)
        small = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
        soft = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.3, 1.5)) * rng.uniform(0.4, 1.1)
        yield np.clip(soft + rng.normal(0, rng.uniform(0, 5), soft.shape), 0, 255).astype(np.uint8)


def quantise(model: Any, pictures: Array) -> Any:
    """A copy of an OpenVINO model in which the layers that see every token use int8."""
    model = model.clone()
    layers = [node for node in model.get_ordered_ops() if _is_linear_over_tokens(node)]
    encoded: dict[str, _Codes] = {}  # queries, keys and values share one input
    for layer, channels in zip(layers, _observe(model, layers, pictures), strict=True):
        source = layer.input_value(0)
        key = f"{source.get_node().get_name()}:{source.get_index()}"
        if key not in encoded:
            encoded[key] = _encode(source, channels)
        _replace(layer, encoded[key], channels.mean)
    return model


def _is_linear_over_tokens(node: Node) -> bool:
    return bool(
        node.get_type_name() == "MatMul"
        and node.get_attributes() == {"transpose_a": False, "transpose_b": True}
        and node.input_value(1).get_node().get_type_name() == "Constant"
        and len(node.get_input_shape(1)) == 2
        and node.get_input_partial_shape(0).is_static
        and np.prod(list(node.get_input_shape(0))[:-1]) > 1
    )


def _observe(model: Any, layers: list[Node], pictures: Array) -> list[_Channels]:
    if not layers:
        return []
    tapped = ov.Model([layer.input_value(0) for layer in layers], model.get_parameters())
    run = ov.Core().compile_model(tapped.clone(), "CPU")
    seen: list[list[Array]] = [[] for _ in layers]
    for picture in pictures:
        for summaries, inputs in zip(seen, run(picture[None]).to_tuple(), strict=True):
            tokens = inputs.reshape(-1, inputs.shape[-1])
            summaries.append(np.stack([tokens.min(0), tokens.mean(0), tokens.max(0)]))
    stacked = (np.stack(summaries, axis=1) for summaries in seen)
    return [_Channels(low.min(0), mean.mean(0), high.max(0)) for low, mean, high in stacked]


def _encode(source: Node, channels: _Channels) -> _Codes:
    """Part of each channel's range moves into the weights, as in SmoothQuant (Xiao et al. 2023)."""
    if source.get_node().get_type_name() == "Gelu":  # nearly one-sided: use all 256 codes above
        offset, reach, power = np.full_like(channels.low, _GELU_FLOOR), channels.high, 0.5
        lowest, highest = 0, 255
    else:
        offset, reach = (channels.high + channels.low) / 2, (channels.high - channels.low) / 2
        lowest, highest, power = -128, 127, 0.75
    spread = np.maximum(reach, max(np.median(reach), 1e-3)) ** power
    evened = ops.add(ops.multiply(source, _constant(1 / spread)), _constant(-offset / spread))
    peak = ops.reduce_max(ops.abs(evened) if lowest else evened, [-1], keep_dims=True)
    peak = ops.add(peak, _constant(1e-6))
    limits = map(_constant, (lowest / highest, 1, lowest, highest))
    codes = ops.fake_quantize(ops.divide(evened, peak), *limits, levels=256)
    return _Codes(codes, peak, spread / highest, offset)


def _replace(layer: Node, inputs: _Codes, mean_input: Array) -> None:
    weights = layer.input_value(1).get_node().get_data()  # (out, in)
    scaled = weights * inputs.step
    steps = np.abs(scaled).max(axis=1, keepdims=True).clip(1e-12) / _largest_weight()
    codes = np.round(scaled / steps).astype(np.int8)
    product = ops.multiply(_product(inputs.codes, codes, steps), inputs.peak)
    # This restores the offset, and cancels the weights' rounding error on the mean input.
    bias = weights @ mean_input - (codes * steps) @ ((mean_input - inputs.offset) / inputs.step)
    layer.output(0).replace(ops.add(product, _constant(bias)).output(0))


def _product(inputs: Node, codes: Array, steps: Array) -> Node:
    rounded = ops.multiply(ops.convert(ops.constant(codes), "f32"), _constant(steps))
    return ops.matmul(inputs, rounded, False, True)


@cache
def _largest_weight() -> int:
    """Processors without VNNI add pairs of products in 16 bits, which 8-bit weights overflow."""
    ones = np.ones((64, 64), np.float32)
    source = ops.parameter([1, *ones.shape], np.float32)
    inputs = ops.fake_quantize(source, *map(_constant, (0, 1, 0, 255)), levels=256)
    product = _product(inputs, (127 * ones).astype(np.int8), ones[:, :1])
    [found] = ov.Core().compile_model(ov.Model([product], [source]), "CPU")(ones[None]).values()
    return 127 if np.allclose(found, 255 * 127 * len(ones), rtol=0.01) else 63


def _constant(values: Array | float) -> Node:
    return ops.constant(np.asarray(values, np.float32))
