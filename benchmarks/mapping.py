"""The tree kernel and whole mapping jobs, against each library's own prediction."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from released import COMMIT, released
from scenes import ENV, scene
from timing import algorithm, best_of

import landweave
from landweave.core.arrays import Array
from landweave.core.catalogue import Layer
from landweave.core.features.stack import Stack
from landweave.core.learn import exports, forests
from landweave.core.learn.model import Model
from landweave.core.learn.modelfile import load_model, save_model
from landweave.core.learn.sources import ImageFeatures
from landweave.core.learn.table import PointFeatures
from landweave.core.raster.grid import Window
from landweave.core.raster.source import Raster
from landweave.core.vector.classes import read_classes
from landweave.core.vector.layer import Vectors
from landweave.core.vector.samples import sample_pixels

SIDE = 4608  # 21.2 Mpx
_CORNER = "400000,401000,4199000,4200000"
# 200 rounds of 7 classes are 1,400 trees. Only their depth limits them.
OPTIONS = {
    "n_estimators": 200,
    "max_depth": 7,
    "num_leaves": 128,
    "learning_rate": 0.05,
    "min_child_samples": 20,
}


def inputs(folder: Path) -> dict[str, object]:
    return {"IMAGES": [folder / "summer.tif", folder / "winter.tif"], "DEM": folder / "dem.tif"}


def recipe(folder: Path) -> dict[str, object]:
    """The 33 features of the watershed paper."""
    return inputs(folder) | {
        "SAMPLES": folder / "samples.gpkg",
        "CLASS_FIELD": "class",
        "FEATURES": "Indices,Texture,Terrain",
        "SMOOTHING": 2,
    }


def prepare(out: Path) -> tuple[Model, Array, Array, Array]:
    """A model, its binned training rows and labels, and one tile's features."""
    folder, file = scene(SIDE), out / "recipe.lwmodel"
    quick = {"LEARNER_OPTIONS": "n_estimators=2", "EXTENT": _CORNER, "OUTPUT": out / "corner.tif"}
    landweave.mapregion(
        **recipe(folder), **quick, MODEL=file, feedback=landweave.Feedback(len, len)
    )
    model = load_model(Layer.at(str(file)))
    *images, dem = (Raster(Layer.at(str(folder / f"{n}.tif"))) for n in ("summer", "winter", "dem"))
    places = [(raster, number) for raster in (*images, dem) for number in raster.bands]
    stack = Stack(
        dem.grid, [(band, *place) for band, place in zip(model.bands, places, strict=True)]
    )
    quiet = landweave.Feedback()
    vectors = Vectors.read(Layer.at(str(folder / "samples.gpkg")))
    samples = sample_pixels(vectors, read_classes(vectors, "class", quiet), dem.grid, "", None, 0)
    source, points = ImageFeatures(stack, model.features), np.c_[samples.x, samples.y]
    table = PointFeatures.read(source, points, 0, 2, quiet, model.bins)
    tile = dict(model.features.compute(stack.read(Window(600, 600, 520, 520))))
    pixels = np.array([tile[f][4:-4, 4:-4].ravel() for f in range(len(tile))])
    return model, table.bins[:, table.centres].T.astype(np.float32), samples.labels, pixels


def against(name: str, model: Model, predict: Any, pixels: Array, count: int) -> float:
    """Gives the library's seconds per pixel."""
    rows = np.ascontiguousarray(model.bins.apply(pixels).T[:count], np.float32)
    theirs = best_of(lambda: predict(rows)) / len(rows)
    ours = (
        best_of(lambda: model.predictor.predict_proba(model.bins.apply(pixels))) / pixels.shape[1]
    )
    labels = model.predictor.predict_proba(model.bins.apply(pixels)).argmax(axis=0)[:count]
    same = np.mean(labels == predict(rows).argmax(axis=1))
    print(
        f"{name}, {len(model.predictor.roots)} trees, {len(pixels)} features: library "
        f"{1e-3 / theirs:.1f} kpx/s, kernel with binning {1e-3 / ours:.0f} kpx/s, "
        f"{theirs / ours:.1f}x; equal labels {same:.4%}"
    )
    return theirs


def compiled(booster: Any, rows: Array, out: Path) -> Callable[[Array], Array]:
    """The trees as C code by tl2cgen, with integer thresholds and its hints of likely branches."""
    import tl2cgen  # Only `make bench` installs it.
    import treelite

    trees, library, hints = treelite.frontend.from_lightgbm(booster), out / "t.so", out / "t.json"
    tl2cgen.annotate_branch(trees, tl2cgen.DMatrix(rows.astype(float, "C")), hints)
    options = {"quantize": 1, "parallel_comp": 16, "annotate_in": str(hints)}
    tl2cgen.export_lib(trees, "gcc", library, options)
    predictor = tl2cgen.Predictor(library, nthread=1)
    return lambda given: predictor.predict(tl2cgen.DMatrix(given.astype(float)))[:, 0]


def trees(out: Path) -> None:
    model, rows, labels, pixels = prepare(out)
    every = np.arange(len(model.legend))
    for options in ({"n_estimators": 100}, {"n_estimators": 200, "max_depth": 12}):
        forest = forests.train_forest(rows, labels, options, 0)
        model = replace(model, predictor=exports.from_forest(forest, every, len(every)))
        against(f"Random forest {options}", model, forest.predict_proba, pixels, 2**18)
    booster = forests.train_xgboost(
        rows, labels, {"n_estimators": 200, "max_depth": 7, "eta": 0.05}, 0
    )
    model = replace(model, predictor=exports.from_xgboost(booster, every, len(every)))
    against("XGBoost", model, booster.inplace_predict, pixels, 2**16)
    booster = forests.train_lightgbm(rows, labels, OPTIONS, 0)
    model = replace(model, predictor=exports.from_lightgbm(booster, every, len(every)))
    theirs = against("LightGBM", model, lambda r: booster.predict(r, num_threads=1), pixels, 2**15)
    against("LightGBM by tl2cgen", model, compiled(booster, rows, out), pixels, 2**16)

    save_model(model, out / "bench.lwmodel")
    job = inputs(scene(SIDE)) | {"MODEL": out / "bench.lwmodel", "OUTPUT": out / "map.tif"}
    for through in ("landweave", "qgis_process"):
        algorithm("classify", job | {"EXTENT": _CORNER}, through)  # compiles the kernels
        one, two = (algorithm("classify", job, through, count) for count in (1, 2))
        print(
            f"classify, {SIDE**2 / 1e6:.1f} Mpx, {through}: {one}, "
            f"{theirs * SIDE**2 / one.seconds:.1f}x LightGBM's predict; "
            f"two cores {two}, {one.seconds / two.seconds:.2f}x"
        )


def default_recipe(out: Path) -> None:
    """Each release trains its own default, and maps with it."""
    folder = scene(SIDE)
    images = {"IMAGES": [folder / "summer.tif"], "MODEL": out / "default.lwmodel"}
    samples = {"SAMPLES": folder / "samples.gpkg", "CLASS_FIELD": "class"}
    mapping = images | {"OUTPUT": out / "map.tif"}
    for name, root in ((COMMIT, released()), ("today", ENV.parent)):
        algorithm("mapregion", mapping | samples | {"EXTENT": _CORNER}, "python", 2, root)
        algorithm("classify", mapping | {"EXTENT": _CORNER}, "python", 1, root)
        print(f"{name}: classify on one core {algorithm('classify', mapping, 'python', 1, root)}")
