"""The foot of the review: the interval as it narrows, its target, and the Assess button."""

from __future__ import annotations

import html
import itertools
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsVectorLayer
from qgis.PyQt.QtCore import QTimer, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QProgressBar, QPushButton, QVBoxLayout, QWidget

from ..algorithms.language import tr
from ..algorithms.layers import file_of
from ..core.catalogue.classes import TARGET, ZONES_FIELD, ZONES_LAYER
from .dock import label, row_of, tool
from .examples import open_dialog
from .locating import layer_called
from .review import Choice, Review, recorded
from .review_precision import Precision
from .tasks import Background

_USUAL_TARGET = 5.0


class Progress(QWidget):
    assessed = pyqtSignal(str)
    """With the error, or with "" on success."""

    def __init__(self) -> None:
        super().__init__()
        self._review: Review | None = None
        self._raster: Any = None
        self.precision: Precision | None = None
        self._task: Background | None = None
        self.report: Path | None = None
        self.text, self.bar = label(), QProgressBar()
        self.bar.setTextVisible(False)
        self.bar.setMaximumHeight(self.fontMetrics().height() // 2)
        self.target = QDoubleSpinBox(decimals=1, minimum=0.1, maximum=50, singleStep=0.5)
        self.target.setPrefix(tr("Target ±"))
        self.target.setKeyboardTracking(False)
        self.target.setToolTip(tr("Half the 95% interval that you need, in percentage points"))
        self.assess_button = QPushButton(tr("Assess"))
        self.assess_button.setToolTip(tr("Assess the map, and save a report beside the sample"))
        self.assess_button.clicked.connect(self.assess)
        options = tool("mActionOptions", tr("Assess with a title, zones or tables…"), self._ask)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        column.addWidget(self.text)
        column.addWidget(self.bar)
        column.addLayout(row_of(self.target, self.assess_button, options, wide=1))
        self.hide()

    def follow(self, review: Review | None, raster: Any = None) -> None:
        """Take the first interpreter's labels and their map. Without both, it hides."""
        self._review, self._raster, self.precision = review, raster, None
        self.setVisible(bool(review and raster))
        if review and raster:
            precision = Precision(review, raster)
            self.precision = precision if precision.has_design else None
            error = recorded(review.layer, TARGET)
            self.target.setValue(200 * error if isinstance(error, float) else _USUAL_TARGET)
            self.target.setVisible(precision.has_design)
            self.bar.setVisible(precision.has_design)

    def refresh(self, choices: list[Choice], *, blind: bool) -> None:
        """Show the interval's width. Blind, the accuracy is kept back: it gives the map away."""
        if not (self.precision and self._review):
            self.text.setText(tr("This layer records no design, so there is no running interval."))
            return
        estimate = self.precision.estimate(choices)
        if estimate is None or estimate.low is None or estimate.high is None:
            self.text.setText(tr("The interval shows once each stratum has a label."))
            self.bar.setValue(0)
            return
        half, target = round(50 * (estimate.high - estimate.low), 1), self.target.value()
        text = tr("Accuracy is known to ±{0:.1f} points.").format(half)
        if not blind:
            text = tr("Accuracy is {0}, ±{1:.1f} points.").format(estimate.percent, half)
        if half <= target:
            verdict = tr("The target is met.")
        elif None in self._review.values.values():
            verdict = tr("Label more for the target.")
        else:
            verdict = tr("The target needs a larger sample.")
        self.text.setText(f"{text} {verdict}")
        self.bar.setValue(100 if half <= target else int(100 * (target / half) ** 2))

    def assess(self) -> None:
        if not (self._review and self._raster) or (self._task and self._task.running):
            return
        inputs = self._inputs(self._review)
        if (zones := recorded(self._review.layer, ZONES_LAYER)) and "ZONES" not in inputs:
            self._finish(tr("Add “{0}” to the project first.").format(zones))
            return
        self.report = _report_beside(self._review.layer)
        if self.report:
            inputs["REPORT"] = str(self.report)
        self.assess_button.setEnabled(False)
        self.text.setText(tr("Assessing…"))
        self._task = Background("assess", inputs, self._finish)

    def abandon(self) -> None:
        """Cancel an assessment that is running."""
        if self._task:
            self._task.abandon()
        self.assess_button.setEnabled(True)

    def _inputs(self, review: Review) -> dict[str, Any]:
        inputs = {"MAP": self._raster, "SAMPLES": review.layer, "CLASS_FIELD": review.field}
        if zones := layer_called(recorded(review.layer, ZONES_LAYER), QgsVectorLayer):
            inputs |= {"ZONES": zones, "ZONE_FIELD": recorded(review.layer, ZONES_FIELD)}
        return inputs

    def _ask(self) -> None:
        if self._review:
            self._dialog = open_dialog("assess", self._inputs(self._review))

    def _finish(self, error: str) -> None:
        self.assess_button.setEnabled(True)
        self.text.setText(error)
        self.assessed.emit(error)


def announce(report: Path, bar: Any) -> None:
    """Say in QGIS's message bar where the report is, with a button that opens it."""
    text = html.escape(tr("The report is saved as {0}").format(report))
    message, button = bar.createMessage("Landweave", text), QPushButton(tr("Open the report"))
    button.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(report))))
    message.layout().addWidget(button)
    # Later, or QGIS's own word that the task is complete would cover it.
    QTimer.singleShot(0, lambda: bar.pushWidget(message, Qgis.MessageLevel.Success, 0))


def _report_beside(layer: Any) -> Path | None:
    """Name a file beside the sample's that replaces no earlier report."""
    if not (file := file_of(layer)):
        return None
    endings = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    paths = (file.with_name(f"{file.stem}_report{ending}.html") for ending in endings)
    return next(path for path in paths if not path.exists())
