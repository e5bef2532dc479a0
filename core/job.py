"""One run of one algorithm."""

from __future__ import annotations

import errno
import importlib
import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .catalogue import Algorithm, Layer
from .catalogue.parsing import parse_inputs
from .errors import LandweaveError
from .feedback import Feedback
from .outputs import Outputs
from .parallel import single_threaded
from .process import job_settings
from .raster.source import Raster, gdal_settings, make_room
from .work.workers import Workers

_NOT_FOR_TILES = ("THREADS", "SCHEDULER", "REPORT", "ASSESSMENT", "MATRIX", "TABLES")


@dataclass(frozen=True)
class Job:
    """What a method gets: `job["NAME"]` is a checked value, or None if there is none."""

    algorithm: Algorithm
    inputs: Mapping[str, Any]
    outputs: Outputs
    feedback: Feedback
    workers: Workers
    _resources: ExitStack
    _rasters: list[Raster] = field(default_factory=list)

    def __reduce__(self) -> tuple[Any, ...]:
        """A tile function may ask for values, and for nothing else."""
        inputs = {name: value for name, value in self.inputs.items() if name not in _NOT_FOR_TILES}
        return Job, (None, inputs, None, self.feedback, None, None)

    def __getitem__(self, name: str) -> Any:
        return self.inputs.get(name)

    @property
    def threads(self) -> int:
        return self.workers.threads

    def open(self, layer: Layer) -> Raster:
        """A raster that stays open until the job ends."""
        raster = Raster(layer)
        self._resources.callback(raster.close)
        self.outputs.protect(raster.dataset.files)
        self._rasters.append(raster)
        make_room(self._rasters)
        if raster.has_collar:
            self.feedback.info(
                f"“{raster.name}” has no nodata value, so pixels that are 0 in all bands are taken "
                "as nodata."
            )
        return raster

    def draft(self, name: str) -> Path:
        """Where to write an output that was asked for."""
        return self.outputs.draft(name)


def run(algorithm: Algorithm, given: Mapping[str, Any], feedback: Feedback) -> dict[str, Any]:
    """Run an algorithm in this process, and give its output paths and numbers."""
    with job_settings:
        return _run(algorithm, given, feedback)


def _run(algorithm: Algorithm, given: Mapping[str, Any], feedback: Feedback) -> dict[str, Any]:
    inputs = parse_inputs(algorithm, given)
    targets = {p.name: inputs[p.name] for p in algorithm.parameters if p.is_output}
    outputs = Outputs({name: path for name, path in targets.items() if path}, feedback)
    try:
        for value in inputs.values():
            for layer in value if isinstance(value, list) else [value]:
                if isinstance(layer, Layer):
                    outputs.protect([layer.path, (layer.file or "").split("|")[0]])
        outputs.prepare()
        module = importlib.import_module(f"{__package__}.methods.{algorithm.module}")
        with gdal_settings(), single_threaded(), ExitStack() as resources:
            workers = _workers(inputs, resources, feedback)
            job = Job(algorithm, inputs, outputs, feedback.stage(0, 0.99), workers, resources)
            numbers = getattr(module, algorithm.id)(job) or {}
        outputs.commit()
        workers.forget()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise
        raise LandweaveError(
            f"The outputs could not be written ({error.strerror}): free some disk space or "
            "choose another folder."
        ) from None
    finally:
        outputs.discard()
    return {name: str(path) for name, path in outputs.targets.items()} | numbers


def _workers(inputs: Mapping[str, Any], resources: ExitStack, feedback: Feedback) -> Workers:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = int(inputs.get("THREADS") or cores or 1)
    if not inputs.get("SCHEDULER"):
        return Workers(threads)
    from .work.cluster import Cluster

    return Workers(
        threads, resources.enter_context(closing(Cluster(inputs["SCHEDULER"], feedback)))
    )
