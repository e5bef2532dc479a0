"""What our docks have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication, QgsSettings
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QByteArray, Qt
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QDockWidget,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QScrollArea,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

_AREAS = {
    "left": Qt.DockWidgetArea.LeftDockWidgetArea,
    "right": Qt.DockWidgetArea.RightDockWidgetArea,
    "top": Qt.DockWidgetArea.TopDockWidgetArea,
    "bottom": Qt.DockWidgetArea.BottomDockWidgetArea,
}


class Dock(QgsDockWidget):
    """It starts hidden, in the place where it last was."""

    def __init__(self, iface: Any, name: str, title: str, side: str = "right") -> None:
        super().__init__(title, iface.mainWindow())
        self.iface, self._key = iface, f"landweave/docks/{name}"
        self.setObjectName(f"landweave_{name}")
        scroll = QScrollArea()  # so that no dock makes the window taller than the screen
        scroll.setWidget(QWidget())
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setMinimumWidth(self.fontMetrics().horizontalAdvance("0" * 42))
        self.setWidget(scroll)
        self.column = QVBoxLayout(scroll.widget())
        self.column.setContentsMargins(4, 4, 4, 4)
        self.column.setSpacing(4)
        settings, window = QgsSettings(), iface.mainWindow()
        area = _AREAS.get(settings.value(f"{self._key}/area", "", str), _AREAS[side])
        iface.addDockWidget(area, self)
        toolbox = window.findChild(QDockWidget, "ProcessingToolbox")
        if toolbox and not toolbox.isFloating() and window.dockWidgetArea(toolbox) == area:
            window.tabifyDockWidget(toolbox, self)  # below it, each would get half the height
        self.setFloating(settings.value(f"{self._key}/floating", False, bool))
        self.restoreGeometry(settings.value(f"{self._key}/geometry", QByteArray(), QByteArray))
        self.hide()

    def add_row(self, *widgets: QWidget, wide: int = 0) -> None:
        """The widget at position `wide` takes the spare width."""
        self.column.addLayout(row_of(*widgets, wide=wide))

    def reveal(self) -> None:
        self.setUserVisible(True)

    def remove(self) -> None:
        settings = QgsSettings()
        area = self.iface.mainWindow().dockWidgetArea(self)
        settings.setValue(
            f"{self._key}/area", next((k for k, a in _AREAS.items() if a == area), "")
        )
        settings.setValue(f"{self._key}/floating", self.isFloating())
        settings.setValue(f"{self._key}/geometry", self.saveGeometry())
        self.iface.removeDockWidget(self)
        self.setParent(None)
        self.deleteLater()


def row_of(*widgets: QWidget, wide: int = 0) -> QHBoxLayout:
    """Set widgets side by side. The one at position `wide` takes the spare width."""
    row = QHBoxLayout()
    for position, widget in enumerate(widgets):
        row.addWidget(widget, position == wide)
    return row


def label(text: str = "") -> QLabel:
    """Names from users' files are never read as markup."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    return widget


def combo(tip: str) -> QComboBox:
    """One that a long name does not widen."""
    widget = narrow(QComboBox())
    widget.setToolTip(tip)
    return widget


def narrow(widget: Any) -> Any:
    """Keep long names from widening a combo box."""
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(8)
    return widget


def plain_table(model: Any) -> QTableView:
    """Make a table that is only read, with rows as low as their text."""
    table = QTableView()
    table.setModel(model)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
    table.setShowGrid(False)
    table.verticalHeader().hide()
    table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    return table


def tool(theme_icon: str, tip: str, slot: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setIcon(QgsApplication.getThemeIcon(f"/{theme_icon}.svg"))
    button.setToolTip(tip)
    button.setAutoRaise(True)
    button.clicked.connect(lambda _: slot())
    return button


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(QColor(colour))
    return QIcon(pixmap)
