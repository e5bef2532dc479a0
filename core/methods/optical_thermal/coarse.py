"""Bring an optical and a thermal image to one coarse grid, in register and in few bands."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from affine import Affine

from ...catalogue import Layer
from ...catalogue.objects import SENSORS, THERMAL
from ...errors import LandweaveError
from ...features.bands import Band
from ...features.pixel_sample import PixelSample
from ...features.pixels import feature_tiles
from ...features.recipe import Features, Recipe
from ...features.spectral import Components, component_names
from ...features.stack import Stack
from ...features.wavelets import Wavelets
from ...feedback import Feedback
from ...objects.colours import Colours
from ...objects.merging import Criterion
from ...objects.voting import object_means
from ...objects.writing import write_segments
from ...raster.classmap import ClassMap
from ...raster.grid import project
from ...raster.region import Region
from ...text import move_in_words
from ...work.workspace import Workspace, scratch_raster
from .levels import Levels, coarse_grid
from .registration import find_shift
from .setup import TwoLevelSetup

_MOST_BANDS = 16  # of a sensor; more give way to their principal components
_FEW_THERMAL = 3


@dataclass(frozen=True)
class Sensors:
    optical: Stack
    thermal: Stack
    """On the same grid."""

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


def two_levels(
    sensors: Sensors,
    criterion: Criterion,
    workspace: Workspace,
    feedback: Feedback,
    *,
    align: bool,
    soft_vote: bool,
    stored: TwoLevelSetup | None = None,
    segments_path: Path | None = None,
) -> Levels:
    """Align the thermal image, cut the optical one into objects, and reduce both to few layers.

    The recipes of the reduction are fitted here, unless a model has `stored` them.
    """
    fine, threads, moved = sensors.optical, workspace.threads, ""
    optical, thermal = (stack.entries[0][1] for stack in (fine, sensors.thermal))
    if align and (moved := move_in_words(*_register(sensors, threads, feedback.stage(0, 0.05)))):
        feedback.info(f"“{thermal.name}” is out of register, and was moved {moved}.")
    given, pixels = sensors.coarse(), PixelSample.take(fine, threads, feedback.silent())
    path, step = segments_path or workspace.scratch() / "segments.tif", feedback.stage(0.05, 0.8)
    colours, whole, voters = (
        Colours(fine, pixels),
        Region.select(fine.grid),
        given.grid.metres / fine.grid.metres,
    )
    _, scale = write_segments(workspace, criterion, colours, pixels, whole, path, step, voters)
    segments = ClassMap(workspace.open(Layer(str(path), optical.name)))
    coarse = PixelSample.take(given, threads, feedback.silent())
    if not all(coarse.values(tuple(b.label for b in own)).size for own in given.scenes.values()):
        raise LandweaveError(
            f"“{thermal.name}” has no data where “{optical.name}” has: check their nodata values "
            "and coordinate systems."
        )
    setup = stored or TwoLevelSetup(
        scale, criterion.shape, criterion.compactness, align, soft_vote, *_recipes(given, coarse)
    )
    stack = _reduced(workspace, given, segments, setup, feedback.stage(0.8, 1))
    return Levels(stack, fine, pixels, segments, setup, thermal.name, moved)


def _register(sensors: Sensors, threads: int, feedback: Feedback) -> tuple[float, float]:
    """Move the thermal image if it is clearly off. Gives the metres, east and north."""
    stack = sensors.coarse()
    pixel_sample = PixelSample.take(stack, threads, feedback.stage(0, 0.5))
    grid = stack.grid
    down, across = find_shift(stack, pixel_sample, threads, feedback.stage(0.5, 1))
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
    workspace: Workspace,
    given: Stack,
    segments: ClassMap,
    setup: TwoLevelSetup,
    feedback: Feedback,
) -> Stack:
    """Write each sensor's bands, and its wavelet energy in each object, on the coarse grid."""
    written = partial(scratch_raster, workspace, segments.name, given.grid)
    spectral, textural = ([*own[0], *own[1]] for own in (setup.spectral, setup.energies))
    features = Features((*spectral, *textural), tuple(setup.recipes))
    pixels = written(features.names, *feature_tiles(given, features), feedback.stage(0.1, 0.8))
    means = object_means(
        Region.select(given.grid),
        segments,
        lambda window: pixels.read(window, pixels.bands[len(spectral) :]),
        len(textural),
        workspace.threads,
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
