"""Lists to choose from, in Processing's dialogs, for parameters that also take any text or file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from processing.gui.wrappers import WidgetWrapper
from qgis.core import (
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsGui
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QToolButton, QWidget

from ..algorithms.language import tr
from ..core.catalogue.classes import AUTOMATIC
from ..core.catalogue.parsing import as_list

_STABLE = "Stable "  # starts the name of a change map's class that stayed as it was
_OWN_FIELDS = {
    ".scp": ["MC_ID"],
    ".scpx": ["macroclass_id"],
    ".kml": ["folder"],
    ".kmz": ["folder"],
}
"""Class fields that the engine finds in a file, and QGIS does not."""


class Choices(QComboBox):
    """A list that is filled when it opens, and in which one may also type."""

    def __init__(self, offered: Callable[[], list[str]]) -> None:
        super().__init__()
        self._offered = offered
        self.setEditable(True)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setCompleter(None)  # or typing blue,green would add the rest of an entry
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def showPopup(self) -> None:
        text = self.currentText()
        self.clear()
        self.addItems(self._offered())
        self.setCurrentIndex(self.findText(text))
        self.setEditText(text)
        super().showPopup()

    def wheelEvent(self, event: Any) -> None:
        """Let the dialog scroll, so that no value changes in passing."""
        event.ignore()

    def browse(self, kinds: str) -> None:
        if path := QFileDialog.getOpenFileName(self, tr("Choose a file"), "", kinds)[0]:
            self.setEditText(path)


def _with_browsing(choices: Choices, kinds: str = "") -> QWidget:
    holder, button = QWidget(), QToolButton()
    button.setText("…")
    button.setToolTip(tr("Choose a file"))
    button.clicked.connect(lambda _: choices.browse(kinds))
    row = QHBoxLayout(holder)
    row.setContentsMargins(0, 0, 0, 0)
    row.addWidget(choices, 1)
    row.addWidget(button)
    return holder


class EachChoices(Choices):
    """An entry for each of some layers. It opens a form with a list for each."""

    def __init__(self, offered: Callable[[], list[str]], names: Callable[[], list[str]]) -> None:
        super().__init__(offered)
        self._names = names

    def showPopup(self) -> None:
        from .live.widgets import ask_form

        if not (names := self._names()):
            super().showPopup()
            return
        given = as_list(self.currentText()) + [""] * len(names)
        lists = [Choices(lambda: [AUTOMATIC, "-", *self._offered()]) for _ in names]
        rows = {}
        for number, (name, choices) in enumerate(zip(names, lists)):
            choices.setEditText(given[number] or AUTOMATIC)
            rows[f"{number + 1}. {name}"] = _with_browsing(choices)

        def take() -> None:
            self.setEditText("; ".join(one.currentText().strip() or AUTOMATIC for one in lists))

        ask_form(self, tr("A dash is for no legend"), rows, take)


class Wrapper(WidgetWrapper):
    """Its value is text, so models and scripts see an ordinary text or file parameter.

    QGIS's newer base class is no choice: it frees a Python widget that is still in use. A QGIS
    without this one (QEP 427) never loads this module, and shows its own text or file field.
    """

    def __new__(cls, parameter: Any, dialog: Any, *_: int, **__: Any) -> Any:
        """Leave the Model Builder its own widget, which also takes inputs and expressions."""
        if not hasattr(dialog, "childId"):
            return super().__new__(cls)
        widget = QgsGui.processingGuiRegistry().createModelerParameterWidget(
            dialog.model, dialog.childId, parameter, dialog.context
        )
        widget.setDialog(dialog)
        return widget

    def createWidget(self, **offer: Any) -> QWidget:
        self._offer = offer
        self._others: dict[str, Any] = {}
        if each := offer.get("each_of"):
            self.choices: Choices = EachChoices(self._offered, lambda: self._names(each))
        else:
            self.choices = Choices(self._offered)
        parameter = self.parameterDefinition()
        if parameter.type() == "file":
            return _with_browsing(self.choices, parameter.fileFilter())
        return self.choices

    def postInitialize(self, wrappers: list[Any]) -> None:
        self._others = {other.parameterDefinition().name(): other for other in wrappers}

    def setValue(self, value: Any) -> None:
        separator = "; " if self._offer.get("each_of") else ","
        values = value if isinstance(value, list) else [value or ""]
        self.choices.setEditText(separator.join("-" if v is None else str(v) for v in values))

    def value(self) -> str:
        return str(self.choices.currentText())

    def _offered(self) -> list[str]:
        found, context = list(self._offer.get("offered", [])), _context()
        for value in self._given(self._offer.get("fields_of", [])):
            found += _OWN_FIELDS.get(Path(str(value)).suffix.lower(), [])
            if isinstance(layer := _layer(value, context), QgsVectorLayer):
                found += layer.fields().names()
        for value in self._given(self._offer.get("classes_of", [])):
            renderer = (layer := _layer(value, context)) and layer.renderer()
            if isinstance(renderer, QgsPalettedRasterRenderer):
                labels = [one.label for one in renderer.classes()]
                found += [label[len(_STABLE) :] for label in labels if label.startswith(_STABLE)]
        return list(dict.fromkeys(found))

    def _given(self, names: list[str]) -> list[Any]:
        values = [self._others[name].parameterValue() for name in names if name in self._others]
        return [item for value in values if value for item in as_list(value)]

    def _names(self, name: str) -> list[str]:
        context = _context()
        return [
            layer.name() if (layer := _layer(value, context)) else Path(str(value)).name
            for value in self._given([name])
        ]


def _context() -> QgsProcessingContext:
    """Make a context, which owns the layers that are opened from files."""
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    return context


def _layer(value: Any, context: QgsProcessingContext) -> Any:
    if isinstance(value, QgsMapLayer):
        return value
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source.staticValue()
    return QgsProcessingUtils.mapLayerFromString(str(value), context)
