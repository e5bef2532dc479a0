"""A pixel's values through time, as a line."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QPointF, QRectF, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPalette, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.language import tr
from .bars import COLOURS
from .review_series import Step


class SeriesChart(QWidget):
    """It reads one date at a time between events, so that a long series holds up no key."""

    picked = pyqtSignal(str)
    """With the id of the layer whose date was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.values: list[float | None] = []
        self.marked: set[str] = set()
        self._sample: Any = None
        small = self.font()
        small.setPointSizeF(0.8 * small.pointSizeF())
        self.setFont(small)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._read)
        self.setMinimumSize(11 * self.fontMetrics().height(), 5 * self.fontMetrics().height())
        self.setToolTip(tr("The pixel's values. Click a date to see it in the last view."))

    def plot(self, steps: list[Step], sample: tuple[Any, int] | None) -> None:
        """Draw a series at a sample, which is a layer and a feature's id."""
        self.steps, self.values, self._sample = steps if sample else [], [], sample
        self._timer.start()

    def _read(self) -> None:
        if len(self.values) < len(self.steps):
            self.values.append(self.steps[len(self.values)].read(*self._sample))
        else:
            self._timer.stop()
            self.update()

    def _frame(self) -> QRectF:
        left = self.fontMetrics().horizontalAdvance("-0.000 ")
        return QRectF(self.rect()).adjusted(left, 8, -8, -self.fontMetrics().height() - 6)

    def _places(self) -> list[float]:
        """Give each step's x: by its date if all have one, else evenly."""
        days = [day for step in self.steps if (day := step.day) is not None]
        if len(days) < len(self.steps) or len(set(days)) < 2:
            days = list(range(len(self.steps)))
        frame, first, span = self._frame(), min(days), max(days) - min(days) or 1
        return [frame.left() + frame.width() * (day - first) / span for day in days]

    def mousePressEvent(self, event: Any) -> None:
        if self.steps:
            distances = [abs(x - event.pos().x()) for x in self._places()]
            self.picked.emit(self.steps[distances.index(min(distances))].layer_id)

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        painter.setPen(self.palette().color(QPalette.ColorRole.Text))
        if known := [value for value in self.values if value is not None]:
            self._draw(painter, min(known), max(known))
        elif len(self.values) == len(self.steps):
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, tr("No values here"))
        painter.end()

    def _draw(self, painter: QPainter, low: float, high: float) -> None:
        if low >= -1 and high <= 1:  # an index: on one scale, noise does not look like change
            low, high = min(low, 0), 1 if high > 0.5 else 0.5
        else:
            low, high = min(low, 0), max(high, low + 1)
        frame, line = self._frame(), self.fontMetrics().height()
        for value, y in ((high, frame.top()), (low, frame.bottom())):
            box = QRectF(0, y - line / 2, frame.left() - 6, line)
            painter.drawText(
                box, Qt.AlignmentFlag.AlignRight, f"{value:.{0 if high - low >= 10 else 2}f}"
            )
        below = QRectF(2, frame.bottom() + 5, self.width() - 4, line)
        for step, side in (
            (self.steps[0], Qt.AlignmentFlag.AlignLeft),
            (self.steps[-1], Qt.AlignmentFlag.AlignRight),
        ):
            name = self.fontMetrics().elidedText(
                step.name, Qt.TextElideMode.ElideMiddle, int(below.width() / 2) - 2
            )
            painter.drawText(below, side, name)
        painter.setPen(QColor(128, 128, 128, 110))
        painter.drawRect(frame)
        points = [
            (step, QPointF(x, frame.bottom() - frame.height() * (value - low) / (high - low)))
            for step, x, value in zip(self.steps, self._places(), self.values)
            if value is not None
        ]
        painter.setPen(QPen(QColor(COLOURS[0]), 1.5))
        painter.drawPolyline(QPolygonF([point for _, point in points]))
        painter.setPen(Qt.PenStyle.NoPen)
        for step, point in points:
            in_view = step.layer_id in self.marked
            painter.setBrush(QColor(COLOURS[1] if in_view else COLOURS[0]))
            radius = 4 if in_view else 2.5
            painter.drawEllipse(point, radius, radius)
