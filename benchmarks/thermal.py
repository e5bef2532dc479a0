"""The optical and thermal ladder, beside a plain SVM on the stacked bands in the same folds."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import rasterio
from scenes import DATA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import landweave
from landweave.core.jobs import optical_thermal as twolevel


def pairs() -> Iterator[tuple[str, dict[str, Path]]]:
    for name, optical, thermal in (
        ("chiapas", "optical_1999", "thermal_1999"),
        ("indian-pines", "optical", "coarse"),
    ):
        files = {
            "OPTICAL": f"{optical}.tif",
            "THERMAL": f"{thermal}.tif",
            "SAMPLES": "samples.gpkg",
        }
        yield name, {key: DATA / name / file for key, file in files.items()}


def measure(inputs: dict[str, Any], out: Path, **extra: Any) -> dict[str, float]:
    files = {"OUTPUT": out / "map.tif", "ASSESSMENT": out / "a.json", "CLASS_FIELD": "class"}
    with mock.patch.object(twolevel, "saved", wraps=twolevel.saved) as seen:
        landweave.mapopticalthermal(
            **inputs, **files, **extra, feedback=landweave.Feedback(len, len)
        )
    samples, folds, held = (
        getattr(seen.call_args.args[2], name) for name in ("samples", "folds", "held")
    )
    stacked = []
    for name in ("OPTICAL", "THERMAL"):
        with rasterio.open(inputs[name]) as image:
            stacked.append(
                image.read()[:, *rasterio.transform.rowcol(image.transform, samples.x, samples.y)]
            )
    bands, found = np.concatenate(stacked).T, {}
    for cost in (1, 100):
        plain = np.empty_like(samples.codes)
        for fold in folds.scored:
            test = folds.of == fold
            machine = make_pipeline(StandardScaler(), SVC(C=cost, gamma="auto"))
            plain[test] = machine.fit(bands[~test], samples.codes[~test]).predict(bands[test])
        found[f"Plain SVM, C={cost}"] = np.mean(plain[held] == samples.codes[held])
    rows = json.loads(files["ASSESSMENT"].read_text())["sections"][0]["rows"]
    return found | {row["name"]: row["overall_accuracy"] for row in rows}


def ladders(out: Path) -> None:
    for name, inputs in pairs():
        for split in ("Spatial folds", "Random 70/30 split"):
            runs = [measure(inputs, out, SPLIT=split, SEED=seed) for seed in range(3)]
            paper = [
                measure(inputs, out, SPLIT=split, SEED=seed, RECIPE=1)["Objects"]
                for seed in range(3)
            ]
            means = {key: np.mean([run[key] for run in runs]) for key in runs[0]} | {
                "The paper's recipe": np.mean(paper)
            }
            print(
                f"{name}, {split}:",
                "; ".join(f"{key} {100 * value:.1f}" for key, value in means.items()),
            )
