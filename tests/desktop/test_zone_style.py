"""The zones of an assessment load coloured, and those with too few points hatched."""

import pytest
from driving import TRUTH, raster
from qgis import processing
from qgis.core import QgsProject, QgsRenderContext, QgsVectorLayer, edit


def run(algorithm, **inputs):
    return processing.run(f"landweave:{algorithm}", inputs)["OUTPUT"]


@pytest.mark.parametrize(("change", "label"), [(False, "Largest class"), (True, "0 to 1% changed")])
def test_each_zone_is_drawn_by_one_rule(change, label, tmp_path):
    mapped = raster("map", TRUTH)
    box, crs = mapped.extent(), mapped.crs()
    if change:
        mapped = run("change", BEFORE=mapped, AFTER=mapped, OUTPUT=str(tmp_path / "change.tif"))
    grid = {"TYPE": 2, "EXTENT": box, "CRS": crs, "OUTPUT": "memory:"}
    grid |= {"HSPACING": 0.98 * box.width(), "VSPACING": box.height()}
    zones = processing.run("native:creategrid", grid)["OUTPUT"]
    samples = QgsVectorLayer(run("sample", MAP=mapped, SIZE=200, OUTPUT=str(tmp_path / "s.gpkg")))
    with edit(samples):
        for point in samples.getFeatures():
            point["reference"] = 101 if change else 1
            samples.updateFeature(point)
    inputs = {"MAP": mapped, "SAMPLES": samples, "ZONES": zones, "ZONE_LAYER": "TEMPORARY_OUTPUT"}
    path = processing.runAndLoadResults("landweave:assess", inputs)["ZONE_LAYER"]
    layer = next(one for one in QgsProject.instance().mapLayers().values() if path in one.source())
    renderer, context = layer.renderer().clone(), QgsRenderContext()
    renderer.startRender(context, layer.fields())
    drawn = []
    for zone in layer.getFeatures():
        context.expressionContext().setFeature(zone)
        drawn += [rule.label() for rule in renderer.rootRule().rulesForFeature(zone, context)]
    renderer.stopRender(context)
    assert len(drawn) == 2
    assert label in drawn[0]
    assert drawn[1] == "Too few points"
