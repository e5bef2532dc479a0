"""The features that regional mapping derives from its scenes, by family."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ..catalogue.mapping import (
    COMPONENTS,
    INDICES,
    NEIGHBOURHOOD,
    PROFILES,
    SEASON,
    TERRAIN,
    TEXTURE,
    WAVELETS,
)
from . import radar, terrain
from .bands import Band
from .glcm import MEASURES, STEPS
from .pixel_sample import PixelSample
from .profiles import Attributes, Morphology
from .recipe import Features, Recipe
from .season import Season
from .series import LEAST_DATES, day_of
from .spatial import Deviation, Mean, Texture, grey_range
from .spectral import Components, Index, component_names, named_indices
from .stack import ELEVATION, Stack
from .wavelets import Wavelets

_MEAN_WINDOWS, _DEVIATION_WINDOWS = (3, 7, 15, 31), (3, 7)
_MOST_COMPARED = 16  # bands without roles, of which neighbours make an index
_COMPONENTS = 10
_WHOLE = 0.9  # of the pixels have every scene, for the scenes to be summed up together
_REACH = 64  # pixels, for which the profiles follow a thing

type _Made = tuple[str | None, Recipe]
"""A recipe and its family. One of no family only leads to others."""


class _Scene(NamedTuple):
    bands: Sequence[Band]
    prefix: str
    indices: dict[str, Recipe]


def derive(stack: Stack, pixel_sample: PixelSample, families: Collection[str]) -> Features:
    """List the bands, and every feature of these families that the stack allows."""
    names = [band.label for band in stack.bands if band != ELEVATION]
    made = list(_recipes(stack, pixel_sample, families, ""))
    if any(name in names for _, recipe in made for name in recipe.outputs):
        # A band may be called NDVI.
        made = list(_recipes(stack, pixel_sample, families, "derived "))
    recipes = [recipe for _, recipe in made]
    names += [name for family, recipe in made if family in families for name in recipe.outputs]
    if TERRAIN in families and ELEVATION in stack.bands:
        outputs = tuple(f"{name} (terrain)" if name in names else name for name in terrain.NAMES)
        recipes.append(terrain.Terrain((ELEVATION.label,), outputs))
        names += outputs
    return Features((), tuple(recipes)).only(names)


def grey_layer(
    inputs: tuple[str, ...], name: str, pixel_sample: PixelSample
) -> tuple[Components, tuple[float, float]]:
    """Fit the first principal component, and find its usual range."""
    values = pixel_sample.values(inputs)
    first, _ = Components.fit(inputs, (name,), values, standardise=False)
    return first, grey_range(next(first.compute(list(values), values[:0])))


def _recipes(
    stack: Stack, pixel_sample: PixelSample, families: Collection[str], mark: str
) -> Iterator[_Made]:
    """Make the recipes that these families may need, in working order, named with the `mark`."""
    decibels = radar.in_decibels(stack.bands, pixel_sample)
    yield from ((None, recipe) for recipe in decibels.values())
    layer, layers = {band.label: band.label for band in stack.bands}, dict(pixel_sample.layers)
    for label, recipe in decibels.items():
        layer[label] = recipe.outputs[0]
        layers[layer[label]] = next(recipe.compute([layers[label]], layers[label][:0]))
    pixel_sample = replace(pixel_sample, layers=layers)

    parts = [part for bands in stack.views.values() for part in _parts(bands)]
    scenes = [
        _Scene(bands, prefix + mark, _indices(bands, layer, prefix + mark))
        for bands, prefix in zip(parts, _prefixes(parts), strict=True)
    ]
    for scene in scenes:
        yield from ((INDICES, index) for index in scene.indices.values())
        if {TEXTURE, PROFILES, WAVELETS} & set(families):
            yield from _structure(scene, layer, pixel_sample)
    yield from ((SEASON, season) for season in _seasons(scenes, layer, mark))
    if not {COMPONENTS, NEIGHBOURHOOD} & set(families):
        return

    every = [band for scene in scenes for band in scene.bands]
    has_all = np.logical_and.reduce([np.isfinite(layers[band.label]) for band in every])
    if len(scenes) > 1 and has_all.mean() >= _WHOLE:
        yield from _summary(_Scene(every, mark, {}), 6, 0, layer, pixel_sample)
    else:
        components, indices = (4, 3) if len(scenes) == 1 else (3, 0)
        for scene in scenes:
            yield from _summary(scene, components, indices, layer, pixel_sample)


def _parts(view: list[Band]) -> list[list[Band]]:
    """Split bands without roles by their gaps, since a feature of them all would have them all."""
    if any(band.role or band.quantity == "radar" for band in view):
        return [view]
    scenes = dict.fromkeys(band.scene for band in view if band != ELEVATION)
    return [[band for band in view if band.scene == scene] for scene in scenes]


def _prefixes(scenes: Sequence[Sequence[Band]]) -> list[str]:
    if len(scenes) == 1:
        return [""]
    prefixes = [
        os.path.commonprefix([b.label for b in bands]).rpartition(" ")[0] or bands[0].file
        for bands in scenes
    ]
    if len(set(prefixes)) < len(prefixes):
        prefixes = [f"scene {number}" for number in range(1, len(scenes) + 1)]
    return [f"{prefix} " for prefix in prefixes]


def _indices(bands: Sequence[Band], layer: dict[str, str], prefix: str) -> dict[str, Recipe]:
    named: dict[str, Recipe] = {**named_indices(bands, prefix)}
    if "NDVI" in named:
        named.pop("NGRDI", None)  # it stands in for NDVI where there is no near infrared
    # Decibels and embeddings change sign, so a normalised difference of them is noise.
    plain = [band.label for band in bands if band.quantity not in ("radar", "embedding")]
    if not named and len(plain) <= _MOST_COMPARED:
        named = {
            f"{b} against {a}": Index((b, a), (f"{b} against {a}",)) for a, b in pairwise(plain)
        }
    return named | radar.cross_ratios([b for b in bands if b.quantity == "radar"], layer, prefix)


def _structure(scene: _Scene, layer: dict[str, str], pixel_sample: PixelSample) -> Iterator[_Made]:
    bands, prefix, _ = scene
    labels = tuple(layer[band.label] for band in bands)
    four = tuple(band.label for band in bands if band.role in ("blue", "green", "red", "nir"))
    inputs = four if len(four) == 4 else labels
    first, (low, high) = grey_layer(inputs, f"{prefix}PC1 for texture", pixel_sample)
    grey, measures = first.outputs[0], tuple(f"{prefix}GLCM {measure}" for measure in MEASURES)
    yield None, first
    yield TEXTURE, Texture(first.outputs, measures, 7, 32, low, high, tuple(STEPS))
    yield PROFILES, Morphology.of(grey, prefix, _REACH)
    yield PROFILES, Attributes.of(grey, prefix, _REACH, high - low)
    yield WAVELETS, Wavelets.of(labels, prefix, 7)


def _seasons(scenes: Sequence[_Scene], layer: dict[str, str], mark: str) -> list[Season]:
    """Describe the course of each series, and of each index of series."""
    dated = defaultdict(list)
    for bands, _, indices in scenes:
        in_series = {layer[band.label]: band for band in bands if band.series}
        for name, band in in_series.items():
            dated[f"{band.series}"].append((day_of(band), name))
        for name, index in indices.items():
            if in_series.keys() >= set(index.inputs):
                dated[name].append((day_of(in_series[index.inputs[0]]), index.outputs[0]))
    return [Season.of(mark + name, own) for name, own in dated.items() if len(own) >= LEAST_DATES]


def _summary(
    scene: _Scene, components: int, indices: int, layer: dict[str, str], pixel_sample: PixelSample
) -> Iterator[_Made]:
    """Make principal components, and neighbourhoods of so many of them and of the indices."""
    labels = tuple(layer[band.label] for band in scene.bands if band.quantity != "class")
    if not labels:
        return
    names = component_names(min(len(labels), _COMPONENTS), scene.prefix)
    one_unit = all(band.quantity == "embedding" for band in scene.bands)
    values = pixel_sample.values(labels)
    yield COMPONENTS, Components.fit(labels, names, values, standardise=not one_unit)[0]
    own = [index.outputs[0] for index in scene.indices.values()]
    for name in chain(names[:components], own[:indices]):
        for size in _MEAN_WINDOWS:
            yield NEIGHBOURHOOD, Mean((name,), (f"{name}, mean of {size}×{size}",), size)
    for name in names[:3]:
        for size in _DEVIATION_WINDOWS:
            yield NEIGHBOURHOOD, Deviation((name,), (f"{name}, deviation in {size}×{size}",), size)
