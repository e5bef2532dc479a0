"""What one map's codes say about the samples' classes, taken alone."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array, Bytes
from ...assess.maps import Map
from ...assess.warped import NONE, WarpedClassMap
from ...learn.kernel import BINS
from ...legends.colours import theme
from ...legends.legend import MAX_CODE, Legend
from ...legends.table import Crosswalk
from ...raster.grid import Grid
from ...vector.samples import Samples
from .claims import Meaning
from .features import Shares
from .shares import NEIGHBOURHOODS, ONE_HOT

_MOST_LABELS = 63
_FEWEST_SAMPLES = 2
_TO_CONTRADICT = 30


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
    themes: dict[int, int]
    """The one sample class of the same kind of cover as a code's name: Water, for a River."""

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
        kinds = [theme(name) for name in legend.names]
        themes = {
            c.code: kinds.index(kind)
            for c in mapped.source.known
            if not crosswalk and (kind := theme(c.name)) and kinds.count(kind) == 1
        }
        return cls(placed, codes, groups, stated, placed.labels_at(samples.x, samples.y), themes)

    def contradicted(self, samples: Samples) -> bool:
        """Tell whether the samples show the stated classes to be mostly another legend's."""
        every = np.arange(len(samples))
        own = np.isin(np.r_[self.codes, [-MAX_CODE] * 256][self.at_samples], list(self.stated))
        own &= self.at_samples != NONE
        stated, learnt = (
            np.sum(one.table(samples, every)[self.at_samples[own]] == samples.labels[own])
            for one in (self, replace(self, stated={}))
        )
        return len(np.unique(samples.groups[own])) >= _TO_CONTRADICT and stated < learnt / 2

    def meaning(self) -> tuple[dict[int, int], Meaning]:
        """Give each code its bin, and say what the bins stand for.

        Codes of one meaning share a bin unless they have samples. Bin 1 is for all others.
        """
        stated, sampled = self.themes | self.stated, self.counts()
        kind_of = {code: ("class", label) for code, label in stated.items()}
        kind_of |= {code: ("group", group) for code, group in self.groups.items()}
        kinds = sorted(set(kind_of.values()))[: BINS // 2]
        bins = {code: 2 + kinds.index(kind) for code, kind in kind_of.items() if kind in kinds}
        classes, alike = np.full(BINS, -1), np.arange(BINS)
        for code, at in bins.items():
            classes[at] = stated.get(code, -1)
        for at, (code, _) in enumerate(sampled.most_common(BINS - 2 - len(kinds)), 2 + len(kinds)):
            classes[at], alike[at], bins[code] = stated.get(code, -1), bins.get(code, at), at
        return bins, Meaning(classes, alike, self.placed.own.metres)

    def counts(self) -> Counter[int]:
        """Count the samples on each code."""
        return Counter(self.codes[label] for label in self.at_samples.tolist() if label != NONE)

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
        counts = self.counts()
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
    named = [c for c in mapped.source.known if c.is_named]
    beyond = MAX_CODE * mapped.numbered  # our own numbers must match no sample's
    legend = Legend(tuple(c._replace(code=c.code + beyond) for c in named))
    return Crosswalk(mapped.name, {c.code: c.code + beyond for c in named}, legend)
