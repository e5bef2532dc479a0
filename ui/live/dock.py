"""The dock itself: three steps, one line that says what to do next, and the keys."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QProgressBar, QTabBar

from ...algorithms.language import tr
from ..dock import Dock, label, tool
from .delivery import Delivery
from .images_page import ImagesPage
from .keys import Keys
from .label_page import LabelPage
from .map_page import MapPage
from .palette import Palette
from .session import Session
from .tool import BRUSH, CLICK, GROW, POLYGON
from .work import IMAGES_PAGE, LABEL_PAGE, MAP_PAGE, find, show_layer

if TYPE_CHECKING:
    from ..docks import Docks

_Key = Qt.Key


class LiveDock(Dock):
    def __init__(self, iface: Any, docks: Docks, open_sample: Callable[[], None]) -> None:
        super().__init__(iface, "live", tr("Make a Map"))
        docks.stack(self)
        self.session = session = Session(iface)
        self.delivery = Delivery(session, docks)
        self.classes = Palette(session)
        self.images = ImagesPage(session, open_sample)
        self.labelling = LabelPage(session, self.classes, self.delivery)
        self.map = MapPage(session, self.delivery)
        self._pages = self.images, self.labelling, self.map
        self._shown: tuple[int, bool] | None = None
        self._is_seen = self._refreshing = False
        self._build()
        self._bind_keys()
        self._later = QTimer(self, singleShot=True)
        self._later.timeout.connect(self.refresh)
        self._waking = QTimer(self, singleShot=True)
        self._waking.timeout.connect(self.wake)
        project = QgsProject.instance()
        self._connections = [
            (session.changed, self.refresh),
            (session.canvas.mapToolSet, self._tool_set),
            (project.layersAdded, self._refresh_later),
            (project.layersRemoved, self._refresh_later),
            (project.cleared, self.load),
            (self.visibilityChanged, self._seen),
            (self.opened, self.wake),
            (self.closed, self._sleep),
            (self.delivery.checked, self.reveal),
        ]
        for signal, slot in self._connections:
            signal.connect(slot)
        self.load()

    def _build(self) -> None:
        self.steps = QTabBar(expanding=True, drawBase=False, usesScrollButtons=False)
        for text in (tr("1  Images"), tr("2  Label"), tr("3  Map")):
            self.steps.addTab(text)
        self.steps.currentChanged.connect(self._turn)
        self.column.addWidget(self.steps)
        self.status = label()
        self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self.retry_button = tool("mActionRefresh", tr("Try again"), self.session.start)
        self.cancel_button = tool("mTaskCancel", tr("Cancel"), self._cancel)
        self.add_row(self.status, self.retry_button, self.cancel_button)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedHeight(6)
        self.column.addWidget(self.progress)
        self.column.addWidget(self.classes, 1)
        for page in self._pages:
            self.column.addWidget(page, page is not self.labelling)

    def _bind_keys(self) -> None:
        classes, labelling = self.classes, self.labelling
        modes = {_Key.Key_C: CLICK, _Key.Key_G: GROW, _Key.Key_B: BRUSH, _Key.Key_P: POLYGON}
        actions: dict[Any, Callable[[], object]] = {
            **{key: partial(classes.use, mode) for key, mode in modes.items()},
            _Key.Key_BracketLeft: lambda: classes.reach.setValue(classes.reach.value() - 1),
            _Key.Key_BracketRight: lambda: classes.reach.setValue(classes.reach.value() + 1),
            _Key.Key_N: lambda: None if classes.correcting else labelling.where_next(),
            _Key.Key_U: labelling.toggle_unsure,
            _Key.Key_Backspace: self._undo,
            _Key.Key_Escape: self._escape,
        }
        slots = {key: classes.reporting(action) for key, action in actions.items()}
        self.keys = Keys(slots, self._takes_keys)
        for signal in (self.keys.numbered, classes.picked):
            signal.connect(lambda position: classes.reporting(partial(self._choose, position))())
        self.keys.peeking.connect(self._peek)
        classes.undone.connect(slots[_Key.Key_Backspace])
        for widget in (self.session.canvas, classes.list, self.steps):
            widget.installEventFilter(self.keys)

    def load(self) -> None:
        """Take up the work of the project that is open now."""
        self._shown = None
        self.delivery.forget()
        self.map.correct_button.setChecked(False)
        self.session.load()
        self._waking.start()  # a project that is being read has its layers by then

    def wake(self) -> None:
        """Start the engine, which runs only while the dock is open."""
        if not (self.session.running or self.isHidden()):
            self.session.update(is_open=True)
            self.session.start()

    def refresh(self) -> None:
        if self._refreshing:
            return
        self._refreshing = True
        try:
            self._show_page()
            self._show_status()
        finally:
            self._refreshing = False

    def remove(self) -> None:
        for signal, slot in self._connections:
            signal.disconnect(slot)
        self._later.stop()
        self._waking.stop()
        self.session.canvas.removeEventFilter(self.keys)
        self.classes.put_down()
        self.classes.tool.remove()
        self.delivery.close()
        self.session.close()
        super().remove()

    def _show_page(self) -> None:
        session, work = self.session, self.session.work
        possible = [True, bool(work.images), bool(find(work.map))]
        page = max(step for step in range(work.page + 1) if possible[step])
        for step, widget in enumerate(self._pages):
            self.steps.setTabEnabled(step, possible[step])
            widget.setVisible(step == page)
        self.steps.setCurrentIndex(page)
        correcting = page == MAP_PAGE and self.map.correcting
        self.classes.correcting = correcting
        if (page, correcting) != self._shown:
            self._arrange_layers(page, correcting)
        self.classes.setVisible(page == LABEL_PAGE or correcting)
        is_comparing = self.labelling.spectra_button.isChecked()  # a laptop has no room for both
        self.classes.class_row.setVisible(not (correcting or is_comparing))
        self.classes.refresh()
        self._pages[page].refresh()
        self.column.setStretchFactor(self.map, not correcting)
        self.column.setStretchFactor(self.labelling, 2 * self.labelling.comparison.isVisible())
        self.keys.classes = len(self.classes.classes)
        session.preview(self._is_seen and page == LABEL_PAGE)

    def _arrange_layers(self, page: int, correcting: bool) -> None:
        """Show what goes with a step that the user has turned to: the samples, or the map."""
        session, is_first = self.session, self._shown is None
        self._shown = page, correcting
        self.labelling.leave_guide()
        self.classes.put_down()
        if page == LABEL_PAGE and not session.samples:
            self.classes.new_class.setFocus()
        if is_first or page == IMAGES_PAGE:
            return
        show_layer(find(session.work.map), page == MAP_PAGE)
        show_layer(find(session.work.samples), page == LABEL_PAGE)
        show_layer(find(session.work.corrections), correcting)
        if page == LABEL_PAGE or correcting:
            self.classes.use()

    def _show_status(self) -> None:
        session = self.session
        is_opening = session.running and bool(session.work.images) and not session.pixels
        doing = session.activity or (tr("Reading the images…") if is_opening else "")
        trouble = session.fault or session.problem
        self.status.setText(trouble or doing or self._pages[self.steps.currentIndex()].prompt)
        is_dark = self.palette().window().color().lightness() < 128
        sheet = f"color: {'#ff9c8f' if is_dark else '#b3261e'}" if trouble else ""
        if self.status.styleSheet() != sheet:
            self.status.setStyleSheet(sheet)
        self.retry_button.setVisible(bool(session.fault) and not session.running)
        self.progress.setVisible(bool(doing))
        self.progress.setMaximum(100 if session.progress else 0)
        self.progress.setValue(int(100 * session.progress))
        self.cancel_button.setVisible(bool(session.job))

    def _turn(self, page: int) -> None:
        if not self._refreshing:
            self.session.problem = ""
            self.session.update(page=page)

    def _refresh_later(self) -> None:
        self._later.start()

    def _seen(self, is_seen: bool) -> None:
        self._is_seen = is_seen
        if is_seen:
            self.delivery.end_review()
        else:
            self.labelling.stop_guide()
            self.classes.put_down()
        self.refresh()

    def _sleep(self) -> None:
        self.session.stop()
        self.session.update(is_open=False)

    def _tool_set(self) -> None:
        if self.classes.is_active:
            self.labelling.stop_guide()
        self.refresh()

    def _takes_keys(self, widget: Any) -> bool:
        """On the canvas, another tool's keys are left alone, but for those that only move it."""
        current = self.session.canvas.mapTool()
        is_harmless = (
            current is None
            or current.inherits("QgsMapToolPan")
            or current.inherits("QgsMapToolZoom")
        )
        is_ours = widget is not self.session.canvas or self.classes.is_active or is_harmless
        return bool(self._is_seen and self.classes.isVisible() and is_ours)

    def _choose(self, position: int) -> None:
        self.classes.choose(position)
        if guide := self.labelling.guide:
            guide.answer(self.classes.classes[position])
        else:
            self.classes.use()

    def _peek(self, held: bool) -> None:
        self.labelling.peek(held)
        if self.classes.correcting:
            show_layer(find(self.session.work.map), not held)

    def _undo(self) -> None:
        guide, labels = self.labelling.guide, self.classes.labels
        if not self.classes.tool.take_back_corner() and (not guide or guide.back()) and labels:
            labels.undo()

    def _escape(self) -> None:
        if self.labelling.guide:
            self.labelling.leave_guide()
            self.classes.use()
        elif not self.classes.tool.cancel():
            self.classes.put_down()

    def _cancel(self) -> None:
        if self.session.job:
            self.session.job.cancel()
