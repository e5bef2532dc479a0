"""What a map was made from: recorded in its file, and shown by its reports."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

from ...assess.schema import Record
from ...catalogue import Kind, Layer, Parameter
from ...catalogue.classes import AUTOMATIC
from ...errors import LandweaveError
from ...raster.source import Raster
from ...scenes.names import date_in
from ...workflow.credits import credited, layer_tags
from ..job import Job
from ..parameters import Parameters

TAG = "LANDWEAVE_LINEAGE"
_MOST_SOURCES = 60
_RASTERS = (Kind.RASTER, Kind.RASTERS, Kind.MAP, Kind.MAPS, Kind.FILES)
_KEYS = ("role", "name", "dates", "credit")


def lineage_tags(job: Job[Parameters]) -> dict[str, str]:
    """Record the algorithm and its sources, by name only: a path is nobody's business."""
    return {TAG: json.dumps({"algorithm": job.algorithm.id, "sources": job_sources(job)})}


def job_sources(job: Job[Parameters]) -> list[Record]:
    """List the job's layers, each followed by those that it was made from."""
    return list(islice(_sources(job), _MOST_SOURCES))


def _sources(job: Job[Parameters]) -> Iterator[Record]:
    for parameter in job.algorithm.parameters:
        value = None if parameter.is_output else getattr(job.params, parameter.name)
        for layer in value if isinstance(value, list) else [value]:
            if isinstance(layer, Layer) and layer.source != AUTOMATIC:
                yield from _described(parameter, layer)


def _described(parameter: Parameter, layer: Layer) -> list[Record]:
    tags = layer_tags(layer) if parameter.kind is Kind.VECTOR else {}
    source, earlier = credited(parameter.label, layer.name, tags), []
    if parameter.name == "OSM":
        source["credit"] = "© OpenStreetMap contributors (ODbL)"
    if parameter.kind not in _RASTERS:
        return [source]
    with suppress(LandweaveError), closing(Raster(layer)) as raster:
        tags = raster.dataset.tags()
        source = credited(parameter.label, layer.name, tags)
        with suppress(ValueError, TypeError, KeyError):
            record = json.loads(tags[TAG])
            earlier = [{key: str(one[key]) for key in _KEYS} for one in record["sources"]]
            source["made_by"] = str(record["algorithm"])
    source["dates"] = source["dates"] or date_in(layer.name) or ""
    return [source, *({**one, "behind": layer.name} for one in earlier)]
