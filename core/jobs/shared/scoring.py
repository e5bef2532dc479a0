"""Assess a job's model, as its parameters say."""

from ...assess.assessment import Assessment, ScoredSamples
from ...assess.maps import Map
from ...learn.validation import CVResult
from ...raster.grid import Grid
from ...workflow.samples import SampleLayer
from ...workflow.scoring import LabelAt, assess_model
from ..job import Job
from ..parameters import Parameters
from .common import log_dropped
from .designs import check_design, open_strata, stated_design


def map_reader(delivered: Map, grid: Grid) -> LabelAt:
    return lambda samples: delivered.at(*grid.xy(samples.rows + 0.5, samples.cols + 0.5), grid.crs)


def score_model(
    job: Job[Parameters],
    tested: CVResult,
    grid: Grid,
    training: SampleLayer,
    validation: SampleLayer | None,
    label_at: LabelAt,
    delivered: Map | None,
    unit: str = "sample pixels",
) -> tuple[ScoredSamples, Assessment]:
    """Assess a model. The validation samples must have been screened: see `designs`."""
    strata = None
    if validation and delivered:
        check_design(job)
        strata = open_strata(job)
    scored, assessment = assess_model(
        tested,
        grid,
        training,
        validation,
        label_at,
        delivered,
        job.feedback,
        stated=stated_design(job),
        strata=strata,
        merged=bool(job.params.MIN_AREA),
        unit=unit,
    )
    if validation:
        log_dropped(job, validation.vectors, scored.samples)
    assessment["title"] = job.target("OUTPUT" if job.wants("OUTPUT") else "MODEL").name
    return scored, assessment
