"""An assessment as people read it. Standard library only, so that the docks share it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..text import UNDEFINED, hectares, percent

Z = 1.96
COUNTS, OF_MAP, OF_REFERENCE, OF_AREA = MODES = (
    "Counts",
    "Share of the map class (row)",
    "Share of the reference class (column)",
    "Share of the area",
)

MAP, SAMPLES = "map", "samples"
"""What the figures hold for: the map, given a probability sample or a whole reference, or else
only the samples that they were measured on."""
WHOLE = 0.95
"""The share of a map that a sample's strata or a reference must cover to speak for all of it."""

Data = Mapping[str, Any]
Translate = Callable[[str], str]


class Estimate(NamedTuple):
    """A value and its 95% interval, any of which may be undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None

    @classmethod
    def weighted(cls, given: Data | None, most: float = 1) -> Estimate:
        """From a stored estimate. Those of version 0.1 have a standard error and no bounds."""
        if given and given.get("low") is not None and given["low"] < given["high"]:
            return cls(given["value"], given["low"], given["high"])
        if not given or given["value"] is None or not given["se"]:  # 0 would claim certainty
            return cls(given["value"] if given else None)
        value, half = given["value"], Z * given["se"]
        return cls(value, max(value - half, 0), min(value + half, most))

    @property
    def percent(self) -> str:
        return percent(self.value)

    @property
    def range(self) -> str:
        return "" if self.low is None else f"{percent(self.low)} to {percent(self.high)}"


class Headline(NamedTuple):
    label: str
    estimate: Estimate

    @property
    def text(self) -> str:
        interval = f" (95% interval {self.estimate.range})" if self.estimate.range else ""
        return f"{self.label}: {self.estimate.percent}{interval}"


class ClassRow(NamedTuple):
    """One class. Its accuracies are weighted by area if the assessment is."""

    code: int
    name: str
    colour: str
    mapped: int
    reference: int
    users: Estimate
    producers: Estimate
    f1: float | None
    iou: float | None
    kappas: tuple[float | None, float | None]
    """The user's and the producer's."""
    mapped_ha: float | None
    area_ha: Estimate


FORMS: dict[str, Callable[[Any], str]] = {
    "text": str,
    "percent": percent,
    "bar": percent,
    "hectares": hectares,
    "difference": lambda value: f"{100 * value:+.1f}",
    "count": "{:,}".format,
    "number": "{:.3g}".format,
    "p": lambda value: f"{value:.3f}" if value >= 0.001 else "below 0.001",
}
"""How the columns of a method's own tables are shown."""


def estimates(assessment: Data) -> Data | None:
    """The area-weighted estimates, of the whole map or of the part that was sampled."""
    return assessment.get("weighted") or assessment.get("weighted_part")


def holds_for(assessment: Data) -> str:
    """MAP or SAMPLES. Assessments of version 0.1 do not record it, but show it."""
    if "holds_for" in assessment:
        return str(assessment["holds_for"])
    if assessment.get("measure") == "agreement":
        return SAMPLES
    weighted = estimates(assessment)
    if weighted and "design" in weighted:
        settings = assessment.get("settings", {})
        # A method took its new map as the strata, which the samples cannot have been drawn on.
        guessed = "VALIDATION" in settings and settings.get("DESIGN") == "Stratified"
        guessed = guessed and "Olofsson" in weighted["method"]
        return SAMPLES if guessed or weighted.get("share", 1) < WHOLE else MAP
    if str(assessment.get("basis")).startswith("Compared with"):
        pixels = sum(assessment.get("mapped_pixels") or ())
        return MAP if assessment["count"] >= WHOLE * pixels else SAMPLES
    return SAMPLES


def measure_name(assessment: Data, tr: Translate = str) -> str:
    """What the share of right samples may be called."""
    if holds_for(assessment) == MAP:
        return tr("Overall accuracy")
    if assessment.get("measure") == "agreement" and "samples" not in assessment:
        return tr("Overall agreement")  # of maps with each other
    return tr("Agreement with the samples")


def next_step(assessment: Data, tr: Translate = str) -> str:
    """How to get the accuracy of the map, if this is not it."""
    if holds_for(assessment) == MAP or assessment.get("measure") == "model":
        return ""
    return tr(
        "This is not the accuracy of the map, which may be far lower. For that, make a random "
        "check: “Draw a sample” on the map, label it in “Review samples”, then “Assess a map”."
    )


