"""CLIP's image tower with its matrix products in bytes, which x86 processors do twice as fast.

Each token is scaled by its own range. That keeps the vectors close to the exact ones, and
independent of the other photos in their batch.
"""

import platform
from collections.abc import Mapping
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention, silu

# Some towers have values that are too uneven for bytes, so no other is converted.
_MEASURED_ON = {"image_size": 224, "layers": 12, "width": 768, "patch_size": 32}
_STEPS = 126  # with all eight bits, sums would overflow on processors without VNNI
_QUICK_GELU = 1.702


def can_quantise(layout: Mapping[str, Any]) -> bool:
    x86 = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    return bool(x86 and layout["vision_cfg"] == _MEASURED_ON and layout.get("quick_gelu"))


def quantise(tower: Any) -> None:
    blocks = tower.transformer.resblocks
    with torch.no_grad():
        tower.transformer = torch.nn.Sequential(*(_Block(b, b is blocks[-1]) for b in blocks))


class _Linear:
    def __init__(self, weight: Any, bias: Any) -> None:
        self._scales = weight.abs().amax(1).clamp(1e-12) / 127
        whole = (weight / self._scales[:, None]).round()
        self._packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._offsets = torch.stack([-whole.sum(1) * self._scales, bias])

    def __call__(self, tokens: Any) -> Any:
        rows = tokens.flatten(0, -2)
        low = rows.amin(1, keepdim=True)
        high = rows.amax(1, keepdim=True)
        step = ((high - low) / _STEPS).clamp(1e-12)
        zero = (-low / step).round()
        whole = (rows * (1 / step)).add_(zero + 0.5).to(torch.int8).view(torch.uint8)
        weights = self._packed, self._scales, self._zeros
        unscaled = 1.0, 0, torch.float32, "none", list[float](), ""
        product = torch.ops.onednn.qlinear_pointwise(whole, 1.0, 0, *weights, None, *unscaled)
        product.mul_(step).addmm_(torch.cat([zero * step, torch.ones_like(step)], 1), self._offsets)
        return product.unflatten(0, tokens.shape[:-1])


class _Block(torch.nn.Module):
    def __init__(self, block: Any, last: bool) -> None:
        super().__init__()
        attention, up, down = block.attn, block.mlp.c_fc, block.mlp.c_proj
        self._norms = (block.ln_1, block.ln_2)
        self._heads = attention.num_heads
        self._kept = slice(1 if last else None)  # in the end, only the first token is read
        self._into = _Linear(attention.in_proj_weight, attention.in_proj_bias)
        self._out = _Linear(attention.out_proj.weight, attention.out_proj.bias)
        # QuickGELU is SiLU between two scalings.
        self._up = _Linear(up.weight * _QUICK_GELU, up.bias * _QUICK_GELU)
        self._down = _Linear(down.weight / _QUICK_GELU, down.bias)

    def forward(self, tokens: Any) -> Any:
        parts = self._into(self._norms[0](tokens)).unflatten(2, (3, self._heads, -1))
        queries, keys, values = parts.permute(2, 0, 3, 1, 4)
        heard = scaled_dot_product_attention(queries[:, :, self._kept], keys, values)
        tokens = tokens[:, self._kept] + self._out(heard.transpose(1, 2).flatten(2))
        return tokens + self._down(silu(self._up(self._norms[1](tokens)), inplace=True))
