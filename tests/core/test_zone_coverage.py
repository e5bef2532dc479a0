"""Draw many samples of real maps, and count how often the intervals of zones and change hold.

Run with `-s` to see the figures.
"""

import numpy as np
import pytest
from test_coverage import members, population

from landweave.core.assess.balances import estimate_change, named_figures
from landweave.core.assess.sampling import allocate, allocate_to_zones
from landweave.core.assess.strata import Strata
from landweave.core.assess.stratifying import change_and_no_change, largest_changes
from landweave.core.assess.totals import Doubt, OneZone, WholeMap
from landweave.core.legends.change import from_to
from landweave.core.legends.legend import Legend
from landweave.core.legends.transitions import Transitions

PLACES = ["slovenia", "bavaria", "north-carolina"]
DRAWS, SIZE = 400, 600


def zones_of(truth):
    """Five strips, from 3% to 45% of the map."""
    return np.searchsorted([0.03, 0.1, 0.25, 0.55], np.arange(len(truth)) / len(truth))


def samples(groups, zones=None, *, are_classes):
    """As `sample` allocates them by default, with ZONES or without."""
    groups = np.unique(groups, return_inverse=True)[1]
    pixels = np.bincount(groups)
    counts = allocate(SIZE, pixels / pixels.sum(), 50, pixels, fixed=False)
    if zones is not None:
        groups = zones * len(pixels) + groups
        cells = np.bincount(groups, minlength=5 * len(pixels)).reshape(5, -1)
        counts = allocate_to_zones(counts, cells * 1.0, cells, np.full(5, 50), None)[cells > 0]
        pixels = cells[cells > 0]
    pools, random = members(np.unique(groups, return_inverse=True)[1]), np.random.default_rng(1)
    finite = np.where(are_classes & (pixels > 1), np.inf, pixels)
    of = np.repeat(np.arange(len(pools)), counts)
    strata = Strata(of, pixels * 1.0, counts * 1.0, finite, are_classes)
    for _ in range(DRAWS):
        picks = [random.choice(p, n, replace=False) for p, n in zip(pools, counts, strict=True)]
        yield np.concatenate(picks), strata


def one_zone(mapped, truth, chosen, strata, inside, classes):
    hectares = np.bincount(mapped[inside], minlength=classes) * 1.0
    within = np.flatnonzero(inside[chosen])
    return OneZone.of(mapped[chosen], truth[chosen], strata, within, hectares, Doubt())


def check(name, found, true, totals):
    """Every interval must hold, however rare its class, and not by being boundless."""
    values, low, high = np.array(
        [[(area["value"], area["low"], area["high"]) for area in areas] for areas in found]
    ).transpose(2, 0, 1)
    coverage = ((low - 1e-6 <= true) & (true <= high + 1e-6)).mean(axis=0)
    common = abs(true) >= 0.01 * totals
    needed = 2 * 1.96 * np.sqrt(((values - true) ** 2).mean(axis=0))
    width = (high - low).mean(axis=0)[common].sum() / needed[common].sum()
    print(  # noqa: T201
        f"\n{name}: {len(true)} intervals, coverage from {coverage.min():.1%} "
        f"(mean {coverage[true != 0].mean():.1%}), width {width:.2f}"
    )
    assert coverage.min() >= 0.93
    assert width < 2.5


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("design", ["by zone", "without zones", "on another map"])
def test_the_intervals_of_zones_hold(data, place, design):
    truth, mapped, other, _ = population(data, place)
    zones, classes, found = zones_of(truth), truth.max() + 1, []
    masks, each = [zones == zone for zone in range(5)], np.eye(classes, dtype=bool)
    groups = other if design == "on another map" else mapped
    drawn_in = zones if design == "by zone" else None
    for chosen, strata in samples(groups, drawn_in, are_classes=groups is mapped):
        areas = [one_zone(mapped, truth, chosen, strata, m, classes).areas(each) for m in masks]
        assert [own.value.sum() for own in areas] == pytest.approx(np.bincount(zones))
        found.append([entry for own in areas for entry in own.entries()])
    true = np.concatenate([np.bincount(truth[mask], minlength=classes) for mask in masks])
    check(f"{place}, {design}", found, true, np.bincount(zones).repeat(classes))


def changed(data, place):
    """A twentieth of the squares change. The map misses a fifth of those, and makes up others."""
    truth, mapped, other, blocks = population(data, place)
    random, classes = np.random.default_rng(2), truth.max() + 1
    luck = random.random(blocks.max() + 1)[blocks]
    new = random.choice(truth, blocks.max() + 1)[blocks]
    later = np.where(luck < 0.05, new, truth)
    mapped_later = np.select([luck < 0.04, luck > 0.95], [new, other], mapped)
    named = Legend.named({code: str(code) for code in range(1, classes + 1)})
    legend = from_to(named, np.ones((classes, classes)))[0]
    return truth * classes + later, mapped * classes + mapped_later, legend


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("design", ["largest changes", "two strata", "in a zone"])
def test_the_intervals_of_loss_gain_and_net_change_hold(data, place, design):
    truth, mapped, legend = changed(data, place)
    transitions, hectares = Transitions.of(legend), np.bincount(mapped, minlength=len(legend)) * 1.0
    groups = largest_changes(legend, transitions, dict(zip(legend.codes, hectares, strict=True)))
    if design == "two strata":
        groups = change_and_no_change(legend, transitions)
    groups = np.array([groups.stratum_of[code] for code in legend.codes])[mapped]
    zones = zones_of(truth) if design == "in a zone" else None
    inside, found = np.ones(len(truth), bool) if zones is None else zones == 3, []
    for chosen, strata in samples(groups, zones, are_classes=False):
        area = WholeMap(truth[chosen], strata, len(truth), Doubt())
        if zones is not None:
            area = one_zone(mapped, truth, chosen, strata, inside, len(legend))
        change = estimate_change(area, legend.codes, transitions, hectares)
        found.append([entry for _, entry in named_figures(change)])
    moves = np.bincount(truth[inside], minlength=len(legend)).reshape(len(transitions.classes), -1)
    np.fill_diagonal(moves, 0)
    loss, gain = moves.sum(axis=1), moves.sum(axis=0)
    true = np.r_[moves.sum(), np.c_[loss, gain, gain - loss].ravel()]
    check(f"{place}, {design}", found, true, inside.sum())
