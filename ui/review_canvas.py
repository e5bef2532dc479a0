"""What the canvas shows during a review: the sample, and not the map."""

from __future__ import annotations

import math
from typing import Any

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsMarkerSymbol,
    QgsPalettedRasterRenderer,
    QgsPoint,
    QgsPointXY,
    QgsProject,
    QgsRasterDataProvider,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsVectorLayer,
)
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtGui import QColor

from ..algorithms.language import tr
from .locating import zoom_to
from .review import Choice, Review, find_choice

_FIRST_SCALE = 5000
_PIXEL_ON_SCREEN = 12
_MAP_FIELDS, _TAG = ("class", "class_name", "colour"), "LANDWEAVE_LEGEND"
_COLOURED = "landweave/coloured_by_label"


class Outline:
    """A yellow mark on one canvas."""

    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        self.band: QgsRubberBand | None = None

    def draw(self, shape: QgsGeometry, crs: Any) -> None:
        self.clear()
        self.band = band = QgsRubberBand(self._canvas, shape.type())
        band.setToGeometry(shape, crs)
        band.setIcon(QgsRubberBand.IconType.ICON_BOX)
        band.setIconSize(22)
        band.setWidth(2)
        band.setFillColor(QColor(0, 0, 0, 0))
        band.setStrokeColor(QColor("yellow"))
        band.setSecondaryStrokeColor(QColor("black"))

    def area(self) -> float:
        """Give its area in the canvas's units."""
        return 0 if self.band is None else float(self.band.asGeometry().area())

    def clear(self) -> None:
        if self.band is not None:
            self._canvas.scene().removeItem(self.band)
        self.band = None


class Spotlight:
    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        self.outline = Outline(canvas)
        self._shown: int | None = None
        self._hidden: list[str] = []

    def show(self, layer: Any, feature: int, raster: Any) -> tuple[QgsGeometry, Any]:
        """Outline a sample, or its pixel in `raster`, and give that shape with its CRS.

        The first sample sets a close scale. After that the user's own zoom is kept.
        """
        shape, crs = layer.getGeometry(feature), layer.crs()
        first, moved = self._shown is None, feature != self._shown
        self._shown = feature
        if shape.isEmpty():
            self.outline.clear()
            return shape, crs
        if pixel := pixel_under(raster, layer, feature):
            shape, crs = pixel, raster.crs()
        self.outline.draw(shape, crs)
        if moved:
            zoom_to(self._canvas, shape, crs, keep_scale=True)
        if first and pixel and (side := self.outline.area() ** 0.5):
            self._canvas.zoomByFactor(side / _PIXEL_ON_SCREEN / self._canvas.mapUnitsPerPixel())
        elif first and self._canvas.scale() > _FIRST_SCALE:
            self._canvas.zoomScale(_FIRST_SCALE)
            zoom_to(self._canvas, shape, crs, keep_scale=True)
        return shape, crs

    def clear(self) -> None:
        self.outline.clear()
        self._shown = None

    def hide_maps(self, samples: Any, chosen: Any) -> None:
        """Untick the chosen map and every other class map. One that the user ticks again stays."""
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            layer = node.layer()
            if layer is None or layer == samples or not node.itemVisibilityChecked():
                continue
            if layer.id() not in self._hidden and (layer == chosen or shows_classes(layer)):
                node.setItemVisibilityChecked(False)
                self._hidden.append(layer.id())

    def show_maps(self) -> None:
        """Tick again the maps that were unticked here."""
        for layer_id in self._hidden:
            if (node := QgsProject.instance().layerTreeRoot().findLayer(layer_id)) is not None:
                node.setItemVisibilityChecked(True)
        self._hidden = []


def shows_classes(layer: Any) -> bool:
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


def place_in(raster: Any, layer: Any, feature: int) -> QgsPointXY | None:
    """Give a point of a feature in a raster's CRS."""
    shape = layer.getGeometry(feature)
    if not (raster and raster.isValid()) or shape.isEmpty():
        return None
    transform = QgsCoordinateTransform(layer.crs(), raster.crs(), QgsProject.instance())
    try:
        return transform.transform(QgsPointXY(shape.pointOnSurface().vertexAt(0)))
    except QgsCsException:
        return None


def value_under(raster: Any, layer: Any, feature: int, band: int = 1) -> float | None:
    if (point := place_in(raster, layer, feature)) is None:
        return None
    value, valid = raster.dataProvider().sample(point, band)
    return float(value) if valid and math.isfinite(value) else None


def pixel_under(raster: Any, layer: Any, feature: int) -> QgsGeometry | None:
    """Give the outline of the pixel that holds a point, on the file's own grid, also if rotated."""
    point = place_in(raster, layer, feature)
    if point is None or layer.geometryType() != Qgis.GeometryType.Point:
        return None
    convert, way = raster.dataProvider().transformCoordinates, QgsRasterDataProvider.TransformType
    at = convert(QgsPoint(point.x(), point.y(), 0), way.TransformLayerToImage)
    if at.isEmpty() or not raster.extent().contains(point):
        return None
    left, top = math.floor(at.x()), math.floor(at.y())
    corners = (QgsPoint(left + x, top + y, 0) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1)))
    ring = [QgsPointXY(convert(corner, way.TransformImageToLayer)) for corner in corners]
    return QgsGeometry.fromPolygonXY([ring])


def colour_by_label(review: Review, choices: list[Choice]) -> None:
    """Draw points as rings in their label's colour. A user's own categories are left alone."""
    layer = review.layer
    if layer.geometryType() != Qgis.GeometryType.Point or not layer.renderer():
        return
    if layer.renderer().type() != "singleSymbol" and not layer.customProperty(_COLOURED):
        return
    held = {find_choice(choices, value): value for value in set(review.values.values())}
    categories = [
        QgsRendererCategory(held.get(one, review.stored(one)), _ring(one.colour, 0.9), one.name)
        for one in choices
    ]
    categories.append(QgsRendererCategory("", _ring("white", 0.3), tr("no label")))
    layer.setRenderer(QgsCategorizedSymbolRenderer(review.field, categories))
    layer.setCustomProperty(_COLOURED, True)
    layer.triggerRepaint()


def _ring(colour: str, width: float) -> QgsMarkerSymbol:
    """Make a symbol that leaves the pixel inside it visible."""
    look = {"color": "0,0,0,0", "size": "6.5"}
    symbol = QgsMarkerSymbol.createSimple(
        {**look, "outline_color": "black", "outline_width": str(width + 0.4)}
    )
    inner = QgsMarkerSymbol.createSimple(
        {**look, "outline_color": colour, "outline_width": str(width)}
    )
    symbol.appendSymbolLayer(inner.symbolLayer(0).clone())
    return symbol
