"""The labelled sets on which regional defaults are judged. They need ../shared/data."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyogrio
import rasterio
from scenes import DATA, NORTH_CAROLINA, write_points


class Labelled(NamedTuple):
    name: str
    images: list[Path]
    samples: Path
    reference: Path
    """A whole map, or test samples."""
    field: str = "class"
    unseen: bool = False
    """Whether it was set aside, so that no default was chosen on it."""
    shapes: Path | None = None
    """The map that shows what is thin, if `reference` has holes."""


def labelled_sets(out: Path, seed: int) -> Iterator[Labelled]:
    image, truth = [NORTH_CAROLINA / "landsat_multiband.tif"], NORTH_CAROLINA / "strata.tif"
    for kind in ("points", "polygons"):
        samples = NORTH_CAROLINA / f"landsat96_{kind}.shp"
        yield Labelled(f"North Carolina, {kind}", image, samples, truth, "id")

    series, whole = DATA / "slovenia-series", DATA / "slovenia/reference.tif"
    clear = [DATA / f"slovenia/scene_{n}.tif" for n in (1, 4, 5)]
    dates, rest = sorted(series.glob("ndvi_*.tif")), series / "reference.tif"
    for kind, file in (("points", "train_points.gpkg"), ("squares", "train.gpkg")):
        yield Labelled(f"Slovenia, {kind}", clear, series / file, rest, shapes=whole)
        yield Labelled(f"Slovenia series, {kind}", dates, series / file, rest, shapes=whole)

    for name in ("mato-grosso", "havelland", "rondonia", "leipzig", "trombetas", "fergana"):
        folder, unseen = DATA / name, name in ("leipzig", "trombetas", "fergana")
        files = sorted(folder.glob("*.tif")), folder / "train.gpkg", folder / "test.gpkg"
        yield Labelled(name.replace("-", " ").title(), *files, unseen=unseen)

    halves = _halves(DATA / "chiapas/samples.gpkg", out / "chiapas", seed)
    yield Labelled("Chiapas", [DATA / "chiapas/optical_1999.tif"], *halves, unseen=True)
    pines = DATA / "indian-pines"
    images, truth = [pines / "optical.tif", pines / "coarse.tif"], pines / "reference.tif"
    halves = _halves(pines / "samples.gpkg", out / "pines", seed)
    yield Labelled("Indian Pines, fields", images, *halves, unseen=True)
    points = _random_points(truth, out / "points.gpkg", 300, seed)
    yield Labelled("Indian Pines, points", images, points, truth, unseen=True)


def _halves(layer: Path, stem: Path, seed: int) -> tuple[Path, Path]:
    """Deal each class's polygons in turn to training and to testing."""
    meta, _, shapes, (codes,) = pyogrio.raw.read(layer, columns=["class"])
    order = np.random.default_rng(seed).permutation(len(codes))
    by_class = [order[codes[order] == code] for code in np.unique(codes)]
    files = stem.with_suffix(".train.gpkg"), stem.with_suffix(".test.gpkg")
    for half, file in enumerate(files):
        own = np.concatenate([positions[half::2] for positions in by_class])
        layout = {"geometry_type": meta["geometry_type"], "crs": meta["crs"]}
        pyogrio.raw.write(file, shapes[own], [codes[own]], ["class"], **layout)
    return files


def _random_points(reference: Path, path: Path, count: int, seed: int) -> Path:
    with rasterio.open(reference) as file:
        codes = file.read(1)
        rows, cols = np.random.default_rng(seed).permutation(np.argwhere(codes > 0))[:count].T
        write_points(path, rows, cols, codes[rows, cols], file.transform, file.crs.to_wkt())
    return path
