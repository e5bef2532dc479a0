"""Every command in the docs, and every example model."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from affine import Affine
from making import NORTH, ROLES, ROOT, WEST, job, landscape, raster, read, square, vector
from photographs import at, photo
from running import BIN, environment

import landweave

BLOCKS = [
    pytest.param(block, id=f"{page.stem}-{number}")
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    for number, block in enumerate(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    if not block.startswith("make ")  # `make test` is what runs this, and the demo has its test
]
LEARNT = ["--SAMPLES=field.gpkg", "--CLASS_FIELD=cover"]


@pytest.fixture
def truth():
    """The files that the docs speak of."""
    image, classes = landscape()
    Path(job(image, classes)["SAMPLES"]).rename("field.gpkg")
    for name, seed in (("summer", 1), ("winter", 2), ("next", 3)):
        raster(f"{name}.tif", landscape(seed=seed)[0], ROLES)
    for name in ("first", "second", "first_2025", "second_2025"):
        raster(f"{name}.tif", classes.astype(np.uint8))
    raster("cover.tif", np.uint8([0, 10, 50, 80])[classes])
    vector("fixes.gpkg", [square(10, 10, 5)], cover=[2])
    raster("dem.tif", image[0])
    raster("thermal.tif", image[3, 1::3, 1::3], transform=Affine(30, 0, WEST, 0, -30, NORTH))
    blocks = [square(row, col, 15) for row in range(0, 90, 15) for col in range(0, 120, 15)]
    vector("roads.gpkg", shapely.boundary(blocks))
    return classes


def field_photos(data):
    for number, file in enumerate(sorted(data.glob("scenes/train/*/forest*"))[:4]):
        place = at(5 + 6 * number, 5 + 6 * number)
        photo(f"field/{number}.jpg", file, place, "2021:06:01 12:00:00")


def variables():
    return environment(
        PATH=f"{BIN}:{os.defpath}",
        LANDWEAVE_ENGINE=ROOT / ".env",
        LANDWEAVE_PHOTOS=Path("store").absolute(),
    )


def run_model(title, *options):
    command = ["qgis_process", "run", ROOT / "models" / f"{title}.model3", *options]
    done = subprocess.run(command, env=variables(), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_of_the_docs_writes_what_it_names(block, truth, request):
    if "--PHOTOS" in block:
        field_photos(request.getfixturevalue("data"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = block.replace("8786", str(free.getsockname()[1]))
    shell = subprocess.Popen(["sh", "-ec", script], env=variables(), start_new_session=True)
    try:
        assert shell.wait(300) == 0
    finally:
        if "&\n" in block:
            os.killpg(shell.pid, signal.SIGKILL)
    outputs = re.findall(r'(?:OUTPUT|REPORT)(?:=|": ")([\w.]+)', block)
    assert outputs
    assert all(Path(name).stat().st_size for name in outputs)


def test_the_regional_model(truth):
    outputs = ["--map=o.tif", "--report=r.html", "--areas=a.csv"]
    run_model("Regional mapping", "--IMAGE=summer.tif", *LEARNT, *outputs)
    assert (read("o.tif", 1) == truth).mean() > 0.9
    assert "Confusion matrix" in Path("r.html").read_text()


def test_the_fusion_model(truth):
    raster("corine.tif", np.uint16([0, 311, 112, 512])[truth])
    maps = ["--FIRST=cover.tif", "--FIRST_LEGEND=ESA WorldCover"]
    maps += ["--SECOND=corine.tif", "--SECOND_LEGEND=CORINE"]
    run_model("Map fusion", *maps, "--map=o.tif", "--agreement=a.tif", "--report=r.html")
    landweave.harmonise(MAP="corine.tif", LEGEND="CORINE", OUTPUT="common.tif")
    assert np.array_equal(read("o.tif"), read("common.tif"))


def test_the_parcel_model(truth):
    inputs = ["--ROADS=roads.gpkg", "--PLACES=field.gpkg", "--IMAGE=summer.tif", *LEARNT]
    run_model("Parcel voting", *inputs, "--parcels=o.gpkg", "--report=r.html")
    _, _, shapes, (classes,) = pyogrio.raw.read("o.gpkg", columns=["class"])
    x, y = shapely.get_coordinates(shapely.centroid(shapely.from_wkb(shapes))).T
    assert len(classes) > 20
    assert np.mean(classes == truth[np.int64((NORTH - y) / 10), np.int64((x - WEST) / 10)]) > 0.9


def test_the_thermal_model(truth):
    inputs = ["--OPTICAL=summer.tif", "--THERMAL=thermal.tif", *LEARNT]
    run_model("Optical and thermal", *inputs, "--objects=o.gpkg", "--map=o.tif", "--report=r.html")
    assert (read("o.tif", 1) == truth).mean() > 0.9


def test_the_photo_model(truth, data):
    field_photos(data)
    inputs = ["--MAP=cover.tif", "--LEGEND=ESA WorldCover", "--PHOTOS=field"]
    run_model("Verification with photos", *inputs, "--photos=o.gpkg", "--report=r.html")
    assert "Forest" in pyogrio.raw.read("o.gpkg", columns=["class_name"])[3][0]
    assert "Confusion matrix" in Path("r.html").read_text()
