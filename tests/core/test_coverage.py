"""Draw many samples of real maps, and count how often each interval and test is right.

Widths are set against those of the textbook intervals, which version 0.1 gave. Run with `-s` to see
the figures.
"""

from functools import cache

import numpy as np
import pytest
import rasterio
from making import ROOT, read
from rasterio.warp import reproject
from sklearn.ensemble import ExtraTreesClassifier

from landweave.core.assess.estimators import estimate
from landweave.core.assess.intervals import accuracy_intervals, wilson
from landweave.core.assess.matrix import confusion, measures
from landweave.core.assess.mcnemar import mcnemar
from landweave.core.assess.sampling import allocate
from landweave.core.assess.strata import Strata

PLACES = ["slovenia", "indian-pines", "bavaria", "north-carolina"]
DRAWS, SIZE = 1000, 600
RAREST, COMMON = 0.005, 0.1


def warped(path, like):
    with rasterio.open(path) as source, rasterio.open(like) as target:
        values = np.zeros((source.count, *target.shape), np.float32)
        bands = rasterio.band(source, source.indexes)
        reproject(bands, values, dst_transform=target.transform, dst_crs=target.crs)
    return np.nan_to_num(values)


@cache
def population(data, place):
    """The truth, two maps that are exactly as accurate as each other, and each pixel's block."""
    carolina = ROOT / ".env" / "north-carolina"
    reference, *inputs = {
        "slovenia": [data / place / f"{name}.tif" for name in ("reference", "scene_1", "scene_5")],
        "indian-pines": [data / place / f"{n}.tif" for n in ("reference", "coarse", "optical")],
        "bavaria": [data / place / f"{n}.tif" for n in ("corine", "cci", "forest", "dem")],
        "north-carolina": [carolina / "strata.tif", carolina / "landsat_multiband.tif"],
    }[place]
    codes = read(reference, 1)
    rows, cols = np.nonzero((codes > 0) & (codes < 1000))
    if len(rows) > 60_000:  # a stretch from the middle
        rows, cols = (at[len(at) // 2 - 30_000 :][:60_000] for at in (rows, cols))
    truth = np.unique(codes[rows, cols], return_inverse=True)[1]
    features = np.concatenate([warped(path, reference) for path in inputs])[:, rows, cols].T
    random, maps = np.random.default_rng(0), []
    for balance in (None, "balanced"):  # so that they err in different classes
        chosen = random.choice(len(truth), 1500)
        trees = ExtraTreesClassifier(10, min_samples_leaf=2, class_weight=balance, random_state=0)
        maps.append(trees.fit(features[chosen], truth[chosen]).predict(features))
    worse, better = sorted(maps, key=lambda one: (one == truth).sum())
    gap = (better == truth).sum() - (worse == truth).sum()
    mended = random.permutation(np.flatnonzero(worse != truth))[:gap]
    worse[mended] = truth[mended]
    return truth, *maps, np.unique(rows // 5 * 10_000 + cols // 5, return_inverse=True)[1]


def members(groups):
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def stratified_samples(strata_map, *, are_classes):
    """As `sample` allocates them by default: by area, with at least 50 in a stratum."""
    pools = members(np.unique(strata_map, return_inverse=True)[1])
    pixels = np.array([len(pool) for pool in pools])
    counts = allocate(SIZE, pixels / pixels.sum(), 50, pixels, fixed=False)
    of, random = np.repeat(np.arange(len(pools)), counts), np.random.default_rng(1)
    finite = np.where(are_classes & (pixels > 1), np.inf, pixels)
    strata = Strata(of, pixels * 1.0, counts * 1.0, finite, are_classes)
    for _ in range(DRAWS):
        picks = [random.choice(p, n, replace=False) for p, n in zip(pools, counts, strict=True)]
        yield np.concatenate(picks), strata


def simple_samples(mapped):
    """Stratified after the fact where each class has two points, as `assess` does."""
    random = np.random.default_rng(1)
    classes = np.unique(mapped, return_inverse=True)[1]
    pixels = np.bincount(classes) * 1.0
    for _ in range(DRAWS):
        chosen = random.choice(len(mapped), SIZE, replace=False)
        counts = np.bincount(classes[chosen], minlength=len(pixels)) * 1.0
        if counts.min() >= 2:
            yield chosen, Strata(classes[chosen], pixels, counts, pixels * np.inf, True)
        else:
            whole = pixels.sum(keepdims=True)
            yield chosen, Strata(0 * chosen, whole, counts.sum(keepdims=True), whole)


def truths(mapped, truth):
    """Overall, user's and producer's accuracy and area; and the share of each one's class."""
    classes = truth.max() + 1
    found, areas = measures(confusion(mapped, truth, classes)), np.bincount(truth)
    values = np.r_[found["overall_accuracy"], found["users_accuracy"], found["producers_accuracy"]]
    return np.r_[values, areas], np.r_[1, np.tile(areas / len(truth), 3)]


def check(name, bounds, former_widths, values, shares, tests, lead):
    """`bounds` has a (low, high) for each draw and figure, or NaN where it is undefined."""
    low, high = np.moveaxis(np.array(bounds), 2, 0)
    given = ~np.isnan(low)
    judged = (shares >= RAREST) & (given.mean(axis=0) > 0.5)
    held = (low <= values + 1e-9) & (values - 1e-9 <= high)
    coverage = held.sum(axis=0)[judged] / given.sum(axis=0)[judged]
    common = judged & (shares >= COMMON)
    widths = np.nanmean((high - low)[:, common], axis=0)
    growth = widths.mean() / np.nanmean(np.array(former_widths)[:, common])
    false = np.mean([equal["p_value"] < 0.05 for equal, _ in tests])
    of_leads = min(
        np.mean([equal["low"] <= 0 <= equal["high"] for equal, _ in tests]),
        np.mean([unequal["low"] <= lead <= unequal["high"] for _, unequal in tests]),
    )
    found = np.mean([unequal["p_value"] < 0.05 for _, unequal in tests])
    rare = judged & (shares <= 0.05)
    print(  # noqa: T201
        f"\n{name}: {judged.sum()} intervals ({rare.sum()} of rare classes), coverage from "
        f"{coverage.min():.1%} (mean {coverage.mean():.1%}), width {growth:.2f}; "
        f"differences: {false:.1%} false, coverage {of_leads:.1%}, "
        f"{found:.0%} of {lead:.3f} found"
    )
    assert rare.any()
    assert (high > low)[given & judged].all()
    assert coverage.min() >= 0.93
    assert growth <= 1.5
    assert false <= 0.07
    assert of_leads >= 0.93
    assert found >= 0.2


def improved(mapped, truth):
    """The map, made right in a quarter of its area, and the accuracy that it gains."""
    better = np.where(np.arange(len(truth)) // 500 % 4 == 0, truth, mapped)
    return better, np.mean(better == truth) - np.mean(mapped == truth)


def both_tests(maps, truth, chosen, units, strata=None):
    first, *others = (one[chosen] == truth[chosen] for one in maps)
    return [mcnemar(other, first, units, strata) for other in others]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("design", ["stratified", "on another map", "simple"])
def test_weighted_intervals_and_tests_hold(data, place, design):
    truth, mapped, other, _ = population(data, place)
    better, lead = improved(mapped, truth)
    samples = {
        "stratified": stratified_samples(mapped, are_classes=True),
        "on another map": stratified_samples(other, are_classes=False),
        "simple": simple_samples(mapped),
    }[design]
    bounds, wald, tests = [], [], []
    for chosen, strata in samples:
        found = estimate(mapped[chosen], truth[chosen], truth.max() + 1, strata)
        each = [found["overall_accuracy"], *found["users_accuracy"], *found["producers_accuracy"]]
        each += found["area_ha"]
        bounds.append([(one["low"], one["high"]) for one in each])
        values, errors = np.array([(one["value"], one["se"]) for one in each]).T
        most = np.where(np.arange(len(each)) < len(each) - len(found["area_ha"]), 1, np.inf)
        wald.append(np.minimum(values + 1.96 * errors, most) - (values - 1.96 * errors).clip(0))
        units = np.arange(len(chosen))
        tests.append(both_tests((mapped, other, better), truth, chosen, units, strata))
    check(f"{place}, {design}", bounds, wald, *truths(mapped, truth), tests, lead)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("unit", ["points", "squares", "polygons"])
def test_unweighted_intervals_and_tests_hold(data, place, unit):
    truth, mapped, other, blocks = population(data, place)
    better, lead = improved(mapped, truth)
    classes, random = truth.max() + 1, np.random.default_rng(1)
    if unit == "polygons":  # of one class each, and so of all sizes
        blocks = np.unique(blocks * classes + truth, return_inverse=True)[1]
    pools = members(blocks)
    bounds, former, tests = [], [], []
    for draw in range(DRAWS):
        if unit == "points":
            chosen, units = random.integers(len(truth), size=SIZE), np.arange(SIZE)
        else:
            picks = [pools[at] for at in random.integers(len(pools), size=60)]
            chosen, units = np.concatenate(picks), np.repeat(range(60), list(map(len, picks)))
        found = accuracy_intervals(mapped[chosen], truth[chosen], units, classes)
        bounds.append(
            np.r_[[found["overall_interval"]], found["users_interval"], found["producers_interval"]]
        )
        tests.append(both_tests((mapped, other, better), truth, chosen, units))
        if draw < 30:
            former.append(resampled_widths(mapped[chosen], truth[chosen], units, classes))
    values, shares = (one[:-classes] for one in truths(mapped, truth))
    check(f"{place}, {unit}", bounds, former, values, shares, tests, lead)


def resampled_widths(mapped, truth, units, classes):
    """Wilson's interval, widened to that of resampling whole units where they hold many samples."""
    count = units.max() + 1
    totals = np.c_[np.ones(len(truth)), np.eye(classes)[mapped], np.eye(classes)[truth]]
    right = totals * (mapped == truth)[:, None]
    low, high = wilson(right.sum(axis=0), totals.sum(axis=0)).T
    if count < len(units):
        draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, 400)[:, units]
        shares = np.ma.divide(draws @ right, draws @ totals).filled(np.nan)
        ends = np.nanquantile(np.where(totals.any(axis=0), shares, 0), [0.025, 0.975], axis=0)
        held = np.count_nonzero(np.eye(count)[units].T @ totals, axis=0)
        by_units = wilson(shares.mean(axis=0) * held, held).T
        ends = np.where((held < 5) | (ends[0] == ends[1]), by_units, ends)
        low, high = np.minimum(low, ends[0]), np.maximum(high, ends[1])
    return high - low
