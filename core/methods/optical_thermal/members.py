"""The features of both sensors on the coarse grid, and which classifiers get which."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Indices
from ...catalogue.fusing import CERTAINTY
from ...catalogue.objects import (
    DMP,
    EAP,
    EMP,
    GLCM,
    JOINT,
    OPTICAL,
    SENSORS,
    SPATIAL,
    SPECTRAL,
    STACKING,
    THERMAL,
    WAVELETS,
)
from ...features.families import grey_layer
from ...features.glcm import MEASURES, STEPS
from ...features.pixel_sample import PixelSample
from ...features.profiles import Attributes, Morphology
from ...features.recipe import Features, Recipe
from ...features.spatial import Texture
from .setup import TwoLevelSetup

_WINDOWS = (3, 5, 7, 9)
_MEASURES = ("contrast", "homogeneity")
_LEVELS = 32
_REACH = 96


class Classifier(NamedTuple):
    """The features of one classifier."""

    name: str
    spectral: tuple[str, ...]
    spatial: tuple[str, ...]
    thermal: bool
    """Whether it needs the thermal image."""

    @property
    def features(self) -> tuple[str, ...]:
        return self.spectral + self.spatial


class Strategy(NamedTuple):
    voters: Sequence[Classifier]
    stand_ins: Sequence[Classifier]
    """They map where there is no thermal image."""
    rule: str


@dataclass(frozen=True)
class FeatureSets:
    """The names of all the features, by sensor and family."""

    bands: dict[str, list[str]]
    components: list[str]
    """Those of the thermal bands that joint classifiers get."""
    spatial: dict[tuple[str, str], list[str]]
    recipes: list[Recipe]
    families: Sequence[str]
    """The spatial families that are used."""

    @classmethod
    def of(
        cls,
        pixel_sample: PixelSample,
        setup: TwoLevelSetup,
        components: int,
        families: Sequence[str],
    ) -> FeatureSets:
        bands = dict(zip(SENSORS, map(list, setup.spectral), strict=True))
        recipes = list[Recipe]()
        spatial = dict[tuple[str, str], list[str]]()
        for sensor, energies in zip(SENSORS, setup.energies, strict=True):
            prefix = f"{sensor.lower()} "
            first, (low, high) = grey_layer(tuple(bands[sensor]), f"{prefix}grey", pixel_sample)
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
                (sensor, WAVELETS): list(energies),
            }
        return cls(bands, bands[THERMAL][:components], spatial, recipes, families)

    def features(self, members: Sequence[Classifier]) -> Features:
        names = dict.fromkeys(
            [*(own[0] for own in self.bands.values()), *(n for m in members for n in m.features)]
        )
        return Features((), tuple(self.recipes)).only(names)

    def family_of(self, names: Sequence[str]) -> Indices:
        """Number the features by sensor and family."""
        groups = [*self.bands.values(), *self.spatial.values()]
        return np.array([next(n for n, own in enumerate(groups) if name in own) for name in names])

    def single(self, sensor: str, families: Sequence[str] = ()) -> Classifier:
        spatial = [name for family in families for name in self.spatial[sensor, family]]
        return Classifier(
            ", ".join([sensor, *families]),
            tuple(self.bands[sensor]),
            tuple(spatial),
            sensor == THERMAL,
        )

    def joint(self, sensors: Sequence[str], families: Sequence[str]) -> Classifier:
        spatial = [
            name
            for sensor in sensors
            for family in families
            for name in self.spatial[sensor, family]
        ]
        name = (
            f"Joint, {' and '.join(sensors).lower()} {', '.join(families)}" if families else "Joint"
        )
        return Classifier(
            name, (*self.bands[OPTICAL], *self.components), tuple(spatial), thermal=True
        )

    def strategy(
        self, name: str, rule: str, sensors: Sequence[str], *, single_sensors: bool
    ) -> Strategy:
        """Build one of the paper's four strategies."""
        families = () if name == SPECTRAL else self.families
        stand_ins = [self.single(OPTICAL, families)]
        if name in (SPECTRAL, SPATIAL):
            voters = [self.single(sensor, families) for sensor in sensors]
        elif name == JOINT or rule == STACKING:
            voters = [self.joint(sensors, families)]
        else:
            pairs = [(sensor, [family]) for sensor in sensors for family in families]
            voters = (
                [self.single(*pair) for pair in pairs] if single_sensors else [self.joint((), ())]
            )
            voters += [self.joint([sensor], family) for sensor, family in pairs]
            stand_ins = [self.single(OPTICAL, [family]) for family in families]
        return Strategy(voters, stand_ins, CERTAINTY if rule == STACKING else rule)
