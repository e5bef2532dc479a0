"""What every method does with its model: save it, write its map, and assess that."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from ...assess.assessment import Assessment, ScoredSamples
from ...assess.backdrops import Channels, image_backdrop
from ...assess.closeups import Backdrop, MapWithBackdrops
from ...assess.maps import Map
from ...features.stack import ELEVATION, Stack
from ...feedback import Feedback
from ...learn.model import Model
from ...learn.modelfile import save_model
from ...learn.sources import RasterSource, centres_of
from ...learn.validation import CVResult
from ...objects.smoothing import Support
from ...raster.classmap import ClassMap
from ...raster.grid import Grid, Window
from ...raster.region import Region
from ...raster.writer import Bands
from ..job import Job
from ..parameters import Learning, Parameters
from .findings import findings
from .labelling import write_map
from .opening import written_map
from .samples import SampleLayer
from .scoring import map_reader, score_model

_MOST_VIEWS = 6
_COMPOSITES = {
    "True colour": ("red", "green", "blue"),
    "Near infrared as red": ("nir", "red", "green"),
}


def saved(job: Job[Parameters], model: Model, result: CVResult) -> Model:
    """Complete the model for MODEL and APPLICABILITY, and write it if it was asked for."""
    if job.wants("MODEL") or job.wants("APPLICABILITY"):
        model = model.with_applicability(result)
    if job.wants("MODEL"):
        save_model(model, job.draft("MODEL"))
    return model


def predictions(
    job: Job[Parameters], model: Model, source: RasterSource
) -> tuple[Callable[[Window], Support], int]:
    """Give what predicts a window, and its bytes per pixel."""
    wanted = bool(job.wants("APPLICABILITY"))
    return lambda window: model.support(
        source, window, applicability=wanted
    ), model.bytes_per_pixel(source)


def write_prediction(
    job: Job[Parameters],
    model: Model,
    region: Region,
    support: Callable[[Window], Support],
    bytes_per_pixel: int,
    feedback: Feedback,
    more: Mapping[str, Bands] | None = None,
) -> ClassMap | None:
    feedback.info(f"Mapping {region.window.width:,} by {region.window.height:,} pixels.")
    more = {"APPLICABILITY": Bands(["dissimilarity"]), **(more or {})}
    return write_map(
        job, region, model.legend, support, bytes_per_pixel, feedback, model.calibration, more
    )


def assess_map(
    job: Job[Learning],
    model: Model,
    result: CVResult,
    grid: Grid,
    training: SampleLayer,
    validation: SampleLayer | None,
    unmerged: ClassMap | None,
) -> tuple[ScoredSamples, Assessment, Map]:
    """Assess OUTPUT as it was written."""
    delivered = written_map(job, job.feedback.silent())
    shown = _after_merging(result, grid, unmerged, delivered) if unmerged else result
    label_at = map_reader(delivered, grid)
    scored, assessment = score_model(job, shown, grid, training, validation, label_at, delivered)
    return scored, findings(job, assessment, model, result, training.vectors), delivered


def beside_images(delivered: Map | None, *stacks: Stack) -> Map | None:
    """Give a map as `publish` takes it, for a report with close-ups beside its images."""
    return delivered and MapWithBackdrops.of(delivered, [imagery(stack) for stack in stacks])


def imagery(stack: Stack) -> Backdrop:
    """Show images in true colour if they have those bands, and else in some others."""
    place = {band.label: (source, number) for band, source, number in stack.entries}
    views = [own for own in stack.views.values() if own[0].scene != ELEVATION.scene]
    views = views or list(stack.views.values())
    for words, roles in _COMPOSITES.items():
        by_role = ({band.role: place[band.label] for band in view} for view in views)
        found = [[own[role] for role in roles] for own in by_role if own.keys() >= set(roles)]
        if found:
            return image_backdrop(words, found[:: -(-len(found) // _MOST_VIEWS)])
    bands = max(views, key=len)
    bands = bands if len(bands) > 2 else [band for view in views for band in view]
    chosen = [bands[len(bands) * n // 6] for n in (5, 3, 1)] if len(bands) > 2 else bands[:1]
    channels: Channels = [place[band.label] for band in chosen]
    return image_backdrop(", ".join(band.label for band in chosen), [channels])


def _after_merging(result: CVResult, grid: Grid, unmerged: ClassMap, delivered: Map) -> CVResult:
    """Do to the held-out predictions what MIN_AREA did to the map.

    A sample in a patch that was merged takes its new class, and a class that vanished is given to
    none.
    """
    held, legend = result.samples.take(result.held), result.samples.legend
    x, y = centres_of(grid, held.rows, held.cols).T
    before, inside = unmerged.at_places(x, y, grid.crs)
    after = legend.positions(delivered.at(x, y, grid.crs)[0])
    kept = np.isin(legend.codes, list(delivered.census.pixels))
    probabilities = np.where(inside & ~kept[:, None], np.float32(-1), result.probabilities)
    merged = np.flatnonzero(inside & (after != before - 1))
    probabilities[after[merged], merged] = 2
    return replace(result, probabilities=probabilities)
