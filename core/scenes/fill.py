"""Nodata that shows only when a scene's bands are seen together."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ..raster.collar import Collar, find_collar
from ..raster.source import Raster
from .scene import Channel, Scene

_VISIBLE = ("red", "green", "blue")
_INFRARED = ("rededge", "nir", "swir1", "swir2")


def with_true_zeros(scene: Scene) -> Scene:
    """Keep the zeros of water in the infrared, in files that declare 0 as nodata."""
    channels = scene.channels
    witness = next((c for c in channels if c.role in _VISIBLE), channels[0])
    is_unnamed = 4 <= len(channels) <= 7 and not any(c.name or c.role for c in channels)

    def may_be_zero(channel: Channel) -> bool:
        raster = channel.raster
        return (
            (channel.number >= 4 if is_unnamed else channel.role in _INFRARED)
            and channel is not witness
            and raster.dataset.nodatavals[channel.number - 1] == 0
            and channel.offset == raster.dataset.offsets[channel.number - 1] == 0
            and raster.grid == witness.raster.grid
        )

    where = witness.raster, witness.number
    kept = (replace(c, zero_where=where) if may_be_zero(c) else c for c in channels)
    return replace(scene, channels=tuple(kept))


def with_collar(scene: Scene) -> Scene:
    """Find the fill that band files share, as it would be found in one file of them all."""
    by_grid = defaultdict(list)
    for channel in scene.channels:
        raster = channel.raster
        # Other layers, such as distances and masks, may well all be 0 in a corner.
        is_band = (
            channel.quantity in ("reflectance", "radar") or "int16" in raster.dataset.dtypes[0]
        )
        if is_band and raster.dataset.count == 1 and not (raster.declares_nodata or channel.lookup):
            by_grid[raster.grid].append(raster)
    shared: dict[Raster, tuple[Collar, tuple[Raster, ...]]] = {}
    for rasters in by_grid.values():
        if len(rasters) > 1 and (collar := _shared_collar(rasters)):
            shared |= dict.fromkeys(rasters, (collar, tuple(rasters)))
    return replace(
        scene, channels=tuple(replace(c, collar=shared.get(c.raster)) for c in scene.channels)
    )


def _shared_collar(rasters: list[Raster]) -> Collar | None:
    first = rasters[0]
    return find_collar(
        lambda window, shape: np.array(
            [raster.read_stored(window, 1, shape)[0] for raster in rasters]
        ),
        first.grid.window,
        first.dataset.dtypes[0],
        len(rasters),
        lossy=first.is_lossy,
    )
