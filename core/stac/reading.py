"""Read the copies of an item's files as a scene of its product."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..catalogue import Layer
from ..raster.grid import Grid
from ..raster.source import Raster
from ..scenes.channels import quantity_of
from ..scenes.products import MASK_RULES, Product
from ..scenes.scaling import is_too_dark, scaled
from ..scenes.scene import Channel, CloudMask, Scene
from .copies import Copy
from .datasets import MASK, Dataset
from .items import Item
from .web import FetchError

WITNESS = "red"
"""The band that shows whether a Sentinel-2 scene's numbers hold an offset."""
_DARK_IN_RED = (4, 6)  # vegetation and water, in the scene classification
_LEAST_DARK = 0.02  # of the area
_SAMPLE = 512  # pixels a side


def open_copy(item: Item, band: str, copy: Copy, dataset: Dataset) -> Raster:
    """Open a copy with its product's nodata, which some providers' files do not declare."""
    nodata = ((1, dataset.nodata, dataset.nodata),)
    return Raster(Layer(str(copy.path), f"{item.id} {band}", nodata=nodata))


def mask_of(raster: Raster, dataset: Dataset) -> CloudMask:
    return CloudMask(raster, (1,), MASK_RULES[str(dataset.mask_rule)])


def scene_of(
    item: Item, rasters: Mapping[str, Raster], bands: list[str], dataset: Dataset, area: Grid
) -> Scene:
    """Make the scene that a folder with the same files would give."""
    channels = []
    for band in (band for band in bands if band in rasters):
        role = band if dataset.kind == "optical" else None
        channels.append(Channel(rasters[band], 1, band, role, quantity_of(role) or dataset.kind))
    mask = mask_of(rasters[MASK], dataset) if MASK in rasters else None
    scene = Scene(item.id, tuple(channels), item.date, mask, item.product, delivery=item.id)
    if not item.product:
        return scene
    offset = _offset_shown(rasters, item.product, area) if item.offset is None else item.offset
    product = replace(item.product, offset=offset, offset_since=())
    return scaled(replace(scene, product=product), None)


def _offset_shown(rasters: Mapping[str, Raster], product: Product, area: Grid) -> float:
    """Tell the offset by the darkest pixels, which works only where some ground is dark."""
    if is_too_dark(_sample(rasters[WITNESS], area), product):
        return 0.0
    dark = np.isin(_sample(rasters[MASK], area), _DARK_IN_RED)
    if dark.size and dark.mean() >= _LEAST_DARK:
        return product.offset
    raise FetchError("neither its record nor its pixels tell whether its numbers hold an offset")


def _sample(raster: Raster, area: Grid) -> Array:
    window = area.footprint_in(raster.grid)
    shape = min(window.height, _SAMPLE), min(window.width, _SAMPLE)
    numbers, valid = raster.read_stored(window, 1, shape)
    return numbers[valid]
