"""The first estimate in a job's log, beside the time that the job then takes."""

import re
import time
from pathlib import Path
from typing import Any

from labelled import labelled_sets
from mapping import SIDE, inputs
from scenes import scene
from timing import cores

import landweave

_UNITS = {"second": 1, "minute": 60}


def _against_clock(name: str, out: Path, **job: Any) -> None:
    said = []

    def info(text: str) -> None:
        if found := re.search(r"Expect roughly (\d+) (second|minute)", text):
            said.append((time.perf_counter(), int(found[1]) * _UNITS[found[2]]))

    with cores(2):
        landweave.mapregion(**job, OUTPUT=out / "map.tif", feedback=landweave.Feedback(info, len))
    ((start, expected),) = said
    taken = time.perf_counter() - start
    print(f"{name}: expected {expected} s, took {taken:.1f} s; {expected / taken:.2f}", flush=True)


def estimates(out: Path) -> None:
    for case in labelled_sets(out, 0):
        if case.name in ("North Carolina, points", "Havelland", "Indian Pines, fields"):
            job = {"IMAGES": case.images, "SAMPLES": case.samples, "CLASS_FIELD": case.field}
            _against_clock(case.name, out, **job)
    for side, options in (
        (SIDE, {}),
        (SIDE, {"RECIPE": "Watershed paper"}),
        (3 * SIDE, {}),
        (2304, {"LEARNER": "SVM"}),
        (2304, {"LEARNER": "Random forest"}),
        (2304, {"FEATURES": "Profiles,Wavelets"}),
        (512, {"TUNE": 3}),
        (512, {"LEARNER": "CNN"}),
    ):
        samples = {"SAMPLES": scene(side) / "samples.gpkg", "CLASS_FIELD": "class"}
        _against_clock(
            f"{side} pixels, {options}", out, **inputs(scene(side)), **samples, **options
        )
