"""Stack images to train a model on, or as a trained model needs them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..arrays import Array
from ..catalogue.mapping import PAPER
from ..errors import LandweaveError
from ..features.bands import Band, Entry, in_standard_order
from ..features.coverage import lacking_shares, split_by_gaps, unseen_scenes
from ..features.matching import match_bands
from ..features.series import with_series
from ..features.stack import ELEVATION, Stack
from ..feedback import Feedback
from ..learn.model import Model
from ..raster.grid import Grid
from ..raster.heights import metres_per_height
from ..raster.region import choose_grid, require_overlap
from ..raster.source import Raster, Source
from ..scenes.describing import Row, describe
from ..scenes.grouping import mosaics
from ..scenes.reading import Reading
from ..scenes.scene import Channel, Scene
from ..scenes.view import Mosaic
from ..text import plural

_PAPER_ROLES = ("blue", "green", "red", "nir")
_NOTABLE_GAP = 0.005  # of the area


@dataclass(frozen=True)
class Images:
    """Bands with their scales, masks and mosaics applied."""

    entries: list[Entry]
    table: list[Row]
    """How the files are read. The first row is the header."""

    @property
    def bands(self) -> list[Band]:
        return [band for band, _, _ in self.entries]

    @property
    def sources(self) -> list[Source]:
        return sources_of(self.entries)


def sources_of(entries: Sequence[Entry]) -> list[Source]:
    """List what the bands are read from, each once."""
    return list(dict.fromkeys(source for _, source, _ in entries))


def grouped_scenes(scenes: list[Scene], name: str) -> tuple[list[list[Scene]], list[Row]]:
    """Group neighbouring tiles, and describe each. `name` is that of the first file."""
    if not scenes:
        raise LandweaveError(f"No band of “{name}” is left to use: check BANDS.")
    groups = mosaics(scenes)
    rows = [
        describe(tile, f"tile of scene {number}" if len(tiles) > 1 else f"scene {number}")
        for number, tiles in enumerate(groups, 1)
        for tile in tiles
    ]
    return groups, rows


def heights_in_metres(
    dem: Raster, grid: Grid, feedback: Feedback, *, as_stored: bool = False
) -> Source:
    """Convert the heights of an elevation model, which must overlap the grid."""
    require_overlap(dem.name, dem.grid, grid, "the images")
    metres = 1 if as_stored else metres_per_height(dem, feedback)
    if metres == 1:
        return dem
    heights = Scene(dem.name, (Channel(dem, 1, "elevation", scale=metres),))
    return Mosaic([heights], ["elevation"])


def stack_to_train(
    images: Images,
    grid: Grid,
    dem: Source | None,
    recipe: str | None,
    threads: int,
    feedback: Feedback,
) -> Stack:
    """Stack the bands that a recipe learns from, with the gaps of long series filled."""
    entries = in_standard_order(images.entries)
    if recipe == PAPER:
        entries = [entry for entry in entries if entry[0].role in _PAPER_ROLES]
        if {band.role for band, _, _ in entries} != set(_PAPER_ROLES):
            raise LandweaveError(
                "The paper's recipe needs blue, green, red and nir bands: name them in BANDS."
            )
    if dem:
        entries.append((ELEVATION, dem, 1))
    by_gaps = split_by_gaps(Stack(grid, entries), threads, feedback.silent())
    entries = with_series(by_gaps.entries)
    if series := dict.fromkeys(band.series for band, _, _ in entries if band.series):
        feedback.info(
            f"Gaps in the series of {', '.join(series)} are filled from the dates before and after."
        )
    return Stack(grid, entries, images.table)


def without_unseen_scenes(
    stack: Stack, rows: Array, cols: Array, labels: Array, threads: int, feedback: Feedback
) -> Stack:
    """Leave out the scenes of which the samples teach nothing, so that none maps a pixel.

    Also say where the others have gaps.
    """
    unseen = unseen_scenes(stack, rows, cols, labels, threads, feedback.silent())
    for scene in unseen:
        bands = stack.scenes[scene]
        feedback.warn(
            f"Left out: {_named(bands)}, as no samples of two classes lie where “{bands[0].file}” "
            "is clear. What no other image covers is not mapped: add samples there."
        )
    kept = [entry for entry in stack.entries if entry[0].scene not in unseen]
    stack = Stack(stack.grid, kept, stack.table) if unseen else stack
    for scene, share in lacking_shares(stack, threads, feedback.silent()).items():
        if share > _NOTABLE_GAP:
            feedback.warn(
                f"About {share:.0%} of the area lacks {_named(stack.scenes[scene])}, and is mapped "
                "from the other inputs."
            )
    return stack


def _named(bands: Sequence[Band]) -> str:
    more = f" and {plural(len(bands) - 1, 'more band')}" if len(bands) > 1 else ""
    return f"“{bands[0].label}”{more}"


def reading_for(model: Model, reading: Reading) -> Reading:
    """Adapt a reading, so that it gives values as the model learnt them."""
    return replace(reading, format_1=_is_format_1(model))


def _is_format_1(model: Model) -> bool:
    return next(band for band in model.bands if band != ELEVATION).quantity is None


def entries_for(model: Model, images: Images, feedback: Feedback) -> list[Entry]:
    """Find the bands that a model was trained on, in its order and under its names."""
    needed = [band for band in model.bands if band != ELEVATION]
    positions = match_bands(needed, images.bands, feedback)
    return [(band, *images.entries[at][1:]) for band, at in zip(needed, positions, strict=True)]


def elevation_for(model: Model, dem: Raster | None, grid: Grid, feedback: Feedback) -> list[Entry]:
    """Give the band of elevation, if there is one and the model was trained with it."""
    if not dem:
        return []
    if ELEVATION not in model.bands:
        feedback.warn("The model was trained without an elevation model, so DEM is not used.")
        return []
    return [(ELEVATION, heights_in_metres(dem, grid, feedback, as_stored=_is_format_1(model)), 1)]


def grid_for(
    model: Model,
    images: list[Source],
    grid: Grid,
    crs: str | None,
    feedback: Feedback,
    *,
    fixed: bool,
) -> Grid:
    """Bring a grid to the model's pixel size, unless the user has `fixed` it.

    Windows are counted in pixels, so they keep their meaning only at the trained size.
    """
    ratio = model.metres / grid.metres
    if not model.features.halo or 0.75 < ratio < 1.33:
        return grid
    sizes = f"The model was trained on pixels of {model.metres:.3g} m, not {grid.metres:.3g} m"
    if fixed:
        feedback.warn(f"{sizes}, so its texture and neighbourhoods will not fit well.")
        return grid
    feedback.info(f"{sizes}, so the images are resampled to its size.")
    return choose_grid(images, crs, ratio * abs(grid.transform.determinant) ** 0.5)
