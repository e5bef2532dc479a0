"""The Processing provider, derived from the catalogue."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtCore import QCoreApplication, Qt, QThread, pyqtSignal, pyqtSlot

from ..core.catalogue import CATALOGUE
from ..core.catalogue.shared import LAYER_FILES
from ..core.errors import LandweaveError
from .adapter import Adapter
from .engine.client import Client
from .icons import icon, icon_path
from .proxy import proxy_variables


class Provider(QgsProcessingProvider):
    """Algorithms emit its signals from worker threads, and Qt delivers them on the main one."""

    engine_missing = pyqtSignal()
    assessed = pyqtSignal(str, str)
    """With the path of an ASSESSMENT file, and the layer id or path of its map, if it has one."""
    _calling = pyqtSignal(object)

    def __init__(self, *, desktop: bool) -> None:
        super().__init__()
        self.desktop, self.client = desktop, Client(proxy_variables)
        self.styles: list[Any] = []  # QGIS does not keep Python's half of a post-processor alive
        self._calling.connect(self._call, Qt.ConnectionType.BlockingQueuedConnection)
        if not desktop and (algorithm := _asked_for()):
            with suppress(LandweaveError):  # the job will say what is wrong
                self.client.warm_up(algorithm)  # while QGIS loads its other providers

    def on_main_thread(self, function: Callable[[], object]) -> None:
        """Call it where layers may be changed, and wait for it."""
        if QThread.currentThread() == self.thread():
            function()
            return
        errors: list[Exception] = []

        def guarded() -> None:
            try:
                function()
            except Exception as error:  # noqa: BLE001  # raised again on the caller's thread
                errors.append(error)

        self._calling.emit(guarded)
        if errors:
            raise errors[0]

    @pyqtSlot(object)
    def _call(self, function: Callable[[], object]) -> None:
        function()

    def id(self) -> str:
        return "landweave"

    def name(self) -> str:
        return "Landweave"

    def icon(self) -> Any:
        return icon()

    def svgIconPath(self) -> str:
        return icon_path("landweave")

    def loadAlgorithms(self) -> None:
        for entry in CATALOGUE.values():
            self.addAlgorithm(Adapter(entry, self))

    def unload(self) -> None:
        self.client.close()

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """QGIS 4 asks this instead."""
        return [("GTiff", end) for end in self.supportedOutputRasterLayerExtensions()]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return list(LAYER_FILES)

    def supportedOutputTableExtensions(self) -> list[str]:
        return ["gpkg", "csv", "xlsx"]

    def defaultVectorFileExtension(self, hasGeometry: bool = True) -> str:
        return "gpkg"

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def warm_up(self) -> None:
        if self.desktop:
            with suppress(LandweaveError):  # a job will say what is wrong
                self.client.warm_up()


def _asked_for() -> str | None:
    """Find the algorithm of ours that `qgis_process` was told to run in the engine."""
    words = QCoreApplication.arguments()
    ids = (name for name in CATALOGUE if f"landweave:{name}" in words and name != "setup")
    return next(ids, None) if "run" in words else None
