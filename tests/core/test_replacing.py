"""What an output may replace, and that it is whole."""

import gc
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio.shutil
from making import NORTH, WEST, logged, points, raster, refused, square, vector

import landweave
from landweave.core.catalogue import CATALOGUE
from landweave.core.feedback import Feedback
from landweave.core.outputs import Outputs

CHECKS = np.indices((12, 12)).sum(axis=0).astype(np.uint8) % 2 + 1
LAYER_OUTPUTS = sorted(
    {
        p.name
        for one in CATALOGUE.values()
        for p in one.parameters
        if "gpkg" in p.extensions and p.is_output
    }
)


@pytest.fixture
def smooth():
    return {"INPUT": raster("m.tif", CHECKS), "RADIUS": 1, "OUTPUT": "o.tif"}


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("end", ["gpkg", "shp", "geojson"])
def test_labels_and_checked_photos_are_replaced_by_no_output(end, smooth):
    at = points([0, 1], [0, 1])
    work = {
        vector(f"a.{end}", at, reference=[1, np.nan]): "labels",
        vector(f"b.{end}", at, design=["x", "x"], stratum=[1, 2], seen=["Wood", None]): "labels",
        vector(f"c.{end}", at, file=["1.jpg", "2.jpg"], checked=["Wood", None]): "1 photo:",
    }
    before = files()
    for path, words in work.items():
        refused("smooth", "POLYGONS", words, **smooth, POLYGONS=path)
        refused("assess", "REJECTED", words, MAP="m.tif", SAMPLES="none.gpkg", REJECTED=path)
        for name in LAYER_OUTPUTS:
            with pytest.raises(landweave.LandweaveError, match=words):
                Outputs({name: Path(path).absolute()}, Feedback()).prepare()
    assert files() == before


def test_a_labelled_table_is_not_replaced(smooth):
    Path("s.csv").write_bytes("x,y,reference\n1,2,Forêt\n".encode("cp1252"))
    refused("areas", "labels", MAP="m.tif", OUTPUT="s.csv")


def test_labels_added_while_the_job_runs_are_kept(smooth):
    def label(fraction):
        if not Path("p.gpkg").exists():
            vector("p.gpkg", points([0], [0]), reference=[1])

    with pytest.raises(landweave.LandweaveError, match="labels"):
        landweave.smooth(**smooth, POLYGONS="p.gpkg", feedback=Feedback(progress=label))
    assert pyogrio.read_info("p.gpkg")["fields"].tolist() == ["reference"]
    assert not Path("o.tif").exists()
    assert Path("o-finished/o.tif").exists()


def test_polygons_that_only_copy_a_field_called_reference_are_replaced(smooth):
    inputs = {"MAP": "m.tif", "ZONES": vector("z.gpkg", [square(0, 0, 5)], reference=["A-1"])}
    for _ in range(2):
        landweave.vote(**inputs, OUTPUT="v.gpkg")
    vector("z.gpkg", [square(0, 0, 5)], reference=["other"])
    with pytest.raises(landweave.LandweaveError, match=r"labels.*kept in .*v-finished"):
        landweave.vote(**inputs, OUTPUT="v.gpkg")
    for path, reference in (("v.gpkg", "A-1"), ("v-finished/v.gpkg", "other")):
        assert pyogrio.raw.read(path, columns=["reference"])[3][0].tolist() == [reference]


@pytest.mark.parametrize(("table", "words"), [("qgis_projects", "project"), ("notes", "notes")])
def test_a_geopackage_that_holds_more_than_the_layer_is_not_replaced(table, words, smooth):
    landweave.smooth(**smooth, POLYGONS="p.gpkg")
    with closing(sqlite3.connect("p.gpkg")) as package:
        package.execute(f"CREATE TABLE {table} (name TEXT)")
    refused("smooth", words, **smooth, POLYGONS="p.gpkg")


def test_an_input_is_not_replaced_however_it_is_named(smooth):
    Path("deep").mkdir()
    rasterio.shutil.copy("m.tif", "inner.vrt", driver="VRT")
    outer = Path("inner.vrt").read_text().replace(">m.tif<", ">../inner.vrt<")
    Path("deep/outer.vrt").write_text(outer)
    for source in ("deep/outer.vrt", "GTIFF_DIR:1:m.tif", "vrt://m.tif?bands=1"):
        refused("terrain", "overwrite the input", DEM=source, OUTPUT="m.tif")
    zones = vector("deep/z.shp", [square(0, 0, 5)], name=["a"])
    Path("z.vrt").write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="z"><SrcDataSource relativeToVRT="1">deep/z.shp'
        "</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
    )
    for source in ("deep/z.dbf", "deep/z.shx", "deep", "z.vrt"):
        refused("vote", "overwrite the input", MAP="m.tif", ZONES=source, OUTPUT=zones)


