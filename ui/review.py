"""Walking through a layer's features and labelling them. It has no widgets."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import Qgis, QgsFeatureRequest, QgsField, QgsProcessingUtils, QgsVariantUtils
from qgis.PyQt.QtCore import QMetaType

from ..algorithms.language import tr
from ..core.catalogue.classes import (
    CLASSES,
    REFERENCE,
    REFERENCE_NAME,
    SECOND,
    name_field_of,
    parse_classes,
)
from ..core.errors import LandweaveError
from ..core.legends import colours as palette  # QGIS unloads only packages imported by name

LONGEST_TEXT = 254  # in a shapefile
_NO_COLOUR = "#00000000"
_ADDED = "landweave/added_classes"
_NAME_FIELDS = {REFERENCE + end: REFERENCE_NAME + end for end in ("", SECOND)}
_CODE_FIELDS = ("class", "code", "class_code", "class_id")


class Choice(NamedTuple):
    code: int
    name: str
    colour: str = _NO_COLOUR


class Review:
    """Each label is saved at once, unless the user has the layer in edit mode."""

    def __init__(
        self, layer: Any, field: str, ids: list[int] | None = None, name_field: str | None = None
    ) -> None:
        """Without `ids`, all features in order, from the first that has no label."""
        self.layer = layer
        self.field = field
        self._holds_codes = layer.fields().field(field).isNumeric()
        self.values = {k: None if v == -1 else v for k, v in column(layer, field).items()}
        self._partner = _partner(layer, field, name_field)
        self._partners = column(layer, self._partner) if self._partner else {}
        if self._holds_codes and not self._partner:
            self._partner = _NAME_FIELDS.get(field.casefold())  # added with the first label
        self.ids = [i for i in (ids if ids is not None else self.values) if i in self.values]
        self.position = next((n for n, i in enumerate(self.ids) if self.is_open(i)), 0)
        self._columns = {field: self.values}
        if self._partner:
            self._columns[self._partner] = self._partners
        self._undo: list[tuple[int, dict[str, Any]]] = []

    @property
    def current(self) -> int:
        return self.ids[self.position]

    @property
    def labelled(self) -> int:
        return sum(self.values[feature] is not None for feature in self.ids)

    @property
    def finished(self) -> bool:
        return not any(map(self.is_open, self.ids))

    def move(self, steps: int) -> None:
        self.position = min(max(self.position + steps, 0), len(self.ids) - 1)

    def is_open(self, feature: int) -> bool:
        """Tell whether a feature still waits for its label."""
        return self.values[feature] is None

    def next_open(self) -> None:
        """Move to the next feature that waits for a label, starting over at the end."""
        others = (*range(self.position + 1, len(self.ids)), *range(self.position))
        self.position = next((n for n in others if self.is_open(self.ids[n])), self.position)

    def label(self, choice: Choice | None) -> None:
        """Label the current feature and move on, or take its label away with None."""
        self._record(self._fields_for(choice))
        self.move(choice is not None)

    def undo(self) -> None:
        if self._undo:
            position, before = self._undo[-1]
            self._write(self.ids[position], before)
            self.position = self._undo.pop()[0]

    def choices(self, known: list[Choice]) -> list[Choice]:
        """List the classes, with one code for each name within the layer.

        Its labels come first, then the classes that were added or that it was drawn on, then the
        `known` ones, which give the colours.
        """
        added = [Choice(*one) for one in json.loads(self.layer.customProperty(_ADDED, "[]"))]
        merged: dict[int, str] = {}
        displaced = []
        for code, name, _ in (*self._own_classes(), *added, *_drawn_on(self.layer), *known):
            if name.casefold() in map(str.casefold, merged.values()):
                continue
            if merged.get(code, str(code)) == str(code):
                merged[code] = name
            elif name != str(code):
                displaced.append(name)
        used = [int(text) for text in map(_text, self.values.values()) if text.isdecimal()]
        for name in displaced:
            if name.casefold() not in map(str.casefold, merged.values()):
                merged[max([*merged, *used]) + 1] = name
        colours = {choice.name.casefold(): choice.colour for choice in known}
        listed = [
            Choice(code, name, colours.get(name.casefold(), _NO_COLOUR))
            for code, name in sorted(merged.items())
        ]
        return coloured(choices_for(self.values, listed))

    def remember(self, choice: Choice) -> None:
        """Keep an added class with the layer in the project, also while no label uses it."""
        added = json.loads(self.layer.customProperty(_ADDED, "[]"))
        self.layer.setCustomProperty(_ADDED, json.dumps([*added, choice]))

    def _own_classes(self) -> list[Choice]:
        """List the pairs of code and name in the labels, the commonest first."""
        pairs = Counter((self.values[feature], other) for feature, other in self._partners.items())
        found = []
        for (value, other), _ in pairs.most_common():
            code, name = (value, other) if self._writes_codes() else (other, value)
            if name is not None and _text(code).removeprefix("-").isdecimal():
                found.append(Choice(int(_text(code)), _text(name)))
        return found

    def _writes_codes(self) -> bool:
        first = next((value for value in self.values.values() if value is not None), "")
        return self._holds_codes or str(first).strip().isdigit()

    def stored(self, choice: Choice) -> int | str:
        if self._holds_codes:
            return choice.code
        return str(choice.code) if self._writes_codes() else choice.name

    def _beside(self, choice: Choice) -> int | str | None:
        """Give the name that goes with a stored code, or the code that goes with a name."""
        if not self._writes_codes():
            return choice.code
        return None if choice.name == str(choice.code) else choice.name

    def _fields_for(self, choice: Choice | None) -> dict[str, Any]:
        """Give what a label puts into each field."""
        values = {self.field: choice and self.stored(choice)}
        if self._partner:
            values[self._partner] = choice and self._beside(choice)
        return values

    def _record(self, values: dict[str, Any]) -> None:
        """Write to the current feature, as one step that can be undone."""
        before = {field: self._columns[field].get(self.current) for field in values}
        self._write(self.current, values)
        self._undo.append((self.position, before))

    def _write(self, feature: int, values: dict[str, Any]) -> None:
        with edits(self.layer) as failed:
            for field, value in values.items():
                if self.layer.fields().lookupField(field) < 0:
                    if value is None:
                        continue
                    self.layer.addAttribute(_field_for(field, value))
                index = self.layer.fields().lookupField(field)
                if index < 0 or not self.layer.changeAttributeValue(feature, index, value):
                    failed.append(field)
        for field, value in values.items():
            self._columns[field][feature] = value


@contextmanager
def edits(layer: Any) -> Iterator[list[str]]:
    """Save what is changed, unless the user is editing. It yields a list for fields that fail."""
    own_session = not layer.isEditable()
    if own_session and not layer.startEditing():
        raise LandweaveError(
            tr("“{0}” is read-only: save it as a GeoPackage.").format(layer.name())
        )
    failed: list[str] = []
    yield failed
    if failed or (own_session and not layer.commitChanges()):
        if own_session:
            layer.rollBack()
        raise LandweaveError(
            tr("The label was not saved: is “{0}” open elsewhere?").format(layer.name())
        )


def _field_for(name: str, value: Any) -> QgsField:
    if isinstance(value, int):
        return QgsField(name, QMetaType.Type.Int)
    return QgsField(name, QMetaType.Type.QString, len=LONGEST_TEXT)


def _partner(layer: Any, field: str, name_field: str | None) -> str | None:
    """Find the field of names beside a field of codes, or that of codes beside one of names."""
    numbers = [one.name() for one in layer.fields() if one.isNumeric()]
    texts = [one.name() for one in layer.fields() if one.type() == QMetaType.Type.QString]
    values = column(layer, field)
    labels = [str(value).strip() for value in values.values() if value is not None]
    if field.casefold() == REFERENCE + SECOND and REFERENCE_NAME + SECOND in texts:
        return REFERENCE_NAME + SECOND
    if field in numbers or (labels and labels[0].isdigit()):
        return name_field if name_field in texts else name_field_of(field, texts)
    for other in numbers:
        if name_field_of(other, [field]) or other.casefold() in _CODE_FIELDS:
            pairs = Counter(zip(values.values(), column(layer, other).values()))
            commonest = {name: code for (name, code), _ in reversed(pairs.most_common()) if name}
            agreeing = sum(pairs[pair] for pair in commonest.items())
            # Each name has a code of its own, but for a few slips. A row's id has not.
            if len(set(commonest.values())) == len(commonest) and agreeing > 0.8 * len(labels):
                return str(other)
    return None


def _drawn_on(layer: Any) -> list[Choice]:
    """List the classes of the map that a sample was drawn on, or else its strata."""
    text = next(filter(None, column(layer, CLASSES).values()), "")
    if names := parse_classes(str(text)):
        return [Choice(code, name) for code, name in names.items()]
    named = dict(zip(column(layer, "stratum").values(), column(layer, "strat_name").values()))
    named.pop(None, None)
    return [Choice(int(c), str(name)) for c, name in named.items()] if len(named) > 1 else []


def column(layer: Any, field: str) -> dict[int, Any]:
    """Each feature's value, with None for an empty one. Nothing if there is no such field."""
    index = layer.fields().lookupField(field)
    if index < 0:
        return {}
    request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
    values = {
        f.id(): f.attribute(index)
        for f in layer.getFeatures(request.setSubsetOfAttributes([index]))
    }
    return {k: None if v == "" or QgsVariantUtils.isNull(v) else v for k, v in values.items()}


def recorded(layer: Any, field: str) -> Any:
    """Give a value that a sample repeats in each of its points, or None."""
    feature = next(layer.getFeatures(), None) if layer.fields().lookupField(field) >= 0 else None
    return None if feature is None or QgsVariantUtils.isNull(feature[field]) else feature[field]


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


def coloured(choices: list[Choice]) -> list[Choice]:
    """Give a colour to each class that has none."""
    spare = palette.colours_for([choice.name for choice in choices])
    return [
        choice._replace(colour=colour) if choice.colour == _NO_COLOUR else choice
        for choice, colour in zip(choices, spare)
    ]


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
