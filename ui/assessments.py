"""The project's assessments, which every dock chooses from."""

from __future__ import annotations

import json
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from qgis.core import QgsMessageLog, QgsProject
from qgis.PyQt.QtCore import QAbstractListModel, QModelIndex, Qt, pyqtSignal

from ..algorithms.layers import file_of
from ..core.assess.schema import Assessment
from ..core.assess.stored import read_assessment
from ..core.assess.views import compared
from ..core.errors import LandweaveError

_MOST = 40  # a batch of runs must not fill the memory
_KEY = "landweave", "assessments"


@dataclass
class _Entry:
    name: str
    assessment: Assessment
    file: str
    """Its copy among the project's attachments."""
    part: int
    """Which map of a comparison it is."""
    mapped: str = ""
    """The id of its map's layer, or the map's path until that is loaded."""


def are_stored() -> bool:
    """Tell whether the open project holds assessments."""
    return bool(QgsProject.instance().readListEntry(*_KEY)[0])


class Assessments(QAbstractListModel):
    """The newest comes first. A comparison brings an entry for each of its maps.

    They are saved with the project, and one leaves when its map is removed from the project.
    """

    restored = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[_Entry] = []
        self._project = project = QgsProject.instance()
        self._connections = (
            (project.aboutToBeCleared, self._clear),
            (project.readProject, self.restore),
            (project.layersAdded, self._link),
            (project.layersRemoved, self._forget),
        )
        for signal, slot in self._connections:
            signal.connect(slot)

    def close(self) -> None:
        for signal, slot in self._connections:
            signal.disconnect(slot)
        self._clear()

    def open(self, path: str, mapped: str = "") -> int:
        """Add a file, with its map's layer id or path. Gives the number of entries it brought."""
        assessment = read_assessment(Path(path))
        copy = self._project.createAttachedFile("assessment.json")
        shutil.copyfile(path, copy)
        time = f"{datetime.now():%Y-%m-%d %H:%M}"
        added = [
            _Entry(f"{one.get('heading') or one.get('title')} ({time})", one, copy, part, mapped)
            for part, one in enumerate(compared(assessment) or [assessment])
        ]
        for entry in self._entries:
            if entry.mapped == mapped and not self._project.mapLayer(mapped):
                entry.mapped = ""  # its file may hold another map now
        self._insert(added)
        self._link(list(self._project.mapLayers().values()))
        self._keep(self._entries[:_MOST])
        return len(added)

    def restore(self) -> None:
        """Open the assessments that the project holds."""
        self._clear()
        found = []
        for record in self._project.readListEntry(*_KEY)[0]:
            try:
                name, attachment, part, mapped = json.loads(record)
                file = self._project.resolveAttachmentIdentifier(attachment)
                whole = read_assessment(Path(file))
                found.append(_Entry(name, (compared(whole) or [whole])[part], file, part, mapped))
            except (LandweaveError, ValueError, TypeError, LookupError) as error:
                QgsMessageLog.logMessage(f"An assessment was not opened: {error}", "Landweave")
        if found:
            self._insert(found)
            for layer in filter(None, map(self.map_of, range(len(found)))):
                self._watch(layer)
            self.restored.emit()

    def at(self, row: int) -> Assessment | None:
        return self._entries[row].assessment if 0 <= row < len(self._entries) else None

    def map_of(self, row: int) -> Any:
        """Give the layer that shows the map as it was assessed, or None."""
        return self._project.mapLayer(self._entries[row].mapped)

    def put(self, row: int, assessment: Assessment) -> None:
        self._entries[row].assessment = assessment
        self.dataChanged.emit(self.index(row), self.index(row))

    def discard(self, row: int) -> None:
        self._keep([entry for at, entry in enumerate(self._entries) if at != row])

    def rowCount(self, parent: Any = None) -> int:
        return len(self._entries)

    def data(self, index: Any, role: Any = Qt.ItemDataRole.DisplayRole) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and index.row() < len(self._entries)
        return self._entries[index.row()].name if shown else None

    def _insert(self, entries: list[_Entry]) -> None:
        self.beginInsertRows(QModelIndex(), 0, len(entries) - 1)
        self._entries[:0] = entries
        self.endInsertRows()

    def _clear(self) -> None:
        if self._entries:
            self.beginRemoveRows(QModelIndex(), 0, len(self._entries) - 1)
            self._entries = []
            self.endRemoveRows()

    def _keep(self, kept: list[_Entry]) -> None:
        """Remove all other entries, here and from the project."""
        for file in {e.file for e in self._entries} - {e.file for e in kept}:
            self._project.removeAttachedFile(file)
        for row in reversed(range(len(self._entries))):
            if not any(self._entries[row] is entry for entry in kept):
                self.beginRemoveRows(QModelIndex(), row, row)
                del self._entries[row]
                self.endRemoveRows()
        self._store()

    def _store(self) -> None:
        attachment = self._project.attachmentIdentifier
        records = [
            json.dumps([e.name, attachment(e.file), e.part, e.mapped if self.map_of(row) else ""])
            for row, e in enumerate(self._entries)
        ]
        self._project.writeEntry(*_KEY, records)

    def _link(self, layers: list[Any]) -> None:
        """Tie entries to the layers of their maps, which QGIS loads after the run."""
        for layer in layers if self._entries else ():
            file = file_of(layer)
            for entry in self._entries:
                if entry.mapped == layer.id() or (file and Path(entry.mapped) == file):
                    entry.mapped = layer.id()
                    self._watch(layer)
                    self._store()

    def _watch(self, layer: Any) -> None:
        layer.dataSourceChanged.connect(self._unlink)

    def _unlink(self) -> None:
        """Untie a layer whose file is replaced, so that no layout sets old figures beside it."""
        for entry in self._entries:
            if entry.mapped == self.sender().id():
                entry.mapped = ""
                self._store()

    def _forget(self, ids: list[str]) -> None:
        if any(entry.mapped in ids for entry in self._entries):
            self._keep([entry for entry in self._entries if entry.mapped not in ids])
