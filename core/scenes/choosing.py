"""Choose, among all that a folder holds, the scenes that can be composited together."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from ..raster.source import Raster
from .finding import LeftOut
from .scene import Scene

_SEASONAL = re.compile(r"(year|undated|[A-Z][a-z]{2}(-[A-Z][a-z]{2})?) \S")


def family_of(scene: Scene) -> str:
    """Name the scenes whose bands can be compared with this one's."""
    quantity = scene.channels[0].quantity
    return quantity if quantity in ("radar", "embedding") else "optical"


def comparable(scenes: Sequence[Scene], left_out: LeftOut) -> list[Scene]:
    """Keep the scenes of each family that have the same bands in the same unit."""
    families = defaultdict(list)
    for scene in _preferring(scenes, _is_not_ours, "Landweave made it", left_out):
        families[family_of(scene)].append(scene)
    chosen = []
    for family in families.values():
        kept = _preferring(
            family,
            lambda scene: bool(scene.delivery),
            "it is a plain raster, whose scale may differ from the products'",
            left_out,
        )
        kept = _preferring(
            kept,
            lambda scene: not (scene.product and scene.product.level_1),
            "it is Level-1, which has no surface reflectance",
            left_out,
        )
        if any(channel.scale != 1 for scene in kept for channel in scene.channels):
            kept = _preferring(kept, _has_known_scale, "its scale is unknown", left_out)
        if not kept[0].delivery:
            reason = "its bands are not those of the scenes"
            kept = _preferring(kept, _like_the_usual(kept), reason, left_out)
        chosen += kept
    if len(families) > 1:  # a DEM or a reference beside radar scenes is no optical scene
        reason = "its bands are not those of the scenes"
        chosen = _preferring(chosen, _is_image, reason, left_out)
    return chosen


def _preferring(
    scenes: Sequence[Scene], is_better: Callable[[Scene], bool], reason: str, left_out: LeftOut
) -> list[Scene]:
    """Keep the better scenes, if there are any."""
    better = [scene for scene in scenes if is_better(scene)]
    if better:
        left_out += [(scene.name, reason) for scene in scenes if not is_better(scene)]
    return better or list(scenes)


def is_ours(raster: Raster) -> bool:
    """Tell a raster that Landweave wrote."""
    software = raster.dataset.tags().get("TIFFTAG_SOFTWARE", "")
    is_composite = all(_SEASONAL.match(name or "") for name in raster.dataset.descriptions)
    return software.startswith("Landweave") or is_composite


def _is_not_ours(scene: Scene) -> bool:
    return not is_ours(scene.channels[0].raster)


def _has_known_scale(scene: Scene) -> bool:
    is_scaled = any(channel.scale != 1 for channel in scene.channels)
    return is_scaled or bool(scene.product and (scene.delivery or scene.product.scale != 1))


def _is_image(scene: Scene) -> bool:
    return bool(scene.date or scene.product or len(scene.channels) > 1)


def _like_the_usual(scenes: Sequence[Scene]) -> Callable[[Scene], bool]:
    """A folder often holds a DEM or a reference too. The scenes are what has the most bands."""
    kinds = Counter(frozenset(scene.bands) for scene in scenes)
    usual = max(kinds, key=lambda bands: len(bands) * kinds[bands])
    named = {band for band in usual if not band.startswith("band ")}
    return lambda scene: set(scene.bands) == usual or 2 * len(named & set(scene.bands)) > len(usual)
