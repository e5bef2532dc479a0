"""What a job's parameters say about how its reference samples were drawn."""

from ...assess.design import records_design
from ...assess.maps import Map
from ...catalogue.assessing import STRATIFIED, UNKNOWN
from ...errors import LandweaveError
from ...vector.layer import Vectors
from ...workflow.designs import StatedDesign
from ..job import Job
from ..parameters import Parameters
from .opening import counted, open_source


def stated_design(job: Job[Parameters]) -> StatedDesign:
    """Read DESIGN, which STRATA overrules."""
    if job.params.STRATA:
        return StatedDesign(STRATIFIED, has_strata=True)
    return StatedDesign(job.params.DESIGN or UNKNOWN)


def open_strata(job: Job[Parameters]) -> Map | None:
    """Open and count STRATA, if it is given."""
    if not job.params.STRATA:
        return None
    return counted(job, open_source(job, job.params.STRATA), job.feedback.silent())


def check_design(job: Job[Parameters]) -> None:
    """Refuse, before any training, a design that the validation samples cannot have."""
    if job.params.STRATA and not job.params.VALIDATION:
        raise LandweaveError(
            "STRATA is the map that the validation samples were drawn on: give VALIDATION, or "
            "leave it empty."
        )
    if job.params.VALIDATION and job.params.DESIGN == STRATIFIED and not job.params.STRATA:
        vectors = Vectors.read(job.params.VALIDATION)
        if not records_design(vectors):
            raise LandweaveError(
                f"“{vectors.name}” cannot have been stratified on a map that is not yet made: give "
                "the map that it was drawn on as STRATA, or set DESIGN to Unknown."
            )
