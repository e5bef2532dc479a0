"""The image and text towers of CLIP and SigLIP, straight from their published weights.

OpenCLIP runs every other model. These two are written out because importing it takes longer than
labelling fifty photos, and because their dense layers can then run in a lower precision.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.nn.functional import (
    conv2d,
    gelu,
    layer_norm,
    linear,
    scaled_dot_product_attention,
    silu,
)

from .precision import Precision

type Weights = Mapping[str, Any]
type Tower = Callable[[Any], Any]

_LAYERS, _HEAD_WIDTH = 12, 64
_QUICK_GELU = 1.702
_ALL, _FIRST, _LAST = slice(None), slice(1), slice(-1, None)

# Some towers have values that are too uneven for bytes, so only these layouts are converted.
_CLIP_IMAGE = {"image_size": 224, "layers": 12, "width": 768, "patch_size": 32}
_CLIP_TEXT = {"context_length": 77, "width": 512, "heads": 8, "layers": 12}
_SIGLIP_IMAGE = {
    "image_size": 224,
    "timm_model_name": "vit_base_patch16_siglip_224",
    "timm_model_pretrained": False,
    "timm_pool": "map",
    "timm_proj": "none",
}
_SIGLIP_TEXT = {
    "context_length": 64,
    "width": 768,
    "heads": 12,
    "layers": 12,
    "no_causal_mask": True,
    "proj_bias": True,
    "pool_type": "last",
    "norm_kwargs": {"eps": 1e-6},
}
_OF_WORDS = ("vocab_size", "hf_tokenizer_name", "tokenizer_kwargs")


def is_clip(layout: Mapping[str, Any]) -> bool:
    """Tell whether an OpenCLIP configuration is that of CLIP's ViT-B/32."""
    plain = layout.get("quick_gelu") and not layout.get("custom_text")
    return bool(plain and layout["vision_cfg"] == _CLIP_IMAGE and _text(layout) == _CLIP_TEXT)


def is_siglip(layout: Mapping[str, Any]) -> bool:
    """Tell whether it is that of the ViT-B/16 of SigLIP or SigLIP 2."""
    texts = _SIGLIP_TEXT, _SIGLIP_TEXT | {"act_kwargs": {"approximate": "tanh"}}
    plain = layout.get("custom_text") and not layout.get("quick_gelu")
    return bool(plain and layout["vision_cfg"] == _SIGLIP_IMAGE and _text(layout) in texts)


def _text(layout: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in layout["text_cfg"].items() if key not in _OF_WORDS}


class _Style(NamedTuple):
    """How a transformer's blocks are named and what they do."""

    parts: Sequence[str]
    epsilon: float
    activation: Tower = gelu
    gain: float = 1
    """The activation's input is multiplied by this, and its output divided."""
    causal: bool = False


_OPEN_CLIP = ("ln_1.", "attn.in_proj_", "attn.out_proj.", "ln_2.", "mlp.c_fc.", "mlp.c_proj.")
_TIMM = ("norm1.", "attn.qkv.", "attn.proj.", "norm2.", "mlp.fc1.", "mlp.fc2.")
_CLIP = _Style(_OPEN_CLIP, 1e-5, partial(silu, inplace=True), _QUICK_GELU)
_SIGLIP = _Style(_TIMM, 1e-6)


def clip_image(weights: Weights, precision: Precision) -> Tower:
    own = _below(weights, "visual.")
    patches, first, places = (
        own[name] for name in ("conv1.weight", "class_embedding", "positional_embedding")
    )
    before, after = (_norm(own, name, _CLIP) for name in ("ln_pre.", "ln_post."))
    blocks = _transformer(_below(own, "transformer.resblocks."), _CLIP, precision, _FIRST)
    projection = own["proj"]

    def tower(photos: Any) -> Any:
        tokens = conv2d(photos, patches, stride=32).flatten(2).transpose(1, 2)
        tokens = torch.cat([first.expand(len(tokens), 1, -1), tokens], 1) + places
        return after(blocks(before(tokens)))[:, 0] @ projection

    return tower


