"""Bring an optical and a thermal image to one coarse grid, in register and in few bands."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from affine import Affine

from ..catalogue import Layer
from ..catalogue.objects import SENSORS, THERMAL
from ..errors import LandweaveError
from ..features.bands import Band
from ..features.matching import match_bands
from ..features.pixel_sample import PixelSample
from ..features.recipe import Features, Recipe
from ..features.spectral import Components, component_names
from ..features.stack import Stack
from ..features.wavelets import Wavelets
from ..feedback import Feedback
from ..learn.model import Model
from ..methods.optical_thermal.levels import Levels, coarse_grid
from ..methods.optical_thermal.method import PRESETS
from ..methods.optical_thermal.registration import find_shift
from ..methods.optical_thermal.setup import TwoLevelSetup
from ..objects.colours import Colours
from ..raster.classmap import ClassMap
from ..raster.grid import project
from ..raster.region import Region, require_overlap
from .features import feature_tiles
from .job import Job
from .segmenting import write_segments
from .shared.common import in_words, job_grid, scratch_raster
from .shared.images import read_images, require_optical_and_thermal
from .structures import object_means

_MOST_BANDS = 16  # of a sensor; more give way to their principal components
_FEW_THERMAL = 3


@dataclass(frozen=True)
class Sensors:
    optical: Stack
    thermal: Stack
    """On the same grid."""

    @classmethod
    def open(cls, job: Job, optical: Layer, thermal: Layer, model: Model | None = None) -> Self:
        """Open both images, with all their bands or those that a model was trained on."""
        quiet = job.feedback.silent()
        images = read_images(job, [optical], quiet), read_images(job, [thermal], quiet, masks=False)
        require_optical_and_thermal(*images)
        first, second = (own.sources[0] for own in images)
        require_overlap(second.name, second.grid, first.grid, f"“{first.name}”")
        grid, stacks = job_grid(job, images[0].sources), []
        for sensor, own in enumerate(images):
            entries = own.entries
            if model:
                needed = [band for band in model.bands if band.scene == sensor]
                entries = [entries[at] for at in match_bands(needed, own.bands, job.feedback)]
            stacks.append(Stack(grid, entries, own.table))
        return cls(*stacks)

    @property
    def bands(self) -> tuple[Band, ...]:
        stacks = enumerate((self.optical, self.thermal))
        return tuple(replace(band, scene=n) for n, stack in stacks for band in stack.bands)

    def coarse(self) -> Stack:
        """Stack both on the thermal image's pixels, under labels that a model can keep."""
        entries = [
            (_band(source.name, f"{SENSORS[scene].lower()} band {n}", scene), source, number)
            for scene, stack in enumerate((self.optical, self.thermal))
            for n, (_, source, number) in enumerate(stack.entries, 1)
        ]
        return Stack(coarse_grid(self.optical.grid, entries[-1][1].grid), entries)


def open_levels(
    job: Job, sensors: Sensors, setup: TwoLevelSetup | None, feedback: Feedback
) -> tuple[Levels, PixelSample, str]:
    """Align, segment and reduce the images, as a model's `setup` says or else as the job does.

    Also gives a survey of the optical image, and how the thermal one was moved.
    """
    fine, grid, moved = sensors.optical, sensors.optical.grid, ""
    optical, thermal = (stack.entries[0][1] for stack in (fine, sensors.thermal))
    if setup:
        own = {
            "SCALE": setup.scale,
            "SHAPE": setup.shape,
            "COMPACTNESS": setup.compactness,
            "ALIGN": setup.align,
        }
        job = replace(job, inputs={**job.inputs, **own})
    if job["ALIGN"] and (moved := in_words(*_register(job, sensors, feedback.stage(0, 0.05)))):
        feedback.info(f"“{thermal.name}” is out of register, and was moved {moved}.")
    pixel_sample = PixelSample.take(fine, job.threads, feedback.silent())
    path = job.draft("SEGMENTS") if job["SEGMENTS"] else job.outputs.scratch() / "segments.tif"
    given = sensors.coarse()
    voters = given.grid.metres / grid.metres
    cut = write_segments(
        job,
        Colours(fine, pixel_sample),
        pixel_sample,
        Region.select(grid),
        path,
        feedback.stage(0.05, 0.8),
        voters,
    )
    segments = ClassMap(job.open(Layer(str(path), optical.name)))
    coarse = PixelSample.take(given, job.threads, feedback.silent())
    if not all(coarse.values(tuple(b.label for b in own)).size for own in given.scenes.values()):
        raise LandweaveError(
            f"“{thermal.name}” has no data where “{optical.name}” has: check their nodata values "
            "and coordinate systems."
        )
    setup = setup or TwoLevelSetup(
        cut["SCALE_USED"],
        job["SHAPE"],
        job["COMPACTNESS"],
        job["ALIGN"],
        PRESETS[job["RECIPE"]].soft_vote,
        given.grid.metres,
        *_recipes(given, coarse),
    )
    stack = _reduced(job, given, segments, setup, feedback.stage(0.8, 1))
    return Levels(stack, fine, segments, setup, thermal.name), pixel_sample, moved


