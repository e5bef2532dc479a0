"""Features as recipes: each names its inputs and its halo, and computes any window."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from ..arrays import Array, Floats
from .stack import Block


@dataclass(frozen=True)
class Recipe(ABC):
    """Its fields are plain data, and go into the model file as they are."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    bounded: ClassVar[bool] = True
    """Whether nothing beyond the halo would change a value."""

    @property
    def halo(self) -> int:
        """How far from a pixel its inputs matter."""
        return 0

    @abstractmethod
    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterable[Floats]:
        """Each output, in the shape of the inputs. Values within the halo of the edge are void."""


@dataclass(frozen=True)
class Features:
    """The named features, and the recipes, in working order, that may lead to them."""

    names: tuple[str, ...]
    recipes: tuple[Recipe, ...]

    def only(self, names: Iterable[str]) -> Features:
        """Fewer features, without the recipes that they do not need."""
        names = tuple(names)
        needed, kept = set(names), []
        for recipe in reversed(self.recipes):
            if needed.intersection(recipe.outputs):
                needed.update(recipe.inputs)
                kept.append(recipe)
        return Features(names, tuple(reversed(kept)))

    @cached_property
    def halos(self) -> dict[str, int]:
        """How far from a pixel the bands matter, for each output of a recipe."""
        reach: dict[str, int] = {}
        for recipe in self.recipes:
            furthest = recipe.halo + max(reach.get(name, 0) for name in recipe.inputs)
            reach |= dict.fromkeys(recipe.outputs, furthest)
        return reach

    @property
    def halo(self) -> int:
        return max(self.halos.values(), default=0)

    def origins(self) -> list[set[str]]:
        """For each feature, the bands that it derives from."""
        bands: dict[str, set[str]] = {}
        for recipe in self.recipes:
            union = set[str]().union(*(bands.get(name, {name}) for name in recipe.inputs))
            bands |= dict.fromkeys(recipe.outputs, union)
        return [bands.get(name, {name}) for name in self.names]

    def compute(self, block: Block) -> Iterator[tuple[int, Floats]]:
        """Each feature's position and values. Only what a later recipe needs is kept."""
        position = {name: index for index, name in enumerate(self.names)}
        last_use = {name: recipe for recipe in self.recipes for name in recipe.inputs}
        layers = dict(block.layers)
        yield from ((position[name], values) for name, values in layers.items() if name in position)
        for recipe in self.recipes:
            inputs = [
                layers.pop(name) if last_use[name] is recipe else layers[name]
                for name in recipe.inputs
            ]
            for name, values in zip(
                recipe.outputs, recipe.compute(inputs, block.steps), strict=True
            ):
                if name in last_use:
                    layers[name] = values
                if name in position:
                    yield position[name], values
