"""The dock's two small charts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

_Align = Qt.AlignmentFlag


class Trend(QWidget):
    """Bars of how much the map changed, the newest on the right."""

    _BARS, _TOP = 20, 0.3

    def __init__(self) -> None:
        super().__init__()
        self._shares: Sequence[float] = []
        self.setFixedSize(3 * self._BARS, self.fontMetrics().height())

    def plot(self, shares: Sequence[float]) -> None:
        self._shares = shares[-self._BARS :]
        self.update()

    def paintEvent(self, _: Any) -> None:
        painter = QPainter(self)
        for age, share in enumerate(reversed(self._shares), 1):
            height = max(min(share / self._TOP, 1) * self.height(), 1)
            bar = QRectF(self.width() - 3 * age, self.height() - height, 2, height)
            painter.fillRect(bar, self.palette().highlight())


class Spectra(QWidget):
    """Each class's median, with the middle half of its pixels around the chosen classes."""

    def __init__(self) -> None:
        super().__init__()
        self._chart: Mapping[str, Any] | None = None
        self._chosen: Sequence[str] = ()
        self.setMinimumHeight(6 * self.fontMetrics().height())

    def plot(self, chart: Mapping[str, Any] | None, chosen: Sequence[str]) -> None:
        self._chart, self._chosen = chart, chosen
        self.update()

    def paintEvent(self, _: Any) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), self.palette().base())
        if not (chart := self._chart):
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        values = [
            v for c in chart["classes"] for row in c["quartiles"] for v in row if v is not None
        ]
        low, high = min(values, default=0), max(values, default=1)
        area = self._paint_axes(painter, chart["ticks"], low, high)

        def line(row: Sequence[float | None]) -> list[QPointF]:
            return [
                QPointF(_x(area, at, len(row)), area.bottom() - area.height() * share)
                for at, value in enumerate(row)
                if value is not None
                for share in [(value - low) / (high - low or 1)]
            ]

        for one in sorted(chart["classes"], key=lambda one: one["name"] in self._chosen):
            lower, median, upper = map(line, one["quartiles"])
            colour, is_chosen = QColor(one["colour"]), one["name"] in self._chosen
            painter.setPen(QPen(colour, 2.5 if is_chosen else 1.2))
            painter.drawPolyline(QPolygonF(median))
            if len(median) == 1:
                painter.drawEllipse(median[0], 3, 3)
            if is_chosen:
                colour.setAlpha(70)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour)
                painter.drawPolygon(QPolygonF([*lower, *reversed(upper)]))
                painter.setBrush(Qt.BrushStyle.NoBrush)

    def _paint_axes(self, painter: Any, ticks: Sequence[str], low: float, high: float) -> QRectF:
        """Write the range of values and as many ticks as fit. Gives the area left for the lines."""
        metrics, ends = self.fontMetrics(), [f"{value:.4g}" for value in (high, low)]
        left, line = max(map(metrics.horizontalAdvance, ends)) + 8, metrics.height()
        area = QRectF(left, line / 2, self.width() - left - 4, self.height() - 1.7 * line)
        painter.setPen(self.palette().text().color())
        for text, y in zip(ends, (area.top(), area.bottom())):
            painter.drawText(QRectF(0, y - line / 2, left - 4, line), _Align.AlignRight, text)
        free = 0.0
        for at, tick in enumerate(ticks):
            text = metrics.elidedText(tick, Qt.TextElideMode.ElideLeft, self.width() // 3)
            width = metrics.horizontalAdvance(text)
            start = min(_x(area, at, len(ticks)) - width / 2, self.width() - width - 2)
            if start >= free:
                painter.drawText(QPointF(start, self.height() - metrics.descent() - 1), text)
                free = start + width + 6
        painter.setPen(self.palette().mid().color())
        painter.drawPolyline(QPolygonF([area.topLeft(), area.bottomLeft(), area.bottomRight()]))
        return area


def _x(area: QRectF, position: int, count: int) -> float:
    return float(area.left() + area.width() * (position + 0.5) / count)
