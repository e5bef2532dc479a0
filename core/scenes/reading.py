"""The one step that decides how images are read: product, date, bands, scale and mask."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from ..catalogue import Layer
from ..catalogue.images import AS_STORED, AUTOMATIC, NO_MASKS
from ..errors import LandweaveError
from ..raster.source import Raster, UnreadableError
from ..text import plural
from .channels import channels_of, in_product_order, parts_of, split_off_quality, with_roles
from .choosing import comparable
from .fill import with_collar, with_true_zeros
from .finding import File, LeftOut, find_files, masks_beside
from .grouping import joined, with_layers_joined
from .masks import MaskFiles, given_masks, masked
from .names import date_in, day_in, public_path, stem_of
from .products import MASK_RULES, PRODUCTS, product_of_bands
from .roles import ToldBands
from .scaling import scaled
from .scene import Channel, Scene
from .sorting import Sorting, band_files

_DATE_TAG = re.compile("^date(time)?$|acqui|sensing|start_time", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """What the user says about the images. All else is inferred."""

    bands: str | None = None
    masks: Sequence[Layer] = ()
    mask_rule: str = AUTOMATIC
    product: str = AUTOMATIC
    dates: Sequence[str | None] = ()
    rescale: tuple[float, float] | None = None
    format_1: bool = False
    """Whether values must be as a model of format 1 learnt them: converted and masked only in
    folders and archives, and converted only where a product has its metadata."""

    def split(self, collections: bool, files: bool) -> tuple[Reading, Reading]:
        """Share it between folders and named files. Where both are given, BANDS is for the
        folders' scenes, and masks and dates are for the files."""
        return (
            replace(self, masks=(), dates=()) if files else self,
            replace(self, bands=None) if collections else self,
        )


def read_scenes(
    given: Sequence[Layer],
    reading: Reading,
    open_raster: Callable[[Layer], Raster],
    ignored: Sequence[Path] = (),
    *,
    composite: bool = False,
) -> tuple[list[Scene], LeftOut]:
    """Find the scenes in files, folders and archives, in the order in which they were given.

    For a `composite`, what cannot be read or does not go with the other scenes is left out.
    """
    reader = _Reader(reading, open_raster, composite=composite)
    masks = {Path(public_path(layer)) for layer in reading.masks}
    unwanted = {path.resolve() for path in ignored}
    files = [
        file
        for file in find_files(given, reader.left_out)
        if Path(public_path(file.layer)) not in masks
        and not (unwanted and file.found and Path(file.layer.path).resolve() in unwanted)
    ]
    return reader.read(files), list(dict.fromkeys(reader.left_out))


