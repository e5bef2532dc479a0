import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from making import NORTH, QUICK, ROOT, WEST, job, landscape, raster, read, square, vector
from products import sentinel
from running import BIN, environment, fails, start, succeeds, wait_for

import landweave
from landweave.algorithms.engine.home import Engine
from landweave.core.catalogue import CATALOGUE

BOTH = pytest.mark.parametrize("program", ["landweave", "qgis_process"])


def output_of(*command, **variables):
    done = subprocess.run(
        command, env=environment(**variables), capture_output=True, text=True, check=True
    )
    return done.stdout


def mosaic(image, columns, rows):
    """A virtual raster that repeats a square image."""
    bands, side, _ = read(image).shape
    source = (
        "<SimpleSource><SourceFilename>{}</SourceFilename><SourceBand>{}</SourceBand>"
        '<SrcRect xOff="0" yOff="0" xSize="{side}" ySize="{side}"/>'
        '<DstRect xOff="{}" yOff="{}" xSize="{side}" ySize="{side}"/></SimpleSource>'
    )
    places = [(x, y) for x in range(0, columns, side) for y in range(0, rows, side)]
    body = "".join(
        f'<VRTRasterBand dataType="Float32" band="{band}">'
        + "".join(source.format(image, band, *place, side=side) for place in places)
        + "</VRTRasterBand>"
        for band in range(1, bands + 1)
    )
    path = Path(f"mosaic{rows}.vrt")
    path.write_text(
        f'<VRTDataset rasterXSize="{columns}" rasterYSize="{rows}"><SRS>EPSG:32633</SRS>'
        f"<GeoTransform>{WEST},10,0,{NORTH},0,-10</GeoTransform>{body}</VRTDataset>"
    )
    return str(path.absolute())


@pytest.fixture
def large():
    inputs = job(*landscape(1000, 1000))
    landweave.mapregion(**inputs | QUICK | {"SMOOTHING": 2}, OUTPUT="first.tif", MODEL="m.lwmodel")
    return lambda rows: {
        "MODEL": "m.lwmodel",
        "IMAGES": [mosaic(inputs["IMAGES"][0], 5000, rows)],
        "OUTPUT": "first.tif",
    }


def test_every_interface_gives_the_same_map():
    inputs = job(
        *landscape(noise=700), LEARNER="Random forest", FEATURES="Indices,Texture", SMOOTHING=1
    )
    inputs["EXTENT"] = f"{WEST + 100},{WEST + 900},{NORTH - 700},{NORTH} [EPSG:32633]"
    python = landweave.mapregion(**inputs, OUTPUT="python.tif")
    for program in ("landweave", "qgis_process"):
        results = succeeds(program, "mapregion", inputs | {"OUTPUT": f"{program}.tif"})
        assert results["OVERALL_ACCURACY"] == python["OVERALL_ACCURACY"]
        assert np.array_equal(read(results["OUTPUT"]), read("python.tif"))
        options = [
            f"--{name}={value}" for name, value in (inputs | {"IMAGES": "image.tif"}).items()
        ]
        output_of(BIN / program, "run", "landweave:mapregion", *options, "--OUTPUT=options.tif")
        assert np.array_equal(read("options.tif"), read("python.tif"))


def test_qgis_process_maps_from_a_folder_of_scenes():
    image, truth = landscape()
    sentinel("scenes", "2021-07-01", image.clip(1).astype(int)[[0, 1, 2, 3, 2, 3, 3]])
    inputs = job(**QUICK, OUTPUT="o.tif", MIN_AREA=1, POLYGONS="p.gpkg")
    for given in ({"IMAGES": ["scenes"]}, {"IMAGES": None, "SCENES": "scenes"}):
        succeeds("qgis_process", "mapregion", inputs | given)
        assert (read("o.tif", 1) == truth).mean() > 0.98


