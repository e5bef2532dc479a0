"""Large inputs from real pixels: the North Carolina scene, turned and laid side by side.

Noise in the low bits gives the values the entropy of a 12-bit sensor, so that they compress no
better than real ones. The second season reuses other bands, and the DEM is a sum of waves.
"""

from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import shapely
from affine import Affine
from rasterio.windows import Window

from landweave.core.arrays import Array

ENV = Path(__file__).resolve().parents[1] / ".env"
NORTH_CAROLINA = ENV / "north-carolina"
DATA = ENV.parents[1] / "shared" / "data"
CRS = "EPSG:32617"
TRANSFORM = Affine(30, 0, 400_000, 0, -30, 4_200_000)
_PATCH = 384
_WINDOW = Window(50, 30, _PATCH, _PATCH)


def scene(side: int) -> Path:
    """A folder with summer.tif, winter.tif, dem.tif, reference.tif and samples.gpkg."""
    folder = ENV / "bench" / str(side)
    if (folder / "samples.gpkg").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    with rasterio.open(NORTH_CAROLINA / "landsat_multiband.tif") as image:
        bands = image.read(window=_WINDOW).clip(1, 255)
    random = np.random.default_rng(0)
    mosaic = _laid_out(np.concatenate([bands, _strata()]).astype(np.uint16), side, random)
    for name, chosen in (("summer", [0, 1, 2, 3]), ("winter", [1, 2, 4, 3])):
        values = mosaic[chosen] * 16 + random.integers(16, size=(4, side, side), dtype=np.uint16)
        write(folder / f"{name}.tif", values, ("blue", "green", "red", "nir"))
    axis = np.arange(side, dtype=np.float32)
    waves = sum(
        length / 3 * np.outer(np.sin(axis / length), np.cos(axis / length / 1.3))
        for length in (7, 40, 300)
    )
    write(folder / "dem.tif", (1500 + waves)[None].astype(np.int16), ("elevation",))
    write(folder / "reference.tif", mosaic[5:].astype(np.uint8), ("class",))
    rows, cols = random.integers(side, size=(2, min(8512, side * 2)))
    write_points(folder / "samples.gpkg", rows, cols, mosaic[5, rows, cols])
    return folder


def class_mosaic(side: int) -> Array:
    """The reference map alone."""
    return _laid_out(_strata(), side, np.random.default_rng(0))[0]


def _strata() -> Array:
    with rasterio.open(NORTH_CAROLINA / "strata.tif") as strata:
        return strata.read(window=_WINDOW).clip(1, 7).astype(np.uint8)


def _laid_out(patch: Array, side: int, random: np.random.Generator) -> Array:
    turns = random.integers(4, size=(side // _PATCH + 1,) * 2)
    return np.block([[np.rot90(patch, k, (1, 2)) for k in row] for row in turns])[:, :side, :side]


def write_points(
    path: Path,
    rows: Array,
    cols: Array,
    labels: Array,
    transform: Affine = TRANSFORM,
    crs: str = CRS,
) -> None:
    points = shapely.to_wkb(shapely.points(*(transform @ (cols + 0.5, rows + 0.5))))
    pyogrio.raw.write(path, points, [np.int32(labels)], ["class"], geometry_type="Point", crs=crs)


def write(path: Path, values: Array, names: tuple[str, ...], transform: Affine = TRANSFORM) -> None:
    count, height, width = values.shape
    layout = {"tiled": True, "compress": "deflate", "predictor": 2, "zlevel": 1, "nodata": 0}
    with rasterio.open(
        path, "w", "GTiff", width, height, count, CRS, transform, values.dtype, **layout
    ) as out:
        out.write(values)
        out.descriptions = names
