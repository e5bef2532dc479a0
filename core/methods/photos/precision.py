"""Dense layers in three precisions. They are nine tenths of a transformer's work."""

import platform
from collections.abc import Callable
from typing import Any

import torch
from torch.nn.functional import linear

from .device import GPU

type Dense = Callable[[Any], Any]
type Precision = Callable[[Any, Any], Dense]
"""Makes a layer from its weights and biases."""

_STEPS = 126  # with all eight bits, sums would overflow on processors without VNNI
_TOKENS = 196  # the number of rows for which weights are laid out; any other works too
_X86 = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()


def float32(weight: Any, bias: Any) -> Dense:
    return lambda tokens: linear(tokens, weight, bias)


def bfloat16(weight: Any, bias: Any) -> Dense:
    """Make a layer that is four times as fast, on processors that have these instructions."""
    operations = torch.ops.mkldnn
    weights = operations._reorder_linear_weight(weight.bfloat16(), _TOKENS), bias.bfloat16()
    return lambda tokens: operations._linear_pointwise(tokens.bfloat16(), *weights, "none", [], "")


def int8(weight: Any, bias: Any) -> Dense:
    """Make a layer for x86 that multiplies bytes.

    Each token is scaled by its own range. That keeps the vectors close to the exact ones, and
    independent of the other photos in their batch.
    """
    scales = weight.abs().amax(1).clamp(1e-12) / 127
    rounded = (weight / scales[:, None]).round()
    packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
    weights = packed, scales, torch.zeros(len(weight), dtype=torch.int64)
    offsets = torch.stack([-rounded.sum(1) * scales, bias])
    unscaled = 1.0, 0, torch.float32, "none", list[float](), ""

    def layer(tokens: Any) -> Any:
        rows = tokens.flatten(0, -2)
        low = rows.amin(1, keepdim=True)
        high = rows.amax(1, keepdim=True)
        step = ((high - low) / _STEPS).clamp(1e-12)
        zero = (-low / step).round()
        whole = (rows * (1 / step)).add_(zero + 0.5).to(torch.int8).view(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(whole, 1.0, 0, *weights, None, *unscaled)
        product.mul_(step).addmm_(torch.cat([zero * step, torch.ones_like(step)], 1), offsets)
        return product.unflatten(0, tokens.shape[:-1])

    return layer


def first_supported(*wanted: Precision) -> Precision:
    """Choose the first that this processor has instructions for, or else float32."""
    if GPU or not _X86:
        return float32
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
    return next((one for one in wanted if one is not bfloat16 or has_bfloat16), float32)
