"""The plugin's menu, and what it shows in the desktop."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.PyQt.QtWidgets import QAction

from ..algorithms.icons import icon
from .setup_offer import SetupOffer

_MENU = "&Landweave"


class Desktop:
    def __init__(self, iface: Any, provider: Any) -> None:
        self._iface = iface
        self._actions: list[QAction] = []
        self.setup = SetupOffer(iface.messageBar())
        provider.engine_missing.connect(self.setup.offer)
        self._add("Map a Region…", "landweave", lambda: _open_dialog("mapregion"))
        self._add("Set Up the Engine…", "set-up", lambda: _open_dialog("setup"))
        self.setup.offer()

    def close(self) -> None:
        self.setup.close()
        for action in self._actions:
            self._iface.removePluginRasterMenu(_MENU, action)
            action.deleteLater()

    def _add(self, text: str, picture: str, slot: Callable[[], object]) -> None:
        action = QAction(icon(picture), text, self._iface.mainWindow())
        action.triggered.connect(lambda: slot())  # noqa: PLW0108  # drops Qt's argument
        self._iface.addPluginToRasterMenu(_MENU, action)
        self._actions.append(action)


def _open_dialog(algorithm: str) -> None:
    from qgis import processing

    processing.createAlgorithmDialog(f"landweave:{algorithm}").show()
