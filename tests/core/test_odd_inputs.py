"""A wrong or broken file gets a message of one line, and never another exception."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from making import NORTH, WEST, landscape, points, raster, square, vector

import landweave


@pytest.mark.parametrize(
    ("algorithm", "inputs"),
    [
        ("areas", {"MAP": "m.tif", "ZONES": "z.gpkg", "OUTPUT": "o.csv"}),
        ("vote", {"MAP": "m.tif", "ZONES": "z.gpkg", "OUTPUT": "o.tif"}),
        ("assess", {"MAP": "m.tif", "SAMPLES": "s.gpkg", "CLASS_FIELD": "cover"}),
        ("terrain", {"DEM": "m.tif", "MASK": "z.gpkg", "OUTPUT": "o.tif"}),
    ],
)
def test_no_file_in_the_wrong_place_gives_a_traceback(algorithm, inputs):
    raster("m.tif", landscape(60, 60)[1].astype(np.uint8))
    vector("z.gpkg", [square(0, 0, 20)], cover=[1])
    vector("s.gpkg", points([5, 40], [5, 5]), cover=[1, 2])
    broken = {
        "empty.tif": b"",
        "a.pdf": b"%PDF \xff\0",
        "cut.tif": Path("m.tif").read_bytes()[:900],
        "cut.gpkg": Path("z.gpkg").read_bytes()[:30_000],
        "a.xlsx": b"<html>",
        "header.csv": b"x,y,cover\n",
    }
    for name, content in broken.items():
        Path(name).write_bytes(content)
    odd = [
        *broken,
        *("m.tif", "s.gpkg", "z.gpkg|layername=none", "missing"),
        raster("nan.tif", np.full((9, 9), np.nan, np.float32)),
        vector(
            "line.gpkg", [shapely.LineString([(WEST, NORTH), (WEST + 9, NORTH - 9)])], cover=[1]
        ),
        vector("far.gpkg", [shapely.box(10, -80, 11, -79)], crs="EPSG:4326", cover=[1]),
    ]
    messages = []
    for name in inputs.keys() - {"OUTPUT", "CLASS_FIELD"}:
        for file in odd:
            try:
                landweave.api.run(algorithm, inputs | {name: file})
            except landweave.LandweaveError as error:
                messages.append(str(error))
    assert len(messages) > 20
    assert not [text for text in messages if "\n" in text or "repair" in text]
