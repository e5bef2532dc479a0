"""Small real files, and ways to read results back."""

import json
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from affine import Affine

import landweave
import landweave.api

ROOT = Path(__file__).resolve().parents[1]
UTM = "EPSG:32633"
WEST, NORTH = 500_000, 5_000_000
TEN_METRES = Affine(10, 0, WEST, 0, -10, NORTH)
ROLES = ("blue", "green", "red", "nir")


def raster(path, values, names=None, crs=UTM, transform=TEN_METRES, driver="GTiff", **options):
    values = np.asarray(values)
    values = values[None] if values.ndim == 2 else values
    count, height, width = values.shape
    with rasterio.open(
        path, "w", driver, width, height, count, crs, transform, values.dtype, **options
    ) as out:
        out.write(values)
        if names:
            out.descriptions = tuple(names)
    return str(path)


def vector(path, shapes, crs=UTM, layer=None, **fields):
    columns = [
        np.array(values, object if any(isinstance(v, str) for v in values) else None)
        for values in fields.values()
    ]
    wkb = shapely.to_wkb(np.array(shapes, object))
    pyogrio.raw.write(
        path, wkb, columns, list(fields), layer=layer, geometry_type="Unknown", crs=crs
    )
    return str(path)


def points(rows, cols, transform=TEN_METRES):
    return shapely.points(*(transform @ (np.add(cols, 0.5), np.add(rows, 0.5))))


def square(row, col, height, width=None):
    east = WEST + 10 * (col + (width or height))
    return shapely.box(WEST + 10 * col, NORTH - 10 * (row + height), east, NORTH - 10 * row)


def landscape(height=90, width=120, seed=0, noise=40):
    """Four bands, and the true classes 1, 2 and 3, in diagonal stripes of fields."""
    rows, cols = np.indices((height, width))
    truth = (rows // 30 + cols // 30) % 3 + 1
    means = np.array(
        [[0, 0, 0, 0], [300, 500, 400, 3000], [900, 1000, 1300, 1800], [500, 400, 300, 200]]
    )
    image = means[truth].transpose(2, 0, 1) + np.random.default_rng(seed).normal(
        0, noise, (4, height, width)
    )
    return image.astype(np.float32), truth


def job(image=None, truth=None, count=150, **extra):
    """Inputs for `mapregion` or `train`, as files in the current folder."""
    if image is None:
        image, truth = landscape()
    rows, cols = np.divmod(
        np.random.default_rng(1).choice(truth.size, count, replace=False), truth.shape[1]
    )
    return {
        "IMAGES": [raster(Path("image.tif").absolute(), image, ROLES)],
        "SAMPLES": vector(
            Path("samples.gpkg").absolute(), points(rows, cols), cover=truth[rows, cols]
        ),
        "CLASS_FIELD": "cover",
        **extra,
    }


QUICK = {"FEATURES": "Bands", "SMOOTHING": 0, "LEARNER_OPTIONS": "n_estimators=20"}


def read(path, band=None):
    with rasterio.open(path) as file:
        return file.read(band)


def load(path="a.json"):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def logged(algorithm, **inputs):
    """Run an algorithm, and give its log."""
    lines = []
    landweave.api.run(algorithm, inputs, landweave.Feedback(lines.append, lines.append))
    return "\n".join(lines)


def refused(algorithm, *words, **inputs):
    """The algorithm must stop with one line that has these words, and leave no file behind."""
    before = set(Path().rglob("*"))
    with pytest.raises(landweave.LandweaveError) as caught:
        logged(algorithm, **inputs)
    message = str(caught.value)
    assert "\n" not in message
    assert all(word in message for word in words), message
    assert set(Path().rglob("*")) == before
    return message
