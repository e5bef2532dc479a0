"""The pixels of the images, as the engine has laid them out."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
)
from qgis.PyQt.QtGui import QTransform

from ...algorithms.language import tr
from ...core.errors import LandweaveError

_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))


class Pixels:
    def __init__(self, grid: Mapping[str, Any]) -> None:
        self.crs = QgsCoordinateReferenceSystem.fromWkt(grid["crs"])
        self._height, self._width = grid["shape"]
        self._transform = grid["transform"]

    @property
    def frame(self) -> QgsGeometry:
        return self._outline(0, 0, self._width, self._height)

    def square(self, point: QgsPointXY) -> QgsGeometry:
        """Outline the pixel under a point."""
        a, b, c, d, e, f = self._transform
        x, y, determinant = point.x() - c, point.y() - f, a * e - b * d
        col, row = (e * x - b * y) / determinant, (a * y - d * x) / determinant
        return self._outline(math.floor(col), math.floor(row), 1, 1)

    def _outline(self, col: int, row: int, width: int, height: int) -> QgsGeometry:
        to_map = from_affine(self._transform)
        corners = (to_map.map(float(col + x * width), float(row + y * height)) for x, y in _CORNERS)
        return QgsGeometry.fromPolygonXY([[QgsPointXY(*corner) for corner in corners]])


def from_affine(coefficients: list[float]) -> QTransform:
    a, b, c, d, e, f = coefficients
    return QTransform(a, d, b, e, c, f)


def projected(shape: QgsGeometry, source: Any, target: Any) -> QgsGeometry:
    moved = QgsGeometry(shape)
    try:
        moved.transform(QgsCoordinateTransform(source, target, QgsProject.instance()))
    except QgsCsException:
        raise LandweaveError(tr("That place is not on the images.")) from None
    return moved
