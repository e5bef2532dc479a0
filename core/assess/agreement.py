"""How many maps agree at each pixel."""

import numpy as np

from ..arrays import Array, Bytes, Mask
from ..legends.legend import Legend
from ..raster.writer import Bands

_RAMP = ((200, 247, 30), (70, 226, 110), (40, 160, 170))  # red, green and blue, from few to all


def agreement(labels: Array, valid: Mask) -> Bytes:
    """Count the maps, which are the first axis, that give the commonest class."""
    return np.max(
        [((labels == voter) & valid).sum(axis=0, dtype=np.uint8) for voter in labels], axis=0
    )


def agreement_bands(maps: int) -> Bands:
    names = {n: f"{n} of {maps} agree" for n in range(2, maps)} | {
        1: "None agree",
        maps: "All agree",
    }
    ramp = [np.interp(range(maps), [0, (maps - 1) / 2, maps - 1], part) for part in _RAMP]
    colours = {n + 1: "#" + bytes(int(part[n]) for part in ramp).hex() for n in range(maps)}
    return Bands(["maps that agree"], Legend.named(names, colours))
