"""The assessments that are open, which every dock chooses from."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QAbstractListModel, QModelIndex, Qt

from ..core.assess.schema import Assessment
from ..core.assess.stored import read_assessment
from ..core.assess.views import compared

_MOST = 40  # a batch of runs must not fill the memory


class Assessments(QAbstractListModel):
    """The newest comes first. A comparison brings an entry for each of its maps."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[tuple[str, Assessment]] = []

    def open(self, path: str) -> int:
        """Gives the number of entries that the file brought."""
        assessment = read_assessment(Path(path))
        time = f"{datetime.now():%H:%M}"
        added = compared(assessment) or [assessment]
        self.beginInsertRows(QModelIndex(), 0, len(added) - 1)
        self._entries[:0] = [(f"{one.get('title')} ({time})", one) for one in added]
        self.endInsertRows()
        if len(self._entries) > _MOST:
            self.beginRemoveRows(QModelIndex(), _MOST, len(self._entries) - 1)
            del self._entries[_MOST:]
            self.endRemoveRows()
        return len(added)

    def at(self, row: int) -> Assessment | None:
        return self._entries[row][1] if 0 <= row < len(self._entries) else None

    def put(self, row: int, assessment: Assessment) -> None:
        self._entries[row] = self._entries[row][0], assessment
        self.dataChanged.emit(self.index(row), self.index(row))

    def rowCount(self, parent: Any = None) -> int:
        return len(self._entries)

    def data(self, index: Any, role: Any = Qt.ItemDataRole.DisplayRole) -> Any:
        return self._entries[index.row()][0] if role == Qt.ItemDataRole.DisplayRole else None
