"""How a reference sample was drawn, and the weighted estimates that follow from it."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats, Indices, Labels, Mask
from ..catalogue.assessing import SIMPLE, STRATIFIED
from ..errors import LandweaveError
from ..legends.legend import Legend
from ..vector.layer import Vectors
from .assessment import Assessment, ScoredSamples
from .census import Census
from .estimators import estimate
from .strata import Strata, Total
from .views import MAP, SAMPLES, WHOLE

# The fields in which `sample` records its design. They fit a shapefile, and survive any copy.
DESIGN, STRATUM, NAME, HECTARES = "design", "stratum", "strat_name", "strat_ha"
PIXELS, DRAWN, TOTAL = "strat_px", "strat_n", "total_ha"


@dataclass(frozen=True)
class Design:
    """Strata by code, and the stratum of each scored sample."""

    kind: str
    of: Labels
    census: Census
    names: dict[int, str]
    frame_hectares: float
    """The whole area that the sample was drawn from."""
    uncovered: Counter[int] = field(default_factory=Counter)
    """Labelled samples that the map does not cover, which still belong to their stratum."""
    notes: tuple[str, ...] = ()

    @classmethod
    def on_map(cls, kind: str, of: Labels, drawn: Labels, census: Census, legend: Legend) -> Design:
        """Take a map's classes as strata: for a simple random sample, after the fact."""
        total = sum(census.hectares.values())
        counts = Counter(drawn.tolist())
        if kind == SIMPLE and any(counts[code] < 2 for code in census.pixels):
            of = np.zeros(len(of), int)
            census = census.recoded(dict.fromkeys(census.pixels, 0))
            counts = Counter({0: len(drawn)})
        return cls(
            kind, of, census, {c.code: c.name for c in legend}, total, counts - Counter(of.tolist())
        )

    def strata(self, scored: ScoredSamples, mapped: Census) -> Strata:
        """Weigh the samples. `mapped` counts the map that they score."""
        drawn = Counter(self.of.tolist()) + self.uncovered
        codes = sorted(drawn)
        of = np.searchsorted(codes, self.of)
        counts, pixels, hectares = (
            np.array([by_code[code] for code in codes], float)
            for by_code in (drawn, self.census.pixels, self.census.hectares)
        )
        are_classes = _are_classes(self, scored.mapped, mapped)
        # Olofsson and others leave out the correction for a finite population, and Stehman has it.
        pixels[(pixels < counts) | (are_classes & (pixels > 1))] = np.inf
        clustering = _clustering(of, scored.units, len(codes))
        return Strata(of, hectares, counts, pixels, are_classes, clustering)


def records_design(vectors: Vectors) -> bool:
    """Tell whether a layer has the fields in which `sample` records its design."""
    return all(map(vectors.find_field, (DESIGN, STRATUM, HECTARES, PIXELS, DRAWN, TOTAL)))


def recorded_design(vectors: Vectors, labelled: Mask, scored: Indices) -> Design | None:
    """Read the design that `sample` wrote into a layer. `scored` are the features on the map."""
    if not records_design(vectors):
        return None
    try:
        numbers = np.array(
            [vectors.field(f) for f in (STRATUM, HECTARES, PIXELS, DRAWN, TOTAL)], float
        )
    except (ValueError, TypeError):
        numbers = np.full((5, len(labelled)), np.nan)
    recorded = np.isfinite(numbers).all(axis=0)
    strata = np.unique(numbers[:, recorded], axis=1)
    kinds = set(vectors.field(DESIGN)[labelled])
    if (
        kinds not in ({SIMPLE}, {STRATIFIED})
        or not (recorded[labelled].all() and (strata[1:] > 0).all())
        or len(set(strata[0])) < strata.shape[1]
        or len(set(strata[4])) > 1
        or labelled.sum() > strata[3].sum()
    ):
        raise LandweaveError(
            f"“{vectors.name}” mixes points of different samples, or has points that were copied "
            "or added by hand, so its weights are unknown: keep one sample, or remove the field "
            "“design”."
        )
    codes = np.nan_to_num(numbers[0]).astype(np.int64)
    (kind,) = kinds
    keys = strata[0].astype(int).tolist()
    hectares, pixels = (Counter(dict(zip(keys, row, strict=True))) for row in strata[1:3])
    names = vectors.field(NAME) if vectors.find_field(NAME) else codes
    missing, notes = int(strata[3].sum() - labelled.sum()), []
    if missing > 0:
        notes.append(
            f"Drawn points that are unlabelled or absent: {missing:,}. The estimates hold only if "
            "those are no different from the rest."
        )
    return Design(
        kind,
        codes[scored],
        Census(pixels, hectares),
        dict(zip(codes.tolist(), map(str, names), strict=True)),
        strata[4, 0],
        Counter(codes[labelled].tolist()) - Counter(codes[scored].tolist()),
        tuple(notes),
    )


