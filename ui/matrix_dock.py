"""The confusion matrix, whose cells lead to their samples."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingUtils
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QApplication, QFileDialog, QGridLayout, QLabel

from ..algorithms.language import tr
from ..core import text as forms
from ..core.assess import views
from .assessments import Assessments
from .dock import Dock, combo, label, tool
from .locating import show_cell
from .matrix_model import MatrixModel
from .matrix_view import MatrixView, UprightLabel
from .tasks import Background

_NOT_EXPORTED = dict.fromkeys(("samples", "uncorrected"))


class MatrixDock(Dock):
    def __init__(self, iface: Any, assessments: Assessments, browse: Callable[[], None]) -> None:
        super().__init__(iface, "matrix", tr("Confusion Matrix"))
        self._assessments, self.model = assessments, MatrixModel()
        self._export: Background | None = None
        self.chooser, self.mode = combo(tr("Assessment")), combo(tr("What the cells show"))
        self.chooser.setModel(assessments)
        self.copy_button = tool("mActionEditCopy", tr("Copy the matrix"), self.copy)
        export = tool("mActionFileSaveAs", tr("Export to XLSX or CSV"), self._choose_file)
        self.add_row(self.chooser, tool("mActionFileOpen", tr("Open an assessment"), browse))
        self.add_row(self.mode, self.copy_button, export)

        self.table = MatrixView(self.model)
        axes = QGridLayout()
        axes.addWidget(QLabel(tr("Reference")), 0, 1, Qt.AlignmentFlag.AlignHCenter)
        axes.addWidget(UprightLabel(tr("Map")), 1, 0)
        axes.addWidget(self.table, 1, 1)
        self.column.addLayout(axes)
        self.status = label(tr("Run an assessment, or open one."))
        self.column.addWidget(self.status)

        self.chooser.currentIndexChanged.connect(self._choose)
        assessments.dataChanged.connect(self._refresh)
        self.mode.activated.connect(self._refresh)
        self.table.clicked.connect(self._locate)
        self.table.activated.connect(self._locate)

    def copy(self) -> None:
        if self.model.assessment:
            rows = views.matrix_table(self.model.assessment, self.model.mode)
            text = io.StringIO()
            csv.writer(text, "excel-tab", lineterminator="\n").writerows(
                map(forms.inert, r) for r in rows
            )
            QApplication.clipboard().setText(text.getvalue())
            self.status.setText(tr("The matrix is on the clipboard."))

    def export(self, path: str) -> None:
        """The matrix as CSV, or all tables as XLSX."""
        shown = QgsProcessingUtils.generateTempFilename("assessment.json")
        Path(shown).write_text(json.dumps({**self.model.assessment, **_NOT_EXPORTED}), "utf-8")
        inputs = {"INPUT": shown, "MATRIX" if path.lower().endswith(".csv") else "TABLES": path}
        self._export = Background(
            "export", inputs, lambda e: self.status.setText(e or tr("Saved {0}").format(path))
        )

    def remove(self) -> None:
        if self._export:
            self._export.abandon()
        super().remove()

    def _choose_file(self) -> None:
        if self.model.assessment:
            kinds = tr("All tables (*.xlsx);;The matrix (*.csv)")
            path, kind = QFileDialog.getSaveFileName(self, tr("Export"), "", kinds)
            if path:
                self.export(path if Path(path).suffix else path + kind[kind.index("*") + 1 : -1])

    def _choose(self, row: int) -> None:
        assessment = self._assessments.at(row)
        mode = self.mode.currentData()
        self.mode.clear()
        for offered in views.modes(assessment) if assessment else ():
            self.mode.addItem(tr(offered), offered)
        self.mode.setCurrentIndex(max(self.mode.findData(mode), 0))
        self._refresh()

    def _refresh(self) -> None:
        assessment = self._assessments.at(self.chooser.currentIndex())
        self.model.show(assessment, self.mode.currentData())
        located = assessment and assessment.get("samples")
        self.status.setText(tr("Click a cell to see its samples.") if located else "")
        if not assessment:
            self.status.setText(tr("Run an assessment, or open one."))

    def _locate(self, index: Any) -> None:
        assessment = self.model.assessment
        codes = (assessment["classes"][i]["code"] for i in (index.row(), index.column()))
        try:
            self.status.setText(show_cell(self.iface.mapCanvas(), assessment["samples"], *codes))
        except (LookupError, TypeError):
            self.status.setText(tr("This assessment holds no places of samples."))
