"""The plugin's menu, and what it shows in the desktop."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from qgis.PyQt.QtCore import QObject, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QAction, QMenu

from ..algorithms.icons import icon
from ..algorithms.language import tr
from ..algorithms.manual import page_url
from ..core.catalogue import CATALOGUE
from ..core.catalogue.shared import METHODS
from .assessments import are_stored
from .examples import MODELS, SampleProject, open_dialog, open_model
from .live.work import Work
from .setup_offer import SetupOffer

if TYPE_CHECKING:
    from .docks import Docks
    from .live.dock import LiveDock

_MENU = "&Landweave"


class Desktop(QObject):
    def __init__(self, iface: Any, provider: Any) -> None:
        super().__init__()
        self._iface = iface
        self._actions: list[QAction] = []
        self.setup = SetupOffer(iface.messageBar())
        provider.engine_missing.connect(self.setup.offer)
        provider.assessed.connect(self._show)
        self.sample = SampleProject(iface, self._take_up)
        self._add(tr("Make a map"), "landweave", lambda: self.live.reveal())
        self.make_a_map = self._actions[-1]
        self.make_a_map.setToolTip(tr("Landweave: make a map"))
        iface.addToolBarIcon(self.make_a_map)
        iface.projectRead.connect(self._take_up)
        for entry in CATALOGUE.values():
            if entry.group == METHODS or entry.id == "assess":
                self._add(f"{tr(entry.title)}…", entry.group, partial(open_dialog, entry.id))
        self._add(tr("Open an assessment…"), "assess", lambda: self.docks.browse())
        self._add(tr("Confusion matrix"), "assess", lambda: self.docks.matrix.reveal())
        self._add(tr("Accuracy"), "assess", lambda: self.docks.accuracy.reveal())
        self._add(tr("Review samples"), "learn", lambda: self.docks.review.reveal())
        self._add(tr("Open the sample project"), "landweave", self.sample.open)
        self.models = QMenu(tr("Example models"), iface.mainWindow())
        for path in sorted(MODELS.glob("*.model3")):
            self.models.addAction(path.stem, partial(open_model, path))
        self._actions.append(self.models.menuAction())
        iface.addPluginToRasterMenu(_MENU, self._actions[-1])
        self._add(tr("Set up the engine…"), "set-up", partial(open_dialog, "setup"))
        tutorial = QUrl(page_url("tutorial"))
        self._add(tr("Tutorial and manual"), "learn", partial(QDesktopServices.openUrl, tutorial))
        self.setup.offer()
        self._take_up()

    @cached_property
    def docks(self) -> Docks:
        """Built on first use, so that QGIS starts no slower."""
        from .docks import Docks

        return Docks(self._iface)

    @cached_property
    def live(self) -> LiveDock:
        from .live.dock import LiveDock

        dock = LiveDock(self._iface, self.docks, self.sample.open)
        self.setup.dismiss_success()
        dock.session.engine_missing.connect(self.setup.offer)
        self.setup.finished.connect(dock.wake)
        return dock

    def _take_up(self) -> None:
        """Go on with the assessments and the map that the project was saved with."""
        if "docks" not in vars(self) and are_stored():
            self.docks.accuracy.reveal()
        is_open = Work.load().is_open
        if "live" in vars(self):
            self.live.load()
        if is_open:
            self.live.reveal()

    @pyqtSlot(str, str)
    def _show(self, path: str, mapped: str) -> None:
        """The live dock shows what matters of its own assessments."""
        is_claimed = "live" in vars(self) and self.live.delivery.claim(path)
        self.docks.open(path, mapped, reveal=not is_claimed)

    def close(self) -> None:
        self._iface.projectRead.disconnect(self._take_up)
        if "live" in vars(self):
            self.live.remove()
        self._iface.removeToolBarIcon(self.make_a_map)
        if "docks" in vars(self):
            self.docks.close()
        self.setup.close()
        self.sample.close()
        for action in self._actions:
            self._iface.removePluginRasterMenu(_MENU, action)
            action.deleteLater()
        self.models.deleteLater()

    def _add(self, text: str, picture: str, slot: Callable[[], object]) -> None:
        action = QAction(icon(picture), text, self._iface.mainWindow())
        action.triggered.connect(lambda _: slot())
        self._iface.addPluginToRasterMenu(_MENU, action)
        self._actions.append(action)
