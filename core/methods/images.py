"""A mapping job's images: rasters as they are, and scenes as their composite."""

from ..catalogue import Layer
from ..catalogue.mapping import PAPER, TERRAIN
from ..catalogue.values import holds_scenes
from ..errors import LandweaveError
from ..features.bands import Band, describe_bands
from ..features.matching import match_bands
from ..features.stack import ELEVATION, Stack, places
from ..feedback import Feedback
from ..job import Job
from ..learn.model import Model
from ..raster.grid import Grid
from ..raster.region import choose_grid, require_overlap
from ..raster.source import Raster
from .common import job_grid

_PAPER_ROLES = ("blue", "green", "red", "nir")


def given_scenes(job: Job) -> list[Layer]:
    layers = [*filter(None, [job["SCENES"]]), *(job["IMAGES"] or [])]
    if not layers:
        raise LandweaveError("There is nothing to map: give IMAGES, or a folder of SCENES.")
    return [layer for layer in layers if layer is job["SCENES"] or holds_scenes(layer.path)]


def open_images(job: Job, feedback: Feedback) -> tuple[list[Raster], list[Band]]:
    scenes = given_scenes(job)
    images = [job.open(layer) for layer in job["IMAGES"] or [] if layer not in scenes]
    if not scenes:
        return images, describe_bands(images, job["BANDS"])
    from .compositing import write_composite

    path = job.outputs.scratch() / "composite.tif"
    write_composite(job, scenes, {"OUTPUT": path}, feedback, whole=True)
    images.insert(0, job.open(Layer(str(path), scenes[0].name)))
    return images, describe_bands(images, None)  # BANDS went to the scenes


def open_dem(job: Job, grid: Grid) -> Raster:
    dem = job.open(job["DEM"])
    require_overlap(dem.name, dem.grid, grid, "the images")
    return dem


def open_stack(job: Job, feedback: Feedback) -> Stack:
    images, bands = open_images(job, feedback)
    held = [(band, *place) for band, place in zip(bands, places(images), strict=True)]
    if job["RECIPE"] == PAPER:
        held = [entry for entry in held if entry[0].role in _PAPER_ROLES]
        if {band.role for band, _, _ in held} != set(_PAPER_ROLES):
            raise LandweaveError(
                "The paper's recipe needs blue, green, red and nir bands: name them in BANDS."
            )
    grid = job_grid(job, images)
    feedback.info(f"Bands: {', '.join(band.label for band, _, _ in held)}.")
    if job.algorithm.id == "mapregion" and not any(band.role for band in bands):
        feedback.info("No band has a known role. Name them in BANDS to get NDVI and the like.")
    if job["DEM"] and TERRAIN in (job["FEATURES"] or [TERRAIN]):
        held.append((ELEVATION, open_dem(job, grid), 1))
    return Stack(grid, held)


def open_stack_for(job: Job, model: Model, feedback: Feedback) -> Stack:
    """Stack the bands that a model was trained on."""
    images, offered = open_images(job, feedback)
    needed = [band for band in model.bands if band != ELEVATION]
    found = match_bands(needed, offered, job.feedback)
    held = [(band, *places(images)[position]) for band, position in zip(needed, found, strict=True)]
    grid = _model_grid(job, model, list(dict.fromkeys(raster for _, raster, _ in held)))
    if ELEVATION in model.bands:
        held.append((ELEVATION, open_dem(job, grid), 1))
    elif job["DEM"]:
        job.feedback.warn("The model was trained without an elevation model, so DEM is not used.")
    return Stack(grid, held)


def _model_grid(job: Job, model: Model, images: list[Raster]) -> Grid:
    """Windows are counted in pixels, so they keep their meaning only at the trained size."""
    grid = job_grid(job, images)
    ratio = model.metres / grid.metres
    if not model.features.halo or 0.75 < ratio < 1.33:
        return grid
    sizes = f"The model was trained on pixels of {model.metres:.3g} m, not {grid.metres:.3g} m"
    if job["RESOLUTION"] or job["SNAP_TO"]:
        job.feedback.warn(f"{sizes}, so its texture and neighbourhoods will not fit well.")
        return grid
    job.feedback.info(f"{sizes}, so the images are resampled to its size.")
    return choose_grid(images, job["CRS"], ratio * abs(grid.transform.determinant) ** 0.5)
