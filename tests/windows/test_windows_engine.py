"""The plugin's side of the engine, which needs no QGIS: start, progress, cancel and death."""

import base64
import json
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import psutil
import pytest
import rasterio
from making import QUICK, UTM, job, landscape, raster, read, square

from landweave import CancelledError, Feedback, LandweaveError
from landweave.algorithms.engine.build import _check
from landweave.algorithms.engine.client import Client
from landweave.algorithms.engine.home import Engine

PARENT = """
import json, sys, time
from landweave import Feedback
from landweave.algorithms.engine.client import Client

def wait(*_):
    print("working", flush=True)
    time.sleep(600)

Client().run("terrain", json.loads(sys.argv[1]), Feedback(), wait)
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}


def terrain(height=1.0):
    dem = raster(Path("dem.tif").absolute(), np.full((9, 9), height))
    return {"DEM": dem, "OUTPUT": str(Path("o.tif").absolute())}


def names():
    return sorted(path.name for path in Path().iterdir())


def test_set_up_finds_the_engine_sound():
    """Its check maps a scene, reads JPEG 2000, and must close every file to tidy up."""
    assert _check(Engine.find(), Feedback())["GDAL"] == rasterio.__gdal_version__


def test_a_warm_engine_maps_and_reports_its_progress():
    client, reached = Client(), []
    client.warm_up()
    inputs = job(**QUICK, OUTPUT=str(Path("карта 1.tif").absolute()))
    results = client.run("mapregion", inputs, Feedback(progress=reached.append))
    assert np.mean(read(results["OUTPUT"], 1) == landscape()[1]) > 0.99
    assert reached == sorted(reached)
    assert len(reached) > 2
    assert reached[-1] == 1


def test_a_file_that_the_caller_lets_go_of_is_replaced():
    raster("o.tif", np.zeros((2, 2)))
    with rasterio.open("o.tif") as layer:
        Client().run("terrain", terrain(7), Feedback(), layer.close)
    assert (read("o.tif", 1) == 7).all()


def test_a_file_that_the_caller_does_not_let_go_of_keeps_the_result():
    raster("o.tif", np.zeros((2, 2)))
    with rasterio.open("o.tif"), pytest.raises(LandweaveError, match=r"kept in .*o-finished"):
        Client().run("terrain", terrain(7), Feedback())
    assert (read("o-finished/o.tif", 1) == 7).all()


def test_a_cancel_leaves_nothing_behind():
    inputs, reached = job(OUTPUT=str(Path("o.tif").absolute())), []
    before = names()
    with pytest.raises(CancelledError):
        Client().run(
            "mapregion", inputs, Feedback(progress=reached.append, cancelled=lambda: any(reached))
        )
    assert names() == before


def test_the_engine_ends_and_tidies_up_when_its_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT, json.dumps(terrain())], **PIPES) as parent:
        assert parent.stdout.readline().strip() == b"working"
        (draft,) = Path().glob(".landweave-*/o.tif")
        engine = psutil.Process(int(draft.parent.name.split("-")[2]))
        parent.kill()
    engine.wait(60)
    assert names() == ["dem.tif"]


def test_the_live_model_draws_a_map_and_ends_when_its_input_closes():
    engine, inputs = Engine.find(), job()
    view = {"number": 1, "crs": rasterio.CRS.from_string(UTM).to_wkt(), "shape": [90, 120]}
    facts = {
        "live": True,
        "images": {"IMAGES": inputs.pop("IMAGES")},
        "samples": {"revision": 1, "inputs": inputs},
        "view": {**view, "bounds": square(0, 0, 90, 120).bounds},
    }
    with subprocess.Popen(engine.command("serve"), env=engine.environment(), **PIPES) as process:
        process.stdin.writelines(f"{json.dumps({k: v})}\n".encode() for k, v in facts.items())
        process.stdin.flush()
        for message in map(json.loads, process.stdout):
            assert not {"error", "problem"} & message.keys(), message
            if (frame := message.get("frame")) and frame["final"]:
                break
        process.stdin.close()
        process.wait(60)
    labels = np.frombuffer(zlib.decompress(base64.b64decode(frame["labels"])), np.uint8)
    codes = np.array([one["code"] for one in frame["classes"]])
    assert np.mean(codes[labels].reshape(frame["shape"]) == landscape()[1]) > 0.9
