"""What one map's codes say about the samples' classes, taken alone."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Bytes
from ...assess.maps import Map
from ...assess.warped import NONE, WarpedClassMap
from ...legends.legend import MAX_CODE, Legend
from ...legends.table import Crosswalk
from ...raster.grid import Grid
from ...vector.samples import Samples
from .features import Shares
from .shares import NEIGHBOURHOODS, ONE_HOT

_MOST_LABELS = 63
_FEWEST_SAMPLES = 2


@dataclass(frozen=True)
class CodeMapping:
    placed: WarpedClassMap
    """Its labels are positions in `codes`."""
    codes: list[int]
    groups: dict[int, int]
    """The legend's class of each code that it has."""
    stated: dict[int, int]
    """The sample class, as a label, that the legend or the map's own names give a code."""
    at_samples: Bytes

    @classmethod
    def read(
        cls, mapped: Map, crosswalk: Crosswalk | None, grid: Grid, samples: Samples
    ) -> CodeMapping:
        """`mapped` must have been counted wherever there are samples."""
        codes, legend = sorted(mapped.own.pixels), samples.legend
        placed = WarpedClassMap(mapped.source, grid, {code: at for at, code in enumerate(codes)})
        given = crosswalk or _own_names(mapped)
        links = {
            own: int(legend.positions(np.array(code))) for own, code in given.links(legend).items()
        }
        stated = {code: links[own] for code, own in given.code_of.items() if own in links}
        groups = crosswalk.code_of if crosswalk else {}
        return cls(placed, codes, groups, stated, placed.labels_at(samples.x, samples.y))

    def table(self, samples: Samples, train: Array) -> Bytes:
        """The sample class of each label: as stated, else the commonest among some samples.

        It is NONE for nodata, and for a code that nothing explains.
        """
        classes = len(samples.legend)
        cells = self.at_samples[train].astype(np.intp) * classes + samples.labels[train]
        counts = np.bincount(cells, minlength=256 * classes).reshape(256, classes)
        table = np.where(counts.any(axis=1), counts.argmax(axis=1), NONE).astype(np.uint8)
        for label, code in enumerate(self.codes):
            table[label] = self.stated.get(code, table[label])
        table[NONE] = NONE
        return table

    def voter(self, table: Bytes) -> WarpedClassMap:
        return self.placed.labelled(dict(zip(self.codes, table.tolist(), strict=False)))

    def shares(self, number: int, neighbourhoods: bool) -> Shares:
        """Make the map's features. Without neighbourhoods, the codes of one legend class merge.

        A code with too few samples passes as the commonest one of its legend class, or as none.
        """
        counts = Counter(self.codes[label] for label in self.at_samples.tolist() if label != NONE)
        table, first = dict[int, int](), dict[int, int]()
        for code, count in counts.most_common(_MOST_LABELS):
            merged = not neighbourhoods and self.groups.get(code) in first
            if (count >= _FEWEST_SAMPLES or not table) and not merged:
                table[code] = len(table)
                if code in self.groups:
                    first.setdefault(self.groups[code], table[code])
        labels = max(len(table), 1)
        table = {
            code: first[group] for code, group in self.groups.items() if group in first
        } | table
        return Shares(
            number,
            self.placed.labelled(table, labels),
            labels,
            NEIGHBOURHOODS if neighbourhoods else ONE_HOT,
        )


def _own_names(mapped: Map) -> Crosswalk:
    """A bare number states nothing: that two legends both have a 3 is mostly chance."""
    named = [c for c in mapped.legend if c.is_named]
    beyond = MAX_CODE * mapped.numbered  # our own numbers must match no sample's
    legend = Legend(tuple(c._replace(code=c.code + beyond) for c in named))
    return Crosswalk(mapped.name, {c.code: c.code + beyond for c in named}, legend)
