"""Find an assessment's samples in the project, and show them on the canvas."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)

from ..algorithms.language import tr
from ..core.catalogue.values import exists


def find_layer(record: Mapping[str, Any] | None) -> QgsVectorLayer | None:
    """The layer that an assessment names. If only its file is there, that is added."""
    if not record:
        return None
    project = QgsProject.instance()
    source = record.get("source") or ""
    if isinstance(layer := project.mapLayer(record.get("id") or ""), QgsVectorLayer):
        return layer
    path = source.partition("|")[0]
    # An assessment may come from anyone, so it cannot make QGIS call a server.
    local = not path.replace("\\", "/").startswith("//") or path.startswith(
        project.homePath() or "|"
    )
    for layer in project.mapLayers().values():
        if names_layer(record, layer):
            return layer
    if not (local and exists(path)):
        return None
    layer = QgsVectorLayer(source, record.get("name") or Path(path).stem, "ogr")
    return project.addMapLayer(layer) if layer.isValid() else None


def layer_called(name: Any, kind: Any) -> Any:
    """Find the layer of a kind that has this name, or whose file has."""
    layers = [one for one in QgsProject.instance().mapLayers().values() if isinstance(one, kind)]
    named = (one for one in layers if one.name() == name)
    filed = (one for one in layers if Path(one.source().partition("|")[0]).name == name)
    return next(itertools.chain(named, filed), None) if name else None


def names_layer(record: Mapping[str, Any], layer: Any) -> bool:
    path, _, part = (record.get("source") or "").partition("|")
    own, _, own_part = layer.source().partition("|")
    same_file = bool(path) and Path(own) == Path(path) and part in ("", own_part)
    return isinstance(layer, QgsVectorLayer) and (same_file or record.get("id") == layer.id())


def show_cell(canvas: Any, samples: Mapping[str, Any], mapped: int, reference: int) -> str:
    """Select the samples of one cell and zoom to them. Gives what to tell the user."""
    pairs = zip(samples["map"], samples["reference"])
    chosen = [index for index, pair in enumerate(pairs) if pair == (mapped, reference)]
    layer = find_layer(samples.get("layer"))
    if layer:
        layer.selectByIds(list({samples["id"][index] for index in chosen}))
        bring_to_top(layer)
    if not chosen:
        return tr("No sample is in this cell.")
    places = QgsGeometry.fromMultiPointXY(
        [QgsPointXY(samples["x"][i], samples["y"][i]) for i in chosen]
    )
    zoom_to(canvas, places, QgsCoordinateReferenceSystem.fromWkt(samples["crs"]))
    if not layer:
        return tr("The samples' layer is not at hand, so only their places are shown.")
    return tr("Features selected in “{1}”: {0:,}.").format(
        layer.selectedFeatureCount(), layer.name()
    )


def bring_to_top(layer: Any) -> None:
    """Tick a layer, and move it to the top of the list if a raster or polygons could cover it."""
    root = QgsProject.instance().layerTreeRoot()
    node = root.findLayer(layer)
    if node is None:
        root.insertLayer(0, layer)
        return
    above = itertools.takewhile(lambda other: other != layer, root.layerOrder())
    if any(map(_covers, above)):
        order = [layer, *(other for other in root.layerOrder() if other != layer)]
        root.insertChildNode(0, node.clone())
        node.parent().removeChildNode(node)
        root.setCustomLayerOrder(order)
    root.findLayer(layer).setItemVisibilityCheckedParentRecursive(True)


def _covers(layer: Any) -> bool:
    return (
        not isinstance(layer, QgsVectorLayer) or layer.geometryType() == Qgis.GeometryType.Polygon
    )


def zoom_to(canvas: Any, shape: QgsGeometry, crs: Any, *, keep_scale: bool = False) -> None:
    """A single point is centred at the canvas's own scale."""
    target = canvas.mapSettings().destinationCrs()
    moved = QgsGeometry(shape)
    try:
        moved.transform(QgsCoordinateTransform(crs, target, QgsProject.instance()))
    except QgsCsException:
        return
    box, view = moved.boundingBox(), canvas.extent()
    fits = box.width() < view.width() and box.height() < view.height()
    if (keep_scale and fits) or not (side := max(box.width(), box.height())):
        canvas.setCenter(box.center())
    else:
        canvas.setExtent(QgsRectangle(box).buffered(0.1 * side))
    canvas.refresh()
    if not keep_scale and shape.constGet().nCoordinates() <= 2000:
        canvas.flashGeometries([moved], target)
