"""How far the reference labels can be trusted: unsure ones, and a second interpreter's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Indices, Labels, Mask
from ..legends.legend import Legend
from .assessment import ScoredSamples
from .estimators import overall_accuracy
from .intervals import accuracy_intervals, binomial_bounds
from .matrix import confusion, measures
from .schema import Record, Weighted
from .sections import Section, section
from .totals import Areas, Doubt


@dataclass(frozen=True)
class Unsure:
    """A scoring in which unsure points without a label take part too."""

    scored: ScoredSamples
    guessed: Mask
    blank: Mask

    def doubt(self, among: Indices | slice = slice(None)) -> Doubt:
        """Give the ground that the points without a label stand for."""
        if not (strata := self.scored.strata):
            return Doubt()
        of = strata.of[among][self.blank[among]]
        shares = np.bincount(of, minlength=len(strata.drawn)) / strata.drawn
        return Doubt(float(strata.weights[of].sum()), float(shares.max()))

    def extremes(self) -> list[tuple[float, Floats]]:
        """Give the accuracy and its interval if the map is wrong or right at all unsure points."""
        scored, unsure = self.scored, self.guessed | self.blank
        right = scored.mapped == scored.samples.codes
        return [self._share(right & ~unsure), self._share(right | unsure)]

    def widen(self, weighted: Weighted) -> None:
        """Stretch the intervals of accuracy and areas over whatever the blank points may be."""
        right = self.scored.mapped == self.scored.samples.codes
        overall, total = weighted["overall_accuracy"], sum(a["value"] for a in weighted["area_ha"])
        overall["low"] = min(overall["low"], self._share(right & ~self.blank)[1][0])
        overall["high"] = max(overall["high"], self._share(right | self.blank)[1][1])
        value, se, low, high = np.array(
            [[a["value"], a["se"], a["low"], a["high"]] for a in weighted["area_ha"]]
        ).T
        areas = Areas(value, se**2, value - low, high - value)
        weighted["area_ha"] = self.doubt().widen(areas).within(total).entries()

    def _share(self, right: Mask) -> tuple[float, Floats]:
        labels, ones = right.astype(int), np.ones(len(right), int)
        if self.scored.strata:
            found = overall_accuracy(labels, ones, self.scored.strata)
            return found["value"], np.array([found["low"], found["high"]])
        interval = accuracy_intervals(labels, ones, self.scored.units, 2)["overall_interval"]
        return float(right.mean()), interval


def unsure_section(unsure: Unsure) -> Section:
    names = ("If the map is wrong at all of them", "If the map is right at all of them")
    rows = [
        {"name": name, "overall_accuracy": value, "interval": interval}
        for name, (value, interval) in zip(names, unsure.extremes(), strict=True)
    ]
    text = (
        f"Unsure points with a best guess: {unsure.guessed.sum():,}. They count as labelled, since "
        "leaving out the hard points would flatter the map. Unsure points with no label: "
        f"{unsure.blank.sum():,}. The table shows how much depends on both kinds."
    )
    heading = "Weighted by area" if unsure.scored.strata else "Agreement with the samples"
    columns = {"name": ("", "text"), "overall_accuracy": (heading, "bar")}
    return section("unsure", "Unsure labels", text, columns, rows)


def interpreters_agreement(
    first: Labels, second: Labels, legend: Legend, who: str
) -> tuple[Record, Section]:
    """Compare two interpreters' codes for the same points."""
    matrix = confusion(legend.positions(first), legend.positions(second), len(legend))
    counts, same = np.r_[len(first), matrix.sum(axis=1)], np.r_[matrix.trace(), matrix.diagonal()]
    others = np.where(np.eye(len(legend), dtype=bool), 0, matrix)
    instead = ["", *(legend.names[row.argmax()] if row.any() else "" for row in others)]
    rows = [
        {
            "name": name,
            "is_result": not position,
            "count": int(counts[position]),
            "agreement": (share := same[position] / counts[position]),
            "interval": binomial_bounds(share, counts[position]),
            "instead": instead[position],
        }
        for position, name in enumerate(["All points", *legend.names])
        if counts[position]
    ]
    kappa, (low, high) = measures(matrix)["kappa"], rows[0]["interval"]
    record = {"count": len(first), "agreement": same[0] / len(first), "low": low, "high": high}
    text = (
        f"Two interpreters{who} labelled the same {len(first):,} points. The other figures use the "
        "first one's labels, and their intervals do not allow for wrong labels. Where interpreters "
        "often differ, some of what counts as the map's error is theirs."
    )
    columns = {
        "name": ("First interpreter's class", "text"),
        "count": ("Points", "count"),
        "agreement": ("The second agrees", "bar"),
        "instead": ("Most often instead", "text"),
    }
    table = section("interpreters", "Agreement between interpreters", text, columns, rows)
    return record | {"kappa": kappa}, table