class _Reader:
    def __init__(
        self, reading: Reading, open_raster: Callable[[Layer], Raster], *, composite: bool
    ) -> None:
        self._reading, self._open_raster, self._composite = reading, open_raster, composite
        self._rule = MASK_RULES.get(reading.mask_rule)
        self._told = ToldBands(reading.bands, dash_keeps=reading.format_1)
        self.left_out: LeftOut = []

    def read(self, files: Sequence[File]) -> list[Scene]:
        reading = self._reading
        sorting = Sorting(files, self._open, format_1=reading.format_1)
        scenes = self._scenes(sorting.images)
        masks = sorting.masks
        looks_for_masks = not reading.masks and reading.mask_rule != NO_MASKS
        if looks_for_masks and not reading.format_1:
            masks = masks + masks_beside([file for file in files if not file.found])
        paired = self._paired(scenes, masks)
        taken = {mask.layer for _, mask in paired if mask}
        spare = [f for f in sorting.masks if not (f.layer in taken or sorting.came_with_product(f))]
        # A layer that the user named and that is no scene's mask, such as of water, is a band.
        if bands := {file for file in spare if not file.found}:
            images = bands.union(sorting.images)
            scenes = self._scenes([file for file in files if file in images])
            paired = self._paired(scenes, [file for file in masks if file not in bands])
        if reading.masks:
            if len(reading.masks) == 1 and not self._composite:  # of band files without names
                scenes = with_layers_joined(scenes)
            own = {File(layer): self._open_raster(layer) for layer in reading.masks}
            paired = list(zip(scenes, given_masks(scenes, own), strict=True))
        elif looks_for_masks:
            reason = "it seems to be a mask, but of no scene by its name or date"
            self.left_out += [(file.layer.name, reason) for file in spare if file.found]
            paired = [(scene, None if scene.mask else mask) for scene, mask in paired]
        else:
            paired = [(replace(scene, mask=None), None) for scene in scenes]
        scenes = [masked(s, mask, None, self._rule) if mask else s for s, mask in paired]
        if not self._composite:
            scenes = with_layers_joined(scenes)
        elif looks_for_masks:
            scenes = self._whole(scenes)
        return self._with_fill(scenes)

    def _open(self, file: File) -> Raster:
        return self._open_raster(file.layer)

    def _unreadable(self, name: str, error: UnreadableError) -> None:
        if not self._composite:
            raise error
        self.left_out.append((name, str(error).rstrip(".")))

    def _paired(self, scenes: list[Scene], masks: list[File]) -> list[tuple[Scene, Raster | None]]:
        """Give each scene its mask file. One whose mask is damaged is not used."""
        if self._reading.masks or self._reading.mask_rule == NO_MASKS:
            masks = [file for file in masks if not file.found]
        candidates, paired = MaskFiles(masks, self._open, scenes), []
        for scene in scenes:
            try:
                paired.append((scene, candidates.of(scene)))
            except UnreadableError as error:
                cause = f"{error} To do without this cloud mask, set MASK_RULE to “{NO_MASKS}”."
                self._unreadable(scene.name, UnreadableError(cause))
        return paired

    def _whole(self, scenes: list[Scene]) -> list[Scene]:
        """Leave out a product that has lost its mask, if others can do without its clouds."""
        lacking = [scene for scene in scenes if scene.has_metadata and not scene.mask]
        if len(lacking) == len(scenes):
            return scenes
        self.left_out += [(s.name, "its cloud mask is missing: download it again") for s in lacking]
        return [scene for scene in scenes if scene.mask or not scene.has_metadata]

    def _scenes(self, files: Sequence[File]) -> list[Scene]:
        groups = band_files(files, self._open, self._unreadable)
        scenes, seen = [], set()
        for group, channels in zip(groups, self._channels(files, groups), strict=True):
            try:
                parts = list(self._scenes_of(group[0], channels))
            except UnreadableError as error:
                self._unreadable(group[0].layer.name, error)
                continue
            for scene in parts:  # an archive often lies beside its unpacked copy
                same = scene.delivery, scene.name, scene.grid.transform
                if not (scene.delivery and group[0].found and same in seen):
                    scenes.append(scene)
                seen.add(same)
        scenes = self._told.without_unwanted(joined(scenes))
        return self._dated(comparable(scenes, self.left_out) if self._composite else scenes)

    def _with_fill(self, scenes: list[Scene]) -> list[Scene]:
        if self._reading.format_1 or self._reading.product == AS_STORED:
            return scenes
        return [s if s.delivery else with_collar(with_true_zeros(s)) for s in scenes]

    def _channels(self, files: Sequence[File], groups: list[list[File]]) -> list[list[Channel]]:
        """List each group's bands, numbered in the order of the files, and apply BANDS to them."""
        used, positions = {file for group in groups for file in group}, count()
        channels = {
            file: [
                replace(channel, position=next(positions))
                for channel in channels_of(self._open(file), palettes=not self._reading.format_1)
            ]
            for file in files
            if file in used
        }
        self._told.assign([own for file, own in channels.items() if not file.found], named=True)
        for group in groups:
            if group[0].found and not group[0].product:
                self._told.assign([channels[file] for file in group], named=False)
        return [[channel for file in group for channel in channels[file]] for group in groups]

    def _scenes_of(self, file: File, channels: list[Channel]) -> Iterator[Scene]:
        """Make a scene of band files or of one file, or several of a file with several dates."""
        reading, raster = self._reading, self._open(file)
        tag = raster.dataset.tags().get("PRODUCT_TYPE")
        is_as_stored = reading.format_1 and not file.found
        is_one_file = len(channels) == len(raster.bands) > 1
        parts = (
            parts_of(channels, rename=not reading.format_1) if is_one_file else [(None, channels)]
        )
        for day, part in parts:
            names = [channel.name or "" for channel in part]
            product = PRODUCTS.get(reading.product) or file.product
            product = product or product_of_bands(stem_of(file.layer), names, tag)
            bands, mask = with_roles(part, product), None
            if is_one_file and not is_as_stored:
                bands, mask = split_off_quality(bands)
            if not (bands := self._told.applied(bands)):
                continue
            if file.product and file.found:
                bands = in_product_order(bands, file.product)
                if file.metadata and not set(file.product.needs) <= {band.role for band in bands}:
                    raise UnreadableError("some of its band files are missing: download it again")
            taken = day or _date_of(raster, file.delivery)
            scene = Scene(file.layer.name, tuple(bands), taken, None, product, file.delivery)
            scene = self._converted(replace(scene, has_metadata=bool(file.metadata)), file)
            yield masked(scene, mask.raster, mask.number, self._rule) if mask else scene

    def _converted(self, scene: Scene, file: File) -> Scene:
        reading = self._reading
        if reading.format_1 and not (file.found and file.metadata):
            return replace(scene, delivery=None)
        if reading.product != AS_STORED:
            scene = scaled(scene, file.metadata)
        if not reading.rescale:
            return scene
        scale, offset = reading.rescale
        channels = (
            channel
            if channel.quantity == "thermal"
            else replace(channel, scale=scale, offset=offset)
            for channel in scene.channels
        )
        return replace(scene, channels=tuple(channels), notes=("by RESCALE",))

    def _dated(self, scenes: list[Scene]) -> list[Scene]:
        dates = self._reading.dates
        if not dates:
            return scenes
        if len(dates) != len(scenes):
            names = ", ".join(scene.name for scene in scenes[:3])
            raise LandweaveError(
                f"DATES has {plural(len(dates), 'date')} for "
                f"{plural(len(scenes), 'scene or tile', 'scenes or tiles')}: give one for "
                f"each, in their order, which starts with {names}."
            )
        return joined([replace(s, date=day) for s, day in zip(scenes, dates, strict=True)])


def _date_of(raster: Raster, delivery: str | None) -> str | None:
    tags = [value for key, value in raster.dataset.tags().items() if _DATE_TAG.search(key)]
    path = public_path(raster.layer)
    stem = stem_of(raster.layer)
    days = [day for text in (delivery or "", *tags, stem) if (day := day_in(text))]
    rough, of_folder = date_in(stem), day_in(path.parent.name)
    return next(iter(days), of_folder if (of_folder or "").startswith(rough or "") else rough)