def _register(job: Job, sensors: Sensors, feedback: Feedback) -> tuple[float, float]:
    """Move the thermal image if it is clearly off. Gives the metres, east and north."""
    stack = sensors.coarse()
    pixel_sample = PixelSample.take(stack, job.threads, feedback.stage(0, 0.5))
    grid = stack.grid
    down, across = find_shift(stack, pixel_sample, job.threads, feedback.stage(0.5, 1))
    rows, cols = np.array(
        [[grid.height / 2 + down, grid.height / 2], [grid.width / 2 + across, grid.width / 2]]
    )
    for thermal in {source for _, source, _ in sensors.thermal.entries}:
        x, y = project(*grid.xy(rows, cols), grid.crs, thermal.grid.crs)
        moved = Affine.translation(x[1] - x[0], y[1] - y[0]) @ thermal.grid.transform
        thermal.grid = replace(thermal.grid, transform=moved)
    steps = grid.steps[:, grid.height // 2]
    return -across * steps[0], down * steps[1]


def _reduced(
    job: Job,
    given: Stack,
    segments: ClassMap,
    setup: TwoLevelSetup,
    feedback: Feedback,
) -> Stack:
    """Write each sensor's bands, and its wavelet energy in each object, on the coarse grid."""
    written = partial(scratch_raster, job, segments.name, given.grid)
    spectral, textural = ([*own[0], *own[1]] for own in (setup.spectral, setup.energies))
    features = Features((*spectral, *textural), tuple(setup.recipes))
    pixels = written(features.names, *feature_tiles(given, features), feedback.stage(0.1, 0.8))
    means = object_means(
        job,
        Region.select(given.grid),
        segments,
        lambda window: pixels.read(window, pixels.bands[len(spectral) :]),
        len(textural),
        feedback.stage(0.8, 0.9),
    )
    objects = written(
        textural,
        lambda window: {"OUTPUT": np.nan_to_num(np.log(means(window) + 1e-12))},
        200,
        feedback.stage(0.9, 1),
    )

    held = [
        (_band(segments.name, name, int(name in setup.spectral[1])), pixels, n)
        for n, name in enumerate(spectral, 1)
    ]
    held += [
        (_band(segments.name, name, int(name in setup.energies[1])), objects, n)
        for n, name in enumerate(textural, 1)
    ]
    return Stack(given.grid, held)


def _recipes(
    given: Stack, pixel_sample: PixelSample
) -> tuple[list[Recipe], list[list[str]], list[list[str]]]:
    """Fit the recipes, and name each sensor's bands or components, and its wavelet energies."""
    recipes, bands, energies = list[Recipe](), [], []
    for sensor, own in zip(SENSORS, given.scenes.values(), strict=True):
        labels = names = tuple(band.label for band in own)
        if len(labels) > (_FEW_THERMAL if sensor == THERMAL else _MOST_BANDS):
            names = component_names(min(len(labels), _MOST_BANDS), f"{sensor.lower()} ")
            values = pixel_sample.values(labels)
            recipes.append(Components.fit(labels, names, values, standardise=False)[0])
        recipes.append(Wavelets.of(labels, f"{sensor.lower()} ", 1))
        bands.append(list(names))
        energies.append(list(recipes[-1].outputs))
    return recipes, bands, energies


def _band(file: str, label: str, scene: int) -> Band:
    return Band(file, 1, 1, None, scene=scene, label=label)
