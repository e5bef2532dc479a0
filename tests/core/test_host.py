"""Landweave inside another program: its settings, its secrets and its boxes."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil
from making import NORTH, QUICK, WEST, job, raster

import landweave
from landweave import cli
from landweave.core.catalogue import Extent, find
from landweave.core.catalogue.parsing import parse_value
from landweave.core.errors import redacted
from landweave.core.raster import datasets

HOST = """
import json, logging, os, resource, sys, warnings
import lightgbm, numba, numpy, PIL.Image, pyogrio, rasterio, shapely, sklearn.ensemble
from osgeo import gdal

resource.setrlimit(resource.RLIMIT_NOFILE, (300, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

def state():
    return {
        "filters": list(warnings.filters),
        "environment": dict(os.environ),
        "files": resource.getrlimit(resource.RLIMIT_NOFILE),
        "gdal": (gdal.GetConfigOptions(), gdal.GetCacheMax(), gdal.GetUseExceptions()),
        "numpy": numpy.geterr(),
        "pillow": PIL.Image.MAX_IMAGE_PIXELS,
        "logging": list(logging.root.handlers),
    }

rasterio.open("image.tif").close()
before = state()
import landweave
landweave.mapregion(**json.loads(sys.argv[1]))
after = state()
for key in before:
    assert after[key] == before[key], (key, before[key], after[key])
"""


def test_a_run_leaves_the_host_process_as_it_was():
    pytest.importorskip("resource", reason="Windows has no limit of open files")
    inputs = job(**QUICK, OUTPUT="o.tif", MIN_AREA=0.1, POLYGONS="p.gpkg")
    subprocess.run([sys.executable, "-c", HOST, json.dumps(inputs)], check=True)


@pytest.mark.parametrize(
    ("message", "left"),
    [
        ("“https://me:SECRET@host/a.tif”: check it.", "“https://host/a.tif”: check it."),
        (
            "(/vsicurl/http://h/a.tif?sv=1&sig=SECRET%3D): copy it.",
            "(/vsicurl/http://h/a.tif?…): copy it.",
        ),
        ("a.tif?X-Amz-Signature=SECRET, band 1", "a.tif?…, band 1"),
        ("PG:dbname=a password='my SECRET' table=b", "PG:dbname=a password=… table=b"),
        ("MSSQL:server=a;PWD=SECRET;x=1", "MSSQL:server=a;PWD=…;x=1"),
        (
            "/vsis3/b/a.tif|credential:AWS_SECRET_ACCESS_KEY=SE/CRET",
            "/vsis3/b/a.tif|credential:AWS_SECRET_ACCESS_KEY=…",
        ),
        ("did you mean SEED? Write --NAME=value.", "did you mean SEED? Write --NAME=value."),
    ],
)
def test_secrets_are_taken_out_of_messages(message, left):
    assert redacted(message) == left


@pytest.fixture
def refusing_server(monkeypatch):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        def do_HEAD(self):
            self.send_error(403)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_signed_address_that_fails_keeps_its_token(refusing_server):
    raster("m.tif", np.ones((5, 5), np.uint8))
    address = f"/vsicurl/http://me:SECRET@{refusing_server}/a.tif?sig=SECRET"
    rasterio.shutil.copy("m.tif", "m.vrt", driver="VRT")
    Path("m.vrt").write_text(Path("m.vrt").read_text().replace('"1">m.tif', f'"0">{address}'))
    for options in (["--MAP=m.vrt"], [f"--MAP={address}"], ["--MAP=m.tif", f"--ZONES={address}"]):
        command = [sys.executable, "-m", "landweave", "run", "areas", *options, "--OUTPUT=a.csv"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert "Error: “" in done.stderr
        assert "SECRET" not in done.stderr + done.stdout


def test_a_fault_of_ours_is_called_ours(monkeypatch, capsys):
    monkeypatch.setattr("landweave.core.jobs.areas.areas", lambda job: {}["key"])
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)  # to have it back
    assert cli.main(["run", "areas", "--MAP=m.tif", "--OUTPUT=a.csv"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "fault of its own" in line
    assert "KeyError: 'key' (test_host.py:" in line


def extent(value):
    return parse_value(find("terrain").parameter("EXTENT"), value)


@pytest.mark.parametrize(
    "bounds",
    [
        (11.3, 48.0, 11.8, 48.3),
        (105.2, 20.5, 106.0, 21.4),
        (-92.5, 16.0, -92.1, 16.4),
        (2.7, 4.2, 13.6, 14.0),
        (-10, 35, 40, 70),
        (WEST, NORTH - 900, WEST + 900, NORTH),
    ],
)
def test_bounds_are_never_taken_for_another_box(bounds):
    with pytest.raises(landweave.LandweaveError, match="EXTENT may be") as caught:
        extent(bounds)
    advised = str(caught.value).partition("“")[2].partition("”")[0]
    named = dict(zip(("west", "south", "east", "north"), bounds, strict=True))
    for value in (advised, named, rasterio.coords.BoundingBox(*bounds)):
        assert extent(value) == Extent(bounds)


@pytest.mark.parametrize(
    "sides",
    [
        (11.3, 11.8, 48.0, 48.3),
        (105.2, 106.0, 20.5, 21.4),
        (-92.5, -92.1, 16.0, 16.4),
        (630_000, 645_000, 215_000, 228_000),
        (WEST, WEST + 900, NORTH - 900, NORTH),
    ],
)
def test_four_numbers_in_the_documented_order_keep_working(sides):
    west, east, south, north = sides
    assert extent(sides) == Extent((west, south, east, north))


def test_a_buckets_login_holds_for_that_bucket_only():
    from osgeo import gdal

    datasets._log_in("/vsis3/ours/a.tif", {"AWS_ACCESS_KEY_ID": "key"})
    found = [
        gdal.GetPathSpecificOption(f"/vsis3/{bucket}/a.tif", "AWS_ACCESS_KEY_ID", "")
        for bucket in ("ours", "ours2")
    ]
    gdal.ClearPathSpecificOptions("/vsis3/ours/")
    assert found[0] == "key" != found[1]
