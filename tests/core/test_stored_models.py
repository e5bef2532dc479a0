"""Each method's model of formats 2 and 3 still gives the map that it gave when it was stored."""

import json
import shutil

import numpy as np
import pytest
from making import ROOT, read
from test_parcels import layer

import landweave


@pytest.mark.parametrize(
    ("version", "method"),
    [
        (2, "mapregion"),
        (2, "fusemaps"),
        (2, "mapopticalthermal"),
        (2, "mapparcels"),
        (3, "mapregion"),
    ],
)
def test_a_stored_model_maps_as_it_did(version, method):
    folder = ROOT / f"tests/stored/format{version}" / method
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    inputs = json.loads((folder / "inputs.json").read_bytes()) | {"MODEL": "model.lwmodel"}
    if method == "mapparcels":
        landweave.classifyparcels(**inputs, OUTPUT="now.gpkg")
        then, now = (layer(f"{name}.gpkg")["class_name"] for name in ("map", "now"))
    else:
        landweave.classify(**inputs, OUTPUT="now.tif")
        then, now = read("map.tif"), read("now.tif")
    assert len(np.unique(then)) > 1
    assert np.mean(then == now) > 0.995
