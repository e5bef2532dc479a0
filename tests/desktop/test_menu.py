"""The menu's sample project and models, the batch dialog, and a table as samples."""

import gc
import weakref
from pathlib import Path

import numpy as np
import pytest
from driving import NORTH, TRUTH, WEST, Task, job, raster, read, wait_for
from qgis import processing
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QAction

from landweave.algorithms.messages import with_labels
from landweave.core.catalogue import CATALOGUE
from landweave.ui.examples import MODELS, open_dialog, open_model


def test_the_sample_project_is_ready_to_label(plugin):
    plugin.desktop.sample.open()
    dock = plugin.desktop.live
    wait_for(lambda: dock.session.pixels)
    assert [layer.isValid() for layer in QgsProject.instance().mapLayers().values()] == [True]
    assert dock.classes.new_class.isVisible() and "Type the classes" in dock.status.text()
    dock.close()


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.model3")), ids=lambda path: path.stem)
def test_an_example_opens_as_a_valid_new_model(path):
    dialog = open_model(path)
    assert dialog.model().validate() == (True, [])
    assert not dialog.model().sourceFilePath()
    dialog.close()


def test_the_batch_dialog_runs_each_row(iface):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    dialog = BatchAlgorithmDialog(
        QgsApplication.processingRegistry().createAlgorithmById("landweave:smooth"),
        iface.mainWindow(),
    )
    rows = [
        {"INPUT": raster(f"in{n}", TRUTH * n), "OUTPUT": str(Path(f"out{n}.tif").absolute())}
        for n in (1, 2)
    ]
    dialog.show()
    dialog.execute(rows)
    wait_for(lambda: Path("out2.tif").exists() and dialog.runButton().isEnabled())
    assert [np.unique(read(f"out{n}.tif")).tolist() for n in (1, 2)] == [[1, 2, 3], [2, 4, 6]]
    dialog.close()


def test_a_table_without_geometry_serves_as_samples():
    places = [(row, col) for row in range(3, 60, 10) for col in range(4, 60, 10)]
    rows = [f"{WEST + 10 * c + 5},{NORTH - 10 * r - 5},32633,{TRUTH[r, c]}" for r, c in places]
    Path("s.csv").write_text("\n".join(["x,y,epsg,cover", *rows]))
    table = QgsVectorLayer(str(Path("s.csv").absolute()), "table")
    inputs = {"MAP": raster("map", TRUTH), "SAMPLES": table, "CLASS_FIELD": "cover"}
    assert processing.run("landweave:assess", inputs)["OVERALL_ACCURACY"] == 1


def test_a_dialog_from_the_menu_outlives_the_garbage_collector():
    alive = weakref.ref(open_dialog("mapregion", job()))
    gc.collect()
    alive().runButton().click()
    gc.collect()
    wait_for(alive().wasExecuted, 60)
    assert alive().results()["OVERALL_ACCURACY"] == 1
    alive().close()


def test_a_run_that_fails_loads_no_earlier_output():
    project, earlier = QgsProject.instance(), str(Path("earlier.tif").absolute())
    project.removeMapLayer(raster("earlier", TRUTH))
    dialog = open_dialog("mapregion", job(CLASS_FIELD="none", OUTPUT=earlier))
    dialog.runButton().click()
    feedback = dialog.feedback
    wait_for(lambda: dialog.feedback is None, 20)
    assert "Execution failed" in feedback.textLog()
    assert earlier not in [layer.source() for layer in project.mapLayers().values()]
    dialog.close()


def test_the_menu_opens_the_manual(iface):
    class Browser(QObject):
        @pyqtSlot(QUrl)
        def visit(self, address):
            self.page = Path(address.toLocalFile())

    QDesktopServices.setUrlHandler("file", browser := Browser(), "visit")
    actions = iface.mainWindow().findChildren(QAction)
    next(action for action in actions if action.text() == "Tutorial and manual").trigger()
    QDesktopServices.unsetUrlHandler("file")
    assert "from no samples to a checked map" in browser.page.read_text()


def test_an_error_says_where_the_parameter_that_it_names_is():
    maps = [raster(name, TRUTH) for name in "ab"]
    error = Task("fusemaps", {"MAPS": maps, "MAP_BANDS": "1", "OUTPUT": "TEMPORARY_OUTPUT"}).error()
    label = CATALOGUE["fusemaps"].parameter("MAP_BANDS").label
    assert f"MAP_BANDS is “{label}”, under Advanced." in error
    assert with_labels(CATALOGUE["fusemaps"], plain := "“My TITLE” has no CRS.") == plain
