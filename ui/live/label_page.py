"""The second step: label, and watch the map."""

from __future__ import annotations

from functools import partial

from qgis.core import Qgis
from qgis.gui import QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QButtonGroup, QFileDialog, QMenu, QSlider, QToolButton

from ...algorithms.language import tr
from ...core.catalogue.classes import LEGEND_FILES, PRODUCTS
from ...core.errors import LandweaveError
from ..dock import label
from . import starts
from .comparison import Comparison
from .delivery import Delivery
from .guides import Guide, WhereNext
from .labels import CLASS
from .overlay import MAP, OFF, UNSURE
from .palette import Palette
from .plots import Trend
from .session import Session
from .widgets import Page, ask_form, stress
from .work import find

_SETTLED = 0.05  # of the map. Chance in the fit alone moves a few percent


class LabelPage(Page):
    def __init__(self, session: Session, palette: Palette, delivery: Delivery) -> None:
        super().__init__(session)
        self._palette, self._peeking = palette, False
        self.guide: Guide | None = None
        self._extent = session.canvas.extent()
        """What the canvas showed before the first suggested place."""
        self.comparison = Comparison(session)
        self.comparison.hide()
        self.column.addWidget(self.comparison, 1)
        self._build_starts()
        self._build_view()
        tip = tr("Go to the places whose labels will help most (N)")
        self.next_button = self.button(tr("Where next?"), self.where_next, tip)
        self.stop_button = self.button(tr("Stop"), self.leave_guide, tr("Label freely again (Esc)"))
        self.spectra_button = self.button(tr("Spectra"), lambda: None, tr("Compare the classes"))
        self.spectra_button.setCheckable(True)
        self.add_row(self.next_button, self.stop_button, self.spectra_button)
        self.change, self.trend = label(), Trend()
        self.change_row = self.add_row(self.change, self.trend)
        self.make_button = self.button(tr("Make the map"), delivery.make)
        self.column.addWidget(stress(self.make_button))
        session.reset.connect(self.stop_guide)

    def _build_starts(self) -> None:
        self.start_button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.start_button.setText(tr("Start from "))
        self.starts = menu = QMenu(self)
        menu.addAction(tr("A class list…"), self.reporting(self._browse_class_list))
        products = menu.addMenu(tr("The classes of a product"))
        for name in PRODUCTS:
            products.addAction(
                name, self.reporting(partial(starts.load_class_list, self.session, name))
            )
        menu.addSeparator()
        menu.addAction(tr("My samples…"), self._choose_samples)
        menu.addAction(tr("An existing map…"), self._choose_map)
        clusters = partial(starts.start_from_clusters, self.session, self._begin)
        menu.addAction(tr("Clusters"), self.reporting(clusters))
        self.start_button.setMenu(menu)
        self._palette.class_row.layout().addWidget(self.start_button)

    def _build_view(self) -> None:
        self.views = QButtonGroup(self)
        views = {
            MAP: (tr("Map"), tr("The map as it would be made. Hold V to see the image under it.")),
            UNSURE: (tr("Unsure"), tr("It is bright where the model is unsure (U)")),
            OFF: (tr("Image"), tr("The image alone (hold V)")),
        }
        for view, (text, tip) in views.items():
            button = QToolButton(self, checkable=True, checked=view == MAP)
            button.setText(text)
            button.setToolTip(tip)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(self.session.changed)
            self.views.addButton(button, view)
        self.opacity = QSlider(Qt.Orientation.Horizontal, minimum=20, maximum=100)
        self.opacity.setToolTip(tr("Opacity"))
        self.opacity.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.opacity.valueChanged.connect(lambda value: self.session.update(opacity=value))
        self.view_row = self.add_row(*self.views.buttons(), self.opacity, wide=3)

    @property
    def prompt(self) -> str:
        session, samples, frame = self.session, self.session.samples, self.session.overlay.frame
        if not (samples and samples.classes):
            return tr("Type the classes of your map, such as Water and Forest.")
        if self.guide:
            return self.guide.prompt
        if samples.taught < 2:
            return tr(
                "Choose a class, and click on examples. The map appears with the second class."
            )
        if not frame:
            return tr("Drawing the map…")
        if frame["step"] > 1:
            return tr("The view is approximate at this scale. Zoom in to see the real map.")
        if not session.is_current:
            return tr("Updating…")
        if self.views.checkedId() == UNSURE:
            return tr("The model is unsure where it is bright. Label there.")
        if unused := frame["on_nodata"]:
            return tr("Labels that are not used, as the images have no data there: {0}").format(
                unused
            )
        if missing := [one.name for one in samples.classes if not samples.counts[one.value]]:
            return tr("Label where the map is wrong. “{0}” has no label yet.").format(missing[0])
        return tr("Label where the map is wrong. Hold V to see the image under it.")

    def refresh(self) -> None:
        session, samples = self.session, self.session.samples
        if self.guide and self.guide.finished:
            self.guide = None
        is_ready = bool(session.pixels and session.running)
        has_map = is_ready and bool(samples and samples.taught > 1)
        self.start_button.setEnabled(is_ready and not session.job)
        self.view_row.setEnabled(has_map)
        self.opacity.setValue(session.work.opacity)
        is_hidden = self._peeking or bool(self.guide and self.guide.hides_preview)
        session.overlay.show_as(
            OFF if is_hidden else self.views.checkedId(), session.work.opacity / 100
        )
        self.next_button.setText(tr("Skip") if self.guide else tr("Where next?"))
        self.next_button.setEnabled(is_ready and bool(samples and samples.classes))
        self.stop_button.setVisible(bool(self.guide))
        self.spectra_button.setEnabled(has_map)
        self.comparison.setVisible(
            self.spectra_button.isChecked() and self.spectra_button.isEnabled()
        )
        self.comparison.chosen = self._palette.current.name if self._palette.current else ""
        self.comparison.refresh()
        self.change_row.setVisible(has_map and bool(session.changes))
        if session.changes:
            share = session.changes[-1]
            text = tr("Nearly steady: the last labels changed {0:.0%}")
            if share >= _SETTLED:
                text = tr("Still changing: the last labels changed {0:.0%}")
            self.change.setText(text.format(share))
            self.trend.plot(session.changes)
        self.make_button.setEnabled(has_map and not session.job)

    def peek(self, held: bool) -> None:
        self._peeking = held
        self.refresh()

    def toggle_unsure(self) -> None:
        self.views.button(MAP if self.views.checkedId() == UNSURE else UNSURE).click()

    def where_next(self) -> None:
        if self.guide:
            self.guide.skip()
        elif self.next_button.isEnabled():
            self._extent = self.session.canvas.extent()
            self._begin(WhereNext(self.session))

    def stop_guide(self) -> None:
        if self.guide:
            self.guide.stop()
        self.guide = None

    def leave_guide(self) -> None:
        """Stop, and give back the view that the suggested places took away."""
        if isinstance(self.guide, WhereNext):
            self.session.canvas.setExtent(self._extent)
            self.session.canvas.refresh()
        self.stop_guide()

    def _begin(self, guide: Guide) -> None:
        self.stop_guide()
        self.guide = guide
        self._palette.put_down()
        self.session.canvas.setFocus()

    def _browse_class_list(self) -> None:
        kinds = tr("Class lists ({0})").format(" ".join(f"*.{kind}" for kind in LEGEND_FILES))
        if path := QFileDialog.getOpenFileName(self, tr("Open a class list"), "", kinds)[0]:
            starts.load_class_list(self.session, path)

    def _choose_samples(self) -> None:
        layers, fields = QgsMapLayerComboBox(), QgsFieldComboBox()
        layers.setFilters(
            Qgis.LayerFilters(Qgis.LayerFilter.PointLayer | Qgis.LayerFilter.PolygonLayer)
        )
        work = self.session.work
        layers.setExceptedLayerList([*filter(None, map(find, [work.check, work.corrections]))])

        def suggest_field() -> None:
            fields.setLayer(layer := layers.currentLayer())
            styled_by = getattr(layer and layer.renderer(), "classAttribute", lambda: CLASS)()
            fields.setField(styled_by.strip('"'))

        def go_on() -> None:
            if not (layers.currentLayer() and fields.currentField()):
                raise LandweaveError(
                    tr("Add your samples to the project, and choose their class field.")
                )
            starts.continue_layer(self.session, layers.currentLayer(), fields.currentField())

        layers.layerChanged.connect(suggest_field)
        suggest_field()
        rows = {tr("Add labels to"): layers, tr("Class field"): fields}
        ask_form(self, tr("Go on with my samples"), rows, self.reporting(go_on))

    def _choose_map(self) -> None:
        maps, work = QgsMapLayerComboBox(), self.session.work
        maps.setFilters(Qgis.LayerFilter.RasterLayer)
        maps.setExceptedLayerList([*filter(None, map(find, [*work.images, work.dem]))])

        def go_on() -> None:
            if not maps.currentLayer():
                raise LandweaveError(
                    tr("Add a land-cover map to the project first, or download one.")
                )
            starts.start_from_map(self.session, maps.currentLayer())

        ask_form(self, tr("Take labels from a map"), {tr("Map"): maps}, self.reporting(go_on))
