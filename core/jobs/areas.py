"""Hectares by class and zone."""

import numpy as np

from ..tables.writing import write_columns
from ..vector.layer import Vectors
from .job import Job
from .parameters import AreasParameters
from .shared.opening import counted, open_source
from .shared.zones import hectares_by_zone, shrink_cache


def areas(job: Job[AreasParameters]) -> dict[str, float]:
    source = open_source(job, job.params.MAP, job.params.BAND)
    if job.params.ZONES:
        shrink_cache(source)
        layer, field = Vectors.read(job.params.ZONES, packed=True), job.params.ZONE_FIELD
        zones, by_code = hectares_by_zone(source, layer, field, job.threads, job.feedback)
        del layer  # a million outlines and the rows of their table are never held together
    else:
        whole = counted(job, source, job.feedback).own.hectares
        zones, by_code = np.array([""]), {code: np.array([area]) for code, area in whole.items()}
    legend = source.legend(by_code)
    hectares = np.array([by_code[category.code] for category in legend]).T
    zone, label = hectares.nonzero()
    columns = {
        **({"zone": zones[zone]} if job.params.ZONES else {}),
        "class": legend.codes[label],
        "class_name": np.array(legend.names, object)[label],
        "area_ha": hectares[zone, label],
        "share": hectares[zone, label] / hectares.sum(axis=1)[zone],
    }
    write_columns(job.draft("OUTPUT"), "areas", columns)
    return {"TOTAL_HA": float(hectares.sum())}
