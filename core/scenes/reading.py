"""The one step that decides how images are read: product, date, bands, scale and mask."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from pathlib import Path

import numpy as np

from ..catalogue import Layer
from ..catalogue.images import AS_STORED, AUTOMATIC, NO_MASKS
from ..errors import LandweaveError
from ..raster.collar import find_collar
from ..raster.source import Raster, UnreadableError
from .channels import (
    LEAVE_OUT,
    NO_ROLE,
    channels_of,
    is_called,
    parse_bands,
    quantity_of,
    spread_roles,
    with_roles,
    with_true_zeros,
)
from .finding import File, LeftOut, find_files, masks_beside
from .grouping import joined
from .masks import MaskFiles, given_masks, has_mask_shape, masked
from .names import band_id, date_in, day_in, folder_of, public_path, stem_of, without_band
from .products import (
    MASK_RULES,
    NOT_MEASUREMENT,
    PRODUCTS,
    Product,
    product_of_bands,
    product_of_file,
    rule_named,
)
from .scaling import scaled
from .scene import Channel, Scene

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
    lenient: bool = False,
) -> tuple[list[Scene], LeftOut]:
    """Find the scenes in files, folders and archives, in the order in which they were given.

    If `lenient`, what cannot be read is left out, and costs no other scene.
    """
    reader = _Reader(reading, open_raster, lenient=lenient)
    files = find_files(given, reader.left_out)
    unwanted = {path.resolve() for path in ignored}
    if unwanted:
        files = [f for f in files if not (f.found and Path(f.layer.path).resolve() in unwanted)]
    return reader.read(files), reader.left_out


class _Reader:
    def __init__(
        self, reading: Reading, open_raster: Callable[[Layer], Raster], *, lenient: bool
    ) -> None:
        self.reading, self._open_raster, self._lenient = reading, open_raster, lenient
        self.left_out: LeftOut = []
        self._rule = MASK_RULES.get(reading.mask_rule)
        self._deliveries: dict[str, set[str]] = defaultdict(set)
        self._roles, self._unwanted = parse_bands(reading.bands)

    def read(self, files: Sequence[File]) -> list[Scene]:
        images, masks = self._sorted_out(files)
        scenes = self._scenes(images)
        candidates = MaskFiles(self._mask_candidates(files, masks), self._open_mask)
        paired = candidates.pair(scenes)
        taken = {mask.layer for mask in paired if mask}
        spare = [file for file in masks if file.layer not in taken]
        # A layer that the user named and that is no scene's mask, such as of water, is a band.
        if bands := [file for file in spare if not file.found and not self._is_extra(file)]:
            scenes = self._scenes(list(filter({*images, *bands}.__contains__, files)))
            self.left_out[:] = dict.fromkeys(self.left_out)
            paired = MaskFiles(
                [f for f in candidates.files if f not in bands], self._open_mask
            ).pair(scenes)
        if self.reading.mask_rule == NO_MASKS:
            return [replace(scene, mask=None) for scene in scenes]
        if self.reading.masks:
            own = {File(layer): self._open_raster(layer) for layer in self.reading.masks}
            paired = given_masks(scenes, own)
        else:
            paired = [None if s.mask else mask for s, mask in zip(scenes, paired, strict=True)]
            self.left_out += [
                (file.layer.name, "it seems to be a mask, but of no scene by its name or date")
                for file in spare
                if file.found and not self._is_extra(file)
            ]
        return [
            masked(scene, mask, None, self._rule) if mask else scene
            for scene, mask in zip(scenes, paired, strict=True)
        ]

    def _open(self, file: File) -> Raster:
        return self._open_raster(file.layer)

    def _open_mask(self, file: File) -> Raster:
        try:
            return self._open(file)
        except UnreadableError as error:
            raise LandweaveError(
                f"{str(error).rstrip('.')}. It is taken for a cloud mask: to do without, set "
                f"MASK_RULE to “{NO_MASKS}”."
            ) from None

    def _is_as_stored(self, file: File) -> bool:
        return self.reading.format_1 and not file.found

    def _mask_candidates(self, files: Sequence[File], masks: list[File]) -> list[File]:
        if self.reading.masks or self.reading.mask_rule == NO_MASKS:
            return [file for file in masks if not file.found]
        named = [file for file in files if not file.found and not self._is_as_stored(file)]
        return masks + masks_beside(named)

    def _sorted_out(self, files: Sequence[File]) -> tuple[list[File], list[File]]:
        """Tell images from masks, and drop the pictures and quality layers of products."""
        delivered = {file: product_of_file(str(public_path(file.layer))) for file in files}
        for file, found in delivered.items():
            if found and found[1]:
                self._deliveries[folder_of(file.layer)].add(found[1])
        given_as_masks = set(map(public_path, self.reading.masks))
        images, masks = [], []
        for file in (file for file in files if public_path(file.layer) not in given_as_masks):
            stem, is_extra = stem_of(file.layer), self._is_extra(file)
            is_called_mask = rule_named(stem) or (file.in_mask_folder and (file.found or is_extra))
            if delivered[file] or self._is_as_stored(file):
                images.append(file)
            elif is_called_mask and (is_extra or self._could_be_mask(file)):
                masks.append(file)
            elif not (is_extra and (file.found or self._is_quality_layer(stem))):
                images.append(file)
        return (images, masks) if images else (masks, [])

    def _is_extra(self, file: File) -> bool:
        """Tell a file that came with a product's bands."""
        path = str(public_path(file.layer)).lower()
        return any(name in path for name in self._deliveries[folder_of(file.layer)])

    @staticmethod
    def _is_quality_layer(stem: str) -> bool:
        return bool(re.search(rf"[._]({NOT_MEASUREMENT.pattern})(_\d0m)?$", stem.lower()))

    def _could_be_mask(self, file: File) -> bool:
        try:
            return has_mask_shape(self._open(file))
        except UnreadableError:
            return True

    def _scenes(self, files: Sequence[File]) -> list[Scene]:
        groups = self._band_files(files)
        positions = count()
        channels = {
            file: [
                replace(channel, position=next(positions))
                for channel in channels_of(self._open(file), palettes=not self.reading.format_1)
            ]
            for file in filter({f for group in groups for f in group}.__contains__, files)
        }
        told = self._told_roles(groups, channels)
        scenes, seen = [], set()
        for group in groups:
            try:
                parts = list(self._scenes_of(group, [c for f in group for c in channels[f]], told))
            except UnreadableError as error:
                self._leave_out(group[0], error)
                continue
            for scene in parts:  # an archive often lies beside its unpacked copy
                same = scene.delivery, scene.name, str(scene.grid.transform)
                if not (scene.delivery and group[0].found and same in seen):
                    scenes.append(scene)
                seen.add(same)
        return self._without_unwanted(self._dated(joined(scenes)))

    def _leave_out(self, file: File, error: LandweaveError) -> None:
        if not self._lenient:
            raise error
        self.left_out.append((file.layer.name, str(error).rstrip(".")))

    def _band_files(self, files: Sequence[File]) -> list[list[File]]:
        """Group the files that differ only in the band that they name."""
        groups: dict[object, dict[str, File]] = defaultdict(dict)
        broken, held = set(), set(map(_band_key, files))
        for at, file in enumerate(files):
            stem = stem_of(file.layer)
            key: object = folder_of(file.layer), without_band(stem)
            product, _ = product_of_file(str(public_path(file.layer))) or (None, None)
            if product and self._is_extra_band(file, product, held):
                continue
            if product and file.found and band_id(stem) in groups.get(key, ()):
                continue  # the same band in coarser pixels, or with fewer corrections
            try:
                is_single = len(self._open(file).bands) == 1
            except UnreadableError as error:
                self._leave_out(file, error)
                broken.add(key)
                continue
            if not is_single or band_id(stem) in groups.get(key, ()):
                key = at
            groups[key][band_id(stem)] = file
        return [list(group.values()) for key, group in groups.items() if key not in broken]

    def _is_extra_band(self, file: File, product: Product, held: set[tuple[str, ...]]) -> bool:
        """Tell a band that is left out of a whole product, such as that of cirrus."""
        *scene, band = _band_key(file)
        if not file.found or band not in product.sensor.extra:
            return False
        if self.reading.format_1 and not file.metadata:
            return False
        for first, *stand_ins in product.sensor.roles.values():
            if band in stand_ins:
                return (*scene, first) in held
        return True

    def _told_roles(
        self, groups: list[list[File]], channels: dict[File, list[Channel]]
    ) -> dict[int, str]:
        """Find what BANDS says of each band, by its position."""
        if not self._roles:
            return {}
        named = [file for file in channels if not file.found]
        plain = [
            group
            for group in groups
            if group[0].found and not product_of_file(str(public_path(group[0].layer)))
        ]
        told = {}
        for files in filter(None, [named, *plain]):
            counts = [len(channels[file]) for file in files]
            if files[0].found and sum(counts) < len(self._roles):  # such as a DEM in the folder
                continue
            roles = spread_roles(self._roles, counts, files[0].layer.name)
            told |= zip((c.position for f in files for c in channels[f]), roles, strict=True)
        return told

    def _scenes_of(
        self, files: list[File], channels: list[Channel], told: dict[int, str]
    ) -> Iterator[Scene]:
        """Make a scene of band files or of one file, or several of a file with several dates."""
        file = files[0]
        product, delivery = product_of_file(str(public_path(file.layer))) or (None, None)
        tag = self._open(file).dataset.tags().get("PRODUCT_TYPE")
        for day, part in _parts(channels) if len(files) == 1 else [(None, channels)]:
            names = [
                re.sub(r"^.*\d{8}.*?_(?=[a-z]+[\w]*$)", "", (c.name or "").lower()) for c in part
            ]
            own = PRODUCTS.get(self.reading.product) or product
            own = own or product_of_bands(stem_of(file.layer), names, tag)
            bands = with_roles(part, own)
            mask = None
            if not self._is_as_stored(file) and len(bands) > 1:
                mask, bands = _split_off_quality(bands, names)
            bands = [self._told(channel, told.get(channel.position)) for channel in bands]
            bands = [channel for channel in bands if channel.role != LEAVE_OUT]
            if not bands:
                continue
            if product and file.found:
                bands.sort(key=_in_order_of(product))
                self._require_whole(file, product, bands)
            taken = day or _date_of(self._open(file), delivery)
            scene = Scene(file.layer.name, tuple(bands), taken, None, own, delivery)
            scene = self._converted(scene, file)
            yield masked(scene, mask.raster, mask.number, self._rule) if mask else scene

    def _told(self, channel: Channel, role: str | None) -> Channel:
        if role is None:
            return channel
        if role == NO_ROLE or (role == LEAVE_OUT and self.reading.format_1):
            return replace(channel, role=None)
        return replace(channel, role=role, quantity=quantity_of(role) or channel.quantity)

    @staticmethod
    def _require_whole(file: File, product: Product, bands: list[Channel]) -> None:
        if file.metadata and not set(product.needs) <= {channel.role for channel in bands}:
            raise UnreadableError("some of its band files are missing: download it again")

    def _converted(self, scene: Scene, file: File) -> Scene:
        reading = self.reading
        if reading.format_1 and not (file.found and file.metadata):
            return replace(scene, delivery=None)
        if reading.product != AS_STORED:
            scene = scaled(scene, file.metadata)
        channels = list(scene.channels)
        if reading.rescale:
            scale, offset = reading.rescale
            channels = [
                replace(c, scale=scale, offset=offset) if c.quantity != "thermal" else c
                for c in channels
            ]
            scene = replace(scene, notes=("the scale is that of RESCALE",))
        if scene.delivery or reading.product == AS_STORED:
            return replace(scene, channels=tuple(channels))
        return _with_collar(replace(scene, channels=tuple(with_true_zeros(channels))))

    def _dated(self, scenes: list[Scene]) -> list[Scene]:
        dates = self.reading.dates
        if dates and len(dates) != len(scenes):
            raise LandweaveError(
                f"DATES has {len(dates)} dates for {len(scenes)} scenes: give one for each, in the "
                "order that “Inspect images” shows without DATES."
            )
        if not dates:
            return scenes
        return joined([replace(s, date=day) for s, day in zip(scenes, dates, strict=True)])

    def _without_unwanted(self, scenes: list[Scene]) -> list[Scene]:
        known = {n for s in scenes for c in s.channels for n in is_called(c, self._unwanted)}
        if scenes and (unknown := self._unwanted - known):
            raise LandweaveError(
                f"BANDS leaves out “{min(unknown)}”, but no band has that name: “{scenes[0].name}” "
                f"has {', '.join(scenes[0].bands)}."
            )
        kept = (
            replace(s, channels=tuple(c for c in s.channels if not is_called(c, self._unwanted)))
            for s in scenes
        )
        return [scene for scene in kept if scene.channels]


