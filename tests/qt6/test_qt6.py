"""What can be shown of QGIS 4 without it: our Qt names exist in Qt 6, and our widgets work."""

import ast
import importlib
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QColor, QImage, QStandardItem, QStandardItemModel
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QWidget

from landweave.core.assess import views
from landweave.ui import bars
from landweave.ui.dock import plain_table
from landweave.ui.hectares_view import HectaresView
from landweave.ui.live.keys import Keys
from landweave.ui.live.plots import Spectra, Trend
from landweave.ui.live.widgets import ask_form
from landweave.ui.matrix_model import MatrixModel
from landweave.ui.matrix_view import MatrixView
from landweave.ui.photo_view import PhotoView
from landweave.ui.review_chart import SeriesChart

ROOT = Path(__file__).resolve().parents[2]
SOURCES = sorted([ROOT / "plugin.py", *ROOT.glob("ui/**/*.py"), *ROOT.glob("algorithms/*.py")])
# Methods that Qt 6 has dropped, whatever they are called on.
GONE = {"exec_", "toTime_t", "setCodec", "setResizeMode", "setTabStopWidth"}
GONE |= {"globalPos", "localPos", "screenPos", "delta", "byteCount", "setFilterRegExp", "desktop"}


def colours(widget):
    widget.resize(300, 200)
    image = widget.grab().toImage()
    return {
        image.pixelColor(x, y).name() for x in range(image.width()) for y in range(image.height())
    }


@pytest.fixture
def assessment():
    return json.loads((ROOT / "tests/stored/format1-assess.json").read_bytes())


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_each_module_loads_and_names_only_what_qt_6_has(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    names = vars(importlib.import_module(".".join(("landweave", *parts))))

    def from_qt(node):
        """Give the class of Qt that a dotted name stands for. A missing name raises."""
        found = None
        if isinstance(node, ast.Name):
            found = names.get(node.id)
        elif isinstance(node, ast.Attribute) and (owner := from_qt(node.value)):
            found = getattr(owner, node.attr)
        return found if isinstance(found, type) and found.__module__.startswith("PyQt6") else None

    for node in ast.walk(ast.parse(path.read_bytes())):
        from_qt(node)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            assert node.func.attr not in GONE, node.lineno
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis.PyQt."):
            module = importlib.import_module(node.module)  # also one inside a function
            assert all(hasattr(module, alias.name) for alias in node.names), node.lineno


def test_a_cell_of_the_matrix_is_chosen_with_the_mouse(assessment):
    view = MatrixView(model := MatrixModel())
    model.show(assessment, views.COUNTS)
    view.show()
    before = colours(view)
    cell = view.visualRect(model.index(1, 0)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    assert view.selectedIndexes() == [model.index(1, 0)]
    assert "#1e6eaa" in before & colours(view)


def test_the_hectares_are_listed(assessment):
    view = HectaresView()
    view.present(assessment)
    assert view.model.item(0).text() == assessment["classes"][0]["name"]
    assert assessment["classes"][0]["colour"].lower() in colours(view)


def test_accuracies_are_drawn_as_bars():
    model, item = QStandardItemModel(), QStandardItem()
    item.setData([(0.8, 0.7, 0.9), (0.5, None, None), (None, None, None)], bars.ESTIMATES)
    model.appendRow(item)
    table = plain_table(model)
    table.setItemDelegate(bars.Bars(table))
    assert set(bars.COLOURS) <= colours(table)


def test_a_photo_is_shown_and_a_missing_one_is_not():
    photo, view = QImage(2000, 1000, QImage.Format.Format_RGB32), PhotoView()
    photo.fill(QColor("#ff0000"))
    photo.save("photo.png")
    view.load("photo.png", None)
    assert "#ff0000" in colours(view)
    view.load("missing.png", None)
    assert "#ff0000" not in colours(view)


def test_a_date_of_a_series_is_clicked():
    chart, picked = SeriesChart(), []
    chart.picked.connect(picked.append)
    steps = [SimpleNamespace(name=n, layer_id=n, day=None, read=lambda *_: 0.4) for n in "abc"]
    chart.plot(steps, (None, 1))
    while len(chart.values) < len(steps):
        QTest.qWait(1)
    assert bars.COLOURS[0] in colours(chart)
    QTest.mouseClick(chart, Qt.MouseButton.LeftButton, pos=QPoint(295, 50))
    assert picked == ["c"]


def test_the_live_charts_are_drawn():
    spectra, trend = Spectra(), Trend()
    wood = {"name": "Wood", "colour": "#008000", "quartiles": [[1, 2], [2, 3], [3, 4]]}
    spectra.plot({"ticks": ["red", "nir"], "classes": [wood]}, ["Wood"])
    trend.plot([0.3, 0.1])
    assert "#008000" in colours(spectra)
    assert trend.palette().highlight().color().name() in colours(trend)


def test_the_live_keys_choose_a_class_and_undo():
    widget, heard = QWidget(), []
    keys = Keys({Qt.Key.Key_Backspace: lambda: heard.append("undo")}, lambda _: True)
    keys.classes = 3
    keys.numbered.connect(heard.append)
    keys.peeking.connect(heard.append)
    widget.installEventFilter(keys)
    QTest.keyClicks(widget, "2v")
    QTest.keyClick(widget, Qt.Key.Key_Backspace)
    QTest.keyClick(widget, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert heard == [1, True, False, "undo", "undo"]


def test_a_small_form_is_accepted():
    parent, accepted = QWidget(), []
    ask_form(parent, "Class", {"Name": QLineEdit()}, lambda: accepted.append(True))
    buttons = parent.findChild(QDialog).findChild(QDialogButtonBox)
    buttons.button(QDialogButtonBox.StandardButton.Ok).click()
    assert accepted == [True]
