"""Files as Windows has them: open ones, long paths, and names in any script."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
from making import raster, read, refused

import landweave
from landweave.algorithms.engine.home import LAUNCHER, Engine

CLASSES = np.indices((12, 12))[0].astype(np.uint8) // 4 + 1


@pytest.fixture
def smooth():
    inputs = {
        "INPUT": raster("m.tif", CLASSES),
        "RADIUS": 1,
        "OUTPUT": "o.tif",
        "POLYGONS": "p.shp",
    }
    landweave.smooth(**inputs)
    return inputs | {"INPUT": raster("other.tif", CLASSES.T)}


def at_the_end(action):
    return landweave.Feedback(progress=lambda done: done == 1 and action())


@pytest.mark.parametrize(
    ("opener", "file", "output"),
    [(rasterio.open, "o.tif", "OUTPUT"), (open, "p.dbf", "POLYGONS")],
    ids=["in GDAL", "a shapefile's table"],
)
def test_an_open_file_is_refused_before_the_work(smooth, opener, file, output):
    Path("broken.tif").write_text("The work would begin by refusing this.")
    with opener(file):
        refused("smooth", output, "has open", **smooth | {"INPUT": "broken.tif"})
    landweave.smooth(**smooth)
    assert np.array_equal(read("o.tif", 1), CLASSES.T)


def test_a_file_that_is_opened_during_the_work_loses_neither_result(smooth):
    held = []
    feedback = at_the_end(lambda: held.append(Path("p.dbf").open("rb")))  # noqa: SIM115
    with pytest.raises(landweave.LandweaveError, match="POLYGONS cannot be written") as caught:
        landweave.smooth(**smooth, feedback=feedback)
    held.pop().close()
    kept = Path(str(caught.value).partition("kept in ")[2])
    assert np.array_equal(read("o.tif", 1), CLASSES)
    assert np.array_equal(read(kept / "o.tif", 1), CLASSES.T)
    assert {path.name for path in kept.glob("p.*")} == {path.name for path in Path().glob("p.*")}
    assert not list(Path().glob(".landweave-*"))


def test_a_file_that_is_open_for_a_moment_is_waited_for(smooth, monkeypatch):
    def scan():
        file = Path("o.tif").open("rb")  # noqa: SIM115
        monkeypatch.setattr("time.sleep", lambda _: file.close())

    landweave.smooth(**smooth, feedback=at_the_end(scan))
    assert np.array_equal(read("o.tif", 1), CLASSES.T)


@pytest.mark.parametrize("length", [245, 300])
def test_outputs_with_long_paths_are_written_and_replaced(length, tmp_path):
    """Wine has no limit, so this sees for itself that no plain path passes Windows' 259."""
    rest = length - len(str(tmp_path / "карта 1.tif")) - 2
    folder = tmp_path / ("a" * (rest // 2)) / ("b" * (rest - rest // 2))
    Path(f"\\\\?\\{folder}").mkdir(parents=True)
    outputs = {"OUTPUT": folder / "карта 1.tif", "POLYGONS": folder / "участки.gpkg"}
    drafts = []
    feedback = landweave.Feedback(scratch=drafts.append)
    for classes in (CLASSES, CLASSES.T):
        inputs = {"INPUT": raster("m.tif", classes), "RADIUS": 1}
        written = landweave.smooth(**inputs, **outputs, feedback=feedback)["OUTPUT"]
        assert written == str(outputs["OUTPUT"])
        assert np.array_equal(read(written, 1), classes)
    assert {draft[:4] for draft in drafts} == {"\\\\?\\"}
    assert not list(Path(f"\\\\?\\{folder}").glob(".landweave-*"))


def test_the_command_runs_under_a_cyrillic_user_name_with_spaces():
    engine, folder = Engine.find(), Path("Мои карты 地图").absolute()
    assert not str(engine.prefix).isascii()
    folder.mkdir()
    inputs = {"MAP": raster(folder / "лес 1.tif", CLASSES), "OUTPUT": str(folder / "площади.csv")}
    direct = [*engine.command("run", "areas"), *(f"--{k}={v}" for k, v in inputs.items())]
    done = subprocess.run(direct, capture_output=True, env=engine.environment(), check=True)
    table = Path(json.loads(done.stdout)["results"]["OUTPUT"]).read_bytes()
    assert table.count(b"\r\n") == table.count(b"\r") == 4


def test_gdal_learns_where_its_plugins_are_under_a_cyrillic_user_name():
    engine = Engine.find()
    code = (
        "import runpy, sys; runpy.run_path(sys.argv[1])['tell_gdal_its_folders']();"
        "from rasterio.env import get_gdal_config; print(get_gdal_config('GDAL_DRIVER_PATH'))"
    )
    command = [engine.python, "-X", "utf8", "-c", code, LAUNCHER]
    done = subprocess.run(command, capture_output=True, env=engine.environment(), check=True)
    assert done.stdout.decode().strip() == engine.variables()["GDAL_DRIVER_PATH"]
