"""What the counted photos say of a map, or of two."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Array, Mask
from ...assess.assessment import Assessment, from_matrix, plain
from ...assess.intervals import accuracy_intervals
from ...assess.matrix import confusion
from ...assess.mcnemar import mcnemar
from ...assess.schema import Pair
from ...assess.sections import Section, section
from ...legends.legend import Legend
from ...methods.photos import report_parts
from ...methods.photos.cells import Cells
from ...methods.photos.maps import NONE, PhotoMap
from ...methods.photos.overview import overview
from ...methods.photos.photo import Photo
from ...methods.photos.points import printable
from ...methods.photos.sightings import Sighting, one_per_spot
from ...methods.photos.spots import spots
from ...methods.photos.table import WGS84
from ...text import plural
from ..job import Job
from ..parameters import VerifymapParameters
from ..photo_labelling import left_out

_FAR_YEARS = 2
_MOST_SOURCES = 12
_SHARE = {"count": ("Spots", "count"), "right": ("Agreement", "bar")}


@dataclass(frozen=True)
class Verification:
    job: Job[VerifymapParameters]
    labeller: str
    legend: Legend
    maps: Sequence[PhotoMap]
    files: Sequence[Photo]
    sightings: Sequence[Sighting]
    """All labelled photos that lie on the maps."""
    counted: Sequence[Sighting]
    """One for each spot that passed the filter, in the order of the spots."""

    @cached_property
    def sure(self) -> list[Sighting]:
        """The sightings that passed the filter."""
        return [one for one in self.sightings if one.spot]

    @cached_property
    def cells(self) -> Cells:
        photos = np.bincount([one.spot - 1 for one in self.sure])
        return Cells.around(
            self._places, photos, self._agrees(0), self.maps[0], self.job.params.GRID
        )

    def assessment(self, ids: Sequence[int]) -> Assessment:
        """`ids` are those of the counted photos in the layer."""
        each = [plain(self._of_map(which, ids)) for which in range(len(self.maps))]
        found: Assessment = each[0].copy()
        sources = self._sources()
        found["notes"] = list(dict.fromkeys(note for one in each for note in one["notes"]))
        found["sections"] = [self._links(), *self._by_source(sources)]
        found["sections"] += [self._filter(), self._by_mixture(), self._by_year()]
        found["photos"] = {"sources": sources, "grid": self.cells.to_json()}
        if len(each) > 1:
            first, second = (np.array(one["samples"]["map"]) for one in each)
            pair: Pair = {"first": each[0]["title"], "second": each[1]["title"]}
            pair["agreement"] = float(np.mean(first == second))
            pair |= mcnemar(self._agrees(0), self._agrees(1), self._units)
            found["comparison"] = {"maps": each, "pairs": [pair]}
            found["photos"]["difference"] = np.subtract(each[1]["matrix"], each[0]["matrix"])
        if self.job.wants("REPORT"):
            found["photos"]["gallery"] = self._gallery()
            found["photos"]["overview"] = overview(
                self.maps[0], self.legend, self._places, self._agrees(0)
            )
        return found

    @cached_property
    def _places(self) -> Array:
        return np.array([one.place for one in self.counted])

    @cached_property
    def _units(self) -> Array:
        """Views from one place in several directions are not independent."""
        if not self.job.params.VIEW_DISTANCE:
            return np.arange(len(self.counted))
        return spots(np.array([one.photo.place for one in self.counted]), self.job.params.SPOT)

    def _sides(self, which: int, counted: Sequence[Sighting]) -> Array:
        """The map's labels, and the photos'."""
        return np.array([(one.shown(which), one.label) for one in counted]).T

    def _agrees(self, which: int) -> Mask:
        return np.equal(*self._sides(which, self.counted))

    def _of_map(self, which: int, ids: Sequence[int]) -> Assessment:
        legend, codes, output = self.legend, self.legend.codes, self.job.target("OUTPUT")
        mapped, seen = self._sides(which, self.counted)
        basis = (
            f"Measured at {plural(len(seen), 'spot')}, from {len(self.sure):,} of the "
            f"{plural(len(self.files), 'file')} of “{self.job.params.PHOTOS.name}”."
        )
        matrix = confusion(mapped, seen, len(legend))
        found = from_matrix(matrix, legend, self.maps[which].name, basis, left_out(self.files))
        on_model = report_parts.on_model(self.files, legend)
        found["notes"] = [*self._caveats(which), *on_model, *self._on_years(which), *found["notes"]]
        if unseen := [name for name, n in zip(legend.names, matrix.sum(0), strict=True) if not n]:
            found["notes"].append(
                f"No counted photo shows these classes, so none can judge them: "
                f"{', '.join(unseen)}."
            )
        cameras = np.array([one.photo.place for one in self.counted]).round(7)
        found["samples"] = {
            "crs": WGS84.to_wkt(),
            "layer": {"name": output.stem, "id": None, "source": str(output)},
            "id": ids,
            "x": cameras[:, 0],
            "y": cameras[:, 1],
            "map": codes[mapped],
            "reference": codes[seen],
        }
        found |= accuracy_intervals(mapped, seen, self._units, len(legend))
        return found | {"measure": "agreement", "photo_fields": ("", "2")[which]}

    def _caveats(self, which: int) -> list[str]:
        checked = sum(bool(one.photo.checked) for one in self.counted)
        but = f", except for {checked:,} that you have checked" if checked else ""
        notes = [
            "Photos are no probability sample: these figures describe the places that were "
            "photographed, not the whole map.",
            f"The photos are model-labelled, by {self.labeller}{but}. Where they disagree with the "
            "map, either may be wrong.",
        ]
        if len(self.sure) < len(self.sightings):
            notes.append(
                f"{len(self.sure) / len(self.sightings):.0%} of the labelled photos are sure "
                "enough to count. The others may show mixed land, which the figures then miss."
            )
        lost = [row["name"] for row in self._kept_by_class() if not row["kept"]]
        if lost:
            notes.append(
                f"The threshold has dropped every photo of {', '.join(lost)}, and with them the "
                "map's errors there: leave MIN_CONFIDENCE and RECIPE at their defaults."
            )
        if metres := self.job.params.TOLERANCE:
            strict = np.mean([one.mapped[which] == one.label for one in self.counted])
            notes.append(
                f"A photo agrees if “{self.maps[which].name}” has its class within {metres:g} m. "
                f"Without that tolerance, agreement is {strict:.1%}."
            )
        links = self.maps[which].links.values()
        if lacking := [name for at, name in enumerate(self.legend.names) if at not in links]:
            notes.append(
                f"The legend of “{self.maps[which].name}” has no class for {', '.join(lacking)}, "
                "so such photos always disagree."
            )
        return notes

    def _kept_by_class(self) -> list[dict[str, Any]]:
        labelled = Counter(one.label for one in self.sightings)
        kept = Counter(one.label for one in self.sure)
        return [
            {"name": name, "count": labelled[label], "kept": kept[label] / labelled[label]}
            for label, name in enumerate(self.legend.names)
            if labelled[label]
        ]

    def _filter(self) -> Section:
        columns = {
            "name": ("Class of the photo", "text"),
            "count": ("Photos on the map", "count"),
            "kept": ("Sure enough", "percent"),
        }
        text = "A class that loses more photos than the others weighs too little in the figures."
        return section("filter", "What the filter kept", text, columns, self._kept_by_class())

    def _on_years(self, which: int) -> list[str]:
        one = self.maps[which]
        years = np.array([int(s.photo.taken[:4]) for s in self.counted if s.photo.taken])
        undated = len(self.counted) - len(years)
        notes = [f"No date is known for {plural(undated, 'counted photo')}."] if undated else []
        if not len(years):
            return notes
        span = " to ".join(map(str, sorted({years.min(), years.max()})))
        if not one.year:
            parameter = ("MAP_YEAR", "SECOND_YEAR")[which]
            notes.append(
                f"The photos are from {span}, and the year of “{one.name}” is not known: give "
                f"{parameter} to have them checked against it."
            )
        elif far := np.count_nonzero(abs(years - one.year) > _FAR_YEARS):
            notes.append(
                f"The photos are from {span}, and “{one.name}” is from {one.year}: {far:,} of the "
                f"{len(self.counted):,} counted {'is' if far == 1 else 'are'} more than "
                f"{_FAR_YEARS} years from it, so the land may have changed. FROM and TO leave such "
                "photos out."
            )
        return notes

    def _sources(self) -> list[dict[str, Any]]:
        """The largest, each as if it were alone."""
        sizes = Counter(one.photo.source for one in self.sure)
        found = []
        for name, _ in sizes.most_common(_MOST_SOURCES if len(sizes) > 1 else 0):
            own = one_per_spot([one for one in self.sure if one.photo.source == name])
            mapped, seen = self._sides(0, own)
            matrix = confusion(mapped, seen, len(self.legend))
            row = {"name": printable(name) or "(none)", "matrix": matrix}
            found.append(row | report_parts.share(mapped == seen))
        return found

    def _by_source(self, sources: list[dict[str, Any]]) -> list[Section]:
        text = (
            f"With “{self.maps[0].name}”, for up to {_MOST_SOURCES} sources: subfolders, or the "
            "table's column “source”. A spot counts once in each source that has a photo of it."
        )
        columns = {"name": ("Source", "text"), **_SHARE}
        return (
            [section("by_source", "Agreement by source", text, columns, sources)] if sources else []
        )

    def _grouped(self, groups: Array) -> list[dict[str, Any]]:
        agrees = self._agrees(0)
        return [
            {"name": str(g), **report_parts.share(agrees[groups == g])} for g in np.unique(groups)
        ]

    def _by_mixture(self) -> Section:
        text = (
            f"Spots by the number of classes that “{self.maps[0].name}” has in their grid cell of "
            f"{self.job.params.GRID:,g} m. Where classes mix, a photo says less about its pixel."
        )
        columns = {"name": ("Classes in the cell", "text"), **_SHARE}
        rows = self._grouped(self.cells.classes[self.cells.of_spot])
        return section("by_mixture", "Agreement where the map is mixed", text, columns, rows)

    def _by_year(self) -> Section:
        years = np.array([(one.photo.taken or "")[:4] or "no date" for one in self.counted])
        columns = {"name": ("Year", "text"), **_SHARE}
        text = f"With “{self.maps[0].name}”."
        return section(
            "by_year", "Agreement by the photos' year", text, columns, self._grouped(years)
        )

    def _links(self) -> Section:
        rows = [
            {"map": one.name, "own": ", ".join(own), "as": name}
            for one in self.maps
            for position, name in (*enumerate(self.legend.names), (NONE, "left out"))
            if (own := [c.name for c in one.crosswalk.legend if one.links[c.code] == position])
        ]
        columns = {
            "map": ("Map", "text"),
            "own": ("Its classes", "text"),
            "as": ("Count as", "text"),
        }
        text = "To match them otherwise, give a legend whose names are the photos' classes."
        return section("class_links", "How the classes were matched", text, columns, rows)

    def _gallery(self) -> list[dict[str, Any]]:
        names = self.legend.names
        return report_parts.gallery(
            [
                report_parts.Mismatch(
                    one.photo, names[one.label], one.weight, f"Map: {names[one.mapped[0]]}"
                )
                for one in self.counted
                if one.shown(0) != one.label
            ]
        )
