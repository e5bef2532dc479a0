"""A table cell that draws an accuracy as a bar with its interval."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QLineF, QRectF, QSize, Qt
from qgis.PyQt.QtGui import QColor, QPalette, QPen
from qgis.PyQt.QtWidgets import QStyledItemDelegate

from ..core.text import percent

ESTIMATES = Qt.ItemDataRole.UserRole
"""The cell's data: a (value, low, high) for each assessment, with None for what is undefined."""

COLOURS = ("#3f8fcb", "#e0a020")


class Bars(QStyledItemDelegate):
    def sizeHint(self, option: Any, index: Any) -> QSize:
        line = option.fontMetrics.height()
        return QSize(7 * line, line * len(index.data(ESTIMATES) or [0]) + line // 2)

    def paint(self, painter: Any, option: Any, index: Any) -> None:
        estimates = index.data(ESTIMATES) or []
        line = option.fontMetrics.height()
        ink = option.palette.color(QPalette.ColorRole.Text)
        cell = QRectF(option.rect)
        words = option.fontMetrics.horizontalAdvance("100.0% ")
        top = cell.center().y() - line * len(estimates) / 2
        painter.save()
        for (value, low, high), colour in zip(estimates, COLOURS):
            track = QRectF(cell.left() + words + 4, top + 2, cell.width() - words - 10, line - 4)
            painter.setPen(QPen(ink, 1.5))
            text = percent(value)
            painter.drawText(
                QRectF(cell.left(), top, words, line), Qt.AlignmentFlag.AlignRight, text
            )
            painter.fillRect(track, QColor(128, 128, 128, 45))
            if value is not None:
                painter.fillRect(
                    track.adjusted(0, 0, (value - 1) * track.width(), 0), QColor(colour)
                )
            if low is not None:
                start, end = (track.left() + share * track.width() for share in (low, high))
                painter.drawLine(QLineF(start, track.center().y(), end, track.center().y()))
            top += line
        painter.restore()
