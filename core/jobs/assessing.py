"""Assess one map, and export an assessment."""

from pathlib import Path
from typing import Any

from ..assess.assessment import Assessment, from_matrix, mapped_areas
from ..assess.estimators import exact
from ..assess.maps import Map, cross_tabulate, harmonised
from ..assess.stored import read_assessment
from ..assess.views import MAP, WHOLE
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import Legend
from ..legends.table import read_crosswalk
from ..raster.grid import Grid
from ..raster.ground import uniform_area
from .job import Job
from .parameters import AssessParameters, ExportParameters, Parameters
from .shared.estimating import assess_on_samples
from .shared.opening import common_grid, counted, open_source, recoded
from .shared.publishing import publish, write_sheets
from .shared.references import References


def assess(job: Job[AssessParameters]) -> dict[str, Any]:
    if bool(job.params.SAMPLES) == bool(job.params.REFERENCE):
        raise LandweaveError("Give either SAMPLES or a REFERENCE raster to assess the map against.")
    if job.params.ZONES and job.params.REFERENCE:
        raise LandweaveError(
            "ZONES needs SAMPLES. For the hectares of a reference raster in each zone, use "
            "“Measure class areas”."
        )
    crosswalk = read_crosswalk(job.params.LEGEND) if job.params.LEGEND else None
    source = open_source(job, job.params.MAP, job.params.BAND, crosswalk)
    references = References.read(job)
    truth = open_source(job, job.params.REFERENCE) if job.params.REFERENCE else None
    grid = common_grid([source, truth] if truth else [source])
    mapped = counted(job, source, job.feedback.stage(0, 0.3 if truth else 0.9))
    notes = list[str]()
    if crosswalk:
        theirs = references.classes.legend if references else truth.known if truth else None
        if theirs and crosswalk.is_common:
            crosswalk = crosswalk.onto(theirs, job.feedback)
        mapped, lacking = recoded(mapped, crosswalk, theirs)
        if lacking:
            notes = [f"The legend lacks these codes of the map, which count as wrong: {lacking}."]
    if references:
        assessment = assess_on_samples(job, references, mapped, grid, recoded=bool(crosswalk))
    elif truth:
        both, legend = harmonised(
            [mapped, counted(job, truth, job.feedback.stage(0.3, 0.6))], job.feedback
        )
        assessment = against_map(
            job, *both, legend=legend, grid=grid, feedback=job.feedback.stage(0.6, 1)
        )
    assessment["notes"] += notes
    weighted = (
        assessment["weighted"]["overall_accuracy"]["value"] if "weighted" in assessment else None
    )
    return publish(job, assessment, mapped) | {"WEIGHTED_ACCURACY": weighted}


def export(job: Job[ExportParameters]) -> None:
    if not (job.wants("MATRIX") or job.wants("TABLES")):
        raise LandweaveError("There is nothing to write: give MATRIX or TABLES.")
    write_sheets(job, read_assessment(Path(job.params.INPUT.path)))


def against_map(
    job: Job[Parameters], mapped: Map, truth: Map, *, legend: Legend, grid: Grid, feedback: Feedback
) -> Assessment:
    """Pixel by pixel, wherever both have data."""
    pixels, hectares, lone = cross_tabulate(mapped, truth, grid, legend, job.threads, feedback)
    if not pixels.any():
        raise LandweaveError(
            f"“{mapped.name}” and “{truth.name}” have data in no common place: check their nodata "
            "values and coordinate systems."
        )
    basis = f"Compared with “{truth.name}” in all {pixels.sum():,} pixels that both cover."
    assessment = from_matrix(
        pixels, legend, mapped.name, basis, {"pixels that only one of them covers": lone}
    )
    assessment |= mapped_areas(mapped.census, legend)
    covered = hectares.sum() / mapped.own.hectares.total()
    if covered >= WHOLE:
        assessment["holds_for"] = MAP
    else:
        assessment["notes"].append(f"“{truth.name}” covers only {covered:.0%} of “{mapped.name}”.")
    if not uniform_area(grid):
        assessment["weighted"] = exact(hectares) | {"method": "Each pixel counts by its true area."}
    return assessment
