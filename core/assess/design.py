"""How a reference sample was drawn, and the weighted estimates that follow from it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Mask
from ..catalogue.assessing import SIMPLE, STRATIFIED
from ..errors import LandweaveError
from ..legends.legend import Legend
from ..vector.layer import Vectors
from .assessment import Assessment, Scored
from .census import Census
from .estimators import Strata, estimate
from .views import MAP, SAMPLES, WHOLE

# The fields in which `sample` records its design. They fit a shapefile, and survive any copy.
DESIGN, STRATUM, NAME, HECTARES = "design", "stratum", "strat_name", "strat_ha"
PIXELS, DRAWN, TOTAL = "strat_px", "strat_n", "total_ha"


@dataclass(frozen=True)
class Design:
    """Strata by code, and the stratum of each scored sample."""

    kind: str
    of: Array
    census: Census
    names: dict[int, str]
    frame_hectares: float
    """The whole area that the sample was drawn from."""
    uncovered: Counter[int] = field(default_factory=Counter)
    """Labelled samples that the map does not cover, which still belong to their stratum."""
    notes: tuple[str, ...] = ()

    @classmethod
    def on_map(cls, kind: str, of: Array, drawn: Array, census: Census, legend: Legend) -> Design:
        """With a map's classes as strata. A simple random sample is stratified after the fact."""
        total = sum(census.hectares.values())
        counts = Counter(drawn.tolist())
        if kind == SIMPLE and any(counts[code] < 2 for code in census.pixels):
            of = np.zeros(len(of), int)
            census = census.recoded(dict.fromkeys(census.pixels, 0))
            counts = Counter({0: len(drawn)})
        return cls(
            kind, of, census, {c.code: c.name for c in legend}, total, counts - Counter(of.tolist())
        )


def recorded_design(vectors: Vectors, labelled: Mask, scored: Array) -> Design | None:
    """The design that `sample` wrote into a layer. `scored` are the features on the map."""
    if not all(map(vectors.find_field, (DESIGN, STRATUM, HECTARES, PIXELS, DRAWN, TOTAL))):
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
            f"{missing:,} drawn points are unlabelled or absent. The estimates hold only if those "
            "are no different from the rest."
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


def add_estimates(
    assessment: Assessment, scored: Scored, design: Design, map_hectares: float
) -> None:
    """As `weighted`, or as `weighted_part` if some of the map had no chance of a sample."""
    drawn = Counter(design.of.tolist()) + design.uncovered
    codes = sorted(drawn)
    census = design.census
    legend = scored.legend
    # Olofsson and others leave out the correction for a finite population, and Stehman has it.
    olofsson = (
        len(set(zip(design.of, scored.mapped, strict=True))) == len(codes) > 1
        and not design.uncovered
    )
    counts, pixels = (
        np.array([of[code] for code in codes], float) for of in (drawn, census.pixels)
    )
    pixels[(pixels < counts) | (olofsson & (pixels > 1))] = np.inf
    hectares = np.array([census.hectares[code] for code in codes], float)
    strata = Strata(np.searchsorted(codes, design.of), hectares, counts, pixels)
    mapped, reference = legend.positions(scored.mapped), legend.positions(scored.samples.codes)
    found = estimate(mapped, reference, len(legend), strata)
    source = "Olofsson and others (2014)" if olofsson else "Stehman (2014)"
    found |= {"design": design.kind, "method": f"{design.kind} sample, estimated as in {source}."}

    def named(chosen: list[int]) -> str:
        return ", ".join(design.names.get(code, str(code)) for code in chosen)

    notes, sampled = assessment["notes"], strata.hectares.sum()
    notes += design.notes
    if single := [code for code in codes if drawn[code] == 1 != census.pixels[code]]:
        notes.append(
            f"No interval can be given, because a stratum has one sample: {named(single)}."
        )
    if unsampled := sorted(census.pixels.keys() - drawn.keys()):
        assessment["unsampled"] = unsampled
        notes.append(f"Unsampled, so there is no estimate for the whole map: {named(unsampled)}.")
    if unsampled or sampled < 0.99 * map_hectares or sampled < 0.999999 * design.frame_hectares:
        notes.append(f"The weighted figures describe only the {sampled:,.0f} ha that were sampled.")
        share = sampled / max(design.frame_hectares, map_hectares)
        assessment["weighted_part"] = found | {"share": share}
        assessment["holds_for"] = MAP if share >= WHOLE else SAMPLES
    else:
        assessment["weighted"] = found
        assessment["holds_for"] = MAP
