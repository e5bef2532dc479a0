"""What makes two runs the same job."""

from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil
from making import points, raster, vector

from landweave.core.catalogue import Layer
from landweave.core.feedback import Feedback
from landweave.core.work.identity import JobIdentity
from landweave.core.work.journal import Journal
from landweave.core.work.workers import Workers


def key(**inputs):
    return JobIdentity("mapregion", inputs).key(1)


def test_a_key_changes_with_any_file_that_is_read():
    raster("a.tif", np.ones((4, 4)))
    rasterio.shutil.copy("a.tif", "inner.vrt", driver="VRT")
    Path("outer.vrt").write_text(Path("inner.vrt").read_text().replace("a.tif", "inner.vrt"))
    Path("scenes/deep").mkdir(parents=True)
    vector("s.shp", points([0], [0]), cover=[1])
    vector("v.gpkg", points([0], [0]), cover=[1])
    inputs = {"IMAGES": [Layer.at(name) for name in ("outer.vrt", "scenes", "s.shp", "v.gpkg")]}
    side_file = '<PAMDataset><PAMRasterBand band="1">{}</PAMRasterBand></PAMDataset>'
    keys = [key(**inputs)]
    for change in (
        lambda: raster("a.tif", np.ones((4, 5))),
        lambda: Path("scenes/deep/MTL.txt").write_text("scale"),
        lambda: Path("s.dbf").write_bytes(Path("s.dbf").read_bytes() + b" "),
        lambda: Path("s.qml").write_text("<qgis/>"),
        lambda: vector("v.gpkg", points([0], [0]), cover=[2]),
        lambda: Path("a.tif.aux.xml").write_text(side_file.format("<Scale>2</Scale>")),
    ):
        change()
        keys.append(key(**inputs))
    assert len(set(keys) - {None}) == len(keys)
    statistics = '<Scale>2</Scale><Metadata><MDI key="STATISTICS_MEAN">1</MDI></Metadata>'
    Path("a.tif.aux.xml").write_text(side_file.format(statistics))
    assert key(**inputs, THREADS=7, REPORT=Path("r.html")) == keys[-1]


def test_a_copy_of_a_layer_counts_by_its_rows():
    def copy(name, cover):
        return key(
            SAMPLES=Layer(vector(name, points([0], [0]), layer="a", cover=[cover]), "s", origin="")
        )

    assert copy("1.gpkg", 1) == copy("2.gpkg", 1) != copy("3.gpkg", 2)


@pytest.mark.parametrize("source", ["/vsicurl/http://127.0.0.1/a.tif", "PG:dbname=a"])
def test_an_address_or_a_database_has_no_key(source):
    assert key(DEM=Layer.at(source)) is None


@pytest.mark.parametrize(("kept", "computed"), [(0, [0, *range(3, 8)]), (99, [0, *range(8)])])
def test_tiles_that_would_now_differ_are_not_reused(kept, computed):
    identity, calls = JobIdentity("terrain", {}), []
    journal = Journal(identity.key(1, "Writing", list(range(8))))
    for number in range(3):
        journal.write(number, {"a": np.full(1000 if number == 0 else 1, float(number + kept))})

    def tile(number):
        calls.append(number)
        return {"a": np.full(1000 if number == 0 else 1, float(number))}

    tiles = Workers(1, identity=identity).map(tile, range(8), 1, "Writing", Feedback())
    assert [found["a"][0] for found in tiles] == list(range(8))
    assert calls == computed