def test_a_replaced_shapefiles_indexes_go_with_it(smooth):
    from osgeo import gdal

    vector("p.shp", [square(0, 0, 1)] * 9, name=["a"] * 9)
    with gdal.ExceptionMgr(), gdal.OpenEx("p.shp", gdal.OF_UPDATE) as old:
        old.ExecuteSQL("CREATE SPATIAL INDEX ON p")
    Path("p.sbn").write_text("stale")
    assert Path("p.qix").exists()
    landweave.smooth(**smooth, POLYGONS="p.shp")
    assert {path.suffix for path in Path().glob("p.*")} == {".shp", ".shx", ".dbf", ".prj", ".cpg"}
    found = pyogrio.raw.read("p.shp", bbox=(WEST, NORTH - 115, WEST + 115, NORTH))[2]
    assert len(found) == pyogrio.read_info("p.shp")["features"] > 9


def test_a_replaced_files_style_is_set_aside_and_anothers_stays(smooth):
    landweave.smooth(**smooth)
    Path("o.qml").write_text(style := "<qgis><pipe><rasterrenderer/></pipe></qgis>")
    assert "o.qml.old" in logged("smooth", **smooth)
    assert (Path("o.qml").exists(), Path("o.qml.old").read_text()) == (False, style)
    vector("o.gpkg", points([0], [0]))
    Path("o.qml").write_text("<qgis><renderer-v2/></qgis>")
    landweave.smooth(**smooth)
    assert Path("o.qml").exists()


@contextmanager
def files_of_at_most(size):
    """Writing past it fails as on a full disk."""
    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("algorithm", "outputs"),
    [
        *(("smooth", {"POLYGONS": f"p.{end}"}) for end in ("shp", "geojson", "gpkg")),
        *(("areas", {"OUTPUT": f"a.{end}"}) for end in ("csv", "xlsx", "gpkg")),
        ("smooth", {"MIN_AREA": 0.02}),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # openpyxl's
def test_a_disk_that_fills_is_an_error_and_leaves_the_earlier_file(algorithm, outputs):
    classes = raster("m.tif", np.random.default_rng(0).integers(1, 5, (40, 40), np.uint8))
    inputs = (
        {"MAP": classes}
        if algorithm == "areas"
        else {"INPUT": classes, "RADIUS": 1, "OUTPUT": "o.tif"}
    )
    landweave.api.run(algorithm, inputs | outputs)
    before = files()
    largest = max(len(held) for path, held in before.items() if path.name != "m.tif")
    for size in {max(largest - short, 50) for short in (20, 700, 3000, 9000, 20_000, largest // 2)}:
        with files_of_at_most(size):
            refused(algorithm, "could not be written", "disk space", **inputs | outputs)
        assert files() == before
    gc.collect()


def test_a_disk_that_fills_with_the_overviews_is_an_error():
    inputs = {
        "DEM": raster("d.tif", np.random.default_rng(0).random((40, 1100))),
        "OUTPUT": "o.tif",
    }
    landweave.terrain(**inputs)
    before = files()
    for short in (10, 2000, 40_000):
        with files_of_at_most(len(before[Path("o.tif")]) - short):
            refused("terrain", "could not be written", **inputs)
    assert files() == before


def test_an_output_with_nothing_in_it_is_not_reported_as_written():
    Path("r.gpkg").write_text("earlier")
    said = []
    outputs = Outputs({"REJECTED": Path("r.gpkg").absolute()}, Feedback(warn=said.append))
    outputs.prepare()
    assert outputs.commit() == {}
    assert "still the earlier file" in said[0]


def test_text_that_a_shapefile_cuts_is_said(smooth):
    zones = vector("z.gpkg", [square(0, 0, 5)] * 2, description=["é" * 200, "short"])
    log = logged("vote", MAP="m.tif", ZONES=zones, OUTPUT="v.shp")
    assert "1 in “description”" in log
    assert "shortened in “v.shp”: description" in log
    assert pyogrio.raw.read("v.shp")[3][0].tolist() == ["é" * 127, "short"]


@pytest.mark.parametrize("word", ["memory:", "memory:areas", "TEMPORARY_OUTPUT"])
def test_a_memory_output_is_a_temporary_file(word, smooth):
    written = Path(landweave.smooth(**smooth, POLYGONS=word)["POLYGONS"])
    assert pyogrio.read_info(written)["features"]
    assert {path.name for path in Path().iterdir()} == {"m.tif", "o.tif", "o.tif.aux.xml"}
    shutil.rmtree(written.parent)
