"""Walking through a layer's features and labelling them. It has no widgets."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import Qgis, QgsFeatureRequest, QgsProcessingUtils, QgsVariantUtils

from ..algorithms.language import tr
from ..core.errors import LandweaveError


class Choice(NamedTuple):
    code: int
    name: str
    colour: str = "#00000000"


class Review:
    """Each label is saved at once, unless the user has the layer in edit mode."""

    def __init__(self, layer: Any, field: str, ids: list[int] | None = None) -> None:
        """Without `ids`, all features in order, from the first that has no label."""
        self.layer = layer
        self._field = layer.fields().lookupField(field)
        self.values = column(layer, field)
        self.ids = [i for i in (ids if ids is not None else self.values) if i in self.values]
        self.position = next((n for n, i in enumerate(self.ids) if self.values[i] is None), 0)
        self._undo: list[tuple[int, Any]] = []

    @property
    def current(self) -> int:
        return self.ids[self.position]

    @property
    def labelled(self) -> int:
        return sum(self.values[feature] is not None for feature in self.ids)

    def move(self, steps: int) -> None:
        self.position = min(max(self.position + steps, 0), len(self.ids) - 1)

    def label(self, choice: Choice | None) -> None:
        """None takes the label away. A label also moves on."""
        before = self.values[self.current]
        value = choice and self._stored(choice)
        self._write(self.current, value)
        self._undo.append((self.position, before))
        self.move(choice is not None)

    def undo(self) -> None:
        if self._undo:
            position, before = self._undo[-1]
            self._write(self.ids[position], before)
            self.position = self._undo.pop()[0]

    def _stored(self, choice: Choice) -> int | str:
        if self.layer.fields().at(self._field).isNumeric():
            return choice.code
        first = next((value for value in self.values.values() if value is not None), "")
        return str(choice.code) if str(first).strip().isdigit() else choice.name

    def _changes(self, feature: int, value: Any) -> dict[int, Any]:
        """What a label puts into each field."""
        return {self._field: value}

    def _write(self, feature: int, value: Any) -> None:
        layer, own_session = self.layer, not self.layer.isEditable()
        if own_session and not layer.startEditing():
            raise LandweaveError(
                tr("“{0}” is read-only: save it as a GeoPackage.").format(layer.name())
            )
        changes = self._changes(feature, value).items()
        changed = all(layer.changeAttributeValue(feature, *change) for change in changes)
        if not (changed and (not own_session or layer.commitChanges())):
            if own_session:
                layer.rollBack()
            raise LandweaveError(
                tr("The label was not saved: is “{0}” open elsewhere?").format(layer.name())
            )
        self.values[feature] = value


def column(layer: Any, field: str) -> dict[int, Any]:
    """Each feature's value, with None for an empty one."""
    index = layer.fields().lookupField(field)
    request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
    values = {
        f.id(): f.attribute(index)
        for f in layer.getFeatures(request.setSubsetOfAttributes([index]))
    }
    return {k: None if v == "" or QgsVariantUtils.isNull(v) else v for k, v in values.items()}


def is_temporary(layer: Any) -> bool:
    """Whether it, and any labels in it, would be gone when QGIS closes."""
    in_scratch = Path(QgsProcessingUtils.tempFolder()) in Path(layer.source().split("|")[0]).parents
    return bool(layer.isTemporary() or in_scratch)


def choices_for(values: Mapping[int, Any], known: list[Choice]) -> list[Choice]:
    """The known classes, and after them any that the field already holds."""
    choices = list(known)
    for value in sorted({value for value in values.values() if value is not None}, key=_order):
        if not find_choice(choices, value):
            choices.append(new_choice(choices, _text(value)))
    return choices


def find_choice(choices: list[Choice], value: Any) -> Choice | None:
    text = _text(value).casefold()
    return next((c for c in choices if text in (str(c.code), c.name.casefold())), None)


def new_choice(choices: list[Choice], text: str) -> Choice:
    """From a code, a name, or a code and then a name."""
    first, _, rest = text.partition(" ")
    if first.removeprefix("-").isdecimal():
        return Choice(int(first), rest or first)
    return Choice(max((choice.code for choice in choices), default=0) + 1, text)


def _text(value: Any) -> str:
    return " ".join(str(value).removesuffix(".0").split())


def _order(value: Any) -> tuple[int, str]:
    text = _text(value)
    return len(text) if text.isdecimal() else 99, text.casefold()
