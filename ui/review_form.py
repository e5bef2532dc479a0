"""What to review and who does it. It folds away while the review runs."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsApplication, QgsRasterLayer, QgsSettings
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QPushButton, QSpinBox

from ..algorithms.language import tr
from ..core.catalogue.classes import REFERENCE
from .dock import narrow, row_of
from .locating import layer_called
from .photo_review import FIELD, holds_photos
from .review import recorded

_INTERPRETER = "landweave/interpreter"


class ReviewForm(QgsCollapsibleGroupBoxBasic):
    def __init__(self) -> None:
        super().__init__(tr("What to review"))
        self.layers = narrow(QgsMapLayerComboBox())
        self.field = narrow(QgsFieldComboBox())
        self.map = narrow(QgsMapLayerComboBox())
        self.layers.setFilters(Qgis.LayerFilter.HasGeometry)
        self.field.setAllowEmptyFieldName(True)  # labels overwrite it, so it is never a guess
        self.map.setFilters(Qgis.LayerFilter.RasterLayer)
        self.map.setAllowEmptyLayer(True)
        self.map.setToolTip(tr("The map to assess. It gives the classes and the pixel's outline."))
        self.who = QLineEdit(QgsSettings().value(_INTERPRETER, QgsApplication.userFullName(), str))
        self.who.setMaxLength(60)
        self.who.setToolTip(tr("Your name, which is saved with each label"))
        self.second = QCheckBox(tr("Second opinion on"))
        self.second.setToolTip(tr("Label a random share again, without seeing the first labels"))
        self.share = QSpinBox(minimum=1, maximum=100, value=20, suffix="%", enabled=False)
        self.start_button = QPushButton(tr("Start"))
        form = QFormLayout(self)
        form.setSpacing(4)
        form.addRow(tr("Samples"), self.layers)
        form.addRow(tr("Label field"), self.field)
        form.addRow(tr("Map"), self.map)
        form.addRow(tr("Interpreter"), self.who)
        form.addRow(row_of(self.second, self.share, self.start_button, wide=2))
        self.second.toggled.connect(self.share.setEnabled)
        self.layers.layerChanged.connect(self._suggest)
        self._suggest(self.layers.currentLayer())

    def interpreter(self) -> str:
        """Give the name that was entered. The first interpreter's is kept for the next time."""
        name = str(self.who.text().strip())
        if not self.second.isChecked():
            QgsSettings().setValue(_INTERPRETER, name)
        return name

    def _suggest(self, layer: Any) -> None:
        """Choose the field and the map that go with a layer from “Draw a sample”."""
        self.second.setChecked(False)
        self.field.setLayer(layer)
        self.field.setField(FIELD if holds_photos(layer) else REFERENCE)
        name = recorded(layer, "map") if layer and layer.isValid() else None
        self.map.setLayer(layer_called(name, QgsRasterLayer))
