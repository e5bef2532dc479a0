"""What the training parameters ask for, checked before any long work."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..assess.design import recorded_design
from ..catalogue import Layer
from ..catalogue.assessing import SIMPLE
from ..catalogue.mapping import (
    AUTOMATIC,
    INDICES,
    NEIGHBOURHOOD,
    OFF,
    PAPER,
    RANDOM_SPLIT,
    TERRAIN,
    TEXTURE,
)
from ..errors import LandweaveError
from ..job import Job
from ..learn.forests import Options
from ..learn.learners import Learner
from ..learn.regions import MAX_REGIONS
from ..learn.training import Plan
from ..legends.legend import Legend, name_key
from ..raster.grid import Grid
from ..tables.reading import read_table
from ..vector.layer import Vectors
from ..vector.samples import Samples
from ..vector.zones import Zones, named_polygons
from .samples import Labelled

# The feature sets between which validation chooses, from plain to rich.
_LADDER = (
    (INDICES, TERRAIN),
    (INDICES, TERRAIN, NEIGHBOURHOOD),
    (INDICES, TERRAIN, NEIGHBOURHOOD, TEXTURE),
)
_RADII = [0, 2, 4]
_PAPER_FEATURES = (INDICES, TEXTURE, TERRAIN)
_PAPER_LEARNERS = ("Random forest", "LightGBM", "Stacking")
_SHARE_COLUMNS = {
    "class": ("class name", "name", "code", "class code"),
    "share": ("percent", "proportion", "area", "area ha", "hectares", "ha", "share percent"),
}


@dataclass(frozen=True)
class Request:
    plan: Plan
    """Without its candidates, which need a look at the images."""
    ladder: tuple[tuple[str, ...], ...]
    region_names: list[str | int]


def read_plan(
    job: Job,
    *,
    name: str | None = None,
    others: Sequence[str] = (),
    defaults: Mapping[str, Options] | None = None,
) -> Plan:
    """A recipe may `name` the learner and `others` to compare, and give `defaults` by learner."""
    name = name or job["LEARNER"]

    def learner(own: str) -> Learner:
        parsed = Learner.parse(own, job["LEARNER_OPTIONS"] if own == name else None, job["SEED"])
        return replace(parsed, defaults=(defaults or {}).get(own, {}))

    rivals = [learner(own) for own in dict.fromkeys(job["COMPARE"] or others) if own != name]
    return Plan(
        learner(name), random_split=job["SPLIT"] == RANDOM_SPLIT, trials=job["TUNE"], rivals=rivals
    )


def read_request(job: Job, training: Labelled, grid: Grid) -> Request:
    paper = job["RECIPE"] == PAPER
    ladder: tuple[tuple[str, ...], ...] = (_PAPER_FEATURES,) if paper else _LADDER
    if job["FEATURES"] or job.algorithm.id == "train":
        ladder = (tuple(job["FEATURES"] or ()),)
    radii = ([0] if paper else _RADII) if job["SMOOTHING"] is None else [job["SMOOTHING"]]
    plan = read_plan(job, others=_PAPER_LEARNERS if paper else ())
    plan = replace(plan, radii=radii, top=job["TOP_FEATURES"], totals=_totals(job, training))
    if not job["REGIONS"]:
        return Request(plan, ladder, [])
    layer = Vectors.read(job["REGIONS"])
    names, shapes = named_polygons(layer, job["REGION_FIELD"], grid.crs)
    zones = Zones(shapes, grid.crs)
    if len(names) > MAX_REGIONS:
        raise LandweaveError(
            f"“{layer.name}” has over {MAX_REGIONS} regions: merge some with REGION_FIELD."
        )
    if (zones.at(training.samples.x, training.samples.y, grid.crs) < 0).all():
        raise LandweaveError(
            f"No sample lies in “{layer.name}” ({layer.describe()}): check its coordinate system."
        )
    return Request(replace(plan, regions=zones), ladder, names.tolist())


def _totals(job: Job, training: Labelled) -> Callable[[Samples], tuple[Array | None, Array]] | None:
    """Hand-picked samples say nothing about true shares, so offsets need more than those."""
    if job["OFFSETS"] == OFF:
        return None
    if job["CLASS_SHARES"]:
        given = _read_shares(job["CLASS_SHARES"], training.samples.legend)
        return lambda samples: (
            np.array([given[c.code] for c in samples.legend]),
            np.ones(len(samples)),
        )
    every = np.arange(len(training.vectors.ids))
    if design := recorded_design(training.vectors, training.classes.known, every):

        def weighted(samples: Samples) -> tuple[None, Array]:
            strata, of, counts = np.unique(
                design.of[samples.features], return_inverse=True, return_counts=True
            )
            return None, (np.array([design.census.hectares[s] for s in strata]) / counts)[of]

        return weighted
    if job["OFFSETS"] != AUTOMATIC or (job["DESIGN"] == SIMPLE and not job["VALIDATION"]):
        return lambda samples: (None, np.ones(len(samples)))
    return None


def _read_shares(file: Layer, legend: Legend) -> dict[int, float]:
    """In any unit: only their proportions count."""
    code_of = {key: c.code for c in legend for key in (name_key(c.name), str(c.code))}
    shares: dict[int, float] = {}
    for row in read_table(file, _SHARE_COLUMNS, ["class", "share"], first_wins=True):
        key = re.sub(r"(?<=\d)[.,]0+$", "", name_key(row["class"]))
        if key not in code_of and key in ("total", "sum"):
            continue
        if key not in code_of:
            raise row.error(
                f"has the class “{row['class']}”, which no sample has: use "
                f"{', '.join(legend.names[:20])}"
            )
        if code_of[key] in shares:
            raise row.error(f"repeats the class “{row['class']}”: keep one")
        shares[code_of[key]] = row.amount("share")
    if missing := [c.name for c in legend if not shares.get(c.code)]:
        raise LandweaveError(
            f"“{file.name}” has no share above 0 for {', '.join(missing)}: add it."
        )
    return shares


def estimate_seconds(
    request: Request, samples: int, bands: int, pixels: int, threads: int
) -> float:
    """From rough costs on one core. Writing the map later gives a measured estimate."""
    plan = request.plan
    size = max(samples / 1000, 0.5) * (0.5 + bands / 16)
    fits = 6 * (1 + 2 * plan.trials) * (1 + bool(plan.regions))
    training = (
        sum(learner.library.cost[0] for learner in (plan.learner, *plan.rivals)) * size * fits
    )
    choosing = (
        15 * len(request.ladder) * 0.12 * min(size, 4) * (len(request.ladder) * len(plan.radii) > 1)
    )
    mapping = pixels / 1e6 * (plan.learner.library.cost[1] + 0.08 * bands)
    return 2 + (training + choosing + mapping) / threads
