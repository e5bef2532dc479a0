"""Lists in the dialogs, for parameters that scripts give as text."""

from pathlib import Path

import pytest
from driving import TRUTH, raster, samples
from qgis import processing
from qgis.core import (
    QgsApplication,
    QgsPalettedRasterRenderer,
    QgsProcessingFeatureSourceDefinition,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QComboBox, QDialog

from landweave.ui.examples import MODELS, open_model


@pytest.fixture
def opened():
    dialogs = []

    def open_it(algorithm, name, **given):
        dialogs.append(processing.createAlgorithmDialog(f"landweave:{algorithm}", given))
        dialogs[-1].show()
        wrapper = dialogs[-1].mainWidget().wrappers[name]
        return wrapper, wrapper.choices

    yield open_it
    for dialog in dialogs:
        dialog.close()


def pick(choices, text):
    choices.showPopup()
    view = choices.view()
    view.setCurrentIndex(view.model().index(choices.findText(text), 0))
    QTest.keyClick(view, Qt.Key.Key_Return)


def listed(choices):
    choices.showPopup()
    choices.hidePopup()
    return [choices.itemText(row) for row in range(choices.count())]


def test_a_value_is_picked_or_typed(opened):
    wrapper, choices = opened("composite", "SEASONS")
    assert wrapper.parameterValue() == "halves"
    pick(choices, "quarters")
    assert wrapper.parameterValue() == "quarters"
    choices.lineEdit().selectAll()
    QTest.keyClicks(choices, "6-9,10-11")
    assert "dates" in listed(choices)
    assert wrapper.parameterValue() == "6-9,10-11"


def test_opening_a_list_chooses_nothing(opened):
    wrapper, choices = opened("mapregion", "LEGEND")
    assert "CORINE" in listed(choices)
    assert not wrapper.parameterValue()


def test_each_map_gets_its_legend(opened):
    maps = [raster(name, TRUTH) for name in ("old", "new")]
    wrapper, choices = opened("fusemaps", "LEGENDS", MAPS=maps, LEGENDS=["NLCD", None])
    choices.showPopup()
    form = choices.findChild(QDialog)
    first, second = form.findChildren(QComboBox)
    assert form.layout().labelForField(second.parent()).text() == "2. new"
    assert first.currentText() == "NLCD"
    pick(second, "CORINE")
    form.accept()
    assert wrapper.parameterValue() == "NLCD; CORINE"


def test_choosing_one_legend_leaves_the_others_to_be_recognised(opened):
    wrapper, choices = opened("fusemaps", "LEGENDS", MAPS=[raster(name, TRUTH) for name in "ab"])
    choices.showPopup()
    form = choices.findChild(QDialog)
    pick(form.findChildren(QComboBox)[1], "CORINE")
    form.accept()
    assert wrapper.parameterValue() == "Automatic; CORINE"


def test_fields_are_those_of_the_chosen_layers(opened):
    _, choices = opened("mapparcels", "CATEGORY_FIELD", POIS=[samples()])
    assert listed(choices) == ["fid", "cover"]
    _, choices = opened("areas", "MAP_FIELD", MAP=raster("map", TRUTH))
    assert listed(choices) == []


def test_the_class_field_of_selected_samples_and_of_a_file_that_qgis_cannot_open(opened):
    layer = samples()
    layer.selectAll()
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    assert listed(opened("mapregion", "CLASS_FIELD", SAMPLES=selected)[1]) == ["fid", "cover"]
    (training := Path("training.scpx").absolute()).touch()
    wrapper, choices = opened("mapregion", "CLASS_FIELD", SAMPLES=str(training))
    pick(choices, "macroclass_id")
    given = wrapper.dialog.createProcessingParameters()
    assert (given["SAMPLES"], given["CLASS_FIELD"]) == (str(training), "macroclass_id")


def test_classes_are_those_of_the_change_map(opened):
    change = raster("change", TRUTH)
    names = ("Stable Forest", "Forest → Town", "Stable Town")
    classes = [QgsPalettedRasterRenderer.Class(n, QColor(), name) for n, name in enumerate(names)]
    change.setRenderer(QgsPalettedRasterRenderer(change.dataProvider(), 1, classes))
    assert listed(opened("sample", "FOCUS_CLASS", MAP=change)[1]) == ["Forest", "Town"]


def test_the_model_builder_keeps_a_steps_value():
    from processing.modeler.ModelerParametersDialog import ModelerParametersDialog

    builder = open_model(MODELS / "Regional mapping.model3")
    model = builder.model()
    step = next(s for s in model.childAlgorithms().values() if s.algorithmId().endswith(":indices"))
    dialog = ModelerParametersDialog(step.algorithm(), model, step.childId())
    kept = dialog.createAlgorithm().parameterSources()["BANDS"]
    assert kept == step.parameterSources()["BANDS"]
    dialog.close()
    builder.close()


def test_the_batch_dialog_has_the_lists_too(iface):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    algorithm = QgsApplication.processingRegistry().createAlgorithmById("landweave:harmonise")
    dialog = BatchAlgorithmDialog(algorithm, iface.mainWindow())
    dialog.show()
    panel = dialog.mainWidget()
    panel.addRow()
    wrapper = panel.wrappers[1][panel.parameter_to_column["LEGEND"]]
    pick(wrapper.choices, "NLCD")
    assert wrapper.parameterValue() == "NLCD"
    dialog.close()
