"""The dock's keys, which work on the canvas and in the list of classes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from qgis.PyQt.QtCore import QEvent, QObject, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeySequence

_Type = QEvent.Type
_CONTROL, _ALT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.AltModifier  # both: AltGr
PEEK = Qt.Key.Key_V


class Keys(QObject):
    """With more than nine classes, each has a number of two digits or three, as in a review."""

    numbered = pyqtSignal(int)
    """With the position of a class."""
    peeking = pyqtSignal(bool)

    def __init__(
        self, actions: Mapping[Any, Callable[[], object]], applies: Callable[[Any], bool]
    ) -> None:
        """`applies` says whether the keys are ours just now, in the widget that it is given."""
        super().__init__()
        self._actions, self._applies = actions, applies
        self._typed = ""
        self.classes = 0

    def eventFilter(self, widget: Any, event: Any) -> bool:
        kind = event.type()
        if kind == _Type.FocusOut:
            self._typed = ""
            self.peeking.emit(False)
        if kind not in (_Type.ShortcutOverride, _Type.KeyPress, _Type.KeyRelease):
            return False
        key = Qt.Key.Key_Backspace if event.matches(QKeySequence.StandardKey.Undo) else event.key()
        is_ours = key == PEEK or key in self._actions or event.text().isdecimal()
        if not (is_ours and self._applies(widget)):
            return False
        if (
            event.modifiers() & (_CONTROL | _ALT) in (_CONTROL, _ALT)
            and key != Qt.Key.Key_Backspace
        ):
            return False
        event.accept()  # or QGIS's own shortcuts would take the key
        if event.isAutoRepeat() or kind == _Type.ShortcutOverride:
            return True
        if key == PEEK:
            self.peeking.emit(kind == _Type.KeyPress)
        elif kind == _Type.KeyPress and key in self._actions:
            self._typed = ""
            self._actions[key]()
        elif kind == _Type.KeyPress:
            self._type(event.text())
        return True

    def _type(self, digit: str) -> None:
        self._typed += digit
        if len(self._typed) >= len(str(self.classes)):
            number, self._typed = int(self._typed), ""
            if 0 < number <= self.classes:
                self.numbered.emit(number - 1)
