"""Sort files by their names: bands of one scene, masks, and what else comes with a product."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from ..raster.source import Raster, UnreadableError
from .finding import File
from .masks import has_mask_shape
from .names import band_id, folder_of, public_path, stem_of, without_band
from .products import NOT_MEASUREMENT, rule_named

_QUALITY_FILE = re.compile(rf"[._]({NOT_MEASUREMENT.pattern})(_\d0m)?$")


class Sorting:
    """`images` and `masks` are in the order of the files. A product's pictures are in neither."""

    def __init__(
        self, files: Sequence[File], open_file: Callable[[File], Raster], *, format_1: bool
    ) -> None:
        self._open, self._format_1 = open_file, format_1
        self._deliveries = defaultdict(set)
        for file in files:
            if file.delivery:
                self._deliveries[folder_of(file.layer)].add(file.delivery)
        self._bands_held = {_band_key(file) for file in files if file.product}
        self.images: list[File] = []
        self.masks: list[File] = []
        for file in files:
            if file.product or (format_1 and not file.found):
                if not self._is_extra_band(file):
                    self.images.append(file)
            elif self._is_mask(file):
                self.masks.append(file)
            elif not self._is_picture_or_quality(file):
                self.images.append(file)
        if not self.images:
            self.images, self.masks = self.masks, []

    def came_with_product(self, file: File) -> bool:
        path = str(public_path(file.layer)).lower()
        return any(name in path for name in self._deliveries[folder_of(file.layer)])

    def _is_mask(self, file: File) -> bool:
        if file.in_mask_folder and self.came_with_product(file):
            return True
        if not (rule_named(stem_of(file.layer)) or (file.found and file.in_mask_folder)):
            return False
        try:
            return self.came_with_product(file) or has_mask_shape(self._open(file))
        except UnreadableError:
            return True

    def _is_picture_or_quality(self, file: File) -> bool:
        is_quality = _QUALITY_FILE.search(stem_of(file.layer).lower())
        return bool(file.found or is_quality) and self.came_with_product(file)

    def _is_extra_band(self, file: File) -> bool:
        """Tell a band that is left out of a whole product, such as that of cirrus."""
        *scene, band = _band_key(file)
        if not (file.found and file.product and band in file.product.sensor.extra):
            return False
        if self._format_1 and not file.metadata:
            return False
        for first, *stand_ins in file.product.sensor.roles.values():
            if band in stand_ins:
                return (*scene, first) in self._bands_held
        return True


def band_files(
    files: Sequence[File],
    open_file: Callable[[File], Raster],
    unreadable: Callable[[str, UnreadableError], None],
) -> list[list[File]]:
    """Group the files that differ only in the band that they name.

    A group with a file that cannot be read is left out.
    """
    groups: dict[object, dict[str, File]] = defaultdict(dict)
    broken = set()
    for at, file in enumerate(files):
        *scene, band = _band_key(file)
        key = tuple(scene)
        is_repeated = band in groups.get(key, ())
        if is_repeated and file.product and file.found:
            continue  # the same band in coarser pixels, or with fewer corrections
        try:
            is_single = len(open_file(file).bands) == 1
        except UnreadableError as error:
            unreadable(file.layer.name, error)
            broken.add(key)
        else:
            groups[key if is_single and not is_repeated else at][band] = file
    return [list(group.values()) for key, group in groups.items() if key not in broken]


def _band_key(file: File) -> tuple[str, ...]:
    stem = stem_of(file.layer)
    return folder_of(file.layer), without_band(stem), band_id(stem)
