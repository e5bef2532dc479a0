"""A job's images as one stack: named files as they are, and folders as their composite."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...arrays import Array
from ...catalogue import Layer
from ...catalogue.mapping import PAPER, TERRAIN
from ...errors import LandweaveError
from ...features.bands import Band, Entry, in_standard_order, stack_entries
from ...features.coverage import lacking_shares, split_by_gaps, unseen_scenes
from ...features.matching import match_bands
from ...features.series import with_series
from ...features.stack import ELEVATION, Stack
from ...feedback import Feedback
from ...learn.model import Model
from ...raster.grid import Grid
from ...raster.heights import metres_per_height
from ...raster.region import choose_grid, require_overlap
from ...raster.source import Source
from ...scenes.describing import HEADER, Row, log_rows
from ...scenes.finding import is_collection
from ...scenes.reading import Reading
from ...scenes.scene import Channel, Scene
from ...scenes.view import Mosaic
from ..job import Job
from ..parameters import (
    ComponentsParameters,
    IndicesParameters,
    Parameters,
    ProfilesParameters,
    SegmentParameters,
    Stacked,
    TextureParameters,
    WaveletsParameters,
)
from .common import job_grid
from .scenes import reading_of, stacked_scenes

_PAPER_ROLES = ("blue", "green", "red", "nir")
_NOTABLE_GAP = 0.005  # of the area
_THERMAL_NAME = re.compile("therm|temperat|(?<![a-z])(lst|tirs?|lwir)(?![a-z])")
_OPTICAL_NAME = re.compile("optic|ortho|visible|(?<![a-z])(rgbn?|vis|vnir)(?![a-z])")
_MOST_OPTICAL_BANDS = 13  # a thermal image with more is hyperspectral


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
        return _sources(self.entries)


def _sources(entries: Sequence[Entry]) -> list[Source]:
    return list(dict.fromkeys(source for _, source, _ in entries))


def read_images(
    job: Job[Parameters],
    layers: Sequence[Layer],
    feedback: Feedback,
    *,
    masks: bool = True,
    reading: Reading | None = None,
) -> Images:
    """Read images as the job's parameters say, and log how.

    Without `masks`, they are a second input, for which those parameters are not meant.
    """
    reading = reading or reading_of(job)
    if not masks:
        reading = Reading(mask_rule=reading.mask_rule, format_1=reading.format_1)
    collections = [layer for layer in layers if is_collection(layer)]
    named = [layer for layer in layers if layer not in collections]
    of_collections, of_named = reading.split(bool(collections), bool(named))
    groups, table = [], [HEADER]
    if collections:
        from ..compositing import write_composite

        path = job.scratch() / "composite.tif"
        outputs = {"OUTPUT": path}
        table += write_composite(job, collections, of_collections, outputs, feedback, whole=True)
        groups += stacked_scenes(job, [Layer(str(path), collections[0].name)], Reading())[0]
    if named:
        more, rows = stacked_scenes(job, named, of_named)
        log_rows(rows, feedback)
        groups, table = groups + more, table + rows
    entries = stack_entries(groups)
    if collections and named:  # the composite's bands come first
        entries = [
            (replace(b, position=n), source, at) for n, (b, source, at) in enumerate(entries)
        ]
    return Images(entries, table)


def open_image(
    job: Job[
        ProfilesParameters
        | WaveletsParameters
        | SegmentParameters
        | IndicesParameters
        | ComponentsParameters
        | TextureParameters
    ],
    band: int | None = None,
) -> Stack:
    """Stack a step's INPUT, or one band of it, in the file's own order."""
    layer = job.params.INPUT
    images = read_images(job, [layer], job.feedback.silent())
    entries = sorted(images.entries, key=lambda entry: entry[0].position)
    if band:
        numbers = sorted({own.number for own in images.bands})
        if band not in numbers:
            raise LandweaveError(
                f"“{layer.name}” has no band {band} with measurements: choose one from "
                f"{numbers[0]} to {numbers[-1]}."
            )
        entries = [entry for entry in entries if entry[0].number == band][:1]
    return Stack(job_grid(job, images.sources), entries, images.table)


def require_optical_and_thermal(optical: Images, thermal: Images) -> None:
    """Refuse images that are evidently each in the other's place."""

    def heat(images: Images) -> int:
        """Give 1 for thermal and -1 for optical, by the bands' quantities or else the names."""
        quantities = {band.quantity for band in images.bands}
        if len(told := quantities & {"thermal", "reflectance"}) == 1:
            return 1 if "thermal" in told else -1
        names = " ".join(source.name for source in images.sources).lower()
        return bool(_THERMAL_NAME.search(names)) - bool(_OPTICAL_NAME.search(names))

    counts = [max(band.of for band in images.bands) for images in (optical, thermal)]
    by_count = len(optical.bands) == counts[0] == 1 and 3 <= counts[1] <= _MOST_OPTICAL_BANDS
    if heat(optical) > heat(thermal) or (heat(optical) == heat(thermal) == 0 and by_count):
        raise LandweaveError(
            f"By their bands and names, “{optical.sources[0].name}” is the thermal image and "
            f"“{thermal.sources[0].name}” the optical one: swap OPTICAL and THERMAL, or name the "
            "optical bands in BANDS."
        )


