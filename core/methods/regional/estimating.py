"""A first guess at a job's time. `make bench ONLY=estimates` sets it beside the clock.

Costs are in seconds on one core of the benchmarks' computer.
"""

import timeit
from typing import NamedTuple

from ...catalogue.mapping import NEIGHBOURHOOD, PROFILES, TEXTURE, WAVELETS
from ...features.stack import Stack
from ...learn.training import MAX_SAMPLES, Plan
from ...vector.samples import Samples
from .presets import Preset

_FEATURES = {NEIGHBOURHOOD: 36, TEXTURE: 12, PROFILES: 30, WAVELETS: 8}  # about so many of each
# For a million pixels.
_BAND, _FEATURE, _CLASS = 0.005, 0.002, 0.01
_FAMILY = {PROFILES: 0.7, WAVELETS: 0.1}
_NEAR_A_SAMPLE = 0.02  # million pixels that are read for it, unless other samples share them
_FITS = 6  # on all samples, and without each fold
_FIXED = 0.2
_PROBE = 0.0005  # for a sum in Python, which tells how much slower another computer is


class Estimate(NamedTuple):
    training: float
    mapping: float


def estimate(
    stack: Stack,
    samples: Samples,
    preset: Preset,
    plan: Plan,
    pixels: int,
    threads: int,
    *,
    regions: bool,
) -> Estimate:
    """Guess the seconds to train, and to map so many `pixels`, on this computer."""
    bands, classes, count = len(stack.bands), len(samples.legend), min(len(samples), MAX_SAMPLES)
    features = 2 * bands + sum(_FEATURES.get(family, 0) for family in preset.families)
    slow = sum(_FAMILY.get(family, 0) for family in preset.families) * len(stack.views)
    deriving = _BAND * bands + _FEATURE * features + slow
    near = min(stack.grid.width * stack.grid.height / 1e6, _NEAR_A_SAMPLE * count)
    reading = near * (_BAND * bands + slow) + min(near, count / 1000) * deriving

    size = (count / 1000) ** 0.6 * (features / 50 * classes / 7) ** 0.5
    rounds = (1 + 4 * plan.trials) * (2 if regions else 1)
    fitting = size * rounds * sum(learner.spec.cost[0] for learner in (plan.learner, *plan.rivals))
    each = deriving + plan.learner.spec.cost[1] + _CLASS * classes * preset.details
    pace = min(timeit.repeat("sum(range(100_000))", number=1, repeat=5)) / _PROBE
    training = _FIXED + reading / threads + fitting / min(threads, _FITS)
    return Estimate(pace * training, pace * each * pixels / 1e6 / threads)
