"""The hectares of the whole map, of its change or of one zone."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QStandardItem, QStandardItemModel
from qgis.PyQt.QtWidgets import QHeaderView, QVBoxLayout, QWidget

from ..algorithms.language import tr
from ..core.assess.schema import Assessment
from .dock import combo, label, plain_table, swatch
from .hectares import AreaTable, area_tables


class HectaresView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tables: list[AreaTable] = []
        self.model = QStandardItemModel()
        self.where, self.remark = combo(tr("The whole map, or a zone")), label()
        self.table = plain_table(self.model)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 2, 0, 0)
        column.setSpacing(2)
        for widget in (self.where, self.remark, self.table):
            column.addWidget(widget)
        self.where.currentIndexChanged.connect(self._fill)

    def present(self, assessment: Assessment | None) -> None:
        self._tables = area_tables(assessment) if assessment else []
        self.where.clear()
        self.where.addItems([table.title for table in self._tables])
        self.where.setVisible(len(self._tables) > 1)
        self._fill(self.where.currentIndex())

    def _fill(self, index: int) -> None:
        self.model.clear()
        none = AreaTable("", [], tr("This assessment has no hectares."))
        table = self._tables[index] if 0 <= index < len(self._tables) else none
        self.remark.setText(table.remark)
        self.remark.setVisible(bool(table.remark))
        columns = list(table.columns.items())[:3]  # a fourth would not fit a narrow dock
        self.model.setHorizontalHeaderLabels([heading for _, heading in columns])
        for row in table.rows:
            items = [QStandardItem(row.texts[at]) for at, _ in columns]
            if row.colour:
                items[0].setIcon(swatch(row.colour))
            for item in items[1:]:
                item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                item.setToolTip(tr("The map shows {0} ha").format(row.texts[3]))
            self.model.appendRow(items)
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
