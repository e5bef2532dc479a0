"""An assessment as people read it. Standard library only, so that the docks share it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, NamedTuple

from ..text import UNDEFINED, hectares, percent
from .schema import Assessment, Bounded, HoldsFor, Pair, Weighted

Z = 1.96
COUNTS, OF_MAP, OF_REFERENCE, OF_AREA = MODES = (
    "Counts",
    "Share of the map class (row)",
    "Share of the reference class (column)",
    "Share of the area",
)

MAP: Final = "map"
SAMPLES: Final = "samples"
"""What the figures hold for: the map, given a probability sample or a whole reference, or else
only the samples that they were measured on."""
WHOLE = 0.95
"""The share of a map that a sample's strata or a reference must cover to speak for all of it."""

Translate = Callable[[str], str]


class Estimate(NamedTuple):
    """A value and its 95% interval, any of which may be undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None

    @classmethod
    def weighted(cls, given: Bounded | None, most: float = 1) -> Estimate:
        """Read a stored estimate. Those of version 0.1 have a standard error and no bounds."""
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
    "count": "{:,}".format,
    "number": "{:.3g}".format,
    "p": lambda value: f"{value:.3f}" if value >= 0.001 else "below 0.001",
}
"""How the columns of a method's own tables are shown."""


def estimates(assessment: Assessment) -> Weighted | None:
    """Give the area-weighted estimates, of the whole map or of the part that was sampled."""
    return assessment.get("weighted") or assessment.get("weighted_part")


def compared(assessment: Assessment) -> list[Assessment]:
    """Give the assessment of each map, if this one compares several on samples."""
    return assessment["comparison"]["maps"] if "comparison" in assessment else []


def holds_for(assessment: Assessment) -> HoldsFor:
    """Tell whether the figures hold for MAP or SAMPLES, which version 0.1 did not record."""
    if "holds_for" in assessment:
        return assessment["holds_for"]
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


def measure_name(assessment: Assessment, tr: Translate = str) -> str:
    """Say what the share of right samples may be called."""
    if holds_for(assessment) == MAP:
        return tr("Overall accuracy")
    if assessment.get("measure") == "agreement" and "samples" not in assessment:
        return tr("Overall agreement")  # of maps with each other
    return tr("Agreement with the samples")


def next_step(assessment: Assessment, tr: Translate = str) -> str:
    """Say how to get the accuracy of the map, if this is not it."""
    if holds_for(assessment) == MAP or assessment.get("measure") == "model":
        return ""
    return tr(
        "This is not the accuracy of the map, which may be far lower. For that, make a random "
        "check: “Draw a sample” on the map, label it in “Review samples”, then “Assess a map”."
    )


def kappa(assessment: Assessment) -> float | None:
    """Give the kappa that goes with the headline: weighted by area if that is."""
    return (estimates(assessment) or assessment).get("kappa")


def headline(assessment: Assessment, tr: Translate = str) -> Headline:
    """Give the one figure that the log, the docks, the report and OVERALL_ACCURACY show."""
    label = measure_name(assessment, tr)
    if weighted := estimates(assessment):
        label = tr("{0}, weighted by area").format(label)
        if "share" in weighted:
            share = int(weighted["share"] * 1000) / 10
            label = tr("{0}, of the sampled {1}% of the map").format(label, share)
        return Headline(label, Estimate.weighted(weighted["overall_accuracy"]))
    interval = assessment.get("overall_interval") or ()
    return Headline(label, Estimate(assessment["overall_accuracy"], *interval))


def figures(assessment: Assessment, tr: Translate = str) -> list[tuple[str, float | None, str]]:
    """List the overall measures besides the headline, as (label, value, text)."""
    weighted = estimates(assessment)
    source = weighted or assessment
    beyond_chance = kappa(assessment)
    shares = [
        (tr("Average of the classes"), source.get("average_accuracy")),
        (tr("Quantity disagreement"), source.get("quantity_disagreement")),
        (tr("Allocation disagreement"), source.get("allocation_disagreement")),
    ]
    if weighted:
        shares.insert(
            0, (tr("Agreement with the samples, not weighted"), assessment["overall_accuracy"])
        )
    count = sum(map(sum, assessment["matrix"]))
    return [
        *((label, value, percent(value)) for label, value in shares),
        (
            tr("Kappa"),
            beyond_chance,
            UNDEFINED if beyond_chance is None else f"{beyond_chance:.3f}",
        ),
        (tr("Samples"), count, f"{count:,}"),
    ]


def class_rows(assessment: Assessment) -> list[ClassRow]:
    """Give each class's figures, weighted by area if the headline is."""
    matrix, weighted = assessment["matrix"], estimates(assessment)
    source = weighted or assessment
    missing: list[Any] = [None] * len(matrix)

    def bounded(values: list[float | None], intervals: Any) -> list[Estimate]:
        return [Estimate(v, *(ends or ())) for v, ends in zip(values, intervals or missing)]

    if weighted:
        users = [Estimate.weighted(stored) for stored in weighted["users_accuracy"]]
        producers = [Estimate.weighted(stored) for stored in weighted["producers_accuracy"]]
        areas = [Estimate.weighted(stored, float("inf")) for stored in weighted["area_ha"]]
    else:
        users = bounded(assessment["users_accuracy"], assessment.get("users_interval"))
        producers = bounded(assessment["producers_accuracy"], assessment.get("producers_interval"))
        areas = [Estimate(None)] * len(matrix)
    f1, iou = source.get("f1") or missing, source.get("iou") or missing
    users_kappa = source.get("users_kappa") or missing
    producers_kappa = source.get("producers_kappa") or missing
    mapped_ha = assessment.get("mapped_area_ha") or missing
    return [
        ClassRow(
            entry["code"],
            str(entry["name"]),
            entry.get("colour", "#888888"),
            sum(matrix[index]),
            references,
            users[index],
            producers[index],
            f1[index],
            iou[index],
            (users_kappa[index], producers_kappa[index]),
            mapped_ha[index],
            areas[index],
        )
        for index, (entry, references) in enumerate(
            zip(assessment["classes"], map(sum, zip(*matrix)))
        )
    ]


def difference(row: Pair) -> str:
    """Put the difference of two accuracies into words, in percentage points."""
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(
        100 * row["difference"], 100 * row["low"], 100 * row["high"]
    )


def matrix_values(assessment: Assessment, mode: str) -> list[list[float | None]]:
    """Give the matrix in one of the MODES. Rows are the map, and columns the reference."""
    counts = assessment["matrix"]
    if mode == OF_AREA:
        return list((estimates(assessment) or assessment)["matrix"])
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


def matrix_table(assessment: Assessment, mode: str) -> list[list[Any]]:
    """Lay out the matrix with named axes, for a spreadsheet."""
    names = [str(entry["name"]) for entry in assessment["classes"]]
    rows = ([name, *row] for name, row in zip(names, matrix_values(assessment, mode)))
    return [["Map (rows) \\ Reference (columns)", *names], *rows]


def heat(values: list[list[float | None]]) -> list[list[float]]:
    """Shade cells from 0 to 1. The square root keeps small confusions visible."""
    most = max((cell or 0 for row in values for cell in row), default=0) or 1
    return [[((cell or 0) / most) ** 0.5 for cell in row] for row in values]


def modes(assessment: Assessment) -> tuple[str, ...]:
    return MODES if (estimates(assessment) or {}).get("matrix") else MODES[:3]
