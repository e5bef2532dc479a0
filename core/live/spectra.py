"""How the classes look in the images, and which of them the model mixes up."""

from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np

from ..arrays import Floats, Indices, group_weights, interleave_groups
from ..features.bands import Band
from ..features.stack import ELEVATION
from ..learn.crossval import cross_validate
from ..learn.model import Model
from ..vector.samples import Samples
from .images import Learning

_MOST_PIXELS = 2000
_FEWEST_PLACES = 3  # of a class, to say how well it is told apart
_HARD = 0.1


def compare_classes(learning: Learning, samples: Samples) -> dict[str, Any]:
    """Give `charts` of the classes' quartiles, and the hard `pairs`, or None if it is too early."""
    samples = samples.take(
        np.sort(interleave_groups(samples.groups, np.arange(len(samples)), 0)[:_MOST_PIXELS])
    )
    found = learning.source.memo.at(samples.rows, samples.cols)
    samples, values = samples.take(found[-1] > 0), found[:-1, found[-1] > 0]
    of_name = dict(zip(learning.source.names, values, strict=True))
    bands = [b for b in learning.stack.bands if b != ELEVATION and b.label in of_name]
    charts = [
        _chart(title, ticks, np.array(rows), samples)
        for title, ticks, rows in _series(bands, of_name)
    ]
    return {"charts": charts, "pairs": _hard_pairs(learning, samples, values)}


def _series(
    bands: list[Band], of_name: dict[str, Floats]
) -> list[tuple[str, list[str], list[Floats]]]:
    """List a time series for each band that has one, with NDVI first, and each scene's spectrum."""
    in_time: dict[str, dict[str, Floats]] = defaultdict(dict)
    scenes: dict[int | None, list[Band]] = defaultdict(list)
    for band in sorted(bands, key=lambda band: band.date or ""):
        scenes[band.view].append(band)
        if band.series and band.date:
            in_time[band.series][band.date] = of_name[band.label]
    if red := in_time.get("red"):
        with np.errstate(all="ignore"):
            nir = {date: values for date, values in in_time.get("nir", {}).items() if date in red}
            ndvi: dict[str, Floats] = {
                date: (own - red[date]) / (own + red[date]) for date, own in nir.items()
            }
        in_time = {"NDVI": ndvi, **in_time}
    charts = [(name, list(dates), list(dates.values())) for name, dates in in_time.items() if dates]
    spectra = [own for own in scenes.values() if len(own) > 1] or ([] if charts else [bands])
    for own in spectra:
        title = own[0].date or own[0].file if len(spectra) + len(charts) > 1 else ""
        ticks = [b.role or b.name or (str(b.number) if b.of > 1 else b.file) for b in own]
        charts.append((title, ticks, [of_name[band.label] for band in own]))
    return charts


def _chart(title: str, ticks: list[str], values: Floats, samples: Samples) -> dict[str, Any]:
    def quartiles(row: Floats) -> list[float | None]:
        known = row[np.isfinite(row)]
        return np.quantile(known, [0.25, 0.5, 0.75]).tolist() if len(known) else [None] * 3

    classes = [
        {
            "name": name,
            "colour": colour,
            "quartiles": list(zip(*map(quartiles, values[:, samples.codes == code]), strict=True)),
        }
        for code, name, colour in samples.legend
    ]
    return {"title": title, "ticks": ticks, "classes": classes}


def _hard_pairs(
    learning: Learning, samples: Samples, values: Floats
) -> list[tuple[str, str, float]] | None:
    """Measure how often each of two classes is taken for the other, in places left out of a fit."""
    legend, pixels = samples.legend, learning.prepared.pixel_sample
    tested = [
        c
        for c in legend
        if len(np.unique(samples.groups[samples.codes == c.code])) >= _FEWEST_PLACES
    ]
    if len(tested) < 2:
        return None

    def predict(model: Model, test: Indices) -> Floats:
        shares = model.predictor.predict_proba(model.bins.apply(values[:, test]))
        return model.legend.codes[shares.argmax(axis=0)]

    folds = learning.plan.folds(learning.stack.grid, samples, pixels.rows, pixels.cols)
    splits = [s for s in folds.splits(samples.labels) if len(set(samples.codes[s.train])) > 1]
    if not any(len(split.test) for split in splits):
        return None
    found = cross_validate(
        lambda split: learning.fit(samples.take(split.train), draft=True), predict, splits
    )
    truth, weights = samples.codes[found.tested], group_weights(samples.groups[found.tested])

    def share(code: int, taken_for: int) -> float:
        own = truth == code
        return float(
            weights[own & (found.predictions == taken_for)].sum() / (weights[own].sum() or 1)
        )

    pairs = [
        (a.name, b.name, (share(a.code, b.code) + share(b.code, a.code)) / 2)
        for a, b in combinations(tested, 2)
    ]
    hard = sorted((pair for pair in pairs if pair[2] >= _HARD), key=lambda pair: -pair[2])
    return hard if hard or len(tested) == len(legend) else None
