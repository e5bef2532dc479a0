"""Turn the likeliest class's probability into the chance that it is right."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Indices, Mask, group_weights
from .crossval import cross_validate, leave_out
from .stored import stored


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """A straight line between log odds (Platt's scaling)."""

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, top: Floats, right: Mask, weights: Floats | float = 1.0) -> Calibration:
        """Fit on held-out samples. A weak pull toward no change keeps it finite."""
        from scipy.optimize import minimize

        odds = _log_odds(top).astype(float)

        def cost(line: Array) -> float:
            fitted = line[0] * odds + line[1]
            losses = weights * (np.logaddexp(0, fitted) - right * fitted)
            return float(losses.sum() + ((line - [1, 0]) ** 2).sum() / 4)

        return cls(*minimize(cost, [1, 0], bounds=[(0.01, 10), (-20, 20)]).x.round(4).tolist())

    def confidence(self, top: Floats) -> Floats:
        return 0.5 + 0.5 * np.tanh((self.slope * _log_odds(top) + self.intercept) / 2)


def reliability(confidence: Floats, right: Mask) -> dict[str, Any]:
    """The expected calibration error, over ten equal steps of confidence."""
    steps = np.minimum(confidence * 10, 9).astype(int)
    rows = [
        {
            "low": step / 10,
            "count": own.sum(),
            "claimed": confidence[own].mean(),
            "right": right[own].mean(),
        }
        for step in np.unique(steps)
        for own in [steps == step]
    ]
    error = sum(row["count"] * abs(row["claimed"] - row["right"]) for row in rows) / len(right)
    return {"error": error, "steps": rows}


def held_out_confidence(
    top: Floats, right: Mask, folds: Indices, groups: Indices | None = None
) -> Floats:
    """Judge each fold with a calibration from the others, in which each group counts once."""
    weights = np.ones(len(top)) if groups is None else group_weights(groups)
    found = cross_validate(
        lambda split: Calibration.fit(top[split.train], right[split.train], weights[split.train]),
        lambda calibration, test: calibration.confidence(top[test]),
        leave_out(folds),
    )
    return found.predictions[np.argsort(found.tested)]


def _log_odds(probability: Floats) -> Floats:
    probability = probability.clip(1e-3, 1 - 1e-3)
    return np.log(probability / (1 - probability))