def test_in_a_fresh_profile_every_algorithm_is_listed_and_runs(tmp_path):
    plugins = tmp_path / "profile/profiles/default/python/plugins"
    plugins.mkdir(parents=True)
    output_of(sys.executable, ROOT / "tools/package.py", "landweave.zip")
    output_of(sys.executable, "-m", "zipfile", "-e", "landweave.zip", plugins)
    profile = {"QGIS_CUSTOM_CONFIG_PATH": tmp_path / "profile"}
    output_of(BIN / "qgis_process", "plugins", "enable", "landweave", **profile)
    listed = json.loads(output_of(BIN / "qgis_process", "list", "--json", **profile))
    assert set(listed["providers"]["landweave"]["algorithms"]) == {
        f"landweave:{a}" for a in CATALOGUE
    }
    samples, image = job(), {"INPUT": "image.tif"}
    blocks = [square(row, col, 15) for row in range(0, 90, 15) for col in range(0, 120, 15)]
    runs = {
        "setup": {},
        "mapregion": samples | {"OUTPUT": "map.tif", "LEARNER": 1},
        "train": samples | {"MODEL": "m.lwmodel"},
        "classify": {"MODEL": "m.lwmodel", "IMAGES": "image.tif", "OUTPUT": "classes.tif"},
        "indices": image | {"INDICES": ["NDVI", 1], "OUTPUT": "indices.tif"},
        "components": image | {"STANDARDISE": True, "OUTPUT": "components.tif"},
        "texture": image | {"BAND": 4, "OUTPUT": "texture.tif"},
        "terrain": {"DEM": "image.tif", "CRS": "EPSG:4326", "OUTPUT": "terrain.tif"},
        "smooth": {"INPUT": "map.tif", "OUTPUT": "smooth.tif"},
        "sample": {"MAP": "map.tif", "SIZE": 30, "OUTPUT": "sample.shp"},
        "assess": {"MAP": "map.tif", "REFERENCE": "smooth.tif", "ASSESSMENT": "a.json"},
        "compare": {
            "MAPS": ["map.tif", "smooth.tif"],
            "AGREEMENT": "agree.tif",
            "REPORT": "r.html",
        },
        "change": {"BEFORE": "map.tif", "AFTER": "smooth.tif", "OUTPUT": "c.tif", "TABLE": "c.csv"},
        "mapchange": {key: samples[key] for key in ("SAMPLES", "CLASS_FIELD")}
        | {"BEFORE": ["image.tif"], "AFTER": ["image.tif"], "OUTPUT": "from-to.tif"},
        "areas": {"MAP": "map.tif", "OUTPUT": "areas.xlsx"},
        "composite": {
            "SCENES": [
                str(sentinel("scenes", "2021-07-01", np.ones((7, 20, 20), int), packed=True))
            ],
            "OUTPUT": "median.tif",
        },
        "fusemaps": {
            "MAPS": ["map.tif", "smooth.tif"],
            "LEGENDS": ["CLCD", "-"],
            "SAMPLES": "samples.gpkg",
            "CLASS_FIELD": "cover",
            "DISTANCE_TO": ["sample.shp"],
            "LEARNER": "Logistic regression",
            "OUTPUT": "fused.tif",
        },
        "parcels": {
            "ROADS": vector("roads.gpkg", shapely.boundary(blocks)),
            "OUTPUT": "blocks.gpkg",
        },
        "parceltables": {"WIDTHS": "widths.csv"},
        "mapparcels": samples
        | {"PARCELS": "blocks.gpkg", "LEARNER": "LightGBM", "OUTPUT": "use.gpkg"}
        | {"MODEL": "use.lwmodel"},
        "classifyparcels": {
            "MODEL": "use.lwmodel",
            "PARCELS": "blocks.gpkg",
            "IMAGES": "image.tif",
            "OUTPUT": "used.gpkg",
        },
        "inspect": {"IMAGES": "image.tif", "OUTPUT": "inspected.csv"},
        "density": {
            "INPUT": "samples.gpkg",
            "CATEGORY_FIELD": "cover",
            "RESOLUTION": 50,
            "OUTPUT": "density.tif",
        },
        "vote": {
            "MAP": "map.tif",
            "ZONES": "blocks.gpkg",
            "OUTPUT": "voted.shp",
            "RASTER": "voted.tif",
        },
        "segment": image | {"OUTPUT": "objects.tif", "POLYGONS": "objects.gpkg"},
        "profiles": image | {"PROFILES": ["Differential"], "OUTPUT": "profiles.tif"},
        "wavelets": image | {"SEGMENTS": "objects.tif", "OUTPUT": "wavelets.tif"},
        "mapopticalthermal": {
            "OPTICAL": "image.tif",
            "THERMAL": "components.tif",
            "SAMPLES": "samples.gpkg",
            "CLASS_FIELD": "cover",
            "STRATEGY": "Joint",
            "OUTPUT": "both.tif",
        },
        "legend": {"LEGEND": "CLCD", "OUTPUT": "clcd.xlsx"},
        "harmonise": {"MAP": "map.tif", "LEGEND": "clcd.xlsx", "OUTPUT": "common.tif"},
        "combine": {"MAPS": ["map.tif", "smooth.tif"], "RULE": 2, "OUTPUT": "combined.tif"},
        "distance": {"INPUT": "sample.shp", "SNAP_TO": "map.tif", "OUTPUT": "distance.tif"},
        "suggest": samples | {"OUTPUT": "next.gpkg"},
        "cluster": {"IMAGES": "image.tif", "OUTPUT": "clusters.tif"},
        "samplesfrommap": {"MAP": "map.tif", "IMAGES": "image.tif", "OUTPUT": "taken.gpkg"},
        "correct": {
            "MAP": "map.tif",
            "CORRECTIONS": "samples.gpkg",
            "CLASS_FIELD": "cover",
            "OUTPUT": "corrected.tif",
        },
        "export": {"INPUT": "a.json", "TABLES": "tables.xlsx"},
    }
    with_torch = {"labelphotos", "trainphotos", "verifymap"}
    with_a_server = {"download", "checkdownload"}
    assert set(runs) | with_torch | with_a_server == set(CATALOGUE)
    for algorithm, inputs in runs.items():
        results = succeeds("qgis_process", algorithm, inputs, **profile)
        outputs = [
            p.name for p in CATALOGUE[algorithm].parameters if p.is_output and p.name in inputs
        ]
        assert all(Path(results[name]).stat().st_size for name in outputs)


