"""Turn a product's numbers into reflectance, kelvin or embeddings."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

import numpy as np

from ..arrays import Array
from ..raster.source import UnreadableError
from .products import Product
from .scene import Channel, Scene

_PLAUSIBLE = {"reflectance": (-0.1, 1.6), "thermal": (170, 400)}
_LEAST_NUMBER = 2  # a typical value below this is a reflectance already


def scaled(scene: Scene, metadata: Path | bytes | None) -> Scene:
    """Give each band its product's scale and fill values, unless its file has a scale itself."""
    product = scene.product
    if not product:
        return scene
    scale, offset, notes = product.scale, product.offset, list(scene.notes)
    if product.offset_since:
        scale, offset, reason = _baseline_scale(scene, product, metadata)
        notes.append(reason)
    rules = {"reflectance": (scale, offset), "thermal": (product.thermal[0], product.thermal[1])}
    for quantity, rule in rules.items():
        channels = [channel for channel in scene.channels if channel.quantity == quantity]
        if rule != (1, 0) and channels and _is_rescaled(scene, channels, *rule):
            rules[quantity] = 1, 0
            notes.append(f"its {quantity} values were converted already")
    channels = [_channel(c, product, *rules.get(c.quantity, (1, 0))) for c in scene.channels]
    return replace(scene, channels=tuple(channels), notes=tuple(notes))


def _channel(channel: Channel, product: Product, scale: float, offset: float) -> Channel:
    dataset, at = channel.raster.dataset, channel.number - 1
    dtype = np.dtype(dataset.dtypes[at])
    if channel.quantity not in (product.quantity, "thermal"):  # such as an NDVI among the bands
        return channel
    is_converted = (scale, offset) == (1, 0) and product.dtype not in (None, dtype.name)
    fill = () if is_converted else tuple(v for v in product.fill if v != dataset.nodatavals[at])
    if (dataset.scales[at], dataset.offsets[at]) != (1, 0):
        return replace(channel, fill=fill)
    if product.signed_square and dtype.name == product.dtype:
        numbers = np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1) / product.signed_square
        return replace(channel, fill=fill, lookup=tuple((numbers * abs(numbers)).tolist()))
    if product.full_range and dtype.kind == "u" and channel.quantity == "reflectance":
        scale = 1 / np.iinfo(dtype).max
    return replace(channel, scale=scale, offset=offset, fill=fill)


def _is_rescaled(scene: Scene, channels: list[Channel], scale: float, offset: float) -> bool:
    """Tell whether someone has converted the numbers since the producer wrote them."""
    channel = next((c for c in channels if c.role == "nir"), channels[0])
    dtype = channel.raster.dataset.dtypes[channel.number - 1]
    if scene.product and scene.delivery and dtype == scene.product.dtype:
        return False
    numbers = _numbers(channel)
    if not numbers.size:
        return False
    typical, (low, high) = float(np.median(numbers)), _PLAUSIBLE[channel.quantity]
    return dtype == "uint8" or typical < _LEAST_NUMBER or not low < typical * scale + offset < high


def _numbers(channel: Channel) -> Array:
    numbers = channel.raster.sample(channel.number)
    return numbers[numbers != 0]


def _baseline_scale(
    scene: Scene, product: Product, metadata: Path | bytes | None
) -> tuple[float, float, str]:
    """Find Sentinel-2's scale and offset, and say what told them."""
    if metadata is not None:
        return *_from_metadata(metadata), "the offset is that of its metadata"
    raster, (first_baseline, first_day) = scene.channels[0].raster, product.offset_since
    in_path = re.findall(r"MSIL\w\w_\d{8}T\d{6}_N(\d\d)(\d\d)_", raster.layer.path)
    baseline = raster.dataset.tags().get("PROCESSING_BASELINE") or ".".join([*in_path, ()][0])
    if baseline:
        offset = product.offset if baseline >= first_baseline else 0
        return product.scale, offset, f"the offset is that of baseline {baseline}"
    # Providers take the offset out of new scenes, and reprocessing has put it into old ones.
    numbers = np.concatenate([_numbers(channel) for channel in scene.channels[:4]])
    zero = -product.offset / product.scale
    darkest, brightest = np.quantile(numbers, [0.005, 0.995]) if numbers.size else (zero, zero)
    if is_too_dark(numbers, product):
        return product.scale, 0, "it has no metadata, and is too dark to hold an offset"
    if (scene.date or "") >= first_day:
        return product.scale, product.offset, "it has no metadata, so the offset is by its date"
    if darkest < 1.25 * zero and brightest > darkest + zero:
        return product.scale, product.offset, "it has no metadata, and its pixels show an offset"
    return product.scale, 0, "it has no metadata, and by its date it has no offset"


def is_too_dark(numbers: Array, product: Product) -> bool:
    """Tell numbers that cannot hold their product's offset, as many would be well below zero."""
    zero = -product.offset / product.scale
    return bool(numbers.size and np.quantile(numbers, 0.005) < 0.9 * zero)


def _from_metadata(metadata: Path | bytes) -> tuple[float, float]:
    text = metadata.read_bytes() if isinstance(metadata, Path) else metadata
    try:
        root = ElementTree.fromstring(text)  # noqa: S314  # nosec B314
        # Products before 2018 put L2A_ before these names. All bands have the same offset.
        tags = {element.tag.removeprefix("L2A_"): element.text or "" for element in root.iter()}
        quantum = float(tags.get("BOA_QUANTIFICATION_VALUE") or tags["QUANTIFICATION_VALUE"])
        offset = float(tags.get("BOA_ADD_OFFSET") or tags.get("RADIO_ADD_OFFSET") or 0)
        return 1 / quantum, offset / quantum
    except (ElementTree.ParseError, KeyError, ValueError, ZeroDivisionError):
        raise UnreadableError("its metadata is damaged: download it again") from None
