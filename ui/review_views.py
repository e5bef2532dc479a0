"""Dates or layers side by side, in step with the main canvas, and the pixel's time series."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsGeometry, QgsProject, QgsRectangle
from qgis.gui import QgsMapCanvas, QgsMapLayerComboBox, QgsMapToolPan
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from ..algorithms.language import tr
from .dock import Dock, combo, narrow, row_of, tool
from .review_canvas import Outline
from .review_chart import SeriesChart
from .review_keys import KeyRelay
from .review_series import Step, dates_of, first_views, images, is_stack_of_dates, quantities

_MOST_VIEWS = 6


class LinkedCanvas(QgsMapCanvas):
    """It has the main canvas's centre and scale, and a pan or zoom in either moves both."""

    def __init__(self, main: Any) -> None:
        super().__init__()
        self._main, self._following = main, True
        self._pan = QgsMapToolPan(self)
        self.setMapTool(self._pan)
        self.setMinimumSize(60, 60)
        self.setPreviewJobsEnabled(False)
        self.extentsChanged.connect(self._lead)

    def follow(self) -> None:
        self._following = True
        self.setDestinationCrs(self._main.mapSettings().destinationCrs())
        self.setRotation(self._main.rotation())
        _match(self, self._main)
        self._following = False

    def resizeEvent(self, event: Any) -> None:
        self._following = True
        super().resizeEvent(event)
        self.follow()

    def _lead(self) -> None:
        if not self._following:
            _match(self._main, self)


def _match(canvas: Any, other: Any) -> None:
    size, step = canvas.mapSettings().outputSize(), other.mapUnitsPerPixel()
    width, height = size.width() * step, size.height() * step
    canvas.setExtent(QgsRectangle.fromCenterAndSize(other.center(), width, height))
    canvas.refresh()


class View(QWidget):
    def __init__(self, main: Any, layer: Any) -> None:
        super().__init__()
        self.layers = narrow(QgsMapLayerComboBox())
        self.layers.setFilters(Qgis.LayerFilter.RasterLayer)
        self.layers.setAllowEmptyLayer(True)  # or a removed image would give way to the map
        self.layers.setLayer(layer)
        self.canvas = LinkedCanvas(main)
        self.outline = Outline(self.canvas)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self.layers)
        column.addWidget(self.canvas, 1)
        self.layers.layerChanged.connect(self._load)
        self._load(layer)

    def _load(self, layer: Any) -> None:
        self.canvas.setLayers([layer] if layer else [])
        self.canvas.refresh()


class ViewsDock(Dock):
    def __init__(self, iface: Any, keys: KeyRelay) -> None:
        super().__init__(iface, "views", tr("Review Views"), "bottom")
        self._main, self._keys = iface.mapCanvas(), keys
        self.views: list[View] = []
        self._images: list[str] = []
        self._series: dict[str, list[Step]] = {}
        self._sample: tuple[Any, int] | None = None
        self._shape: tuple[QgsGeometry, Any] | None = None
        self._sized = False
        self.chart, self.quantity = SeriesChart(), combo(tr("What the time series shows"))
        add = tool("symbologyAdd", tr("Add a view"), self.add_view)
        fewer = tool("symbologyRemove", tr("Remove the last view"), self._remove_view)
        side = QVBoxLayout()
        side.setSpacing(2)
        side.addLayout(row_of(self.quantity, add, fewer))
        side.addWidget(self.chart, 1)
        self._row = QHBoxLayout()
        self._row.addLayout(side, 1)
        self.column.addLayout(self._row)
        self.quantity.activated.connect(self._plot)
        self.chart.picked.connect(self._pick)
        for widget in (self.quantity, self.chart):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys stay with the review
        self._main.extentsChanged.connect(self._follow)
        self.visibilityChanged.connect(self._follow)
        self.visibilityChanged.connect(self._plot)

    def begin(self, mapped: Any) -> None:
        """Open if the project has dates or images to compare. Earlier views are kept."""
        found = images(mapped)
        ids = [image.id() for image in found]
        if ids != self._images:
            self._images = ids
            while self.views:
                self._drop(self.views.pop())
            for image in first_views(found):
                self.add_view(image)
        if len(self.views) > 1 or any(map(is_stack_of_dates, found)):
            self.reveal()

    def reveal(self) -> None:
        super().reveal()
        window = self.iface.mainWindow()
        if not self._sized:
            window.resizeDocks([self], [window.height() // 3], Qt.Orientation.Vertical)
        self._sized = True
        window.layout().activate()  # so that the main canvas has its new size before it zooms

    def show_sample(self, layer: Any, feature: int, shape: QgsGeometry, crs: Any) -> None:
        self._sample, self._shape = (layer, feature), (shape, crs)
        self._follow()
        self._mark()
        self._plot()

    def end(self) -> None:
        self._sample = self._shape = None
        self._plot()
        self.hide()

    def add_view(self, image: Any = None) -> None:
        """Add a view of an image, or else of the first that no view has."""
        if len(self.views) == _MOST_VIEWS:
            return
        shown = [view.layers.currentLayer() for view in self.views]
        offered = self._at_hand()
        if shown and shown[0]:
            offered = [*dates_of(shown[0], offered), *offered]
        view = View(self._main, image or next((one for one in offered if one not in shown), None))
        view.canvas.installEventFilter(self._keys)
        view.layers.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.layers.layerChanged.connect(self._offer_series)
        self._row.insertWidget(len(self.views), view, 1)
        self.views.append(view)
        view.canvas.follow()
        self._mark()
        self._offer_series()

    def remove(self) -> None:
        self._main.extentsChanged.disconnect(self._follow)
        while self.views:
            self._drop(self.views.pop())
        super().remove()

    def _remove_view(self) -> None:
        if len(self.views) > 1:
            self._drop(self.views.pop())
            self._offer_series()

    def _drop(self, view: View) -> None:
        view.layers.layerChanged.disconnect()
        view.outline.clear()
        view.canvas.stopRendering()
        view.canvas.setLayers([])
        view.hide()
        view.deleteLater()

    def _at_hand(self) -> list[Any]:
        return list(filter(None, map(QgsProject.instance().mapLayer, self._images)))

    def _follow(self) -> None:
        if self.isVisible():
            for view in self.views:
                view.canvas.follow()

    def _mark(self) -> None:
        if self._shape:
            for view in self.views:
                view.outline.draw(*self._shape)

    def _offer_series(self) -> None:
        """Offer the series that the first view's image belongs to."""
        shown = [view.layers.currentLayer() for view in self.views]
        first = shown[0] if shown else None
        dates = dates_of(first, self._at_hand()) if first else []
        self._series, before = quantities(dates), self.quantity.currentText()
        self.quantity.clear()
        self.quantity.addItems(self._series)
        self.quantity.setCurrentText(before)
        self.chart.marked = {image.id() for image in shown if image and len(dates) > 1}
        self._plot()

    def _plot(self) -> None:
        steps = self._series.get(self.quantity.currentText(), [])
        self.chart.plot(steps, self._sample if self.isVisible() else None)

    def _pick(self, layer_id: str) -> None:
        self.views[-1].layers.setLayer(QgsProject.instance().mapLayer(layer_id))
