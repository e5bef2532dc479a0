"""Read a job's training and validation samples."""

from ...errors import LandweaveError
from ...raster.region import Region
from ...vector.layer import Vectors
from ...workflow.samples import SampleLayer, SampleOptions, training_samples, validation_samples
from ..job import Job
from ..parameters import Learning
from .designs import open_strata, stated_design

__all__ = ["SampleLayer", "read_samples"]


def read_samples(
    job: Job[Learning], region: Region, inputs: str
) -> tuple[SampleLayer, SampleLayer | None]:
    """Read SAMPLES and VALIDATION, on the grid of what is called `inputs`."""
    params, grid = job.params, region.grid
    if not params.SAMPLES:
        raise LandweaveError("There is nothing to learn from: give SAMPLES.")
    options = SampleOptions(
        params.CLASS_FIELD or "",
        params.SEED,
        params.NAME_FIELD,
        params.LEGEND,
        params.PIXELS_PER_POLYGON,
    )
    training = training_samples(Vectors.read(params.SAMPLES), options, grid, inputs, job.feedback)
    if not params.VALIDATION:
        return training, None
    vectors, stated, strata = Vectors.read(params.VALIDATION), stated_design(job), open_strata(job)
    validation = validation_samples(
        vectors, training, options, grid, inputs, stated, strata, job.feedback
    )
    return training, validation.within(region)
