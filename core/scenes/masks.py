"""Find each scene's cloud mask, and the rule by which it is read."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..errors import LandweaveError
from ..raster.source import Raster
from ..text import plural
from .finding import File
from .names import day_in, folder_of, stem_of, without_band
from .products import MASK_RULES, MaskRule, rule_named
from .scene import CloudMask, Scene

_NONZERO = MASK_RULES["Zero is clear"]
_WORDS = "|".join(rule.words for rule in MASK_RULES.values() if rule.words)
_MASK_WORD = re.compile(rf"(?<![a-z])({_WORDS})(?![a-z])")

type Open = Callable[[File], Raster | None]


class MaskFiles:
    """Files that may be masks, by what their names share with a scene's."""

    def __init__(
        self,
        files: Sequence[File],
        open_file: Open,
        scenes: Sequence[Scene],
        *,
        anywhere: bool = False,
    ) -> None:
        """Unless `anywhere`, a mask must lie with its scene."""
        self._open, self._anywhere = open_file, anywhere
        self._scenes_in = Counter(folder_of(scene.channels[0].raster.layer) for scene in scenes)
        self._by_key: dict[tuple[object, ...], list[File]] = defaultdict(list)
        order = [*MASK_RULES.values(), None]
        for file in sorted(files, key=lambda file: order.index(rule_named(stem_of(file.layer)))):
            for key in _keys(stem_of(file.layer), folder_of(file.layer)):
                self._by_key[key].append(file)

    def of(self, scene: Scene) -> Raster | None:
        """Find the mask with a scene's name, or else its numbers, or else its date."""
        layer = scene.channels[0].raster.layer
        stem, folder = stem_of(layer), folder_of(layer)
        keys = [*_keys(without_band(stem), folder), ("day", scene.date)]
        if self._scenes_in[folder] == 1:  # then a mask that is called just cloud.tif is its own
            keys.append(("folder", folder))
        for file in (file for key in keys for file in self._by_key.get(key, ())):
            mask = self._open(file) if self._anywhere or _belongs(file, stem, folder) else None
            if mask and has_mask_shape(mask) and _covers(mask, scene):
                return mask
        return None


def _keys(stem: str, folder: str) -> Iterator[tuple[object, ...]]:
    rest = without_band(_MASK_WORD.sub("", stem.lower()))
    words = re.findall(r"[a-z]+|\d+", rest)
    yield ("words", *words) if words else ("folder", folder)
    if numbers := re.findall(r"\d+", rest):
        yield "numbers", *numbers
    if day := day_in(stem):
        if time := re.search(r"\d{8}[t_-]\d{6}(_\d\d)?(_[\da-f]{4}(?![\da-z]))?", stem.lower()):
            yield "time", time[0]
        yield "day", day


def _belongs(mask: File, stem: str, folder: str) -> bool:
    """Tell a scene's cloud mask from that of another folder, or from a mask of forest, say."""
    own, name = folder_of(mask.layer), stem_of(mask.layer).lower()
    is_sibling = mask.in_mask_folder and own == folder.rpartition("/")[0]
    if own != folder and not is_sibling and mask.found:
        return False
    if any(word[0] != "mask" for word in _MASK_WORD.finditer(name)):
        return True
    words = set(re.findall("[a-z]+", _MASK_WORD.sub("", name)))
    has_name = bool(re.search(r"[a-z\d]", _MASK_WORD.sub("", name)))  # mask.tif is a study area
    return has_name and words <= set(re.findall("[a-z]+", stem.lower()))


def _covers(mask: Raster, scene: Scene) -> bool:
    grid = scene.grid
    return mask.grid == grid or mask.grid.footprint_in(grid).size > 0.9 * grid.window.size


def has_mask_shape(raster: Raster) -> bool:
    """Tell a mask from an image with a name such as cloud_free."""
    rule = rule_named(stem_of(raster.layer))
    return len(raster.bands) == 1 or bool(rule and rule.bands)


def given_masks(scenes: Sequence[Scene], masks: dict[File, Raster]) -> list[Raster | None]:
    """Pair the user's masks with the scenes by name, or else in order."""
    paired = list(map(MaskFiles(list(masks), masks.get, scenes, anywhere=True).of, scenes))
    if set(paired) >= set(masks.values()):
        return paired
    if len(masks) != len(scenes):
        raise LandweaveError(
            f"CLOUD_MASKS has {plural(len(masks), 'mask')} for {plural(len(scenes), 'scene')}: "
            "give one for each, in the same order, or put each scene's date into its mask's name."
        )
    for scene, mask in zip(scenes, masks.values(), strict=True):
        if not mask.grid.footprint_in(scene.grid).size:
            raise LandweaveError(
                f"The cloud mask “{mask.name}” does not overlap “{scene.name}”: check the order of "
                "CLOUD_MASKS."
            )
    return list(masks.values())


def masked(scene: Scene, mask: Raster, band: int | None, rule: MaskRule | None) -> Scene:
    """Give a scene a mask: a file, or a `band` of one. Without a `rule`, it is inferred."""
    rule = rule or _rule_of(scene, mask, band)
    bands = tuple(rule.bands) if len(mask.bands) >= len(rule.bands) > 0 else (band or 1,)
    return replace(scene, mask=CloudMask(mask, bands, rule))


def _rule_of(scene: Scene, mask: Raster, band: int | None) -> MaskRule:
    described = mask.dataset.descriptions[(band or 1) - 1] or ""
    rule = rule_named(described if band else f"{stem_of(mask.layer)} {described}") or _NONZERO
    if scene.product and scene.product.mask and rule.name == "Fmask":
        return MASK_RULES[scene.product.mask]
    if rule.name != "Fmask" and not (rule is _NONZERO and mask.dataset.driver == "HFA"):
        return rule
    # Three programs call their masks Fmask, each with its own codes. python-fmask's is cloud.img.
    codes = set(mask.sample(band or 1).tolist()) - {255}
    nodata = mask.dataset.nodata
    if rule is _NONZERO:
        is_python = 0 not in codes and 1 in codes and max(codes) in (2, 3, 4, 5)
    elif max(codes, default=0) > 5:
        return MASK_RULES["HLS Fmask"]
    else:
        is_python = 5 in codes or (0 not in codes and nodata != 255)
    return MASK_RULES["python-fmask"] if is_python else rule
