"""Run one of our algorithms in the background, from a button."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)

from ..algorithms.language import tr


class _Errors(QgsProcessingFeedback):
    last = ""

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.last = error


class Background:
    """It shows in QGIS's task bar, with progress and a cancel button."""

    def __init__(
        self,
        algorithm: str,
        inputs: dict[str, Any],
        done: Callable[[str], None],
        progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        """`done` gets the error, or "" on success."""
        self.running, self._done = True, done
        self._context = QgsProcessingContext()
        self._context.setProject(QgsProject.instance())
        self._errors = _Errors()
        found = QgsApplication.processingRegistry().algorithmById(f"landweave:{algorithm}")
        self._task = QgsProcessingAlgRunnerTask(found, inputs, self._context, self._errors)
        self._task.executed.connect(self._finish)
        self._task.progressChanged.connect(lambda percent: progress(percent / 100))
        QgsApplication.taskManager().addTask(self._task)

    def cancel(self) -> None:
        if self.running:
            self._task.cancel()

    def abandon(self) -> None:
        if self.running:
            self._done = lambda _: None
            self._task.cancel()
            self._task.waitForFinished(5000)

    def _finish(self, succeeded: bool, _: Any) -> None:
        self.running = False
        self._done("" if succeeded else self._errors.last or tr("Cancelled."))
