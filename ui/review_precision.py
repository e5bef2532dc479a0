"""How sure the overall accuracy is, from the labels so far. It has no widgets.

The engine's estimator needs NumPy and a count of the whole map, which is too slow for each key. So
its score interval is restated here for one figure. A test holds the two together.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..core.assess.views import Estimate, Z
from .review import Choice, Review, column, find_choice
from .review_canvas import classes_of, value_under


class Precision:
    """Of a sample that records its strata."""

    def __init__(self, review: Review, raster: Any) -> None:
        self._review, self._raster = review, raster
        self._strata = column(review.layer, "stratum")
        sizes = column(review.layer, "strat_ha")
        self._hectares = {self._strata.get(f): size for f, size in sizes.items() if size}
        self._names = {c.code: c.name for c in classes_of(raster) if not c.name.isdecimal()}
        self._mapped: dict[int, float | None] = {}

    @property
    def has_design(self) -> bool:
        return bool(self._hectares) and None not in self._hectares

    def estimate(self, choices: list[Choice]) -> Estimate | None:
        """Estimate the overall accuracy, once each stratum has a label."""
        labels = self._review.values
        chosen = {value: find_choice(choices, value) for value in set(labels.values()) - {None}}
        labelled: Counter[int] = Counter()
        right: Counter[int] = Counter()
        for feature, value in labels.items():
            if (choice := chosen.get(value)) and (code := self._code_at(feature)) is not None:
                name = self._names.get(int(code))
                agrees = name.casefold() == choice.name.casefold() if name else code == choice.code
                labelled[self._strata[feature]] += 1
                right[self._strata[feature]] += agrees
        if self._hectares.keys() - labelled.keys():
            return None
        return stratified_share(right, labelled, self._hectares)

    def _code_at(self, feature: int) -> float | None:
        if feature not in self._mapped:
            self._mapped[feature] = value_under(self._raster, self._review.layer, feature)
        return self._mapped[feature]


def stratified_share(
    hits: Mapping[int, int], sizes: Mapping[int, int], hectares: Mapping[Any, float]
) -> Estimate:
    """Estimate a share of the area with its score interval, from counts by stratum."""
    total = sum(hectares.values())
    value = variance = rising = falling = 0.0
    for stratum, area in hectares.items():
        size, weight = sizes[stratum], area / total
        share = hits[stratum] / size
        value += weight * share
        variance += weight**2 * (share * (1 - share) / (size - 1) if size > 1 else 1 / 4)
        step = weight / (size + Z**2)
        rising, falling = max(rising, step * (1 - 2 * share)), max(falling, step * (2 * share - 1))

    def reach(slope: float) -> float:
        return Z**2 * slope / 2 + Z * math.sqrt(variance + (Z * slope / 2) ** 2)

    return Estimate(value, max(value - reach(falling), 0), min(value + reach(rising), 1))
