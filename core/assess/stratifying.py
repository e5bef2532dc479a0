"""The strata of a new sample: a map's classes, or groups of them, in each zone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Mask, looked_up
from ..errors import LandweaveError
from ..legends.change import CHANGE, NO_CHANGE, OTHER
from ..legends.legend import Legend, name_key
from ..legends.transitions import Transitions
from ..raster.classmap import ClassMap
from ..raster.grid import Grid, Window
from ..vector.zones import Zones

_LARGEST_CHANGES = 4


class Groups(NamedTuple):
    """Strata that are made of a map's classes."""

    stratum_of: dict[int, int]
    names: dict[int, str]

    @classmethod
    def each_class(cls, legend: Legend) -> Groups:
        return cls({c.code: c.code for c in legend}, {c.code: c.name for c in legend})

    @classmethod
    def one(cls, legend: Legend) -> Groups:
        return cls({c.code: 0 for c in legend}, {0: "all"})

    @classmethod
    def named(cls, name_of: Mapping[int, str]) -> Groups:
        """Make a stratum of the classes that are given one name, numbered from 1."""
        numbers = {name: n for n, name in enumerate(dict.fromkeys(name_of.values()), 1)}
        stratum_of = {code: numbers[name] for code, name in name_of.items()}
        return cls(stratum_of, {number: name for name, number in numbers.items()})


def change_and_no_change(legend: Legend, transitions: Transitions) -> Groups:
    changes = transitions.changes
    return Groups.named({c.code: CHANGE if c.code in changes else NO_CHANGE for c in legend})


def largest_changes(
    legend: Legend, transitions: Transitions, hectares: Mapping[int, float]
) -> Groups:
    changes = sorted(transitions.changes, key=lambda code: -hectares[code])
    name_of = {c.code: OTHER if c.code in changes else NO_CHANGE for c in legend}
    largest = {c.code: c.name for c in legend if c.code in changes[:_LARGEST_CHANGES]}
    return Groups.named(name_of | largest)


def around_class(legend: Legend, transitions: Transitions, wanted: str, mapped: str) -> Groups:
    """Give strata to the loss, the gain and the stable part of the class with this name."""
    name = next((one for one in transitions.classes if name_key(one) == name_key(wanted)), None)
    if name is None:
        raise LandweaveError(
            f"“{mapped}” has no class “{wanted}”: give as FOCUS_CLASS one of "
            f"{', '.join(transitions.classes[:20])}."
        )
    changes = transitions.changes
    name_of = {c.code: OTHER if c.code in changes else "Other stable" for c in legend}
    name_of |= {c.code: c.name for c in legend if transitions.pairs.get(c.code) == (name, name)}
    name_of |= dict.fromkeys(transitions.losses(name), f"Loss of {name}")
    return Groups.named(name_of | dict.fromkeys(transitions.gains(name), f"Gain of {name}"))


@dataclass(frozen=True)
class ZonedMap:
    """Numbers each group in each zone, row by row. The first row is what lies in no zone."""

    source: ClassMap
    groups: Groups
    zones: Zones

    @property
    def grid(self) -> Grid:
        return self.source.grid

    def read(self, window: Window) -> tuple[Array, Mask]:
        codes, valid = self.source.read(window)
        keys = sorted(self.groups.names)
        column_of = {code: keys.index(key) for code, key in self.groups.stratum_of.items()}
        rows = self.zones.on(self.grid, window) + 1
        return rows * len(keys) + looked_up(codes, column_of, 0, np.int32), valid
