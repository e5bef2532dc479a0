"""Check new images against those that a model was trained on."""

import numpy as np

from ..features.pixel_sample import PixelSample
from ..features.stack import Stack
from ..feedback import Feedback
from ..learn import drift
from ..learn.model import Model

_DRIFT_WINDOWS = 64


def warn_of_drift(model: Model, stack: Stack, threads: int, feedback: Feedback) -> float | None:
    """Measure how far the bands have moved since training, and warn if it is far."""
    if model.profile is None:
        return None
    now = drift.profile(PixelSample.take(stack, threads, feedback, _DRIFT_WINDOWS), model.bands)
    distances = drift.drift(model.profile, now)
    middle = drift.STEPS // 2
    if moved := [band for band in np.argsort(-distances) if distances[band] > drift.LIMIT]:
        examples = "; ".join(
            f"{model.bands[b].label} has the median {now[b, middle]:.4g}, not "
            f"{model.profile[b, middle]:.4g}"
            for b in moved[:3]
        )
        feedback.warn(
            f"The images have drifted from the training images in {len(moved)} of {len(distances)} "
            f"bands ({examples}), so the model's accuracy does not hold here. Check their scaling "
            "and season, look at APPLICABILITY, or train on new samples."
        )
    return float(distances.max())
