"""The project's layers whose files a job replaces: let go of, and then read anew."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qgis import utils
from qgis.core import QgsDataProvider, QgsMapLayerStyle, QgsRasterLayer

from ..core.errors import LandweaveError
from ..core.files import is_held, refuse_held
from .layers import file_of

_CLOSING_SECONDS = 2


class _Released(NamedTuple):
    output: str
    layer: Any
    source: str
    provider: str
    crs: Any
    style: QgsMapLayerStyle


class Replaced:
    """An open file cannot be replaced on Windows. Anywhere, its layer would go on showing the old
    classes, and write the old attribute table back as it closes."""

    def __init__(self, project: Any, outputs: Mapping[str, str]) -> None:
        self._project, self._outputs = project, outputs
        self._released: list[_Released] = []

    def layers(self) -> list[tuple[str, Any]]:
        """List each such layer after the name of its output. Refuse one with unsaved edits."""
        existing = {name: path for name, path in self._outputs.items() if Path(path).is_file()}
        loaded = self._project.mapLayers().values() if self._project and existing else []
        found = [
            (name, layer)
            for layer in loaded
            for name, path in existing.items()
            if (file := file_of(layer)) and file.samefile(path)
        ]
        for name, layer in found:
            if layer.isModified():
                raise LandweaveError(
                    f"{name} would replace “{layer.name()}”, which has unsaved edits: save or "
                    "discard them, or choose a new file."
                )
        return found

    def refuse_early(self, on_main_thread: Callable[[Callable[[], object]], object]) -> None:
        """Refuse a layer with unsaved edits, and a file that is open anywhere but in a layer."""
        shown = {name for name, _ in self.layers()}
        held = {name: Path(path) for name, path in self._outputs.items() if is_held(Path(path))}
        try:
            if shown & held.keys():
                on_main_thread(self.let_go)
                deadline = time.monotonic() + _CLOSING_SECONDS
                while any(map(is_held, held.values())) and time.monotonic() < deadline:
                    time.sleep(0.05)  # a drawing that was stopped closes its files a little later
            for name, path in held.items():
                refuse_held(name, path)
        finally:
            if self.released:
                on_main_thread(lambda: self.take_back({}))

    @property
    def released(self) -> bool:
        return bool(self._released)

    def let_go(self) -> None:
        """Close their files. Call it on the main thread."""
        if utils.iface:
            utils.iface.mapCanvas().stopRendering()
        for name, layer in self.layers():
            if layer.isEditable():
                layer.rollBack()
            style = QgsMapLayerStyle()
            style.readFromLayer(layer)
            held = _Released(name, layer, layer.source(), layer.providerType(), layer.crs(), style)
            self._released.append(held)
            layer.setDataSource("", layer.name(), held.provider, QgsDataProvider.ProviderOptions())

    def take_back(self, written: Mapping[str, Callable[[Any], None]]) -> None:
        """Open their files again, on the main thread. `written` styles each output that is new."""
        for name, layer, source, provider, crs, style in self._released:
            layer.setDataSource(source, layer.name(), provider, QgsDataProvider.ProviderOptions())
            if name not in written:
                style.writeToLayer(layer)
                layer.setCrs(crs)
            elif layer.isValid():
                layer.setCrs(layer.dataProvider().crs())
                if isinstance(layer, QgsRasterLayer):
                    _style_as_new(layer)
                written[name](layer)
            layer.triggerRepaint()
        self._released = []


def _style_as_new(layer: QgsRasterLayer) -> None:
    """Give it the classes or the stretch of the new file, and keep its opacity."""
    fresh, opacity = QgsRasterLayer(layer.source(), "", layer.providerType()), layer.opacity()
    layer.setRenderer(fresh.renderer().clone())
    layer.setOpacity(opacity)
