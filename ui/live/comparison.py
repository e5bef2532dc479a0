"""Each class's spectrum or time series, and the pairs that are hard to tell apart."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QListWidget

from ...algorithms.language import tr
from ..dock import combo
from .plots import Spectra
from .session import Session
from .widgets import Page

_PAUSE_MS = 700  # in labelling, after which the chart is renewed


class Comparison(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.chosen = ""
        """The class that stands out while no pair is chosen."""
        self._found: dict[str, Any] = {"charts": [], "pairs": []}
        self._revision = -1
        self.charts, self.plot, self.pairs = combo(tr("What to plot")), Spectra(), QListWidget()
        self.pairs.setFixedHeight(3 * self.fontMetrics().height() + 10)
        self.pairs.setToolTip(
            tr("How often one is taken for the other. Label both, or merge them.")
        )
        self.column.addWidget(self.charts)
        self.column.addWidget(self.plot, 1)
        self.column.addWidget(self.pairs)
        self.charts.activated.connect(self.refresh)
        self.pairs.currentRowChanged.connect(self.refresh)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._ask)

    def refresh(self) -> None:
        if self.isVisible() and self._revision != self.session.revision and self.session.pixels:
            self._revision = self.session.revision
            self._timer.start(_PAUSE_MS if self._found["charts"] else 0)
        charts, pairs, row = self._found["charts"], self._found["pairs"], self.pairs.currentRow()
        self.charts.setVisible(len(charts) > 1)
        self.plot.plot(
            charts[self.charts.currentIndex()] if charts else None,
            pairs[row][:2] if 0 <= row < len(pairs) else [self.chosen],
        )

    def _ask(self) -> None:
        self.session.ask("spectra", self._show)

    def _show(self, found: dict[str, Any] | None) -> None:
        found = found or {"charts": [], "pairs": None}
        self._found, shown = {"charts": [], "pairs": []}, self.charts.currentText()
        self.charts.clear()
        self.charts.addItems(chart["title"] or tr("Spectrum") for chart in found["charts"])
        self.charts.setCurrentText(shown)
        self.pairs.clear()
        texts = [tr("{0} and {1}: {2:.0%} confused").format(*pair) for pair in found["pairs"] or []]
        if found["pairs"] is None:
            texts = [tr("Label each class in more places to compare them.")]
        self.pairs.addItems(texts or [tr("No two classes are hard to tell apart.")])
        self._found = {**found, "pairs": found["pairs"] or []}
