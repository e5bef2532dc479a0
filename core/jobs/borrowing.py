"""Let a job take a step exactly as another algorithm would by default."""

from dataclasses import replace
from typing import Any, cast

from ..catalogue import find
from .job import Job
from .parameters import CLASSES, Parameters


def as_job_of[P: Parameters](job: Job[Parameters], kind: type[P]) -> Job[P]:
    """Give the job another algorithm's parameters: its own where it has them, else the defaults."""
    algorithm = find(next(name for name, own in CLASSES.items() if own is kind))
    values: dict[str, Any] = {
        p.name: getattr(job.params, p.name) if job.algorithm.parameter(p.name) else p.default
        for p in algorithm.parameters
        if not p.is_output
    }
    required = {p.name for p in algorithm.parameters if p.required}
    given = {name: value for name, value in values.items() if value is not None or name in required}
    return cast(Job[P], replace(job, algorithm=algorithm, params=kind(**given)))
