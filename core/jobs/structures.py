"""The steps that describe what a pixel is part of: profiles and wavelets."""

import re

import numpy as np

from ..catalogue.objects import ATTRIBUTE, DIFFERENTIAL, EXTENDED, KINDS, MAX_DISK
from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..features.pixels import feature_tiles
from ..features.profiles import Attributes, Morphology
from ..features.recipe import Features, Recipe
from ..features.spatial import grey_range
from ..features.spectral import Components, component_names
from ..features.wavelets import Wavelets
from ..objects.voting import object_means
from ..raster.classmap import ClassMap
from ..raster.region import Region, require_overlap
from ..raster.writer import Bands
from ..text import items
from .features import require_odd_window
from .job import Job
from .parameters import ProfilesParameters, WaveletsParameters
from .shared.common import job_region, write_rasters
from .shared.images import open_image

_WHOLE, _BLOCK, _REACH = 2048, 1536, 192
_MOST_SIZES, _MOST_BANDS = 12, 100


def profiles(job: Job[ProfilesParameters]) -> None:
    disks, areas, deviations = (
        _sizes("DISKS", job.params.DISKS),
        _sizes("AREAS", job.params.AREAS),
        _sizes("DEVIATIONS", job.params.DEVIATIONS),
    )
    if not set(disks) <= set(range(1, MAX_DISK + 1)):
        raise LandweaveError(
            f"DISKS cannot be “{job.params.DISKS}”: give whole numbers up to {MAX_DISK}."
        )
    kinds = job.params.PROFILES or KINDS
    stack = open_image(job, job.params.BAND)
    region = job_region(job, stack.grid)
    layers = tuple(band.label for band in stack.bands)
    values = PixelSample.take(stack, job.threads, job.feedback.stage(0, 0.05)).values(layers)
    recipes = list[Recipe]()
    names = list[str]()
    whole = max(stack.grid.window.shape) <= _WHOLE
    if len(layers) > 1:
        components = component_names(min(job.params.COMPONENTS, len(layers)))
        recipes.append(Components.fit(layers, components, values, standardise=False)[0])
        layers = components
        values = np.array(list(recipes[0].compute(list(values), values[:0])))
    for layer, own in zip(layers, values, strict=True):
        prefix = f"{layer} " if len(stack.bands) > 1 else ""
        reach = 0 if whole else _REACH
        low, high = grey_range(own)
        opened = Morphology.of(layer, prefix, reach, list(map(int, disks)))
        thinned = Attributes.of(layer, prefix, reach, high - low, areas, deviations)
        half = 2 * len(disks)
        offered = {
            EXTENDED: opened.outputs[:half],
            DIFFERENTIAL: opened.outputs[half:],
            ATTRIBUTE: thinned.outputs,
        }
        recipes += [opened, thinned]
        names += [name for kind in KINDS if kind in kinds for name in offered[kind]]
    if len(names) > _MOST_BANDS:
        raise LandweaveError(
            f"That would be {len(names)} bands, and the limit is {_MOST_BANDS}: ask for fewer at "
            "once."
        )
    tiles = feature_tiles(stack, Features((), tuple(recipes)).only(names))
    write_rasters(
        job,
        region,
        {"OUTPUT": Bands(names)},
        *tiles,
        job.feedback.stage(0.05, 1),
        _WHOLE if whole else _BLOCK,
    )


def wavelets(job: Job[WaveletsParameters]) -> None:
    require_odd_window(job)
    image, stack = job.params.INPUT, open_image(job)
    region, feedback = job_region(job, stack.grid), job.feedback
    recipe = Wavelets.of(
        [band.label for band in stack.bands], "", 1 if job.params.SEGMENTS else job.params.WINDOW
    )
    energies, size = feature_tiles(stack, Features(recipe.outputs, (recipe,)))
    outputs = {"OUTPUT": Bands(recipe.outputs)}
    if not job.params.SEGMENTS:
        write_rasters(job, region, outputs, energies, size, feedback)
        return
    segments = ClassMap(job.open(job.params.SEGMENTS))
    require_overlap(segments.name, segments.grid, stack.grid, f"“{image.name}”")
    whole, count = Region.select(stack.grid), len(recipe.outputs)
    means = object_means(
        whole,
        segments,
        lambda window: energies(window)["OUTPUT"],
        count,
        job.threads,
        feedback.stage(0, 0.6),
    )
    write_rasters(
        job, region, outputs, lambda window: {"OUTPUT": means(window)}, size, feedback.stage(0.6, 1)
    )


def _sizes(name: str, text: str) -> list[float]:
    texts = items(text)
    if not 0 < len(texts) <= _MOST_SIZES or not all(
        re.fullmatch(r"\d+(\.\d+)?", one) and float(one) for one in texts
    ):
        raise LandweaveError(
            f"{name} cannot be “{text}”: give up to {_MOST_SIZES} numbers above 0, with "
            "commas between them."
        )
    return sorted(set(map(float, texts)))
