"""Assessing a large map, against QGIS's own count of its values; and the docks at their largest."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import rasterio
from mapping import SIDE
from scenes import ENV, scene, write, write_points
from timing import algorithm


def assess(out: Path) -> None:
    with rasterio.open(scene(SIDE) / "reference.tif") as reference:
        classes = np.tile(reference.read(), (1, 3, 3))[:, :10_000, :10_000]
    write(out / "large.tif", classes, ("class",))
    random = np.random.default_rng(0)
    rows, cols = random.integers(10_000, size=(2, 1000))
    write_points(out / "few.gpkg", rows, cols, classes[0, rows, (cols + 1) % 10_000])
    many = random.integers(1, 51, (1, 1000, 1000), np.uint8)
    write(out / "many.tif", many, ("class",))
    rows, cols = random.integers(1000, size=(2, 100_000))
    wrong = random.random(100_000) < 0.2
    write_points(out / "many.gpkg", rows, cols, many[0, rows, (cols + wrong) % 1000])

    job = {"MAP": out / "large.tif", "SAMPLES": out / "few.gpkg", "CLASS_FIELD": "class"}
    job |= {"DESIGN": "Simple random", "ASSESSMENT": out / "a.json"}
    peer = "native:rasterlayeruniquevaluesreport"
    theirs = algorithm(
        peer, {"INPUT": job["MAP"], "OUTPUT_HTML_FILE": out / "u.html"}, "qgis_process", 2
    )
    for through in ("landweave", "qgis_process"):
        ours = algorithm("assess", job, through, 2)
        print(f"assess, 100 Mpx, {through}: {ours}; unique values report {theirs}")
    files = [out / name for name in ("large.tif", "many.tif", "many.gpkg", "few.gpkg")]
    subprocess.run([sys.executable, ENV.parent / "tools/desktop.py", "in_qgis", *files], check=True)
