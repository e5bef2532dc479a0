"""Downloads through qgis_process, from servers on the loopback address."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
from making import NORTH, ROOT, UTM, WEST, read
from running import BIN, environment, fails, succeeds
from stac_records import one_file, real_pixels, sentinel_2
from stac_services import HOST, Service, closed_port, guarded, rustac

EXTENT = f"{WEST},{WEST + 1000},{NORTH - 1000},{NORTH} [{UTM}]"


@pytest.fixture
def service(data, tmp_path_factory, monkeypatch):
    with guarded(monkeypatch), Service(tmp_path_factory.mktemp("served")) as service:
        for number, day in ((1, "2021-07-11"), (4, "2021-08-30"), (5, "2021-10-09")):
            sentinel_2(service, day, real_pixels(number))
        yield service


@pytest.fixture
def fenced(tmp_path):
    """Variables that send a command's requests for any other host to a proxy that refuses."""
    with Service(tmp_path / "nothing") as fence:
        yield {"http_proxy": fence.url, "https_proxy": fence.url, "no_proxy": HOST}
    assert not fence.log


def test_the_example_model_goes_from_an_extent_to_a_map(service, fenced, data):
    land_use = read(data / "slovenia" / "reference.tif", 1)[:100]
    cover = np.uint8([0, 40, 10, 30, 20, 0, 0, 0, 50])[land_use]
    one_file(service, "esa-worldcover", "map", "WorldCover", "2021-01-01", cover, nodata=0)
    model = ROOT / "models" / "From an extent to a map.model3"
    outputs = ["--images=images.tif", "--map=map.tif", "--report=report.html"]
    with rustac(service.items, ".") as address:
        inputs = [f"--EXTENT={EXTENT}", f"--CATALOGUE={address}"]
        command = [BIN / "qgis_process", "run", model, *inputs, *outputs]
        done = subprocess.run(command, env=environment(**fenced), capture_output=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    mapped = read("map.tif", 1)
    assert (mapped == cover)[cover > 0].mean() > 0.85
    assert (mapped[cover == 30] == 30).mean() > 0.6
    with rasterio.open("map.tif") as file:
        assert "Tree cover" in file.tags()["LANDWEAVE_LEGEND"]
    report = Path("report.html").read_text()
    assert "Contains modified Copernicus Sentinel data 2021" in report
    assert "ESA WorldCover project 2021" in report
    assert "T33TWL 2021-08-30" in report


def test_qgiss_proxy_is_used_and_the_check_runs(service, fenced, tmp_path):
    profile = shutil.copytree(ROOT / ".env/profile", tmp_path / "profile", symlinks=True)
    with next(profile.glob("profiles/default/QGIS/QGIS?.ini")).open("a") as settings:
        settings.write("\n[proxy]\nproxyEnabled=true\nproxyType=HttpProxy\n")
        settings.write(f"proxyHost={HOST}\nproxyPort={service.server_port}\n")
    with closed_port() as port:  # so only the proxy can answer for it
        address = f"http://{HOST}:{port}/api/stac/v1"
        inputs = {"PRODUCT": 0, "EXTENT": EXTENT, "FROM": 2021, "CATALOGUE": address}
        inputs["OUTPUT"] = "out.tif"
        assert "no connection" in fails("qgis_process", "download", inputs, **fenced)
        proxied = fenced | {"QGIS_CUSTOM_CONFIG_PATH": profile}
        assert succeeds("qgis_process", "download", inputs, **proxied)["SCENE_COUNT"] == 3
    assert all(path.startswith("http://") for path in service.log)
    inputs = {"CATALOGUES": service.catalogue, "EXTENT": EXTENT, "FROM": 2021}
    assert succeeds("qgis_process", "checkdownload", inputs, **fenced)["WORKING"] == 1
