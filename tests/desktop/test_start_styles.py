"""The outputs of the starts load with styles that suit them."""

from driving import TRUTH, job, raster
from qgis import processing
from qgis.core import QgsProject


def loaded(algorithm, **inputs):
    inputs |= {"IMAGES": job()["IMAGES"], "OUTPUT": "TEMPORARY_OUTPUT"}
    path = processing.runAndLoadResults(f"landweave:{algorithm}", inputs)["OUTPUT"]
    return next(one for one in QgsProject.instance().mapLayers().values() if path in one.source())


def test_suggestions_load_as_numbered_rings():
    layer = loaded("suggest")
    assert layer.renderer().symbol().color().alpha() == 0
    assert layer.labeling().settings().fieldName == "suggested"


def test_clusters_load_with_names():
    classes = loaded("cluster", CLUSTERS=3).renderer().classes()
    assert [one.label for one in classes] == ["Cluster 1", "Cluster 2", "Cluster 3"]


def test_samples_from_a_map_load_in_its_colours():
    old = raster("old", TRUTH * 10)
    layer = loaded("samplesfrommap", MAP=old, LEGEND="ESA WorldCover", OWN_CLASSES=True)
    categories = layer.renderer().categories()
    assert [one.label() for one in categories] == ["Tree cover", "Shrubland", "Grassland"]
    assert categories[0].symbol().color().name() == "#006400"