@BOTH
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"CLASS_FIELD": "kind"}, "has no field “kind”"),
        ({"IMAGES": ["gone.tif"]}, "“gone.tif” was not found"),
        ({"IMAGES": ["samples.gpkg"]}, "cannot be read as a raster"),
        ({"OUTPUT": "/proc/map.tif"}, "OUTPUT cannot be written"),
        ({"LERNER": 1}, "did you mean LEARNER?"),
    ],
)
def test_bad_input_gets_its_sentence_and_no_traceback(program, change, words):
    assert words in fails(program, "mapregion", job(OUTPUT="map.tif") | change)


@BOTH
def test_paths_in_any_script_and_with_spaces(program):
    Path("données, 地图").mkdir()
    dem = raster(Path("données, 地图/d é m.tif").absolute(), np.ones((9, 9)))
    results = succeeds(
        program,
        "terrain",
        {"DEM": dem, "CRS": "EPSG:4326", "OUTPUT": "données, 地图/o.tif"},
        LC_ALL="C.UTF-8",
    )
    assert np.nanmax(read(results["OUTPUT"], 1)) == 1


@BOTH
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_no_file_and_the_earlier_map_whole(program, stop, large):
    inputs = large(60_000)
    before = Path("first.tif").read_bytes()
    process = start(program, "classify", inputs)
    wait_for(lambda: list(Path().glob(".landweave-*/first.tif")))
    process.send_signal(stop)
    process.communicate(timeout=10)
    wait_for(lambda: not list(Path().glob(".landweave-*")), 10)
    assert process.returncode != 0
    assert Path("first.tif").read_bytes() == before


