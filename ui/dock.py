"""What our docks have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication, QgsSettings
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QByteArray, Qt
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import QComboBox, QHBoxLayout, QLabel, QToolButton, QVBoxLayout, QWidget

_AREAS = {
    "left": Qt.DockWidgetArea.LeftDockWidgetArea,
    "right": Qt.DockWidgetArea.RightDockWidgetArea,
    "top": Qt.DockWidgetArea.TopDockWidgetArea,
    "bottom": Qt.DockWidgetArea.BottomDockWidgetArea,
}


class Dock(QgsDockWidget):
    """It starts hidden, in the place where it last was."""

    def __init__(self, iface: Any, name: str, title: str) -> None:
        super().__init__(title, iface.mainWindow())
        self.iface, self._key = iface, f"landweave/docks/{name}"
        self.setObjectName(f"landweave_{name}")
        self.setWidget(QWidget())
        self.column = QVBoxLayout(self.widget())
        self.column.setContentsMargins(4, 4, 4, 4)
        self.widget().setMinimumWidth(self.fontMetrics().horizontalAdvance("0" * 42))
        settings = QgsSettings()
        area = _AREAS.get(settings.value(f"{self._key}/area", "", str), _AREAS["right"])
        iface.addDockWidget(area, self)
        self.setFloating(settings.value(f"{self._key}/floating", False, bool))
        self.restoreGeometry(settings.value(f"{self._key}/geometry", QByteArray(), QByteArray))
        self.hide()

    def add_row(self, *widgets: QWidget, wide: int = 0) -> None:
        """The widget at position `wide` takes the spare width."""
        row = QHBoxLayout()
        for position, widget in enumerate(widgets):
            row.addWidget(widget, position == wide)
        self.column.addLayout(row)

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


def label(text: str = "") -> QLabel:
    """Names from users' files are never read as markup."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    return widget


def combo(tip: str) -> QComboBox:
    """One that a long name does not widen."""
    widget = QComboBox()
    widget.setToolTip(tip)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(8)
    return widget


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
