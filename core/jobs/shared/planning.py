"""What the training parameters ask for, checked before any long work."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...catalogue import Layer
from ...catalogue.assessing import SIMPLE
from ...catalogue.mapping import (
    AUTOMATIC,
    OFF,
    OURS,
    RANDOM_SPLIT,
)
from ...errors import LandweaveError
from ...learn.forests import Options
from ...learn.learners import Learner
from ...learn.regions import MAX_REGIONS
from ...learn.training import Plan
from ...legends.legend import Legend, name_key
from ...methods.regional.method import PRESETS, Targets
from ...raster.globe import require_linked
from ...raster.grid import Grid
from ...tables.reading import read_table
from ...vector.layer import Vectors
from ...vector.zones import Zones, named_polygons
from ...workflow.designs import is_purposive
from ...workflow.samples import design_targets
from ..job import Job
from ..parameters import Learning, MapregionParameters, TrainParameters
from .samples import SampleLayer

_SHARE_COLUMNS = {
    "class": ("class name", "name", "code", "class code"),
    "share": ("percent", "proportion", "area", "area ha", "hectares", "ha", "share percent"),
}


def read_plan(
    job: Job[Learning],
    *,
    name: str | None = None,
    rivals: Sequence[str] = (),
    defaults: Mapping[str, Options] | None = None,
) -> Plan:
    """Read what to train. A preset may `name` the learner and `rivals`, and give `defaults`."""
    name = name or job.params.LEARNER or PRESETS[job.params.RECIPE or OURS].learner

    def learner(own: str) -> Learner:
        parsed = Learner.parse(
            own, job.params.LEARNER_OPTIONS if own == name else None, job.params.SEED
        )
        return replace(parsed, defaults=(defaults or {}).get(own, {}))

    return Plan(
        learner(name),
        [learner(own) for own in dict.fromkeys(job.params.COMPARE or rivals) if own != name],
        trials=job.params.TUNE,
        top_features=job.params.TOP_FEATURES,
        random_split=job.params.SPLIT == RANDOM_SPLIT,
    )


def read_regions(
    job: Job[MapregionParameters | TrainParameters], training: SampleLayer, grid: Grid
) -> tuple[list[str | int], Zones | None]:
    if not job.params.REGIONS:
        return [], None
    layer = Vectors.read(job.params.REGIONS)
    require_linked(f"“{layer.name}”", layer.crs, "the images", grid.crs)
    names, shapes = named_polygons(layer, job.params.REGION_FIELD, layer.crs)
    zones = Zones(shapes, layer.crs)
    if len(names) > MAX_REGIONS:
        raise LandweaveError(
            f"“{layer.name}” has over {MAX_REGIONS} regions: merge some with REGION_FIELD."
        )
    if (zones.at(training.samples.x, training.samples.y, grid.crs) < 0).all():
        raise LandweaveError(
            f"No sample lies in “{layer.name}” ({layer.describe()}): check its coordinate system."
        )
    return names.tolist(), zones


def read_targets(
    job: Job[MapregionParameters | TrainParameters], training: SampleLayer
) -> Targets | None:
    """Read the class shares that offsets aim at. Hand-picked samples say nothing about those."""
    if job.params.OFFSETS == OFF:
        return None
    if job.params.CLASS_SHARES:
        given = _read_shares(job.params.CLASS_SHARES, training.samples.legend)
        return lambda samples: (
            np.array([given[c.code] for c in samples.legend]),
            np.ones(len(samples)),
        )
    if targets := design_targets(training):
        return targets
    if job.params.OFFSETS != AUTOMATIC or (
        job.params.DESIGN == SIMPLE
        and not (job.params.VALIDATION or is_purposive(training.vectors))
    ):
        return lambda samples: (None, np.ones(len(samples)))
    return None


def _read_shares(file: Layer, legend: Legend) -> dict[int, float]:
    """Read a table of class shares in any unit: only their proportions count."""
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