def _are_classes(design: Design, codes: Labels, mapped: Census) -> bool:
    """Tell whether each stratum lies in one class of the map, by the samples and the areas."""
    class_of = dict(zip(design.of.tolist(), codes.tolist(), strict=True))
    pairs = set(zip(design.of.tolist(), codes.tolist(), strict=True))
    if not len(pairs) == len(class_of) > 1 or design.uncovered.keys() - class_of.keys():
        return False
    hectares: Counter[int] = Counter()
    for stratum, code in class_of.items():
        hectares[code] += design.census.hectares[stratum]
    return all(math.isclose(hectares[c], mapped.hectares[c], rel_tol=1e-6) for c in hectares)


def _clustering(of: Indices, units: Indices, strata: int) -> Floats:
    """Measure the size of the average sample's cluster, in each stratum (Kish 1965)."""
    _, unit, sizes = np.unique(units, return_inverse=True, return_counts=True)
    return np.maximum(
        np.bincount(of, sizes[unit], strata) / np.bincount(of, None, strata).clip(1), 1
    )


def add_estimates(
    assessment: Assessment, scored: ScoredSamples, design: Design, census: Census
) -> None:
    """Add `weighted`, or `weighted_part` if some of the map had no chance of a sample."""
    strata, legend, notes = design.strata(scored, census), scored.legend, assessment["notes"]
    map_hectares = sum(census.hectares.values())
    drawn = Counter(design.of.tolist()) + design.uncovered

    def named(codes: list[int]) -> str:
        return ", ".join(design.names.get(code, str(code)) for code in codes)

    notes += design.notes
    if strata.lone.any():
        single = np.array(sorted(drawn))[strata.lone].tolist()
        notes.append(f"The intervals are wide, because a stratum has one sample: {named(single)}.")
    if unsampled := sorted(design.census.pixels.keys() - drawn.keys()):
        assessment["unsampled"] = unsampled
        notes.append(f"Unsampled, so there is no estimate for the whole map: {named(unsampled)}.")
    # Where samples fall beside the map, the area that the rest stand for is itself an estimate.
    covered = Total.estimate(strata.count(np.zeros(len(strata.of), int), 1), strata)
    most = min(covered.value[0] + 2 * covered.above[0], strata.hectares.sum())
    whole = (
        not unsampled
        and most >= 0.99 * map_hectares
        and strata.hectares.sum() >= 0.999999 * design.frame_hectares
    )
    hectares = map_hectares if whole else min(covered.value[0], map_hectares)

    mapped, reference = legend.positions(scored.mapped), legend.positions(scored.samples.codes)
    source = "Olofsson and others (2014)" if strata.are_classes else "Stehman (2014)"
    found = estimate(mapped, reference, len(legend), strata, hectares)
    found |= {"design": design.kind, "method": f"{design.kind} sample, estimated as in {source}."}
    if whole:
        assessment["weighted"], assessment["holds_for"] = found, MAP
        return
    share = min(hectares / map_hectares, strata.hectares.sum() / design.frame_hectares)
    notes.append(f"The weighted figures describe only the {hectares:,.0f} ha that were sampled.")
    found["share"] = float(share)
    assessment["weighted_part"] = found
    assessment["holds_for"] = MAP if share >= WHOLE else SAMPLES
