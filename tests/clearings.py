"""Clearings planted into a real scene, from its own pixels of open land."""

import numpy as np
import rasterio
from scipy.ndimage import binary_dilation, binary_erosion

FOREST, OPEN_LAND = 2, (1, 3, 8)


def plant(folder, scene, path, seed, count=12):
    """Write a Slovenian scene with clearings of 9 to 49 pixels, and give the mask of those.

    Each is a copy of a patch that the reference calls open land, whatever it looks like.
    """
    with rasterio.open(folder / "reference.tif") as source:
        reference = source.read(1)
    with rasterio.open(folder / f"scene_{scene}.tif") as source:
        values, profile, names = source.read(), source.profile, source.descriptions
    rng, planted = np.random.default_rng(seed), np.zeros(reference.shape, bool)
    for _ in range(count):
        radius = rng.uniform(1.5, 4)
        disc = np.hypot(*np.mgrid[-4:5, -4:5]) <= radius
        free = (reference == FOREST) & ~binary_dilation(planted, iterations=2)
        target, donor = (
            tuple((rng.choice(np.argwhere(binary_erosion(land, disc))) + np.argwhere(disc) - 4).T)
            for land in (free, np.isin(reference, OPEN_LAND))
        )
        values[:, *target] = values[:, *donor]
        planted[target] = True
    with rasterio.open(path, "w", **profile) as out:
        out.write(values)
        out.descriptions = names
    return planted
