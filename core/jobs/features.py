"""The steps that write features as rasters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..catalogue.steps import DIRECTIONS
from ..errors import LandweaveError
from ..features import terrain as relief
from ..features.glcm import MEASURES
from ..features.pixel_sample import PixelSample
from ..features.pixels import feature_tiles
from ..features.recipe import Features, Recipe
from ..features.spatial import Texture, grey_range
from ..features.spectral import INDEX_ROLES, Components, component_names, named_indices
from ..features.stack import ELEVATION, Stack
from ..raster.heights import metres_per_height
from ..raster.region import Region
from ..raster.writer import Bands
from .job import Job
from .parameters import (
    ComponentsParameters,
    IndicesParameters,
    Parameters,
    TerrainParameters,
    TextureParameters,
    WaveletsParameters,
)
from .shared.common import job_grid, job_region, write_rasters
from .shared.images import open_image


def indices(job: Job[IndicesParameters]) -> None:
    image, whole = job.params.INPUT, open_image(job)
    possible = named_indices(whole.bands)
    for name in job.params.INDICES or ([] if possible else ["NDVI"]):
        if name not in possible:
            raise LandweaveError(
                f"{name} needs the bands {' and '.join(INDEX_ROLES[name])}, and “{image.name}” "
                "does not name them: give the roles in BANDS, such as blue,green,red,nir."
            )
    recipes = [possible[name] for name in dict.fromkeys(job.params.INDICES or possible)]
    needed = {label for recipe in recipes for label in recipe.inputs}
    held = [entry for entry in whole.entries if entry[0].label in needed]
    apart = [(replace(b, scene=n, view=n), source, at) for n, (b, source, at) in enumerate(held)]
    stack = Stack(whole.grid, apart)  # so that a gap costs only the indices of its band
    _write(job, job_region(job, stack.grid), stack, recipes)


def components(job: Job[ComponentsParameters]) -> None:
    stack = open_image(job)
    region = job_region(job, stack.grid)
    labels = tuple(band.label for band in stack.bands)
    names = component_names(min(job.params.COMPONENTS, len(labels)))
    values = _survey(job, stack).values(labels)
    recipe, shares = Components.fit(labels, names, values, standardise=job.params.STANDARDISE)
    listed = ", ".join(f"{name} {share:.1%}" for name, share in zip(names, shares, strict=True))
    job.feedback.info(f"Shares of the variance: {listed}.")
    _write(job, region, stack, [recipe])


def texture(job: Job[TextureParameters]) -> None:
    require_odd_window(job)
    stack = open_image(job, job.params.BAND)
    band = stack.bands[0]
    region = job_region(job, stack.grid)
    low = job.params.MINIMUM
    high = job.params.MAXIMUM
    if low is None or high is None:
        found = grey_range(_survey(job, stack).values((band.label,)))
        low, high = found[0] if low is None else low, found[1] if high is None else high
    if low > high:
        raise LandweaveError(f"MINIMUM ({low:g}) is above MAXIMUM ({high:g}): correct them.")
    job.feedback.info(f"The {job.params.LEVELS} grey levels run from {low:g} to {high:g}.")
    directions = DIRECTIONS[job.params.DIRECTION]
    recipe = Texture(
        (band.label,), MEASURES, job.params.WINDOW, job.params.LEVELS, low, high, directions
    )
    _write(job, region, stack, [recipe], {"MINIMUM": repr(low), "MAXIMUM": repr(high)})


def terrain(job: Job[TerrainParameters]) -> None:
    dem = job.open(job.params.DEM)
    stack = Stack(job_grid(job, [dem]), [(ELEVATION, dem, 1)])
    recipe = relief.Terrain(
        (ELEVATION.label,),
        relief.NAMES,
        job.params.Z_FACTOR or metres_per_height(dem, job.feedback),
    )
    _write(job, job_region(job, stack.grid), stack, [recipe])


def require_odd_window(job: Job[WaveletsParameters | TextureParameters]) -> None:
    if job.params.WINDOW % 2 == 0:
        raise LandweaveError(
            f"WINDOW cannot be {job.params.WINDOW}: give an odd number, such as 7."
        )


def _survey(job: Job[Parameters], stack: Stack) -> PixelSample:
    return PixelSample.take(stack, job.threads, job.feedback.stage(0, 0.05))


def _write(
    job: Job[Parameters],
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
