"""What is timed inside the QGIS desktop: `in_qgis MAP MANY_CLASSES MANY_SAMPLES SAMPLES`."""

import sys
import time
from collections.abc import Callable

from qgis import processing, utils
from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication


def seconds(function: Callable[[], object], repeats: int = 1) -> float:
    """Until the window has been drawn again."""
    times = []
    for _ in range(repeats):
        QTest.qWait(2000)  # as while a user fills in the dialog
        start = time.perf_counter()
        function()
        QApplication.processEvents()
        times.append(time.perf_counter() - start)
    return min(times)


def main(large: str, many_classes: str, many_samples: str, samples: str) -> None:
    plugin = utils.plugins["landweave"]
    project = QgsProject.instance()
    utils.iface.mapCanvas().setRenderFlag(False)
    docks = plugin.desktop.docks
    mapped = project.addMapLayer(QgsRasterLayer(large))
    plugin.provider.warm_up()
    job = {"MAP": mapped, "SAMPLES": samples, "CLASS_FIELD": "class", "DESIGN": "Simple random"}
    ours = seconds(lambda: processing.run("landweave:assess", job), 3)
    theirs = seconds(
        lambda: processing.run("native:rasterlayeruniquevaluesreport", {"INPUT": mapped}), 3
    )
    print(
        f"assess, desktop: {ours:.2f} s; unique values report {theirs:.2f} s; {theirs / ours:.1f}x"
    )

    layer = project.addMapLayer(QgsVectorLayer(many_samples))
    job |= {"MAP": many_classes, "SAMPLES": layer, "ASSESSMENT": "TEMPORARY_OUTPUT"}
    file, table = processing.run("landweave:assess", job)["ASSESSMENT"], docks.matrix.table
    cell = table.visualRect(table.model().index(0, 0)).center
    docks.review.layers.setLayer(layer)
    docks.review.field.setField("class")
    actions = {
        "open": lambda: docks.open(file),
        "side by side": lambda: docks.accuracy.beside.setChecked(True),
        "show matrix": docks.matrix.reveal,
        "change view": lambda: QTest.keyClick(docks.matrix.mode, Qt.Key.Key_Down),
        "click a cell": lambda: QTest.mouseClick(
            table.viewport(), Qt.MouseButton.LeftButton, pos=cell()
        ),
        "start review": docks.review.start,
        "label": lambda: QTest.keyClicks(docks.review.classes, "07"),
    }
    print("docks, 50 classes and 100,000 samples:")
    for name, action in actions.items():
        print(f"  {name}: {1000 * seconds(action):.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
