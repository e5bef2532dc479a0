"""Every learner on the real data sets, against a plain forest on the raw bands.

All are scored on the same spatial folds, which keep polygons whole. It needs ../shared/data.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import rasterio
from scenes import DATA, NORTH_CAROLINA, write_points
from sklearn.ensemble import RandomForestClassifier

import landweave
from landweave.core.catalogue.mapping import LEARNERS
from landweave.core.jobs import regional as mapping
from landweave.core.learn.calibration import reliability

SEEDS = range(3)


def sets(out: Path, seed: int) -> Iterator[tuple[str, dict[str, Any], Path | None]]:
    """Each set's name, its inputs and its reference map."""
    image, truth = NORTH_CAROLINA / "landsat_multiband.tif", NORTH_CAROLINA / "strata.tif"
    for kind in ("points", "polygons"):
        samples = NORTH_CAROLINA / f"landsat96_{kind}.shp"
        yield (
            f"North Carolina {kind}",
            {"IMAGES": [image], "SAMPLES": samples, "CLASS_FIELD": "id"},
            truth,
        )
    slovenia, truth = DATA / "slovenia", DATA / "slovenia/reference.tif"
    clear = {"IMAGES": [slovenia / f"scene_{n}.tif" for n in (1, 4, 5)], "CLASS_FIELD": "class"}
    with rasterio.open(truth) as file:
        codes = file.read(1)
        rows, cols = np.random.default_rng(seed).permutation(np.argwhere(codes > 0))[:500].T
        write_points(
            out / f"{seed}.gpkg", rows, cols, codes[rows, cols], file.transform, file.crs.to_wkt()
        )
    yield "Slovenia points", clear | {"SAMPLES": out / f"{seed}.gpkg"}, truth
    yield "Slovenia polygons", clear | {"SAMPLES": slovenia / "reference.gpkg"}, None
    chiapas = {
        "IMAGES": [DATA / "chiapas/optical_1999.tif"],
        "SAMPLES": DATA / "chiapas/samples.gpkg",
    }
    yield "Chiapas polygons", chiapas | {"CLASS_FIELD": "class"}, None


def measure(
    inputs: dict[str, Any], truth: Path | None, out: Path, **extra: Any
) -> dict[str, float]:
    files = {
        "OUTPUT": out / "map.tif",
        "CONFIDENCE": out / "sure.tif",
        "ASSESSMENT": out / "a.json",
    }
    with mock.patch.object(mapping, "saved", wraps=mapping.saved) as seen:
        landweave.mapregion(**inputs, **files, **extra, feedback=landweave.Feedback(len, len))
    _, model, trained = seen.call_args.args
    assessment = json.loads(files["ASSESSMENT"].read_text())
    bands, labels = trained.table.mapped.values[: len(model.bands)].T, trained.samples.labels
    plain = np.empty_like(labels)
    for fold in trained.folds.scored:
        test = trained.folds.of == fold
        forest = RandomForestClassifier(random_state=0).fit(bands[~test], labels[~test])
        plain[test] = forest.predict(bands[test])
    found = {
        "Plain forest": np.mean((plain == labels)[trained.held]),
        "LightGBM": assessment["overall_accuracy"],
    }
    found |= {row["name"]: row["overall_accuracy"] for row in assessment.get("learners", [])}
    found["Calibration error, held out"] = assessment["calibration"]["error"]
    if truth:
        mapped, sure, actual = (
            rasterio.open(f).read(1) for f in (out / "map.tif", out / "sure.tif", truth)
        )
        valid = (mapped > 0) & (actual > 0)
        found["Default, on the reference map"] = np.mean((mapped == actual)[valid])
        found["Calibration error, on that map"] = reliability(
            sure[valid], (mapped == actual)[valid]
        )["error"]
    return found


def accuracy(out: Path) -> None:
    runs: dict[str, list[dict[str, float]]] = {}
    for seed in SEEDS:
        for name, inputs, truth in sets(out, seed):
            runs.setdefault(name, []).append(
                measure(inputs, truth, out, SEED=seed, COMPARE=LEARNERS)
            )
    print("| |", " | ".join(runs), "|")
    for key in next(iter(runs.values()))[0]:
        means = (np.mean([run.get(key, np.nan) for run in each]) for each in runs.values())
        print(f"| {key} |", " | ".join(f"{100 * mean:.1f}" for mean in means), "|")
