"""A mapping job's images: rasters as they are, and scenes as their composite."""

from ..catalogue import Layer
from ..catalogue.values import holds_scenes
from ..errors import LandweaveError
from ..features.bands import Band, describe_bands
from ..feedback import Feedback
from ..job import Job
from ..raster.grid import Grid
from ..raster.region import require_overlap
from ..raster.source import Raster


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
