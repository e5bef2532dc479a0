"""Bring an optical and a thermal image to one coarse grid, in register and in few bands."""

from dataclasses import replace
from functools import partial

import numpy as np
from affine import Affine

from ..catalogue.objects import OPTICAL, SENSORS, THERMAL
from ..errors import LandweaveError
from ..features.bands import Band
from ..features.recipe import Features, Recipe
from ..features.spectral import Components, component_names
from ..features.stack import Stack
from ..features.survey import Survey
from ..features.wavelets import Wavelets
from ..feedback import Feedback
from ..job import Job
from ..raster.classmap import ClassMap
from ..raster.grid import Grid, project
from ..raster.region import Region
from ..raster.source import Raster
from ..sensors.levels import coarse_grid
from ..sensors.members import Offer
from ..sensors.registration import find_shift
from .common import scratch_raster
from .features import feature_tiles
from .structures import object_means

_MOST_BANDS = 16  # of a sensor; more give way to their principal components
_COMPONENTS, _PAPER_COMPONENTS = 6, 3  # of the thermal image, in joint classifiers

type _Names = dict[str, list[str]]


def register(
    job: Job, fine: Grid, optical: Raster, thermal: Raster, feedback: Feedback
) -> tuple[float, float]:
    """Move the thermal image if it is clearly off. Gives the metres, east and north."""
    stack = _both(fine, optical, thermal)
    survey = Survey.take(stack, job.threads, feedback.stage(0, 0.5))
    grid = stack.grid
    down, across = find_shift(stack, survey, job.threads, feedback.stage(0.5, 1))
    rows, cols = np.array(
        [[grid.height / 2 + down, grid.height / 2], [grid.width / 2 + across, grid.width / 2]]
    )
    x, y = project(*grid.xy(rows, cols), grid.crs, thermal.grid.crs)
    moved = Affine.translation(x[1] - x[0], y[1] - y[0]) @ thermal.grid.transform
    thermal.grid = replace(thermal.grid, transform=moved)
    steps = grid.steps[:, grid.height // 2]
    return -across * steps[0], down * steps[1]


def reduce(
    job: Job,
    optical: Raster,
    thermal: Raster,
    segments: ClassMap,
    feedback: Feedback,
    *,
    paper: bool,
) -> tuple[Stack, Offer]:
    """Each sensor's bands, and its wavelet energy in each object, are written once on the coarse
    grid."""
    given = _both(segments.grid, optical, thermal)
    survey = Survey.take(given, job.threads, feedback.stage(0, 0.1))
    if not all(survey.values(tuple(b.label for b in own)).size for own in given.scenes.values()):
        raise LandweaveError(
            f"“{thermal.name}” has no data where “{optical.name}” has: check their nodata values "
            "and coordinate systems."
        )
    recipes, bands, energies = _recipes(given, survey)
    written = partial(scratch_raster, job, optical.name, given.grid)
    spectral, textural = (
        [name for own in names.values() for name in own] for names in (bands, energies)
    )
    features = Features((*spectral, *textural), tuple(recipes))
    pixels = written(features.names, *feature_tiles(given, features), feedback.stage(0.1, 0.8))
    means = object_means(
        job,
        Region.select(given.grid),
        segments,
        lambda box: pixels.read(box, pixels.bands[len(spectral) :]),
        len(textural),
        feedback.stage(0.8, 0.9),
    )
    objects = written(
        textural,
        lambda box: {"OUTPUT": np.nan_to_num(np.log(means(box) + 1e-12))},
        200,
        feedback.stage(0.9, 1),
    )

    held = [
        (_band(optical, name, int(name in bands[THERMAL])), pixels, n)
        for n, name in enumerate(spectral, 1)
    ]
    held += [
        (_band(optical, name, int(name in energies[THERMAL])), objects, n)
        for n, name in enumerate(textural, 1)
    ]
    stack = Stack(given.grid, held)
    components = bands[THERMAL][: _PAPER_COMPONENTS if paper else _COMPONENTS]
    return stack, Offer.of(
        Survey.take(stack, job.threads, feedback.stage(1, 1)), bands, components, energies
    )


def _recipes(given: Stack, survey: Survey) -> tuple[list[Recipe], _Names, _Names]:
    """With the names of each sensor's bands or components, and of its wavelet energies."""
    recipes, bands, energies = list[Recipe](), {}, {}
    for sensor, own in zip(SENSORS, given.scenes.values(), strict=True):
        labels = names = tuple(band.label for band in own)
        if len(labels) > (_PAPER_COMPONENTS if sensor == THERMAL else _MOST_BANDS):
            names = component_names(min(len(labels), _MOST_BANDS), f"{sensor.lower()} ")
            values = survey.values(labels)
            recipes.append(Components.fit(labels, names, values, standardise=False)[0])
        recipes.append(Wavelets.of(labels, f"{sensor.lower()} ", 1))
        bands[sensor], energies[sensor] = list(names), list(recipes[-1].outputs)
    return recipes, bands, energies


def _both(fine: Grid, optical: Raster, thermal: Raster) -> Stack:
    held = [
        (_band(raster, f"{sensor.lower()} band {number}", scene), raster, number)
        for scene, (sensor, raster) in enumerate(((OPTICAL, optical), (THERMAL, thermal)))
        for number in raster.bands
    ]
    return Stack(coarse_grid(fine, thermal.grid), held)


def _band(raster: Raster, label: str, scene: int) -> Band:
    return Band(raster.name, 1, 1, None, scene=scene, label=label)
