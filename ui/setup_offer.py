"""The message with a button that sets up the engine."""

from __future__ import annotations

import html
from typing import Any

from qgis.core import Qgis
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot
from qgis.PyQt.QtWidgets import QPushButton

from ..algorithms.engine.home import Engine, NoEngineError
from ..algorithms.language import tr
from .tasks import Background


class SetupOffer(QObject):
    finished = pyqtSignal()

    def __init__(self, bar: Any) -> None:
        super().__init__()
        self._bar = bar
        self._message: Any = None
        self._job: Background | None = None

    @pyqtSlot()
    def offer(self) -> None:
        """Show the button, if there is no engine and none is on its way."""
        try:
            Engine.find()
        except NoEngineError:
            if not (self._job and self._job.running):
                text = tr("One download of about 250 MB is needed before the first map.")
                self._show(text, Qgis.MessageLevel.Info, tr("Set up the engine"))

    def start(self) -> None:
        if not (self._job and self._job.running):
            text = tr("Setting up the engine takes a few minutes. You can go on working.")
            self._show(text, Qgis.MessageLevel.Info)
            self._job = Background("setup", {}, self._finish)

    def dismiss_success(self) -> None:
        """Take the good news away, once the user has acted on it."""
        if self._is_shown and self._message.level() == Qgis.MessageLevel.Success:
            self._hide()

    def close(self) -> None:
        if self._job:
            self._job.abandon()
        self._hide()

    def _finish(self, error: str) -> None:
        if error:
            self._show(error, Qgis.MessageLevel.Critical, tr("Try again"))
        else:
            text = tr("The engine is ready. Start under Raster > Landweave, with the tutorial.")
            self._show(text, Qgis.MessageLevel.Success)
            self.finished.emit()

    def _show(self, text: str, level: Any, action: str | None = None) -> None:
        self._hide()
        self._message = self._bar.createMessage("Landweave", html.escape(text))
        if action:
            button = QPushButton(action)
            button.clicked.connect(self.start)
            self._message.layout().addWidget(button)
        self._bar.pushWidget(self._message, level, 0)

    @property
    def _is_shown(self) -> bool:
        return self._message is not None and not sip.isdeleted(self._message)

    def _hide(self) -> None:
        if self._is_shown:
            self._bar.popWidget(self._message)
        self._message = None
