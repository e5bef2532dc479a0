"""The one table that sets several results side by side: overall, and then class by class."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Indices, Labels
from ..legends.legend import Legend
from .sections import Section, ladder, section
from .strata import Strata


def comparison(
    title: str,
    text: str,
    mapped: Mapping[str, Labels],
    result: str,
    truth: Labels,
    units: Indices,
    legend: Legend,
    strata: Strata | None = None,
    key: str = "ladder",
) -> list[Section]:
    """Compare the codes that several maps give the same samples with those of the `result`."""
    if not len(truth):
        return []
    rows, weights = [], strata.weights[strata.of] if strata else np.ones(len(truth))
    for code, name, _ in legend:
        if (actual := truth == code).any():
            found = {
                f"found {n}": np.average(predicted[actual] == code, weights=weights[actual])
                for n, predicted in enumerate(mapped.values())
            }
            rows.append({"class": name, "samples": actual.sum(), **found})
    columns = {"class": ("Class", "text"), "samples": ("Samples", "count")}
    columns |= {f"found {n}": (name, "percent") for n, name in enumerate(mapped)}
    about = "How much of each class each one finds: its producer's accuracy."
    return [
        ladder(title, text, mapped, result, truth, units, strata) | {"key": key},
        section(f"{key}_by_class", f"{title}, by class", about, columns, rows),
    ]
