"""What the canvas shows during a review: the sample, and not the map."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsCsException,
    QgsPalettedRasterRenderer,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtGui import QColor

from .locating import zoom_to
from .review import Choice

_FIRST_SCALE = 5000
_MAP_FIELDS, _TAG = ("class", "class_name", "colour"), "LANDWEAVE_LEGEND"


class Spotlight:
    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        self._band: QgsRubberBand | None = None
        self._hidden: list[str] = []

    def show(self, layer: Any, feature: int) -> None:
        """The first sample sets a close scale. After that the user's own zoom is kept."""
        shape, first = layer.getGeometry(feature), self._band is None
        self.clear()
        if shape.isEmpty():
            return
        if first and self._canvas.scale() > _FIRST_SCALE:
            self._canvas.zoomScale(_FIRST_SCALE)
        self._band = band = QgsRubberBand(self._canvas, shape.type())
        band.setToGeometry(shape, layer)
        band.setIcon(QgsRubberBand.IconType.ICON_BOX)
        band.setIconSize(22)
        band.setWidth(2)
        band.setStrokeColor(QColor("yellow"))
        band.setSecondaryStrokeColor(QColor("black"))
        zoom_to(self._canvas, shape, layer.crs(), keep_scale=True)

    def clear(self) -> None:
        if self._band is not None:
            self._canvas.scene().removeItem(self._band)
        self._band = None

    def hide_maps(self, samples: Any, chosen: Any) -> None:
        """Untick the chosen map and every other class map. One that the user ticks again stays."""
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            layer = node.layer()
            if layer is None or layer == samples or not node.itemVisibilityChecked():
                continue
            if layer.id() not in self._hidden and (layer == chosen or _shows_classes(layer)):
                node.setItemVisibilityChecked(False)
                self._hidden.append(layer.id())

    def show_maps(self) -> None:
        """Tick again the maps that were unticked here."""
        for layer_id in self._hidden:
            if (node := QgsProject.instance().layerTreeRoot().findLayer(layer_id)) is not None:
                node.setItemVisibilityChecked(True)
        self._hidden = []


def _shows_classes(layer: Any) -> bool:
    """Whether it is a raster of classes or of their probabilities, or such a map as polygons."""
    if not layer.isValid():
        return False
    if isinstance(layer, QgsVectorLayer):
        ours = all(layer.fields().lookupField(name) >= 0 for name in _MAP_FIELDS)
        return ours and layer.geometryType() == Qgis.GeometryType.Polygon
    return isinstance(layer, QgsRasterLayer) and bool(
        isinstance(layer.renderer(), QgsPalettedRasterRenderer)
        or layer.attributeTableCount()
        or (layer.providerType() == "gdal" and _TAG in layer.dataProvider().htmlMetadata())
    )


def classes_of(raster: Any) -> list[Choice]:
    """List a map's classes: those in its file's attribute table, else those of its style."""
    if not raster:
        return []
    styled = []
    if isinstance(renderer := raster.renderer(), QgsPalettedRasterRenderer):
        styled = [
            Choice(int(c.value), c.label or f"{c.value:g}", c.color.name())
            for c in renderer.classes()
        ]
    table = raster.attributeTable(1)
    rows = QgsPalettedRasterRenderer.rasterAttributeTableToClassData(table) if table else []
    own = [Choice(int(v), row.label, row.color.name()) for row in rows for v in row.values]
    return own if any(not c.name.isdecimal() and c.name for c in own) else styled


def value_under(raster: Any, layer: Any, feature: int) -> float | None:
    shape = layer.getGeometry(feature)
    if not raster or shape.isEmpty():
        return None
    point = QgsPointXY(shape.pointOnSurface().vertexAt(0))
    try:
        point = QgsCoordinateTransform(layer.crs(), raster.crs(), QgsProject.instance()).transform(
            point
        )
    except QgsCsException:
        return None
    value, valid = raster.dataProvider().sample(point, 1)
    return float(value) if valid else None
