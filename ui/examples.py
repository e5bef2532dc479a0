"""The sample project, and the example models."""

from __future__ import annotations

import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProject,
    QgsRasterLayer,
    QgsTask,
)
from qgis.PyQt import sip

from ..algorithms.engine import sample
from ..algorithms.engine.home import engine_home
from ..algorithms.language import tr
from ..algorithms.proxy import proxy_variables
from ..core.feedback import Feedback
from .live.work import LABEL_PAGE, Work

MODELS = Path(__file__).resolve().parents[1] / "models"
_OPEN_DIALOGS: list[Any] = []
"""Qt's parent does not keep a dialog's Python half, and QGIS crashes if that is collected."""


def open_dialog(algorithm: str, inputs: dict[str, Any] | None = None) -> Any:
    from qgis import processing

    dialog = processing.createAlgorithmDialog(f"landweave:{algorithm}", inputs or {})
    _OPEN_DIALOGS[:] = [*(one for one in _OPEN_DIALOGS if not sip.isdeleted(one)), dialog]
    dialog.show()
    return dialog


def open_model(path: Path) -> Any:
    """As a new model, so that saving it leaves the plugin's own file alone."""
    from processing.modeler.ModelerDialog import ModelerDialog

    model = QgsProcessingModelAlgorithm()
    model.fromFile(str(path))
    model.setSourceFilePath("")
    dialog = ModelerDialog.create(model)
    dialog.show()
    return dialog


class SampleProject:
    """Its data is fetched once, in the background."""

    def __init__(self, iface: Any, opened: Callable[[], object]) -> None:
        self._iface, self._opened, self._task = iface, opened, None

    def open(self) -> None:
        folder = engine_home() / "north-carolina"
        if folder.exists():
            self._show(folder)
        elif not self._task:
            proxy = proxy_variables()

            def fetch(task: Any) -> Path:
                sample.fetch_sample(folder, proxy, Feedback(cancelled=task.isCanceled))
                return folder

            self._task = QgsTask.fromFunction(
                tr("Fetching the sample data"), fetch, on_finished=self._fetched
            )
            QgsApplication.taskManager().addTask(self._task)

    def close(self) -> None:
        if self._task:
            self._task.on_finished = None
            self._task.cancel()

    def _fetched(self, error: Exception | None, folder: Path | None = None) -> None:
        self._task = None
        if folder:
            self._show(folder)
        else:
            self._iface.messageBar().pushWarning(
                "Landweave", html.escape(str(error) or tr("Cancelled."))
            )

    def _show(self, folder: Path) -> None:
        if not self._iface.newProject(True):  # QGIS asks whether to save the open one
            return
        project = QgsProject.instance()
        image = QgsRasterLayer(str(folder / sample.IMAGE), "Landsat 7 (USGS)")
        for show, band in (("setRedBand", 5), ("setGreenBand", 4), ("setBlueBand", 3)):
            getattr(image.renderer(), show)(band)
        image.setDefaultContrastEnhancement()
        project.addMapLayer(image)
        project.setCrs(image.crs())
        self._iface.mapCanvas().setExtent(image.extent())
        Work([image.id()], bands=sample.BANDS, page=LABEL_PAGE, is_open=True).save()
        project.setDirty(False)
        self._opened()