def kappa(assessment: Data) -> float | None:
    """The kappa that goes with the headline: weighted by area if that is."""
    return (estimates(assessment) or assessment).get("kappa")


def headline(assessment: Data, tr: Translate = str) -> Headline:
    """The one figure that the log, the docks, the report and OVERALL_ACCURACY give."""
    label = measure_name(assessment, tr)
    if weighted := estimates(assessment):
        label = tr("{0}, weighted by area").format(label)
        if "share" in weighted:
            share = int(weighted["share"] * 1000) / 10
            label = tr("{0}, of the sampled {1}% of the map").format(label, share)
        return Headline(label, Estimate.weighted(weighted["overall_accuracy"]))
    interval = assessment.get("overall_interval") or ()
    return Headline(label, Estimate(assessment["overall_accuracy"], *interval))


def figures(assessment: Data, tr: Translate = str) -> list[tuple[str, float | None, str]]:
    """The overall measures besides the headline, as (label, value, text)."""
    weighted = estimates(assessment)
    source = weighted or assessment
    beyond_chance = kappa(assessment)
    shares = [
        (tr("Average of the classes"), source.get("average_accuracy")),
        (tr("Quantity disagreement"), source.get("quantity_disagreement")),
        (tr("Allocation disagreement"), source.get("allocation_disagreement")),
    ]
    if weighted:
        shares.insert(0, (tr("Agreement with the samples, not weighted"), assessment["overall_accuracy"]))
    count = sum(map(sum, assessment["matrix"]))
    return [
        *((label, value, percent(value)) for label, value in shares),
        (tr("Kappa"), beyond_chance, UNDEFINED if beyond_chance is None else f"{beyond_chance:.3f}"),
        (tr("Samples"), count, f"{count:,}"),
    ]


def class_rows(assessment: Data) -> list[ClassRow]:
    matrix, weighted = assessment["matrix"], estimates(assessment)
    source = weighted or assessment

    def item(key: str, index: int, source: Data = assessment) -> Any:
        return source[key][index] if source.get(key) else None

    def accuracy(whose: str, index: int) -> Estimate:
        if weighted:
            return Estimate.weighted(weighted[f"{whose}_accuracy"][index])
        return Estimate(item(f"{whose}_accuracy", index), *(item(f"{whose}_interval", index) or ()))

    return [
        ClassRow(
            entry["code"],
            str(entry["name"]),
            entry.get("colour", "#888888"),
            sum(matrix[index]),
            sum(row[index] for row in matrix),
            accuracy("users", index),
            accuracy("producers", index),
            item("f1", index, source),
            item("iou", index, source),
            (item("users_kappa", index, source), item("producers_kappa", index, source)),
            item("mapped_area_ha", index),
            Estimate.weighted(item("area_ha", index, weighted or {}), float("inf")),
        )
        for index, entry in enumerate(assessment["classes"])
    ]


def matrix_values(assessment: Data, mode: str) -> list[list[float | None]]:
    """Rows are the map, and columns the reference."""
    counts = assessment["matrix"]
    if mode == OF_AREA:
        return list((estimates(assessment) or {})["matrix"])
    if mode == OF_MAP:
        return [
            [cell / total if total else None for cell in row]
            for row in counts
            for total in [sum(row)]
        ]
    if mode == OF_REFERENCE:
        totals = [sum(column) for column in zip(*counts)]
        return [[c / total if total else None for c, total in zip(row, totals)] for row in counts]
    return list(counts)


def matrix_table(assessment: Data, mode: str) -> list[list[Any]]:
    """With named axes, for a spreadsheet."""
    names = [str(entry["name"]) for entry in assessment["classes"]]
    rows = ([name, *row] for name, row in zip(names, matrix_values(assessment, mode)))
    return [["Map (rows) \\ Reference (columns)", *names], *rows]


def heat(values: list[list[float | None]]) -> list[list[float]]:
    """From 0 to 1. The square root keeps small confusions visible beside the diagonal."""
    most = max((cell or 0 for row in values for cell in row), default=0) or 1
    return [[((cell or 0) / most) ** 0.5 for cell in row] for row in values]


def modes(assessment: Data) -> tuple[str, ...]:
    return MODES if (estimates(assessment) or {}).get("matrix") else MODES[:3]
