"""The features that regional mapping derives from its scenes, by family."""

import os
from collections.abc import Collection, Sequence
from itertools import chain, pairwise

from ..catalogue.mapping import INDICES, NEIGHBOURHOOD, PROFILES, TERRAIN, TEXTURE, WAVELETS
from . import terrain
from .bands import Band
from .glcm import MEASURES, STEPS
from .pixel_sample import PixelSample
from .profiles import Attributes, Morphology
from .recipe import Features, Recipe
from .spatial import Mean, Texture, grey_range
from .spectral import Components, Index, component_names, named_indices
from .stack import ELEVATION, Stack
from .wavelets import Wavelets

_WINDOWS = (3, 7, 15, 31)
_MANY_BANDS = 8  # past this, a scene's neighbourhood is described by its principal components
_COMPONENTS = 4
_REACH = 64  # pixels, for which the profiles follow a thing


def derive(stack: Stack, pixel_sample: PixelSample, families: Collection[str]) -> Features:
    """The bands, and every feature of these families that the stack allows."""
    names = [band.label for band in stack.bands if band != ELEVATION]
    scenes = [part for bands in stack.views.values() for part in _parts(bands)]
    prefixes = [
        os.path.commonprefix([b.label for b in bands]).rpartition(" ")[0] or bands[0].file
        for bands in scenes
    ]
    prefixes = [f"{prefix} " for prefix in prefixes] if len(scenes) > 1 else [""]
    if len(set(prefixes)) < len(prefixes):
        prefixes = [f"scene {number} " for number in range(1, len(scenes) + 1)]
    recipes: list[Recipe] = []
    for bands, prefix in zip(scenes, prefixes, strict=True):
        helpers, by_family = _of_scene(bands, prefix, pixel_sample)
        made = {name for r in chain(helpers, *by_family.values()) for name in r.outputs}
        if made.intersection(names):  # an image may already have a band called NDVI
            helpers, by_family = _of_scene(bands, f"{prefix}derived ", pixel_sample)
        recipes += helpers
        for family, members in by_family.items():
            recipes += members
            names += [name for r in members for name in r.outputs if family in families]
    if TERRAIN in families and ELEVATION in stack.bands:
        outputs = tuple(name + " (terrain)" * (name in names) for name in terrain.NAMES)
        recipes.append(terrain.Terrain((ELEVATION.label,), outputs))
        names += outputs
    return Features((), tuple(recipes)).only(names)


def _parts(view: list[Band]) -> list[list[Band]]:
    """Split bands without roles by their gaps, since a feature of them all would have them all."""
    if any(band.role for band in view):
        return [view]
    scenes = dict.fromkeys(band.scene for band in view if band != ELEVATION)
    return [[band for band in view if band.scene == scene] for scene in scenes]


def grey_layer(
    inputs: tuple[str, ...], name: str, pixel_sample: PixelSample
) -> tuple[Components, tuple[float, float]]:
    """The first principal component, and its usual range."""
    values = pixel_sample.values(inputs)
    first, _ = Components.fit(inputs, (name,), values, standardise=False)
    return first, grey_range(next(first.compute(list(values), values[:0])))


def _of_scene(
    bands: Sequence[Band], prefix: str, pixel_sample: PixelSample
) -> tuple[list[Recipe], dict[str, Sequence[Recipe]]]:
    labels = tuple(band.label for band in bands)
    named = named_indices(bands, prefix)
    if "NDVI" in named:
        named.pop("NGRDI", None)  # it stands in for NDVI where there is no near infrared
    indices = list(named.values())
    if not indices and len(labels) <= 2 * _MANY_BANDS:  # no roles: compare neighbouring bands
        indices = [Index((b, a), (f"{b} against {a}",)) for a, b in pairwise(labels)]

    helpers: list[Recipe] = []
    summary = labels
    if len(labels) > _MANY_BANDS:
        summary = component_names(_COMPONENTS, prefix)
        helpers.append(
            Components.fit(labels, summary, pixel_sample.values(labels), standardise=False)[0]
        )
    summary += tuple(index.outputs[0] for index in indices[:_MANY_BANDS])
    means = [Mean((name,), (f"{name}, mean of {w}×{w}",), w) for name in summary for w in _WINDOWS]

    four = tuple(band.label for band in bands if band.role in ("blue", "green", "red", "nir"))
    inputs = four if len(four) == 4 else labels
    first, (low, high) = grey_layer(inputs, f"{prefix}PC1 for texture", pixel_sample)
    measures = tuple(f"{prefix}GLCM {measure}" for measure in MEASURES)
    texture = Texture(first.outputs, measures, 7, 32, low, high, tuple(STEPS))
    grey = first.outputs[0]
    profiles = Morphology.of(grey, prefix, _REACH), Attributes.of(grey, prefix, _REACH, high - low)
    return [*helpers, first], {
        INDICES: indices,
        TEXTURE: [texture],
        NEIGHBOURHOOD: means,
        PROFILES: profiles,
        WAVELETS: [Wavelets.of(labels, prefix, 7)],
    }
