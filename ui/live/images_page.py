"""The first step: which images to map."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsProject, QgsRasterLayer, QgsReferencedRectangle
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QWidget,
)

from ...algorithms.language import tr
from ...algorithms.layers import file_of
from ...algorithms.styles import TrueColour
from ...core.catalogue.download import PRODUCT_NAMES
from ...core.catalogue.values import holds_scenes
from ...core.errors import LandweaveError
from ..dock import label
from ..examples import open_dialog
from .session import Session
from .widgets import Page, stress
from .work import LABEL_PAGE, MADE_HERE, find, free_path, home, make_folder

_ID = Qt.ItemDataRole.UserRole
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_IMAGERY, _ELEVATION = ("Sentinel-2", "Landsat", "Sentinel-1"), "Elevation"


class ImagesPage(Page):
    def __init__(self, session: Session, open_sample: Callable[[], None]) -> None:
        super().__init__(session)
        self.dialog: Any = None
        self._shown: list[tuple[str, str, bool]] = []
        self.list = QListWidget()
        self.list.itemChanged.connect(lambda _: QTimer.singleShot(0, self._choose))
        self.column.addWidget(self.list, 1)
        self.add_button = add = QPushButton(tr("Add images"))
        menu = QMenu(self)
        menu.addAction(tr("Image files…"), self.reporting(self._browse_files))
        menu.addAction(tr("A folder of scenes…"), self.reporting(self._browse_folder))
        add.setMenu(menu)
        tip = tr("Sentinel-2, Landsat or elevation, for the area on the screen")
        self.download_button = self.button(tr("Download…"), self._download, tip)
        self.sample_button = self.button(tr("Try the sample project"), open_sample)
        self.add_row(*(stress(one, False) for one in (add, self.download_button)), wide=None)
        self.column.addWidget(stress(self.sample_button, False))

        self.dem, self.bands = QgsMapLayerComboBox(), QLineEdit()
        self.dem.setFilters(Qgis.LayerFilter.RasterLayer)
        self.dem.setAllowEmptyLayer(True, tr("None"))
        self.dem.activated.connect(self._choose)
        self.bands.setPlaceholderText(tr("As the files name them"))
        self.bands.setToolTip(tr("In order, such as: blue, green, red, nir"))
        self.bands.editingFinished.connect(self._choose)
        self.options = QWidget()
        form = QFormLayout(self.options)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(tr("Elevation"), self.dem)
        form.addRow(tr("Bands"), self.bands)
        self.column.addWidget(self.options)
        self.summary = label()
        self.column.addWidget(self.summary)
        self.next_button = self.button(tr("Next: label"), lambda: session.update(page=LABEL_PAGE))
        self.column.addWidget(stress(self.next_button))

    @property
    def prompt(self) -> str:
        if not self._shown and self.session.canvas.layers():
            return tr("Add your images, or download some for the area on the screen.")
        if not self._shown:
            return tr("Add your images. To download some, first show your area on a base map.")
        return tr("Tick the images to map. More dates tell more classes apart.")

    def refresh(self) -> None:
        work = self.session.work
        names = {one.id(): one.name() for one in _rasters() if one.id() != work.dem}
        shown = [(key, name, key in work.images) for key, name in names.items()]
        if shown != self._shown:
            self._shown = shown
            self.list.clear()
            for key, name, is_chosen in shown:
                item = QListWidgetItem(name)
                item.setData(_ID, key)
                item.setCheckState(_TICKED if is_chosen else _UNTICKED)
                self.list.addItem(item)
        self.dem.setLayer(find(work.dem))
        if not self.bands.hasFocus():
            self.bands.setText(work.bands)
        stress(self.add_button, not shown)
        self.sample_button.setVisible(not work.images)
        self.summary.setText(self.session.summary)
        for widget in (self.options, self.summary, self.next_button):
            widget.setVisible(bool(shown))
        self.next_button.setEnabled(bool(work.images) and self.session.running)

    def add(self, paths: list[str]) -> None:
        """Add files to the project, and choose them. Folders and archives become a composite."""
        session, work = self.session, self.session.work
        added = [_layer_of(path).id() for path in paths if not holds_scenes(path)]
        session.use_images(list(dict.fromkeys(work.images + added)), work.dem, work.bands)
        if scenes := list(filter(holds_scenes, paths)):
            make_folder(home())
            path = str(free_path(home() / f"{Path(scenes[0]).stem} composite.tif"))
            inputs = {"SCENES": scenes, "OUTPUT": path}
            session.run(
                tr("Joining the scenes, without clouds…"),
                "composite",
                inputs,
                lambda: self.add([path]),
            )

    def _choose(self) -> None:
        items = map(self.list.item, range(self.list.count()))
        dem = self.dem.currentLayer().id() if self.dem.currentLayer() else ""
        ticked = [item.data(_ID) for item in items if item.checkState() == _TICKED]
        order = dict.fromkeys([*self.session.work.images, *ticked])
        images = [image for image in order if image in ticked and image != dem]
        self.session.use_images(images, dem, self.bands.text().strip())

    def _browse_files(self) -> None:
        self.add(QFileDialog.getOpenFileNames(self, tr("Add images"))[0])

    def _browse_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Add a folder of scenes")):
            self.add([folder])

    def _download(self) -> None:
        canvas = self.session.canvas
        make_folder(home())
        inputs = {"PRODUCT": 0, "OUTPUT": str(free_path(home() / "download.tif"))}
        if canvas.layers():
            crs = canvas.mapSettings().destinationCrs()
            inputs["EXTENT"] = QgsReferencedRectangle(canvas.extent(), crs)
        self.dialog = open_dialog("download", inputs)
        self.dialog.algorithmFinished.connect(self._downloaded)

    def _downloaded(self, succeeded: bool, results: dict[str, Any]) -> None:
        if not succeeded:
            return
        product = PRODUCT_NAMES[self.dialog.createProcessingParameters()["PRODUCT"]]

        def take() -> None:
            work = self.session.work
            self.dialog.close()
            if product in _IMAGERY:
                self.add([results["OUTPUT"]])
            elif product == _ELEVATION:
                self.session.use_images(work.images, _layer_of(results["OUTPUT"]).id(), work.bands)

        QTimer.singleShot(0, self.reporting(take))  # once the dialog has loaded its layer


def _rasters() -> list[Any]:
    """List the project's rasters that have pixel values, but for those that the dock made."""
    return [
        one
        for one in QgsProject.instance().layerTreeRoot().layerOrder()
        if one.providerType() == "gdal" and not one.customProperty(MADE_HERE)
    ]


def _layer_of(path: str) -> Any:
    for one in _rasters():
        if (file := file_of(one)) and file.samefile(path):
            return one
    new = QgsRasterLayer(path, Path(path).stem)
    if not new.isValid():
        raise LandweaveError(tr("“{0}” is not an image that QGIS reads.").format(Path(path).name))
    TrueColour().postProcessLayer(new, None, None)
    return QgsProject.instance().addMapLayer(new)
