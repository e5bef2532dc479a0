"""The SVM, stacking and compositing, against their peers."""

import sys
from pathlib import Path

import numpy as np
import rasterio
from mapping import SIDE, prepare
from scenes import scene, write
from sklearn.svm import SVC
from timing import algorithm, best_of, command

from landweave.core.learn.learners import Learner
from landweave.core.learn.predictor import TrainingSet, look_up
from landweave.core.learn.svm import Svm

_NANMEDIAN = """
import glob, sys, numpy as np, rasterio
scenes = [rasterio.open(path) for path in sorted(glob.glob(sys.argv[1] + "/scene*.tif"))]
clouds = [rasterio.open(path) for path in sorted(glob.glob(sys.argv[1] + "/cloud*.tif"))]
layout = dict(dtype="float32", nodata=np.nan, compress="zstd", zstd_level=1)
layout |= dict(blockxsize=512, blockysize=512)
with rasterio.open(sys.argv[2], "w", **scenes[0].profile | layout) as out:
    for _, window in out.block_windows(1):
        views = np.array([scene.read(window=window) for scene in scenes], np.float32)
        hidden = np.array([cloud.read(window=window) for cloud in clouds]) > 0
        out.write(np.nanmedian(np.where(hidden, np.nan, views), axis=0), window=window)
"""


def learners(out: Path) -> None:
    model, rows, labels, pixels = prepare(out)
    bins = model.bins.apply(pixels)
    every = np.arange(len(model.legend))
    training = TrainingSet(rows.T.astype(np.uint8), labels, np.arange(len(labels)), len(every), 0)
    levels, gamma = training.levels(), 1 / len(bins)
    for count in (1500, len(labels)):
        machine = SVC(C=3, gamma=gamma).fit(
            look_up(levels, training.bins).T[:count], labels[:count]
        )
        svm = Svm.export(machine, gamma, levels, machine.classes_, len(every))
        scores = np.ascontiguousarray(look_up(levels, bins[:, :8192]).T)
        theirs = best_of(lambda: machine.predict(scores)) / len(scores)  # noqa: B023
        ours = best_of(lambda: svm.predict_proba(model.bins.apply(pixels[:, :65536]))) / 65536  # noqa: B023
        same = np.mean(svm.predict_proba(bins[:, :8192]).argmax(axis=0) == machine.predict(scores))
        print(
            f"SVM, {len(svm.vectors)} vectors: {1e-3 / ours:.0f} kpx/s, {theirs / ours:.1f}x; "
            f"equal labels {same:.1%}"
        )
    stack = Learner("Stacking").fit(training)
    opinions = np.random.default_rng(0).integers(
        64, size=(2 * len(every), bins.shape[1]), dtype=np.uint8
    )
    parts = [(stack.members[0], bins), (stack.members[1], bins), (stack.top, opinions)]
    alone = sum(best_of(lambda: trees.predict_proba(given), 7) for trees, given in parts)  # noqa: B023
    print(
        f"Stacking: {best_of(lambda: stack.predict_proba(bins), 7) / alone:.3f} of the sum of its "
        "trees"
    )


def composite(out: Path) -> None:
    """Twelve scenes of four bands and 5.3 Mpx, a third of each under cloud."""
    random, side = np.random.default_rng(0), SIDE // 2
    with rasterio.open(scene(SIDE) / "summer.tif") as image:
        values = image.read()
    for day in range(10, 22):
        write(
            out / f"scene_202107{day}.tif",
            values[:, day : day + side, :side],
            ("blue", "green", "red", "nir"),
        )
        cloud = (random.random((1, side // 96, side // 96)) < 1 / 3).repeat(96, 1).repeat(96, 2)
        write(out / f"cloud_202107{day}.tif", cloud.astype(np.uint8), ("cloud",))
    (out / "results").mkdir()
    theirs = command(
        [sys.executable, "-W", "ignore", "-c", _NANMEDIAN, out, out / "results/numpy.tif"]
    )
    scenes = sorted(out.glob("*_2021*.tif"))
    for through in ("landweave", "qgis_process"):
        ours = algorithm(
            "composite", {"SCENES": scenes, "OUTPUT": out / "results/ours.tif"}, through
        )
        print(
            f"composite, {through}: {ours}; nanmedian {theirs}; "
            f"{theirs.seconds / ours.seconds:.1f}x"
        )
    results = [rasterio.open(path).read() for path in (out / "results").glob("*.tif")]
    print("equal:", np.array_equal(*results, equal_nan=True))