def given_scenes(job: Job[Stacked]) -> list[Layer]:
    """List the folders and archives among a job's images."""
    return [layer for layer in _given(job) if is_collection(layer)]


def _given(job: Job[Stacked]) -> list[Layer]:
    layers = [*filter(None, [job.params.SCENES]), *(job.params.IMAGES)]
    if not layers:
        raise LandweaveError("There is nothing to map: give IMAGES, or a folder of SCENES.")
    return layers


def open_dem(job: Job[Parameters], layer: Layer, grid: Grid, *, as_stored: bool = False) -> Source:
    """Open DEM with its heights in metres."""
    dem = job.open(layer)
    require_overlap(dem.name, dem.grid, grid, "the images")
    metres = 1 if as_stored else metres_per_height(dem, job.feedback)
    if metres == 1:
        return dem
    heights = Scene(dem.name, (Channel(dem, 1, "elevation", scale=metres),))
    return Mosaic([heights], ["elevation"])


def open_stack(job: Job[Stacked], feedback: Feedback) -> Stack:
    """Stack the images that a model is to be trained on."""
    images = read_images(job, _given(job), feedback)
    held = in_standard_order(images.entries)
    if job.params.RECIPE == PAPER:
        held = [entry for entry in held if entry[0].role in _PAPER_ROLES]
        if {band.role for band, _, _ in held} != set(_PAPER_ROLES):
            raise LandweaveError(
                "The paper's recipe needs blue, green, red and nir bands: name them in BANDS."
            )
    grid = job_grid(job, images.sources)
    if job.algorithm.id == "mapregion" and not any(band.role for band in images.bands):
        feedback.info("No band has a known role. Name them in BANDS to get NDVI and the like.")
    if job.params.DEM and TERRAIN in (job.params.FEATURES or [TERRAIN]):
        held.append((ELEVATION, open_dem(job, job.params.DEM, grid), 1))
    held = with_series(split_by_gaps(Stack(grid, held), job.threads, feedback.silent()).entries)
    if series := dict.fromkeys(band.series for band, _, _ in held if band.series):
        feedback.info(
            f"Gaps in the series of {', '.join(series)} are filled from the dates before and after."
        )
    return Stack(grid, held, images.table)


def without_unseen(
    job: Job[Parameters], stack: Stack, rows: Array, cols: Array, labels: Array
) -> Stack:
    """Leave out the scenes of which the samples teach nothing, so that none maps a pixel.

    Also say where the others have gaps.
    """
    unseen = unseen_scenes(stack, rows, cols, labels, job.threads, job.feedback.silent())
    for scene in unseen:
        bands = stack.scenes[scene]
        job.feedback.warn(
            f"Left out: {_named(bands)}, as no samples of two classes lie where “{bands[0].file}” "
            "is clear. What no other image covers is not mapped: add samples there."
        )
    kept = [entry for entry in stack.entries if entry[0].scene not in unseen]
    stack = Stack(stack.grid, kept, stack.table) if unseen else stack
    for scene, share in lacking_shares(stack, job.threads, job.feedback.silent()).items():
        if share > _NOTABLE_GAP:
            job.feedback.warn(
                f"About {share:.0%} of the area lacks {_named(stack.scenes[scene])}, and is mapped "
                "from the other inputs."
            )
    return stack


def _named(bands: Sequence[Band]) -> str:
    more = f" and {len(bands) - 1} more bands" if len(bands) > 1 else ""
    return f"“{bands[0].label}”{more}"


def open_stack_for(job: Job[Stacked], model: Model, feedback: Feedback) -> Stack:
    """Stack the bands that a model was trained on."""
    needed = [band for band in model.bands if band != ELEVATION]
    reading = replace(reading_of(job), format_1=needed[0].quantity is None)
    images = read_images(job, _given(job), feedback, reading=reading)
    found = match_bands(needed, images.bands, job.feedback)
    held = [(band, *images.entries[at][1:]) for band, at in zip(needed, found, strict=True)]
    grid = _model_grid(job, model, _sources(held))
    if job.params.DEM and ELEVATION in model.bands:
        held.append((ELEVATION, open_dem(job, job.params.DEM, grid, as_stored=reading.format_1), 1))
    elif job.params.DEM:
        job.feedback.warn("The model was trained without an elevation model, so DEM is not used.")
    return Stack(grid, held, images.table)


def _model_grid(job: Job[Parameters], model: Model, images: list[Source]) -> Grid:
    """Windows are counted in pixels, so they keep their meaning only at the trained size."""
    grid = job_grid(job, images)
    ratio = model.metres / grid.metres
    if not model.features.halo or 0.75 < ratio < 1.33:
        return grid
    sizes = f"The model was trained on pixels of {model.metres:.3g} m, not {grid.metres:.3g} m"
    if job.params.RESOLUTION or job.params.SNAP_TO:
        job.feedback.warn(f"{sizes}, so its texture and neighbourhoods will not fit well.")
        return grid
    job.feedback.info(f"{sizes}, so the images are resampled to its size.")
    return choose_grid(images, job.params.CRS, ratio * abs(grid.transform.determinant) ** 0.5)
