"""The steps that write features as rasters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..catalogue.steps import DIRECTIONS
from ..errors import LandweaveError
from ..features import terrain as relief
from ..features.glcm import MEASURES
from ..features.pixel_sample import PixelSample
from ..features.recipe import Features, Recipe
from ..features.spatial import Texture, grey_range
from ..features.spectral import INDEX_ROLES, Components, component_names, named_indices
from ..features.stack import ELEVATION, Stack
from ..raster.grid import Window
from ..raster.heights import metres_per_height
from ..raster.region import Region
from ..raster.writer import Bands
from ..work.tiles import TileFunction
from .job import Job
from .shared.common import job_grid, job_region, write_rasters
from .shared.images import open_image


def indices(job: Job) -> None:
    image, whole = job["INPUT"], open_image(job)
    possible = named_indices(whole.bands)
    for name in job["INDICES"] or ([] if possible else ["NDVI"]):
        if name not in possible:
            raise LandweaveError(
                f"{name} needs the bands {' and '.join(INDEX_ROLES[name])}, and “{image.name}” "
                "does not name them: give the roles in BANDS, such as blue,green,red,nir."
            )
    recipes = [possible[name] for name in dict.fromkeys(job["INDICES"] or possible)]
    needed = {label for recipe in recipes for label in recipe.inputs}
    held = [entry for entry in whole.entries if entry[0].label in needed]
    apart = [(replace(b, scene=n, view=n), source, at) for n, (b, source, at) in enumerate(held)]
    stack = Stack(whole.grid, apart)  # so that a gap costs only the indices of its band
    _write(job, job_region(job, stack.grid), stack, recipes)


def components(job: Job) -> None:
    stack = open_image(job)
    region = job_region(job, stack.grid)
    labels = tuple(band.label for band in stack.bands)
    names = component_names(min(job["COMPONENTS"], len(labels)))
    values = _survey(job, stack).values(labels)
    recipe, shares = Components.fit(labels, names, values, standardise=job["STANDARDISE"])
    listed = ", ".join(f"{name} {share:.1%}" for name, share in zip(names, shares, strict=True))
    job.feedback.info(f"Shares of the variance: {listed}.")
    _write(job, region, stack, [recipe])


def texture(job: Job) -> None:
    require_odd_window(job)
    stack = open_image(job, job["BAND"])
    band = stack.bands[0]
    region = job_region(job, stack.grid)
    low = job["MINIMUM"]
    high = job["MAXIMUM"]
    if low is None or high is None:
        found = grey_range(_survey(job, stack).values((band.label,)))
        low, high = found[0] if low is None else low, found[1] if high is None else high
    if low > high:
        raise LandweaveError(f"MINIMUM ({low:g}) is above MAXIMUM ({high:g}): correct them.")
    job.feedback.info(f"The {job['LEVELS']} grey levels run from {low:g} to {high:g}.")
    directions = DIRECTIONS[job["DIRECTION"]]
    recipe = Texture((band.label,), MEASURES, job["WINDOW"], job["LEVELS"], low, high, directions)
    _write(job, region, stack, [recipe], {"MINIMUM": repr(low), "MAXIMUM": repr(high)})


def terrain(job: Job) -> None:
    dem = job.open(job["DEM"])
    stack = Stack(job_grid(job, [dem]), [(ELEVATION, dem, 1)])
    recipe = relief.Terrain(
        (ELEVATION.label,), relief.NAMES, job["Z_FACTOR"] or metres_per_height(dem, job.feedback)
    )
    _write(job, job_region(job, stack.grid), stack, [recipe])


def require_odd_window(job: Job) -> None:
    if job["WINDOW"] % 2 == 0:
        raise LandweaveError(f"WINDOW cannot be {job['WINDOW']}: give an odd number, such as 7.")


def _survey(job: Job, stack: Stack) -> PixelSample:
    return PixelSample.take(stack, job.threads, job.feedback.stage(0, 0.05))


def _write(
    job: Job,
    region: Region,
    stack: Stack,
    recipes: Sequence[Recipe],
    tags: Mapping[str, str] | None = None,
) -> None:
    features = Features(tuple(name for r in recipes for name in r.outputs), tuple(recipes))
    outputs = {"OUTPUT": Bands(features.names, tags=tags or {})}
    write_rasters(
        job, region, outputs, *feature_tiles(stack, features), job.feedback.stage(0.05, 1)
    )


def feature_tiles(stack: Stack, features: Features) -> tuple[TileFunction, int]:
    """What computes OUTPUT, and its bytes per pixel."""

    def compute(window: Window) -> dict[str, Array]:
        wide = window.pad(features.halo)
        out = np.empty((len(features.names), *window.shape), np.float32)
        for position, values in features.compute(stack.read(wide)):
            out[position] = values[window.within(wide)]
        return {"OUTPUT": out}

    return compute, 8 * (len(stack.bands) + len(features.names)) + 16
