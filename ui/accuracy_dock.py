"""Headline figures and each class's accuracy, for one assessment or two side by side."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QStandardItem, QStandardItemModel
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QHeaderView,
    QSplitter,
    QTableView,
    QTextBrowser,
)

from ..algorithms.language import tr
from ..core.assess import views
from ..core.assess.schema import Assessment
from .assessments import Assessments
from .bars import COLOURS, ESTIMATES, Bars
from .dock import Dock, combo, swatch, tool


class AccuracyDock(Dock):
    def __init__(self, iface: Any, assessments: Assessments, browse: Callable[[], None]) -> None:
        super().__init__(iface, "accuracy", tr("Accuracy"))
        self._assessments = assessments
        self.model = QStandardItemModel()
        self.chooser = combo(tr("Assessment"))
        self.second = combo(tr("The assessment to set beside it"))
        self.beside = QCheckBox(tr("Beside"))
        self.add_row(self.chooser, tool("mActionFileOpen", tr("Open an assessment"), browse))
        self.add_row(self.beside, self.second, wide=1)
        self.figures = QTextBrowser()
        self.figures.setPlainText(tr("Run an assessment, or open one."))

        self.table, self._bars = QTableView(), Bars()
        self.table.setModel(self.model)
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.setShowGrid(False)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for column in (1, 2):
            self.table.setItemDelegateForColumn(column, self._bars)
        halves = QSplitter(Qt.Orientation.Vertical)
        halves.addWidget(self.figures)
        halves.addWidget(self.table)
        self.column.addWidget(halves, 1)
        for chooser in (self.chooser, self.second):
            chooser.setModel(assessments)
            chooser.currentIndexChanged.connect(self._refresh)
        assessments.dataChanged.connect(self._refresh)
        self.beside.toggled.connect(self._refresh)

    def _refresh(self) -> None:
        self.second.setEnabled(self.beside.isChecked())
        choosers = [self.chooser, self.second][: 1 + self.beside.isChecked()]
        shown = [one for c in choosers if (one := self._assessments.at(c.currentIndex()))]
        self.figures.setHtml(_figures(shown))
        self.model.clear()
        self.model.setHorizontalHeaderLabels([tr("Class"), tr("User's"), tr("Producer's")])
        # Two maps may number one class differently, so rows are matched by name.
        sides = [{row.name.casefold(): row for row in views.class_rows(one)} for one in shown]
        for key, row in {k: r for side in sides for k, r in side.items()}.items():
            rows = [side.get(key) for side in sides]
            name = QStandardItem(swatch(row.colour), row.name)
            self.model.appendRow([name, _cell(rows, "users"), _cell(rows, "producers")])
        self.table.resizeRowsToContents()


def _cell(rows: Sequence[views.ClassRow | None], whose: str) -> QStandardItem:
    estimates = [getattr(row, whose) if row else views.Estimate(None) for row in rows]
    item = QStandardItem()
    item.setData([tuple(estimate) for estimate in estimates], ESTIMATES)
    item.setToolTip(
        "\n".join(
            tr("{0}, 95% interval {1}").format(e.percent, e.range or tr("undefined"))
            for e in estimates
        )
    )
    return item


def _figures(shown: Sequence[Assessment]) -> str:
    cells = []
    for assessment, colour in zip(shown, COLOURS):
        top, advice = views.headline(assessment, tr), views.next_step(assessment, tr)
        key = f'<span style="color:{colour}">■</span> ' if len(shown) > 1 else ""
        lines = [
            f'{key}<b style="font-size:xx-large">{top.estimate.percent}</b>',
            html.escape(top.label),
            *([f"95%: {top.estimate.range}"] if top.estimate.range else []),
            *([f"<small><b>{html.escape(advice)}</b></small>"] if advice else []),
            *(
                f"<small>{html.escape(name)}: {text}</small>"
                for name, _, text in views.figures(assessment, tr)
            ),
        ]
        cells.append(f'<td width="{100 // len(shown)}%">{"<br>".join(lines)}</td>')
    bases = dict.fromkeys(html.escape(str(one.get("basis", ""))) for one in shown)
    notes = dict.fromkeys(html.escape(str(note)) for one in shown for note in one.get("notes", []))
    small = "<br>".join([*bases, *(f"⚠ {n if len(n) < 200 else n[:199] + '…'}" for n in notes)])
    return f'<table width="100%"><tr>{"".join(cells)}</tr></table><p><small>{small}</small></p>'
