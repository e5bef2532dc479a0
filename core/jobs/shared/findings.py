"""The findings of training that a job's outputs would show."""

from collections.abc import Sequence
from typing import Any

from ...assess.assessment import Assessment
from ...learn.model import Model
from ...learn.validation import CVResult
from ...vector.layer import Vectors
from ...workflow.findings import add_findings, compare_regions, how_read, ranked_features
from ..job import Job
from ..parameters import Learning, Parameters
from .publishing import wants_details

__all__ = ["by_region", "findings", "how_read", "importance"]


def findings(
    job: Job[Learning], assessment: Assessment, model: Model, result: CVResult, vectors: Vectors
) -> Assessment:
    """Add the model and any other learners, and the details if an output shows them."""
    field, details = job.params.CLASS_FIELD or "", wants_details(job)
    return add_findings(assessment, model, result, vectors, field, job.feedback, details=details)


def importance(
    job: Job[Parameters], result: CVResult, names: Sequence[str]
) -> list[dict[str, Any]]:
    """Rank the features, if an output shows them."""
    return ranked_features(result, names) if wants_details(job) else []


def by_region(
    job: Job[Parameters], result: CVResult, names: Sequence[str | int]
) -> list[dict[str, Any]]:
    """Compare each region's own model with the global one."""
    return compare_regions(result, names, job.feedback)
