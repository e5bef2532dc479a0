"""One run of one algorithm."""

from __future__ import annotations

import errno
import importlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..catalogue import Algorithm, Kind, Layer
from ..catalogue.model import ONE_LAYER
from ..catalogue.parsing import parse_inputs
from ..catalogue.values import exists
from ..errors import LandweaveError
from ..feedback import Feedback
from ..outputs import Outputs
from ..parallel import single_threaded
from ..process import job_settings
from ..raster.source import Raster, gdal_settings, make_room
from ..work.identity import JobIdentity
from ..work.workers import Workers
from .parameters import CLASSES, Output, Parameters


@dataclass(frozen=True)
class Job[P: Parameters]:
    """One run of an algorithm: its checked parameters, its outputs and its workers."""

    algorithm: Algorithm
    params: P
    targets: Mapping[str, Path]
    """Where the outputs that were asked for will go."""
    _outputs: Outputs
    feedback: Feedback
    workers: Workers
    _resources: ExitStack
    _identity: JobIdentity
    _rasters: list[Raster] = field(default_factory=list)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pack only the values, which are all that a tile function may ask for."""
        return Job, (None, self.params, self.targets, None, self.feedback, None, None, None)

    @property
    def threads(self) -> int:
        return self.workers.threads

    @property
    def rasters(self) -> list[Raster]:
        """Those that were opened so far."""
        return list(self._rasters)

    def open(self, layer: Layer) -> Raster:
        """Open a raster until the job ends."""
        raster = Raster(layer)
        self._resources.callback(raster.close)
        self.reads(layer.source, *raster.dataset.files)
        self._rasters.append(raster)
        make_room(self._rasters)
        if raster.collar:
            self.feedback.info(
                f"“{raster.name}” has no nodata value, so {raster.collar} are taken as nodata."
            )
        return raster

    def reads(self, *sources: str | Path) -> None:
        """Name inputs that the job found itself: none is replaced, and a change in one counts."""
        self._outputs.protect(map(str, sources))
        self._identity.add(map(str, sources))

    def wants(self, name: Output) -> bool:
        return name in self.targets

    def target(self, name: Output) -> Path:
        return self.targets[name]

    def draft(self, name: Output) -> Path:
        """Give the path to which an output that was asked for is written first."""
        return self._outputs.draft(name)

    def drafts(self, names: Iterable[str]) -> dict[str, Path]:
        """Give the drafts of those of these outputs that were asked for."""
        return {name: self._outputs.draft(name) for name in names if name in self.targets}

    def scratch(self) -> Path:
        """Make a folder that lasts until the job ends."""
        return self._outputs.scratch()


def run(algorithm: Algorithm, given: Mapping[str, Any], feedback: Feedback) -> dict[str, Any]:
    """Run an algorithm in this process, and give its output paths and numbers."""
    with opened(algorithm, given, feedback) as job:
        with job._resources:
            numbers = _function(algorithm)(job) or {}
        written = job._outputs.commit()
        job.workers.forget()
    return {name: str(path) for name, path in written.items()} | numbers


@contextmanager
def opened(
    algorithm: Algorithm, given: Mapping[str, Any], feedback: Feedback
) -> Iterator[Job[Any]]:
    """Check the inputs and make a job of them. What it has not committed by the end is removed."""
    with job_settings:
        feedback, inputs = feedback.without_secrets(), parse_inputs(algorithm, given)
        targets = {p.name: inputs[p.name] for p in algorithm.parameters if p.is_output}
        outputs = Outputs({name: path for name, path in targets.items() if path}, feedback)
        identity = JobIdentity(algorithm.id, inputs)
        try:
            outputs.protect(_sources(algorithm, inputs))
            outputs.prepare()
            _function(algorithm)  # its libraries must be loaded before their threads are limited
            with gdal_settings(), single_threaded(), ExitStack() as resources:
                yield Job(
                    algorithm,
                    _parameters(algorithm, inputs),
                    outputs.targets,
                    outputs,
                    feedback.stage(0, 0.99),
                    _workers(inputs, identity, resources, feedback),
                    resources,
                    identity,
                )
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
                raise
            raise LandweaveError(
                f"The outputs could not be written ({error.strerror}): free some disk space or "
                "choose another folder."
            ) from None
        finally:
            outputs.discard()


def _function(algorithm: Algorithm) -> Any:
    return getattr(importlib.import_module(f"{__package__}.{algorithm.module}"), algorithm.id)


def _parameters(algorithm: Algorithm, inputs: Mapping[str, Any]) -> Parameters:
    given = (p.name for p in algorithm.parameters if not p.is_output and inputs[p.name] is not None)
    return CLASSES[algorithm.id](**{name: inputs[name] for name in given})


def _sources(algorithm: Algorithm, inputs: Mapping[str, Any]) -> Iterator[str]:
    """List what the parameters name, and for a copy also its original."""
    for parameter in algorithm.parameters:
        value = inputs[parameter.name]
        for layer in value if isinstance(value, list) else [value]:
            if isinstance(layer, Layer):
                yield from filter(None, (layer.source, layer.origin))
                if parameter.kind in (*ONE_LAYER, Kind.VECTORS) and exists(layer.path):
                    yield from map(str, Path(layer.path).glob("*.shp"))  # GDAL opens such a folder


def _workers(
    inputs: Mapping[str, Any], identity: JobIdentity, resources: ExitStack, feedback: Feedback
) -> Workers:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = int(inputs.get("THREADS") or cores or 1)
    if not inputs.get("SCHEDULER"):
        return Workers(threads, identity=identity)
    from ..work.cluster import Cluster

    cluster = resources.enter_context(closing(Cluster(inputs["SCHEDULER"], feedback)))
    return Workers(threads, cluster, identity)
