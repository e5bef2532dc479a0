"""The plugin lets go of the files that its layers hold, as Windows needs.

Linux would replace an open file, so here the system's list of open files says what is held.
"""

import os
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest
from driving import TRUTH, Task, raster
from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.utils import iface

from landweave.core import files


def is_open(path):
    opened = set()
    for descriptor in Path(f"/proc/{os.getpid()}/fd").iterdir():
        with suppress(OSError):
            opened.add(descriptor.readlink())
    return bool(opened & {path, *files.sidecars(path)})


@pytest.fixture(autouse=True)
def as_on_windows(monkeypatch):
    for module in ("core.files", "algorithms.replacing"):  # by name, as other tests reload them
        monkeypatch.setattr(import_module(f"landweave.{module}"), "is_held", is_open)


@pytest.mark.parametrize("name", ["p.gpkg", "p.shp"])
def test_only_what_is_open_outside_the_layers_is_refused(name):
    image, polygons = Path("o.tif").absolute(), Path(name).absolute()
    inputs = {"INPUT": raster("m", TRUTH), "OUTPUT": str(image), "POLYGONS": str(polygons)}
    Task("smooth", inputs).results()
    layers = [QgsRasterLayer(str(image), "o"), QgsVectorLayer(str(polygons), "p")]
    QgsProject.instance().addMapLayers(layers)
    iface.mapCanvas().setLayers(layers)
    iface.mapCanvas().zoomToFullExtent()
    iface.mapCanvas().waitWhileRendering()
    assert len(list(layers[1].getFeatures())) == 3
    assert is_open(image)
    assert is_open(polygons)

    inputs["INPUT"] = raster("one", TRUTH * 0 + 1)
    with polygons.open("rb"):
        assert f"“{name}”, which a program has open" in Task("smooth", inputs).error()
    assert layers[0].isValid()
    assert layers[1].featureCount() == 3

    iface.mapCanvas().refresh()
    Task("smooth", inputs).results()
    assert layers[1].featureCount() == 1
