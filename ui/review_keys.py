"""The list of classes, which takes the keys of the review."""

from __future__ import annotations

import itertools
import math
from typing import Any

from qgis.gui import QgsMapCanvas, QgsMapTool
from qgis.PyQt.QtCore import QEvent, QObject, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QListWidget, QListWidgetItem

from ..core.catalogue.photos import NO_COVER
from .dock import swatch
from .review import Choice

_Key = Qt.Key
_STEPS = {_Key.Key_Left: -1, _Key.Key_Up: -1, _Key.Key_Right: 1, _Key.Key_Down: 1}
_COMMAND = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class ClassList(QListWidget):
    """With more than nine classes, each has a longer number, whose first digit narrows the list."""

    chosen = pyqtSignal(object)
    """With a `Choice`, or with None to take the label away."""
    moved = pyqtSignal(int)
    undone = pyqtSignal()
    skipped = pyqtSignal()
    doubted = pyqtSignal()
    noted = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.choices: list[Choice] = []
        self.numbers: list[str] = []
        self._typed = ""
        self.itemClicked.connect(self._click)

    def offer(self, choices: list[Choice]) -> None:
        self.choices, self.numbers, self._typed = choices, _numbers(choices), ""
        self.clear()
        for number, choice in zip(self.numbers, choices):
            code = "" if choice.name in (str(choice.code), NO_COVER) else f" ({choice.code})"
            self.addItem(QListWidgetItem(swatch(choice.colour), f"{number}   {choice.name}{code}"))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 5 * self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def event(self, event: Any) -> bool:
        return self.take(event) or bool(super().event(event))

    def keyPressEvent(self, event: Any) -> None:
        event.ignore()

    def take(self, event: Any) -> bool:
        """Act on an event if it is one of the review's keys, and tell whether it was."""
        if event.type() not in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            return False
        if not (action := self._action(event)):
            return False
        event.accept()  # or QGIS's own shortcuts would take the key
        if event.type() == QEvent.Type.KeyPress:
            typed = self._typed
            self._narrow("")
            action(typed)
        return True

    def _action(self, event: Any) -> Any:
        if event.matches(QKeySequence.StandardKey.Undo) or event.key() == _Key.Key_Backspace:
            return lambda typed: typed or self.undone.emit()
        if event.modifiers() & _COMMAND:
            return None
        if event.key() in _STEPS:
            return lambda _: self.moved.emit(_STEPS[event.key()])
        if event.key() == _Key.Key_Delete:
            return lambda _: self.chosen.emit(None)
        signals = {_Key.Key_N: self.skipped, _Key.Key_U: self.doubted, _Key.Key_T: self.noted}
        if event.key() in signals:
            return lambda _: signals[event.key()].emit()
        if event.text().isdecimal():
            return lambda typed: self._type(typed + str(int(event.text())))
        return None

    def _type(self, number: str) -> None:
        if number in self.numbers:
            self.chosen.emit(self.choices[self.numbers.index(number)])
        elif any(whole.startswith(number) for whole in self.numbers):
            self._narrow(number)

    def _click(self, item: Any) -> None:
        self._narrow("")
        self.chosen.emit(self.choices[self.row(item)])

    def _narrow(self, typed: str) -> None:
        self._typed = typed
        for row, number in enumerate(self.numbers):
            self.setRowHidden(row, not number.startswith(typed))


def _numbers(choices: list[Choice]) -> list[str]:
    """Number the classes. A transition gets the number of its first class, then of its second."""
    side = math.isqrt(len(choices))
    pairs = list(itertools.product(range(1, side + 1), repeat=2))
    if side > 1 and [a != b for a, b in pairs] == ["→" in choice.name for choice in choices]:
        digits = len(str(side))
        return [f"{a:0{digits}}{b:0{digits}}" for a, b in pairs]
    return [f"{n:0{len(str(len(choices)))}}" for n in range(1, len(choices) + 1)]


class KeyRelay(QObject):
    """Hands the review's keys from the canvases to the list, since a pan takes the focus there."""

    def __init__(self, classes: ClassList) -> None:
        super().__init__(classes)
        self._classes = classes

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() not in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            return False
        if not (self._classes.choices and self._classes.isVisible()):
            return False
        if not isinstance(watched, QgsMapCanvas):  # the layer list keeps its arrows and Delete
            return event.text().isalnum() and self._classes.take(event)
        tool = watched.mapTool()
        digitising = tool is not None and tool.flags() & QgsMapTool.Flag.EditTool
        return not digitising and self._classes.take(event)
