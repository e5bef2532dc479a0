"""The three docks, and the assessments that they share."""

from __future__ import annotations

import html
from typing import Any

from qgis.PyQt.QtWidgets import QDockWidget, QFileDialog

from ..algorithms.language import tr
from ..core.errors import LandweaveError
from .accuracy_dock import AccuracyDock
from .assessments import Assessments
from .matrix_dock import MatrixDock
from .review_dock import ReviewDock


class Docks:
    def __init__(self, iface: Any) -> None:
        self._iface, self._assessments = iface, Assessments()
        self.accuracy = AccuracyDock(iface, self._assessments, self.browse)
        self.matrix = MatrixDock(iface, self._assessments, self.browse)
        self.review = ReviewDock(iface, self._assessments)
        self.stack(self.matrix)
        self.stack(self.review)
        if results := iface.mainWindow().findChild(QDockWidget, "ResultsViewer"):
            self.stack(results)  # Processing opens it for every report
        self._assessments.restored.connect(self._choose_newest)
        self._assessments.restored.connect(self.accuracy.reveal)
        self._assessments.restore()

    def stack(self, dock: QDockWidget) -> None:
        """Make a dock a tab beside the others. One above another, they would not fit a laptop."""
        window = self._iface.mainWindow()
        together = window.dockWidgetArea(dock) == window.dockWidgetArea(self.accuracy)
        if together and not (dock.isFloating() or self.accuracy.isFloating()):
            window.tabifyDockWidget(self.accuracy, dock)

    def browse(self) -> None:
        window = self._iface.mainWindow()
        kinds = tr("Assessments (*.json)")
        for path in QFileDialog.getOpenFileNames(window, tr("Open an assessment"), "", kinds)[0]:
            self.open(path)

    def open(self, path: str, mapped: str = "", *, reveal: bool = True) -> None:
        """Open an ASSESSMENT file. `mapped` is the layer id or the path of its map."""
        try:
            added = self._assessments.open(path, mapped)
        except LandweaveError as error:
            self._iface.messageBar().pushWarning("Landweave", html.escape(str(error)))
            return
        self._choose_newest()
        self.accuracy.beside.setChecked(added > 1 or self.accuracy.beside.isChecked())
        if reveal:
            self.matrix.reveal()
            self.accuracy.reveal()

    def _choose_newest(self) -> None:
        for dock in (self.matrix, self.accuracy, self.review):
            dock.chooser.setCurrentIndex(0)
        self.accuracy.second.setCurrentIndex(min(1, self._assessments.rowCount() - 1))

    def close(self) -> None:
        self._assessments.close()
        for dock in (self.review, self.matrix, self.accuracy):
            dock.remove()
