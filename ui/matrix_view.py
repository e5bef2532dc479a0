"""A table that fits a matrix into a narrow dock."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QRect, QSize, Qt
from qgis.PyQt.QtGui import QPainter, QPalette, QPen
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLabel,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)


def _draw_upright(painter: QPainter, box: QRect, align: Any, text: str) -> None:
    painter.save()
    painter.translate(box.left(), box.bottom())
    painter.rotate(-90)
    painter.drawText(QRect(4, 0, box.height() - 4, box.width()), align, text)
    painter.restore()


class UprightLabel(QLabel):
    def sizeHint(self) -> QSize:
        return super().sizeHint().transposed()

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        _draw_upright(painter, self.rect(), Qt.AlignmentFlag.AlignCenter, self.text())
        painter.end()


class _UprightHeader(QHeaderView):
    def sectionSizeFromContents(self, section: int) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.height(), metrics.horizontalAdvance(self._text(section)) + 12)

    def paintSection(self, painter: QPainter, box: QRect, section: int) -> None:
        painter.setPen(self.palette().color(QPalette.ColorRole.WindowText))
        _draw_upright(painter, box, Qt.AlignmentFlag.AlignVCenter, self._text(section))

    def _text(self, section: int) -> str:
        return str(self.model().headerData(section, self.orientation()))


class _Outlined(QStyledItemDelegate):
    """The chosen cell gets a frame, because the usual blue would read as "right"."""

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        plain = QStyleOptionViewItem(option)
        selected = QStyle.StateFlag.State_Selected
        plain.state &= ~(selected | QStyle.StateFlag.State_HasFocus)
        painter.fillRect(option.rect, option.palette.base())
        super().paint(painter, plain, index)
        if option.state & selected:
            painter.save()
            painter.setPen(QPen(option.palette.color(QPalette.ColorRole.Text), 2))
            painter.drawRect(option.rect.adjusted(1, 1, -1, -1))
            painter.restore()


class MatrixView(QTableView):
    def __init__(self, model: Any) -> None:
        super().__init__()
        header = _UprightHeader(Qt.Orientation.Horizontal, self)
        self.setHorizontalHeader(header)
        self.setModel(model)
        self.setItemDelegate(_Outlined(self))
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        model.modelReset.connect(self._fit)

    def _fit(self) -> None:
        widest = self.fontMetrics().horizontalAdvance(self.model().widest)
        self.horizontalHeader().setMinimumSectionSize(widest + 12)
