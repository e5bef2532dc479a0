"""The classes and the tools, for samples and for corrections alike."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.core import QgsGeometry
from qgis.gui import QgsColorDialog
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import (
    QAction,
    QHeaderView,
    QInputDialog,
    QLineEdit,
    QMessageBox,
    QSizePolicy,
    QSlider,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
)

from ...algorithms.icons import icon
from ...algorithms.language import tr
from ...core.errors import LandweaveError
from ..dock import swatch, tool
from .classes import LabelClass
from .labels import Labels
from .places import projected
from .session import Session
from .tool import BRUSH, CLICK, GROW, POLYGON, LabelTool
from .widgets import Page

_SIZES = 1, 12


class Palette(Page):
    picked = pyqtSignal(int)
    """The user has clicked the class at this position."""
    undone = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.correcting = False
        self.tool = LabelTool(session.canvas)
        self.tool.drawn.connect(lambda *drawn: self.reporting(partial(self._label, *drawn))())
        self.tool.erased.connect(lambda shape: self.reporting(partial(self._erase, shape))())
        self._rows: list[tuple[LabelClass, int]] = []
        self._mode, self._sizes = CLICK, {GROW: 4, BRUSH: 2}
        self._build_classes()
        self._build_tools()

    def _build_classes(self) -> None:
        self.list = QTreeWidget()
        self.list.setColumnCount(2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setMinimumHeight(4 * self.fontMetrics().height())
        self.list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemClicked.connect(lambda item: self.picked.emit(self._position(item)))
        self.list.currentItemChanged.connect(self.session.changed)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        edits = {
            tr("Rename…"): self._rename,
            tr("Colour…"): self._recolour,
            tr("Remove"): self._remove,
        }
        for text, edit in edits.items():
            action = QAction(text, self.list)
            action.triggered.connect(self.reporting(partial(self._edit, edit)))
            self.list.addAction(action)
        self.column.addWidget(self.list, 1)
        self.new_class = QLineEdit()
        self.new_class.setPlaceholderText(tr("New class, then Enter"))
        self.new_class.returnPressed.connect(self.reporting(self._add_class))
        self.class_row = self.add_row(self.new_class)

    def _build_tools(self) -> None:
        tips = {
            CLICK: (tr("Click"), tr("Label one pixel (C). A right click removes a label.")),
            GROW: (tr("Grow"), tr("Label the pixels around a click that look like it (G)")),
            BRUSH: (tr("Brush"), tr("Paint a stroke (B)")),
            POLYGON: (tr("Polygon"), tr("Click the corners, and end with a right click (P)")),
        }
        self.buttons: dict[str, QToolButton] = {}
        for mode, (text, tip) in tips.items():
            button = self.buttons[mode] = QToolButton(checkable=True, autoRaise=True)
            button.setIcon(icon(mode))
            button.setText(text)
            button.setToolTip(tip)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            button.clicked.connect(lambda _, mode=mode: self.use(mode))
        self.reach = QSlider(Qt.Orientation.Horizontal)
        self.reach.setRange(*_SIZES)
        self.reach.setToolTip(tr("The width of the brush, or how far a click grows ([ and ])"))
        self.reach.valueChanged.connect(self._resize)
        self.undo_button = tool("mActionUndo", tr("Undo (Ctrl+Z)"), self.undone.emit)
        self.tool_row = self.add_row(*self.buttons.values(), self.reach, self.undo_button, wide=4)
        for widget in (*self.buttons.values(), self.reach, self.undo_button):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    @property
    def labels(self) -> Labels | None:
        return self.session.corrections if self.correcting else self.session.samples

    @property
    def classes(self) -> list[LabelClass]:
        return [one for one, _ in self._rows]

    @property
    def current(self) -> LabelClass | None:
        item = self.list.currentItem()
        return self._rows[self._position(item)][0] if item is not None else None

    @property
    def is_active(self) -> bool:
        return bool(self.session.canvas.mapTool() is self.tool)

    def refresh(self) -> None:
        labels, samples = self.labels, self.session.samples
        classes = samples.classes if samples else []
        rows = [(one, labels.counts[one.value] if labels else 0) for one in classes]
        if rows != self._rows:
            self._fill(rows)
        for mode, button in self.buttons.items():
            button.setChecked(self.is_active and mode == self._mode)
            button.setEnabled(bool(rows))
        self.reach.setEnabled(self.is_active and self._mode in self._sizes)
        self.undo_button.setEnabled(bool(labels and labels.can_undo))
        current = self.current
        self.tool.set_up(self._mode, 4 * self._sizes[BRUSH], current.colour if current else "white")

    def choose(self, position: int) -> None:
        self.list.setCurrentItem(self.list.topLevelItem(position))

    def use(self, mode: str | None = None) -> None:
        """Take up a tool, or the last one again."""
        self._mode = mode or self._mode
        if self._rows:
            self.session.canvas.setMapTool(self.tool)
        if self._mode in self._sizes:
            self.reach.setValue(self._sizes[self._mode])
        self.session.changed.emit()

    def put_down(self) -> None:
        if self.is_active:
            self.session.iface.actionPan().trigger()

    def _position(self, item: Any) -> int:
        return int(self.list.indexOfTopLevelItem(item))

    def _fill(self, rows: list[tuple[LabelClass, int]]) -> None:
        self._rows, digits = rows, len(str(len(rows)))
        self.list.blockSignals(True)
        while self.list.topLevelItemCount() > len(rows):
            self.list.takeTopLevelItem(len(rows))
        for position, (one, count) in enumerate(rows):
            item = self.list.topLevelItem(position) or QTreeWidgetItem(self.list)
            item.setIcon(0, swatch(one.colour))
            item.setText(0, f"{position + 1:0{digits}}   {one.name}")
            item.setText(1, f"{count:,} ")
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setToolTip(1, tr("Labels of this class"))
        if rows and self.list.currentItem() is None:
            self.choose(0)
        self.list.blockSignals(False)

    def _resize(self, size: int) -> None:
        if self._mode in self._sizes:
            self._sizes[self._mode] = size
            self.refresh()

    def _target(self) -> Labels:
        return self.session.own_corrections() if self.correcting else self.session.own_samples()

    def _label(self, shape: QgsGeometry, mode: str) -> None:
        session, given = self.session, self.current
        if not given:
            raise LandweaveError(tr("Add a class first."))
        target, crs = self._target(), session.canvas.mapSettings().destinationCrs()
        if mode != GROW:
            session.label(target, shape, crs, given, mode)
            return
        crs, seed = (
            session.require_pixels().crs,
            projected(shape, crs, session.require_pixels().crs),
        )

        def label(region: str = "") -> None:
            """Without a region, the click itself is the label."""
            if target in (session.samples, session.corrections):
                grown = QgsGeometry.fromWkt(region) if region else seed
                session.label(target, grown, crs, given, mode)

        point = seed.asPoint()
        session.ask("grow", label, label, x=point.x(), y=point.y(), size=self._sizes[GROW])

    def _erase(self, shape: QgsGeometry) -> None:
        if labels := self.labels:
            crs = self.session.canvas.mapSettings().destinationCrs()
            labels.erase(projected(shape, crs, labels.layer.crs()))

    def _add_class(self) -> None:
        if name := " ".join(self.new_class.text().split()):
            (added,) = self.session.own_samples().include([LabelClass("", name, "")])
            self.new_class.clear()
            self.refresh()
            self.choose(self.classes.index(added))
            self.use()
            self.new_class.setFocus()
        else:
            self.session.canvas.setFocus()

    def _edit(self, edit: Callable[[Labels, LabelClass], None]) -> None:
        if self.session.samples and self.current:
            edit(self.session.samples, self.current)

    def _rename(self, samples: Labels, old: LabelClass) -> None:
        text, accepted = QInputDialog.getText(self, tr("Rename"), tr("Name"), text=old.name)
        if accepted and (name := " ".join(text.split())):
            samples.replace_class(old._replace(name=name))

    def _recolour(self, samples: Labels, old: LabelClass) -> None:
        if (colour := QgsColorDialog.getColor(QColor(old.colour), self)).isValid():
            samples.replace_class(old._replace(colour=colour.name()))

    def _remove(self, samples: Labels, old: LabelClass) -> None:
        count = samples.counts[old.value]
        question = tr("Remove this class, and its labels ({0:,})?").format(count)
        if (
            not count
            or QMessageBox.question(self, "Landweave", question) == QMessageBox.StandardButton.Yes
        ):
            samples.remove_class(old)
