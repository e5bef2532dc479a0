"""What the table's jobs need besides a scene. Each is made once, beside the scene."""

from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import shapely
from affine import Affine
from rasterio.enums import Resampling
from scenes import CRS, TRANSFORM, scene, write

from landweave.core.arrays import Array

_BLOCK = 150  # metres between streets


def layers(side: int) -> Path:
    """Add two more maps, a coarse band, a polygon for every 400 pixels, and lines between some."""
    folder = scene(side)
    if (folder / "zones.gpkg").exists():
        return folder
    with (
        rasterio.open(folder / "reference.tif") as first,
        rasterio.open(folder / "winter.tif") as winter,
    ):
        classes = first.read()
        band = winter.read(3, out_shape=(side // 4,) * 2, resampling=Resampling.average)
    for axis in (1, 2):
        write(folder / f"moved{axis}.tif", np.roll(classes, 2, axis), ("class",))
    write(folder / "thermal.tif", band[None], ("thermal",), TRANSFORM @ Affine.scale(4))
    random, centres = np.random.default_rng(0), _centres(side, 20)
    zones = shapely.buffer(centres, random.uniform(100, 300, len(centres)), quad_segs=3)
    starts = shapely.get_coordinates(centres[::100])[:, None]
    walks = starts + random.normal(0, 300, (len(starts), 20, 2)).cumsum(axis=1)
    _write_shapes(folder / "lines.gpkg", shapely.linestrings(walks))
    _write_shapes(folder / "zones.gpkg", zones)
    return folder


def corrections(side: int) -> Path:
    """Make a polygon with a class for every 40,000 pixels."""
    if not (path := scene(side) / "corrections.gpkg").exists():
        shapes = shapely.buffer(_centres(side, 200), 600, quad_segs=3)
        _write_shapes(path, shapes, {"class": np.arange(len(shapes), dtype=np.int32) % 7 + 1})
    return path


def crowded_zones(side: int, count: int) -> Path:
    """Make zones of twelve corners, ten pixels apart."""
    if not (path := scene(side) / f"{count}.gpkg").exists():
        _write_shapes(path, shapely.buffer(_centres(side, 10)[:count], 140, quad_segs=3))
    return path


def town(side: int) -> tuple[Path, Path]:
    """Make crooked streets, with a block for every 4,096 pixels, and the town's outline."""
    roads, outline = (scene(side) / f"{name}.gpkg" for name in ("streets", "town"))
    if not outline.exists():
        count = side // 64 + 1
        corners = np.mgrid[:count, :count].T * _BLOCK + TRANSFORM @ (0, side)
        corners = corners + np.random.default_rng(0).normal(0, _BLOCK / 10, corners.shape)
        ends = [np.stack([own[:-1], own[1:]], axis=2) for own in (corners, corners.swapaxes(0, 1))]
        lines = shapely.linestrings(np.concatenate(ends).reshape(-1, 2, 2))
        _write_shapes(roads, lines, {"highway": np.full(len(lines), "residential", object)})
        _write_shapes(outline, [shapely.box(*shapely.total_bounds(lines))])
    return roads, outline


def dated_scenes(side: int) -> Path:
    """Make a folder of twelve scenes and their masks, with a third of each under cloud."""
    folder, random = scene(side) / "dated", np.random.default_rng(0)
    if (folder / "cloud_20210721.tif").exists():
        return folder
    folder.mkdir(exist_ok=True)
    with rasterio.open(scene(side) / "summer.tif") as image:
        values, names = image.read(), image.descriptions
    for day in range(10, 22):
        write(folder / f"scene_202107{day}.tif", np.roll(values, day, axis=1), names)
        cloud = (random.random((1, side // 64, side // 64)) < 1 / 3).repeat(64, 1).repeat(64, 2)
        write(folder / f"cloud_202107{day}.tif", cloud.astype(np.uint8), ("cloud",))
    return folder


def _centres(side: int, step: int) -> Array:
    places = np.mgrid[step // 2 : side : step, step // 2 : side : step]
    return shapely.points(*(TRANSFORM @ places.reshape(2, -1)))


def _write_shapes(path: Path, shapes: Array, fields: dict[str, Array] | None = None) -> None:
    fields, layer = fields or {}, {"geometry_type": shapes[0].geom_type, "crs": CRS}
    pyogrio.raw.write(path, shapely.to_wkb(shapes), [*fields.values()], [*fields], **layer)
