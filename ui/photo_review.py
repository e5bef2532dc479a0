"""Checking the labels of photos, and what a correction does to an assessment. It has no widgets."""

from __future__ import annotations

from typing import Any

from ..algorithms.language import tr
from ..core.assess.schema import Assessment
from ..core.catalogue.photos import AGREES, DISAGREES, NO_COVER, USED
from .assessments import Assessments
from .locating import names_layer
from .review import Choice, Review, column

FIELD = "checked"
_NEEDED = (FIELD, "path", "preview", "status", "class", "class_name", "confidence", "colour")
_MAPS = ("", "2")
"""What the first and the second map add to the names of their fields."""


def holds_photos(layer: Any) -> bool:
    return bool(layer) and all(layer.fields().lookupField(name) >= 0 for name in _NEEDED)


class PhotoReview(Review):
    """Of a verification, the counted photos, surest disagreements first. Else the least sure."""

    def __init__(self, layer: Any) -> None:
        of_maps = (name + end for name in ("map_name", "map_near", "agreement") for end in _MAPS)
        held = (name for name in (*_NEEDED, *of_maps) if layer.fields().lookupField(name) >= 0)
        self.fields = fields = {name: column(layer, name) for name in held}
        sure = {feature: value or 0 for feature, value in fields["confidence"].items()}
        if verdicts := fields.get("agreement"):
            ids = [feature for feature, status in fields["status"].items() if status == USED]
            ids.sort(key=lambda feature: (verdicts[feature] != DISAGREES, -sure[feature]))
        else:
            ids = sorted((feature for feature in sure if sure[feature]), key=sure.__getitem__)
        super().__init__(layer, FIELD, ids)
        self._columns = {**fields, **self._columns}

    def now(self, field: str) -> Any:
        """Of the current photo."""
        return self.fields.get(field, {}).get(self.current)

    def classes(self, known: list[Choice]) -> list[Choice]:
        """The `known` ones, or else those that the layer has."""
        own = zip(*(self.fields[name].values() for name in ("class", "class_name", "colour")))
        choices = known or [Choice(*found) for found in sorted({c for c in own if c[1]})]
        return [*choices, Choice(0, NO_COVER)]

    def seen(self, feature: int) -> str:
        return str(self.values[feature] or self.fields["class_name"][feature])

    def shown(self, feature: int, seen: str, which: str) -> str:
        """The class that a map is credited with: the photo's, if that is within the tolerance."""
        near = self.fields.get(f"map_near{which}", {}).get(feature) or ""
        return seen if f"; {seen}; " in f"; {near}; " else self.fields[f"map_name{which}"][feature]

    def stored(self, choice: Choice) -> str:
        return choice.name

    def _fields_for(self, choice: Choice | None) -> dict[str, Any]:
        values = super()._fields_for(choice)
        seen = choice.name if choice else self.now("class_name")
        for which in (end for end in _MAPS if f"agreement{end}" in self.fields):
            verdict = AGREES if self.shown(self.current, seen, which) == seen else DISAGREES
            values[f"agreement{which}"] = None if seen == NO_COVER else verdict
        return values


def verifications(assessments: Assessments, layer: Any) -> dict[int, Assessment]:
    """Find the open assessments that count this layer's photos, by row."""
    found: dict[int, Assessment] = {}
    for row in range(assessments.rowCount()):
        entry = assessments.at(row) or Assessment()
        if "photo_fields" in entry and names_layer(entry["samples"]["layer"], layer):
            # An older run's file of the same name has been replaced by the newest one's.
            if any(entry["photo_fields"] == one["photo_fields"] for one in found.values()):
                break
            found[row] = entry
    return found


def corrected(entry: Assessment, review: PhotoReview) -> Assessment:
    """Count again with the labels as they are now. Intervals need the engine, and are gone."""
    first: Any = entry.get("uncorrected", entry)
    before, which = first["samples"], first["photo_fields"]
    codes = {one["name"]: one["code"] for one in first["classes"]}
    kept, pairs = [], []
    for at, feature in enumerate(before["id"]):
        if feature in review.values and (seen := review.seen(feature)) in codes:
            kept.append(at)
            pairs.append((codes.get(review.shown(feature, seen, which)), codes[seen]))
    changed = len(before["id"]) - sum(
        pair[1] == before["reference"][at] for at, pair in zip(kept, pairs)
    )
    if not changed or any(mapped is None for mapped, _ in pairs):
        return first.copy()
    order = list(codes.values())
    matrix = [[0] * len(order) for _ in order]
    for mapped, reference in pairs:
        matrix[order.index(mapped)][order.index(reference)] += 1
    samples = {key: [before[key][at] for at in kept] for key in ("id", "x", "y")}
    samples |= {"map": [pair[0] for pair in pairs], "reference": [pair[1] for pair in pairs]}
    note = tr(
        "With {0:,} of your corrections. For intervals and a report, verify the map again with "
        "this layer as “Photos that you have checked”."
    ).format(changed)
    same = ("format", "title", "basis", "classes", "measure", "dropped", "photo_fields")
    updated: Any = {
        **{key: first[key] for key in same},
        **_measures(matrix),
        "samples": {**before, **samples},
        "notes": [note, *first["notes"][:2]],
        "uncorrected": first,
    }
    return updated


def _measures(matrix: list[list[int]]) -> dict[str, Any]:
    """Those that the docks show, without NumPy. A test holds them equal to the engine's."""

    def ratio(above: float, below: float) -> float | None:
        return above / below if below else None

    hits = [row[at] for at, row in enumerate(matrix)]
    rows, columns = list(map(sum, matrix)), list(map(sum, zip(*matrix)))
    total, chance = sum(rows), sum(row * own for row, own in zip(rows, columns))
    found = [hit / own for hit, own in zip(hits, columns) if own]
    quantity = sum(abs(row - own) for row, own in zip(rows, columns)) / 2
    return {
        "matrix": matrix,
        "overall_accuracy": ratio(sum(hits), total),
        "average_accuracy": ratio(sum(found), len(found)),
        "kappa": ratio(total * sum(hits) - chance, total**2 - chance),
        "quantity_disagreement": ratio(quantity, total),
        "allocation_disagreement": ratio(total - sum(hits) - quantity, total),
        "users_accuracy": list(map(ratio, hits, rows)),
        "producers_accuracy": list(map(ratio, hits, columns)),
    }
