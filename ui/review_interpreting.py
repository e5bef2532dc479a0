"""Labelling a reference sample: with doubts, notes and who labelled. It has no widgets."""

from __future__ import annotations

import math
import random
from typing import Any

from qgis.core import QgsField
from qgis.PyQt.QtCore import QMetaType

from ..algorithms.language import tr
from ..core.catalogue.classes import LABELLER, NOTE, REFERENCE, SECOND, UNSURE
from ..core.errors import LandweaveError
from .review import Choice, Review, column, edits


class Interpretation(Review):
    """One interpreter's work on a sample. A second one has fields of their own."""

    def __init__(self, layer: Any, field: str, who: str, ids: list[int] | None = None) -> None:
        self.who = who
        self.is_second = field.casefold() == REFERENCE + SECOND
        self._ending = SECOND if self.is_second else ""
        self._remarks = {
            name: column(layer, name + self._ending) for name in (UNSURE, NOTE, LABELLER)
        }
        super().__init__(layer, field, ids)
        self._columns |= {name + self._ending: held for name, held in self._remarks.items()}

    def remark(self, name: str) -> Any:
        """Give UNSURE, NOTE or LABELLER of the current point."""
        return self._remarks[name].get(self.current)

    @property
    def unsure(self) -> int:
        return sum(bool(self._remarks[UNSURE].get(feature)) for feature in self.ids)

    def is_open(self, feature: int) -> bool:
        return super().is_open(feature) and not self._remarks[UNSURE].get(feature)

    def doubt(self) -> None:
        """Mark the current point as unsure, or take that back. It stays, for a best guess."""
        unsure = None if self.remark(UNSURE) else 1
        values: dict[str, Any] = {UNSURE + self._ending: unsure}
        if self.values[self.current] is None:
            values[LABELLER + self._ending] = (unsure and self.who) or None
        self._record(values)

    def annotate(self, note: str) -> None:
        if note.strip() != str(self.remark(NOTE) or ""):
            self._record({NOTE + self._ending: note.strip() or None})

    def _fields_for(self, choice: Choice | None) -> dict[str, Any]:
        values = super()._fields_for(choice)
        values[LABELLER + self._ending] = (choice and self.who) or None
        if choice is None:
            values[UNSURE + self._ending] = None
        return values


def takes_remarks(layer: Any, field: str) -> bool:
    """Tell whether the fields for remarks belong to this field of labels, and not to another."""
    is_reference = field.casefold() in (REFERENCE, REFERENCE + SECOND)
    return is_reference or layer.fields().lookupField(REFERENCE) < 0


def second_opinion(first: Review, who: str, share: float) -> Interpretation:
    """Give a second interpreter a random share of the labelled points, or of all if none is."""
    layer, field = first.layer, REFERENCE + SECOND
    if not who or who in column(layer, LABELLER).values():
        raise LandweaveError(tr("Enter the second interpreter's own name, and start again."))
    if layer.fields().lookupField(field) < 0:
        with edits(layer) as failed:
            if not layer.addAttribute(QgsField(field, QMetaType.Type.Int)):
                failed.append(field)
    begun = column(layer, field)
    order = random.Random(0).sample(first.ids, len(first.ids))  # noqa: S311  # not a secret
    labelled = [feature for feature in order if not first.is_open(feature)] or order
    chosen = set(labelled[: math.ceil(round(share * len(labelled), 6))])
    ids = [feature for feature in first.ids if feature in chosen or begun[feature] is not None]
    return Interpretation(layer, field, who, ids)