def test_memory_follows_the_tile_size_and_not_the_raster(large):
    def peak(rows):
        # A child's peak starts from its parent's, so a small process stands in between.
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        inputs = large(rows) | {"THREADS": 2}
        options = [
            f"--{name}={value[0] if name == 'IMAGES' else value}" for name, value in inputs.items()
        ]
        printed = output_of(
            sys.executable, "-c", measure, BIN / "landweave", "run", "classify", *options
        )
        return int(printed.split()[-1]) / 1024

    small, big = peak(3000), peak(21_000)
    assert big < 1000
    assert big < small + 300  # GDAL's cache fills up, to 256 MB


def test_a_second_run_compiles_nothing():
    inputs = job(DEM="image.tif", OUTPUT="o.tif", CONFIDENCE="c.tif", REPORT="r.html")
    succeeds("landweave", "mapregion", inputs)
    process = start("landweave", "mapregion", inputs, NUMBA_DEBUG_CACHE=1)
    log = "".join(process.communicate())
    assert "data loaded" in log
    assert "data saved" not in log


def test_applying_a_tree_model_imports_no_learning_library():
    stored = ROOT / "tests/stored"
    call = (
        f"classify(MODEL='{stored}/format1-forest.lwmodel', IMAGES='{stored}/image.tif', "
        f"DEM='{stored}/dem.tif', OUTPUT='o.tif')"
    )
    code = f"import landweave, sys; landweave.{call}; print(*sys.modules)"
    assert not {"sklearn", "lightgbm", "xgboost", "torch"} & set(
        output_of(BIN / "python", "-c", code).split()
    )


@pytest.mark.parametrize("limit", [2_000, 300_000, 930_000])
def test_a_disk_that_fills_up_costs_no_earlier_output(limit):
    dem = raster("dem.tif", np.random.default_rng(0).random((300, 300)))
    Path("o.tif").write_text("earlier")
    code = (
        f"import os, resource as r, sys; r.setrlimit(r.RLIMIT_FSIZE, ({limit},) * 2);"
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    succeeds("landweave", "terrain", {"DEM": dem, "OUTPUT": "whole.tif"})
    assert Path("whole.tif").stat().st_size > limit
    command = [
        sys.executable,
        "-c",
        code,
        BIN / "landweave",
        "run",
        "terrain",
        f"--DEM={dem}",
        "--OUTPUT=o.tif",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "free some disk space" in done.stderr
    assert "Traceback" not in done.stderr
    assert Path("o.tif").read_text() == "earlier"


def test_the_engine_ignores_the_hosts_python_and_proj(monkeypatch):
    for name in ("PYTHONHOME", "PYTHONPATH", "PROJ_DATA", "PROJ_LIB", "GDAL_DATA"):
        monkeypatch.setenv(name, str(ROOT / ".env/qgis/nowhere"))
    monkeypatch.setenv("PROJ_NETWORK", "ON")
    before, engine = dict(os.environ), Engine.recorded(ROOT / ".env/engine")
    code = (
        "import pyproj, rasterio;print(rasterio.CRS.from_epsg(32633).to_wkt(), "
        "pyproj.network.is_network_enabled())"
    )
    printed = subprocess.run(
        [engine.python, "-c", code],
        env=engine.environment(),
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert "UTM zone 33N" in printed
    assert printed.endswith("False\n")
    assert os.environ == before


def test_the_command_line_lists_and_explains():
    assert "mapregion" in output_of(BIN / "landweave", "list")
    assert "WINDOW: Window size in pixels (whole number from 3 to 31; default 7)" in output_of(
        BIN / "landweave", "help", "texture"
    )
    assert "no algorithm “paint”" in fails("landweave", "paint", {}).replace("landweave:", "")