def siglip_image(weights: Weights, precision: Precision) -> Tower:
    own = _below(weights, "visual.trunk.")
    patches, places = _pair(own, "patch_embed.proj."), own["pos_embed"]
    blocks = _transformer(_below(own, "blocks."), _SIGLIP, precision, _ALL)
    after, pool_norm = (_norm(own, name, _SIGLIP) for name in ("norm.", "attn_pool.norm."))
    query = linear(own["attn_pool.latent"], *_pair(own, "attn_pool.q."))
    into = precision(*_pair(own, "attn_pool.kv."))
    out, up, down = (_pair(own, f"attn_pool.{name}.") for name in ("proj", "mlp.fc1", "mlp.fc2"))

    def tower(photos: Any) -> Any:
        tokens = conv2d(photos, *patches, stride=16).flatten(2).transpose(1, 2) + places
        keys, values = into(after(blocks(tokens))).chunk(2, -1)
        pooled = linear(_attention(query.expand(len(keys), 1, -1), keys, values)[:, 0], *out)
        return pooled + linear(gelu(linear(pool_norm(pooled), *up)), *down)

    return tower


def clip_text(weights: Weights, precision: Precision) -> Tower:
    """Make a tower for one sentence with no padding, which its last token could not see anyway."""
    style = _CLIP._replace(causal=True)
    return _text_tower(weights, style, precision, (weights["text_projection"].T,))


def siglip_text(weights: Weights, precision: Precision, layout: Mapping[str, Any]) -> Tower:
    own = _below(weights, "text.")
    activation = partial(gelu, **layout["text_cfg"].get("act_kwargs", {}))
    style = _SIGLIP._replace(parts=_OPEN_CLIP, activation=activation)
    return _text_tower(own, style, precision, _pair(own, "text_projection."))


def _text_tower(own: Weights, style: _Style, precision: Precision, out: Sequence[Any]) -> Tower:
    words, places = own["token_embedding.weight"], own["positional_embedding"]
    blocks = _transformer(_below(own, "transformer.resblocks."), style, precision, _LAST)
    after = _norm(own, "ln_final.", style)
    return lambda ids: linear(after(blocks(words[ids] + places[: ids.shape[1]]))[:, 0], *out)


def _transformer(own: Weights, style: _Style, precision: Precision, read: slice) -> Tower:
    """Build the blocks. The last one works only on the tokens that will be `read`."""
    kept = [*[_ALL] * (_LAYERS - 1), read]
    blocks = [_block(_below(own, f"{n}."), style, precision, kept[n]) for n in range(_LAYERS)]

    def transformer(tokens: Any) -> Any:
        for block in blocks:
            tokens = block(tokens)
        return tokens

    return transformer


def _block(own: Weights, style: _Style, precision: Precision, kept: slice) -> Tower:
    first, second = (_norm(own, name, style) for name in style.parts[::3])
    pairs = [_pair(own, name) for name in style.parts]
    if style.gain != 1:
        pairs[4] = pairs[4][0] * style.gain, pairs[4][1] * style.gain
        pairs[5] = pairs[5][0] / style.gain, pairs[5][1]
    into, out, up, down = (precision(*pairs[part]) for part in (1, 2, 4, 5))
    causal = style.causal and kept == _ALL  # the last token sees all others

    def block(tokens: Any) -> Any:
        queries, keys, values = into(first(tokens)).chunk(3, -1)
        tokens = tokens[:, kept] + out(_attention(queries[:, kept], keys, values, causal))
        return tokens + down(style.activation(up(second(tokens))))

    return block


def _attention(queries: Any, keys: Any, values: Any, causal: bool = False) -> Any:
    """Attend in float32, since PyTorch's own products in bfloat16 can be ten times slower."""
    heads = (
        part.float().unflatten(2, (-1, _HEAD_WIDTH)).transpose(1, 2)
        for part in (queries, keys, values)
    )
    return scaled_dot_product_attention(*heads, is_causal=causal).transpose(1, 2).flatten(2)


def _norm(own: Weights, name: str, style: _Style) -> Tower:
    weight, bias = _pair(own, name)
    return lambda tokens: layer_norm(tokens, weight.shape, weight, bias, style.epsilon)


def _pair(own: Weights, name: str) -> tuple[Any, Any]:
    return own[f"{name}weight"], own[f"{name}bias"]


def _below(weights: Weights, prefix: str) -> Weights:
    return {k.removeprefix(prefix): value for k, value in weights.items() if k.startswith(prefix)}
