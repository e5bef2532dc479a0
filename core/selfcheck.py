"""Prove that an environment works by mapping a tiny scene, which also compiles every kernel."""

import importlib
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import rasterio
import rasterio.shutil
import shapely
from affine import Affine

from .catalogue import find
from .errors import LandweaveError
from .feedback import Feedback
from .jobs.job import run
from .live.drawing import _margins
from .methods.change.persistence import _Rules
from .objects.details import line_contrast, smooth_within_edges
from .raster.doubling import bilinear
from .raster.grid import Window
from .scenes.median import median
from .versions import versions


def check(extras: Sequence[str], feedback: Feedback) -> dict[str, str]:
    """Gives the versions of the main libraries."""
    for module in (
        "sklearn.ensemble",
        "lightgbm",
        "xgboost",
        "openpyxl",
        "optuna",
        *([f"{__package__}.methods.photos.networks", "open_clip"] if extras else []),
    ):
        importlib.import_module(module)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        feedback.scratch(name)
        image = _image(folder / "image.tif")
        _read_jpeg_2000(image)
        inputs = {
            "IMAGES": image,
            "DEM": image,
            "SAMPLES": _points(folder / "samples.gpkg"),
            "CLASS_FIELD": "class",
            "FEATURES": "Texture,Neighbourhood,Terrain",
            "SMOOTHING": 2,
            "MIN_AREA": 0.05,
            "OUTPUT": folder / "map.tif",
            "POLYGONS": folder / "map.gpkg",
            "REPORT": folder / "report.html",
        }
        quiet = replace(feedback.stage(0, 0.99), info=lambda _: None, warn=lambda _: None)
        if run(find("mapregion"), inputs, quiet)["OVERALL_ACCURACY"] < 0.8:
            raise RuntimeError("The engine maps its test scene wrongly.")
        for algorithm, given in _other_jobs(inputs, folder):
            run(find(algorithm), given, replace(quiet, progress=lambda _: None))
    _compile_the_rest()
    return versions()


def _compile_the_rest() -> None:
    """Call the kernels that no job on so small a scene is sure to reach."""
    planes, valid = np.ones((2, 5, 5), np.float32), np.ones((5, 5), bool)
    median([planes] * 2)
    bilinear(planes, Window(1, 1, 5, 5), np.empty_like(planes))
    smooth_within_edges(planes[..., None], planes[..., None], 1)
    line_contrast(planes[..., None], 1)
    _Rules(planes, planes[0, 0]).distances(planes[0])
    for mask in (valid, valid[::-1]):  # a part of a larger array has code of its own
        _margins(planes, mask)


def _read_jpeg_2000(image: Path) -> None:
    """Read the format of Sentinel-2, whose driver is a plugin that GDAL may fail to find."""
    copy = image.with_suffix(".jp2")
    try:
        rasterio.shutil.copy(image, copy, driver="JP2OpenJPEG", reversible="YES", quality=100)
        with rasterio.open(image) as first, rasterio.open(copy) as second:
            is_same = np.array_equal(first.read(), second.read())
    except Exception as error:  # rasterio's errors share no base class
        raise LandweaveError(f"GDAL cannot read JPEG 2000 files: {error}") from error
    if not is_same:
        raise LandweaveError("GDAL reads JPEG 2000 files wrongly.")


def _other_jobs(first: dict[str, Any], folder: Path) -> list[tuple[str, dict[str, Any]]]:
    """Those that have kernels of their own."""
    points, out = first["SAMPLES"], {"OUTPUT": folder / "out.tif"}
    maps = {"MAPS": [first["OUTPUT"]] * 2}
    zones = first["POLYGONS"]
    image = {"INPUT": first["IMAGES"]}
    learning = {"SAMPLES": points, "CLASS_FIELD": "class", "ASSESSMENT": folder / "out.json"}
    images = {"IMAGES": first["IMAGES"]}
    sensors = {"OPTICAL": first["IMAGES"], "THERMAL": first["IMAGES"]}
    parcels = {"PARCELS": _squares(folder / "parcels.gpkg"), "OUTPUT": folder / "out.gpkg"}
    return [
        ("mapregion", images | out | learning),
        ("fusemaps", maps | out | learning | {"DISTANCE_TO": points}),
        ("mapopticalthermal", sensors | out | learning),
        ("mapparcels", images | parcels | learning),
        ("segment", out | image),
        ("profiles", out | image),
        ("wavelets", out | image),
        ("cluster", out | images),
        ("combine", maps | out),
        ("density", out | {"INPUT": points, "RESOLUTION": 50}),
        ("vote", out | {"MAP": first["OUTPUT"], "ZONES": zones}),
    ]


def _image(path: Path) -> Path:
    values = np.random.default_rng(0).integers(20, size=(1, 40, 40)) + 99 * (np.arange(40) >= 20)
    grid = {"crs": "EPSG:32633", "transform": Affine(10, 0, 500_000, 0, -10, 400)}
    with rasterio.open(path, "w", "GTiff", 40, 40, 1, dtype="int16", **grid) as image:
        image.write(values.astype("int16"))
    return path


def _points(path: Path) -> Path:
    x, y = np.mgrid[25:400:50, 25:400:50].reshape(2, -1)
    shapes = shapely.to_wkb(shapely.points(500_000 + x, y))
    pyogrio.raw.write(path, shapes, [x // 200], ["class"], geometry_type="Point", crs="EPSG:32633")
    return path


def _squares(path: Path) -> Path:
    x, y = np.mgrid[0:400:50, 0:400:50].reshape(2, -1)
    shapes = shapely.to_wkb(shapely.box(500_000 + x, y, 500_045 + x, y + 45))
    pyogrio.raw.write(path, shapes, [], [], geometry_type="Polygon", crs="EPSG:32633")
    return path
