"""The features of both sensors on the coarse grid, and which classifiers get which."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..catalogue.objects import (
    DMP,
    EAP,
    EMP,
    GLCM,
    JOINT,
    OPTICAL,
    SENSORS,
    SPATIAL,
    SPECTRAL,
    THERMAL,
    WAVELETS,
)
from ..features.families import grey_layer
from ..features.glcm import MEASURES, STEPS
from ..features.profiles import Attributes, Morphology
from ..features.recipe import Features, Recipe
from ..features.spatial import Texture
from ..features.survey import Survey

_WINDOWS = (3, 5, 7, 9)
_MEASURES = ("contrast", "homogeneity")
_LEVELS = 32
_REACH = 96


class Member(NamedTuple):
    """One classifier."""

    name: str
    spectral: tuple[str, ...]
    spatial: tuple[str, ...]
    thermal: bool
    """Whether it needs the thermal image."""

    @property
    def features(self) -> tuple[str, ...]:
        return self.spectral + self.spatial


@dataclass(frozen=True)
class Offer:
    """The names of all the features, by sensor and family."""

    bands: dict[str, list[str]]
    components: list[str]
    """Those of the thermal bands that joint classifiers get."""
    spatial: dict[tuple[str, str], list[str]]
    recipes: list[Recipe]

    @classmethod
    def of(
        cls,
        survey: Survey,
        bands: dict[str, list[str]],
        components: list[str],
        energies: dict[str, list[str]],
    ) -> Offer:
        recipes = list[Recipe]()
        spatial = dict[tuple[str, str], list[str]]()
        for sensor in SENSORS:
            prefix = f"{sensor.lower()} "
            first, (low, high) = grey_layer(tuple(bands[sensor]), f"{prefix}grey", survey)
            textures = [
                Texture(
                    first.outputs,
                    tuple(f"{prefix}{m} {w}×{w}" for m in MEASURES),
                    w,
                    _LEVELS,
                    low,
                    high,
                    tuple(STEPS),
                )
                for w in _WINDOWS
            ]
            disks = Morphology.of(first.outputs[0], prefix, _REACH)
            attributes = Attributes.of(first.outputs[0], prefix, _REACH, high - low)
            recipes += [first, *textures, disks, attributes]
            half = len(disks.outputs) // 2
            spatial |= {
                (sensor, GLCM): [
                    one.outputs[MEASURES.index(m)] for one in textures for m in _MEASURES
                ],
                (sensor, EMP): list(disks.outputs[:half]),
                (sensor, DMP): list(disks.outputs[half:]),
                (sensor, EAP): list(attributes.outputs),
                (sensor, WAVELETS): energies[sensor],
            }
        return cls(bands, components, spatial, recipes)

    def features(self, members: Sequence[Member]) -> Features:
        names = dict.fromkeys(
            [*(own[0] for own in self.bands.values()), *(n for m in members for n in m.features)]
        )
        return Features((), tuple(self.recipes)).only(names)

    def single(self, sensor: str, families: Sequence[str] = ()) -> Member:
        spatial = [name for family in families for name in self.spatial[sensor, family]]
        return Member(
            ", ".join([sensor, *families]),
            tuple(self.bands[sensor]),
            tuple(spatial),
            sensor == THERMAL,
        )

    def joint(self, sensors: Sequence[str], families: Sequence[str]) -> Member:
        spatial = [
            name
            for sensor in sensors
            for family in families
            for name in self.spatial[sensor, family]
        ]
        name = (
            f"Joint, {' and '.join(sensors).lower()} {', '.join(families)}" if families else "Joint"
        )
        return Member(name, (*self.bands[OPTICAL], *self.components), tuple(spatial), thermal=True)

    def members(
        self, strategy: str, sensors: Sequence[str], families: Sequence[str], *, paper: bool
    ) -> list[Member]:
        if strategy in (SPECTRAL, SPATIAL):
            return [
                self.single(sensor, families if strategy == SPATIAL else ()) for sensor in sensors
            ]
        if strategy == JOINT:
            return [self.joint(sensors, families)]
        singles = [self.single(sensor, [family]) for sensor in sensors for family in families]
        return [
            *(singles if paper else [self.joint((), ())]),
            *(self.joint([sensor], [family]) for sensor in sensors for family in families),
        ]
