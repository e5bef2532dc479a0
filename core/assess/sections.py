"""A method's own tables. They describe themselves, so the report and the sheets need no code."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Indices, Labels
from .estimators import overall_accuracy
from .intervals import accuracy_intervals
from .matrix import confusion, measures
from .mcnemar import mcnemar
from .strata import Strata

type Section = dict[str, Any]


def section(
    key: str,
    title: str,
    text: str,
    columns: Mapping[str, tuple[str, str]],
    rows: Sequence[Mapping[str, Any]],
) -> Section:
    """Describe a table. `columns` gives a heading and a form of `views.FORMS` for each key."""
    described = [
        {"key": k, "heading": heading, "form": form} for k, (heading, form) in columns.items()
    ]
    return {"key": key, "title": title, "text": text, "columns": described, "rows": list(rows)}


def ladder(
    title: str,
    text: str,
    mapped: Mapping[str, Labels],
    result: str,
    truth: Labels,
    units: Indices,
    strata: Strata | None = None,
) -> Section:
    """Set several maps' codes at the same samples side by side, each tested against `result`.

    With the strata of a probability sample, the figures and the tests are weighted by area.
    """
    codes = np.unique([truth, *mapped.values()])
    reference, rows = np.searchsorted(codes, truth), []
    weights = strata.weights[strata.of] if strata else None
    for name, given in mapped.items():
        labels = np.searchsorted(codes, given)
        measured = measures(confusion(labels, reference, len(codes), weights))
        if strata:
            estimate = overall_accuracy(labels, reference, strata)
            interval = [estimate["low"], estimate["high"]]
        else:
            interval = accuracy_intervals(labels, reference, units, len(codes))["overall_interval"]
        row = {
            "name": name,
            "is_result": name == result,
            "overall_accuracy": measured["overall_accuracy"],
            "average_accuracy": measured["average_accuracy"],
            "kappa": measured["kappa"],
            "interval": interval,
        }
        if name != result:
            row |= mcnemar(given == truth, mapped[result] == truth, units, strata)
        rows.append(row)
    columns = {
        "name": ("", "text"),
        "overall_accuracy": ("Weighted by area" if strata else "Agreement with the samples", "bar"),
        "average_accuracy": ("Average of the classes", "percent"),
        "difference": ("Difference from the result", "difference"),
        "p_value": ("p", "p"),
    }
    text += (
        " Differences are in percentage points, with 95% intervals. Chance seldom gives a p below "
        "0.05."
    )
    return section("ladder", title, text, columns, rows)
