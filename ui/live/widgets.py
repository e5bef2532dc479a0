"""Small parts that the pages share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from .session import Session


class Page(QWidget):
    """A column of widgets that shows the session whenever that changes."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(4)

    def refresh(self) -> None:
        raise NotImplementedError

    def add_row(self, *widgets: QWidget, wide: int | None = 0) -> QWidget:
        """The widget at position `wide` takes the spare width. With None, they share it."""
        holder = QWidget()
        row = QHBoxLayout(holder)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(4)
        for position, widget in enumerate(widgets):
            row.addWidget(widget, wide in (position, None))
        self.column.addWidget(holder)
        return holder

    def button(self, text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
        button = QPushButton(text)
        button.setToolTip(tip)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys where they were
        button.clicked.connect(self.reporting(action))
        return button

    def reporting(self, action: Callable[[], object]) -> Callable[..., None]:
        """Make a slot that shows why its action failed."""

        def slot(*_: Any) -> None:
            with self.session.reporting():
                action()

        return slot


def stress(button: QPushButton, is_next: bool = True) -> QPushButton:
    """Mark the button that is the next step."""
    look = (
        "QPushButton:enabled { background: #24733b; color: white; border: 1px solid #1b5a2d; "
        "border-radius: 3px; font-weight: bold; }"
        "QPushButton:enabled:hover { background: #2d8a48; }"
    )
    sheet = "QPushButton { padding: 6px; }" + (look if is_next else "")
    if button.styleSheet() != sheet:
        button.setStyleSheet(sheet)
    return button


def ask_form(
    parent: QWidget, title: str, rows: dict[str, QWidget], then: Callable[[], None]
) -> None:
    """Open a small dialog. `then` is called if it is accepted."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(parent.fontMetrics().horizontalAdvance("0" * 48))
    form = QFormLayout(dialog)
    for name, widget in rows.items():
        form.addRow(name, widget)
    kinds = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form.addRow(buttons)
    dialog.accepted.connect(then)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
