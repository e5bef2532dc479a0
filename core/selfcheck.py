"""Prove that an environment works by mapping a tiny scene, which also compiles every kernel."""

import importlib
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import shapely
from affine import Affine

from .catalogue import find
from .feedback import Feedback
from .job import run
from .versions import versions

# numba compiles a reader for each type of pixel.
_TYPES = ("float32", "uint16", "int16", "uint8", "float64")


def check(extras: Sequence[str], feedback: Feedback) -> dict[str, str]:
    """Gives the versions of the main libraries."""
    for module in ("sklearn.ensemble", "xgboost", "openpyxl", *(["torch"] if extras else [])):
        importlib.import_module(module)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        feedback.scratch(name)
        images = [_image(folder / f"{dtype}.tif", dtype) for dtype in _TYPES]
        inputs = {
            "IMAGES": images,
            "DEM": images[0],
            "SAMPLES": _points(folder / "samples.gpkg"),
            "CLASS_FIELD": "class",
            "FEATURES": "Texture,Neighbourhood,Terrain",
            "SMOOTHING": 2,
            "OUTPUT": folder / "map.tif",
            "REPORT": folder / "report.html",
        }
        quiet = replace(feedback.stage(0, 0.99), info=lambda _: None, warn=lambda _: None)
        if run(find("mapregion"), inputs, quiet)["OVERALL_ACCURACY"] < 0.8:
            raise RuntimeError("The engine maps its test scene wrongly.")
    return versions()


def _image(path: Path, dtype: str) -> Path:
    values = np.random.default_rng(0).integers(20, size=(1, 40, 40)) + 99 * (np.arange(40) >= 20)
    grid = {"crs": "EPSG:32633", "transform": Affine(10, 0, 500_000, 0, -10, 400)}
    with rasterio.open(path, "w", "GTiff", 40, 40, 1, dtype=dtype, **grid) as image:
        image.write(values.astype(dtype))
    return path


def _points(path: Path) -> Path:
    x, y = np.mgrid[25:400:50, 25:400:50].reshape(2, -1)
    shapes = shapely.to_wkb(shapely.points(500_000 + x, y))
    pyogrio.raw.write(path, shapes, [x // 200], ["class"], geometry_type="Point", crs="EPSG:32633")
    return path
