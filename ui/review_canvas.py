"""What the canvas shows during a review: the sample, and not the map."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsPalettedRasterRenderer,
    QgsPointXY,
    QgsProject,
)
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtGui import QColor

from .locating import zoom_to
from .review import Choice

_FIRST_SCALE = 5000


class Spotlight:
    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        self._band: QgsRubberBand | None = None
        self._hidden: str | None = None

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

    def hide_layer(self, layer: Any) -> None:
        """Untick one layer, or none, and tick again the one that was unticked before."""
        tree = QgsProject.instance().layerTreeRoot()
        if self._hidden and (node := tree.findLayer(self._hidden)) is not None:
            node.setItemVisibilityChecked(True)
        self._hidden = None
        if layer and (node := tree.findLayer(layer)) is not None and node.itemVisibilityChecked():
            node.setItemVisibilityChecked(False)
            self._hidden = layer.id()


def classes_of(raster: Any) -> list[Choice]:
    renderer = raster.renderer() if raster else None
    classes = renderer.classes() if isinstance(renderer, QgsPalettedRasterRenderer) else []
    return [Choice(int(c.value), c.label or f"{c.value:g}", c.color.name()) for c in classes]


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