def _band_key(file: File) -> tuple[str, ...]:
    stem = stem_of(file.layer)
    return folder_of(file.layer), without_band(stem), band_id(stem)


def _parts(channels: list[Channel]) -> list[tuple[str | None, list[Channel]]]:
    """Split a file's bands by the dates or seasons in their names."""
    names = [channel.name or "" for channel in channels]
    days = [day_in(name) for name in names]
    if all(days):
        by_day = defaultdict(list)
        for day, channel in zip(days, channels, strict=True):
            by_day[day].append(channel)
        return list(by_day.items())
    prefixes, _, rests = zip(*(name.partition(" ") for name in names), strict=True)
    sizes = Counter(prefixes)
    if all(rests) and len(sizes) > 1 and rests == rests[: sizes[prefixes[0]]] * len(sizes):
        runs = groupby(channels, lambda channel: (channel.name or "").partition(" ")[0])
        return [(None, list(run)) for _, run in runs]
    return [(None, channels)]


def _split_off_quality(
    channels: list[Channel], names: list[str]
) -> tuple[Channel | None, list[Channel]]:
    """Give the best of a file's mask bands, and the bands that are measurements."""
    rules = [
        next((r for r in MASK_RULES.values() if r.words and re.fullmatch(r.words, name)), None)
        for name in names
    ]
    pairs = list(zip(channels, rules, names, strict=True))
    masks = [c for rule in MASK_RULES.values() for c, own, _ in pairs if own is rule]
    kept = [c for c, rule, name in pairs if not rule and not NOT_MEASUREMENT.fullmatch(name)]
    return next(iter(masks), None), kept


def _in_order_of(product: Product) -> Callable[[Channel], int]:
    roles = list(product.sensor.roles)
    return lambda channel: roles.index(channel.role) if channel.role in roles else len(roles)


def _date_of(raster: Raster, delivery: str | None) -> str | None:
    tags = [value for key, value in raster.dataset.tags().items() if _DATE_TAG.search(key)]
    path = public_path(raster.layer)
    stem = stem_of(raster.layer)
    days = [day for text in (delivery or "", *tags, stem) if (day := day_in(text))]
    rough, of_folder = date_in(stem), day_in(path.parent.name)
    return next(iter(days), of_folder if (of_folder or "").startswith(rough or "") else rough)


def _with_collar(scene: Scene) -> Scene:
    """Find the fill that band files share, as it would be found in one file of them all."""
    first, *others = rasters = scene.rasters
    if not others or any(r.grid != first.grid or r.declares_nodata for r in rasters):
        return scene
    collar = find_collar(
        lambda box, shape: np.array([r.read_stored(box, 1, shape)[0] for r in rasters]),
        first.grid.box,
        first.dataset.dtypes[0],
        len(rasters),
        lossy=first.is_lossy,
    )
    return replace(scene, collar=collar)
