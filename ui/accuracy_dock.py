"""Headline figures, hectares and each class's accuracy, for one assessment or two side by side."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QStandardItem, QStandardItemModel
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QInputDialog,
    QPushButton,
    QSplitter,
    QTabWidget,
    QTextBrowser,
)

from ..algorithms.language import tr
from ..core.assess import views
from ..core.assess.schema import Assessment
from .assessments import Assessments
from .bars import COLOURS, ESTIMATES, Bars
from .dock import Dock, combo, plain_table, swatch, tool
from .hectares_view import HectaresView
from .layout import make_layout


class AccuracyDock(Dock):
    def __init__(self, iface: Any, assessments: Assessments, browse: Callable[[], None]) -> None:
        super().__init__(iface, "accuracy", tr("Accuracy"))
        self._assessments = assessments
        self.model = QStandardItemModel()
        self.chooser = combo(tr("Assessment"))
        self.second = combo(tr("The assessment to set beside it"))
        self.beside = QCheckBox(tr("Beside"))
        self.layout_button = QPushButton(tr("Print layout"))
        self.layout_button.setToolTip(tr("Make a page with the map, its hectares and its accuracy"))
        self.add_row(
            self.chooser,
            tool("mActionFileOpen", tr("Open an assessment"), browse),
            tool("mActionDeleteSelected", tr("Remove it from the project"), self._discard),
        )
        self.add_row(self.beside, self.second, self.layout_button, wide=1)
        self.figures = QTextBrowser()
        self.table, self._bars = plain_table(self.model), Bars()
        for column in (1, 2):
            self.table.setItemDelegateForColumn(column, self._bars)
        self.hectares, self.tabs = HectaresView(), QTabWidget()
        self.tabs.addTab(self.hectares, tr("Hectares"))
        self.tabs.addTab(self.table, tr("Accuracy by class"))
        halves = QSplitter(Qt.Orientation.Vertical)
        halves.addWidget(self.figures)
        halves.addWidget(self.tabs)
        halves.setSizes([400, 600])
        self.column.addWidget(halves, 1)
        for chooser in (self.chooser, self.second):
            chooser.setModel(assessments)
            chooser.currentIndexChanged.connect(self._refresh)
        assessments.dataChanged.connect(self._refresh)
        self.beside.toggled.connect(self._refresh)
        self.layout_button.clicked.connect(self._open_layout)
        self._refresh()

    def _discard(self) -> None:
        self._assessments.discard(self.chooser.currentIndex())

    def _open_layout(self) -> None:
        row = self.chooser.currentIndex()
        if assessment := self._assessments.at(row):
            mapped = self._assessments.map_of(row) or self._ask_for_map(assessment)
            if mapped:
                self.iface.openLayoutDesigner(make_layout(assessment, mapped))

    def _ask_for_map(self, assessment: Assessment) -> Any:
        layers = QgsProject.instance().layerTreeRoot().layerOrder()
        if not layers:
            self.iface.messageBar().pushWarning(
                "Landweave", tr("Add the map to the project first.")
            )
            return None
        title = assessment.get("title", "")
        names = [f"{number}. {layer.name()}" for number, layer in enumerate(layers, 1)]
        likely = next((n for n, layer in enumerate(layers) if title.startswith(layer.name())), 0)
        question = tr("Which layer is the map that was assessed?")
        name, chosen = QInputDialog.getItem(
            self, tr("Print layout"), question, names, likely, False
        )
        return layers[names.index(name)] if chosen else None

    def _refresh(self) -> None:
        self.second.setEnabled(self.beside.isChecked())
        choosers = [self.chooser, self.second][: 1 + self.beside.isChecked()]
        shown = [one for c in choosers if (one := self._assessments.at(c.currentIndex()))]
        self.figures.setHtml(_figures(shown) if shown else tr("Run an assessment, or open one."))
        self.layout_button.setEnabled(bool(shown))
        self.hectares.present(shown[0] if shown else None)
        estimated = len(shown) == 1 and views.estimates(shown[0])
        self.tabs.setCurrentWidget(self.hectares if estimated else self.table)
        self.model.clear()
        self.model.setHorizontalHeaderLabels([tr("Class"), tr("User's"), tr("Producer's")])
        # Two maps may number one class differently, so rows are matched by name.
        sides = [{row.name.casefold(): row for row in views.class_rows(one)} for one in shown]
        for key, row in {k: r for side in sides for k, r in side.items()}.items():
            rows = [side.get(key) for side in sides]
            name = QStandardItem(swatch(row.colour), row.name)
            self.model.appendRow([name, _cell(rows, "users"), _cell(rows, "producers")])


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
    """Give the headlines, then what they rest on and any warning, then the lesser figures."""
    headlines, lesser = [], []
    for assessment, colour in zip(shown, COLOURS):
        top = views.headline(assessment, tr)
        key = f'<span style="color:{colour}">■</span> ' if len(shown) > 1 else ""
        lines = [
            f'{key}<b style="font-size:xx-large">{top.estimate.percent}</b>',
            html.escape(top.label),
            *([f"95%: {top.estimate.range}"] if top.estimate.range else []),
        ]
        headlines.append("<br>".join(lines))
        others = (f"{html.escape(name)}: {text}" for name, _, text in views.figures(assessment, tr))
        lesser.append(f"<small>{'<br>'.join(others)}</small>")
    advice = dict.fromkeys(html.escape(views.next_step(one, tr)) for one in shown)
    bases = dict.fromkeys(html.escape(str(one.get("basis", ""))) for one in shown)
    notes = dict.fromkeys(html.escape(str(note)) for one in shown for note in one.get("notes", []))
    small = [
        *(f"<b>{text}</b>" for text in advice if text),
        *bases,
        *(f"⚠ {n if len(n) < 200 else n[:199] + '…'}" for n in notes),
    ]
    between = f"<p><small>{'<br>'.join(small)}</small></p>"
    return _side_by_side(headlines) + between + _side_by_side(lesser)


def _side_by_side(texts: Sequence[str]) -> str:
    cells = "".join(f'<td width="{100 // len(texts)}%">{text}</td>' for text in texts)
    return f'<table width="100%"><tr>{cells}</tr></table>'
