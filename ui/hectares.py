"""An assessment's hectares as small tables, for the Accuracy dock and the layout."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..algorithms.language import tr
from ..core.assess import views
from ..core.assess.schema import Assessment
from ..core.text import UNDEFINED, hectares


class AreaRow(NamedTuple):
    name: str
    colour: str | None
    area: views.Estimate
    mapped: float | None

    @property
    def texts(self) -> list[str]:
        """Give its name, estimate, interval and mapped hectares."""
        value, low, high = self.area
        interval = tr("{0} to {1}").format(hectares(low), hectares(high))
        return [
            self.name,
            hectares(value),
            UNDEFINED if low is None else interval,
            hectares(self.mapped),
        ]


class AreaTable(NamedTuple):
    title: str
    rows: list[AreaRow]
    remark: str = ""

    @property
    def columns(self) -> dict[int, str]:
        """Give the heading of each of a row's texts that is of use here."""
        if all(row.area.value is None for row in self.rows):
            return {0: tr("Class"), 3: tr("Mapped ha")}
        return dict(enumerate([tr("Class"), tr("Hectares"), tr("95% interval"), tr("Mapped ha")]))


def area_tables(assessment: Assessment) -> list[AreaTable]:
    """List the tables that there are figures for: change, the whole map, and each zone."""
    colours = {row.name: row.colour for row in views.class_rows(assessment)}
    sections = {one["key"]: one["rows"] for one in assessment.get("sections", [])}
    tables = []
    if "change" in sections:
        tables.append(AreaTable(tr("Change"), [_row(row, colours) for row in sections["change"]]))
    if whole := whole_map(assessment):
        tables.append(whole)
    for key, title in (("zone_change", tr("Change in {0}")), ("zones", tr("Areas in {0}"))):
        zones: dict[str, AreaTable] = {}
        for row in sections.get(key, []):
            empty = AreaTable(title.format(row["zone"]), [], row.get("remark") or "")
            zones.setdefault(row["zone"], empty).rows.append(_row(row, colours))
        tables += zones.values()
    return tables


def whole_map(assessment: Assessment) -> AreaTable | None:
    rows = [
        AreaRow(row.name, row.colour, row.area_ha, row.mapped_ha)
        for row in views.class_rows(assessment)
    ]
    if weighted := views.estimates(assessment):
        if "share" not in weighted:
            return AreaTable(tr("Whole map"), rows)
        remark = tr("The estimates are for the sampled {0:.0%} of the map only.")
        return AreaTable(tr("Sampled part"), rows, remark.format(weighted["share"]))
    if not any(row.mapped for row in rows):
        return None
    remark = tr("These include the map's errors. A random check corrects them.")
    return AreaTable(tr("Whole map"), rows, remark)


def _row(given: Mapping[str, Any], colours: Mapping[str, str]) -> AreaRow:
    area = views.Estimate(given["area_ha"], given["low"], given["high"])
    return AreaRow(given["name"], colours.get(given["name"]), area, given.get("mapped_ha"))
