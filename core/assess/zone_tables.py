"""The estimates for zones as sections, as a table and as the fields of a layer."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Array
from ..catalogue.assessing import FEWEST_IN_ZONE
from ..legends.legend import Legend, name_key
from ..tables.writing import Rows
from .balances import AREA_COLUMNS, area_row, named_figures
from .schema import Bounded, Zone
from .sections import Section, section

TOO_FEW = "Too few points"
_ABOUT = (
    f"A zone with under {FEWEST_IN_ZONE} points is marked: its figures are little more than the "
    "map's own, so do not quote them."
)


def zone_sections(zones: Sequence[Zone], legend: Legend) -> list[Section]:
    columns = {"zone": ("Zone", "text"), "name": ("Class", "text"), **AREA_COLUMNS}
    columns |= {"points": ("Points in the zone", "count"), "remark": ("Remark", "text")}

    def rows(zone: Zone, figures: Iterator[tuple[str, Bounded]]) -> Iterator[dict[str, object]]:
        remark = TOO_FEW if zone["too_few"] else ""
        for name, area in figures:
            if area["value"] or area["mapped_ha"] or area is zone.get("change", {}).get("all"):
                about = {"points": zone["points"], "remark": remark}
                yield {"zone": zone["name"], **area_row(name, area), **about}

    left_out = "What neither the map nor the sample shows in a zone is not listed."
    found = [
        section(
            "zones",
            "Areas by zone",
            f"The classes add up to the mapped part of each zone. {left_out} {_ABOUT}",
            columns,
            [row for zone in zones for row in rows(zone, _classes(zone, legend))],
        )
    ]
    if "change" in zones[0]:
        changes = [row for zone in zones for row in rows(zone, named_figures(zone["change"]))]
        columns = columns | {"name": ("Figure", "text")}
        text = f"{left_out} {_ABOUT}"
        found.insert(0, section("zone_change", "Change by zone", text, columns, changes))
    return found


def zone_table(zones: Sequence[Zone], legend: Legend) -> Rows:
    """Give a row to each zone and class, so that a zone's rows add up to it."""
    header = ["zone", "class", "class_name", "area_ha", "low_ha", "high_ha", "mapped_ha"]
    rows = (
        [
            *(zone["name"], category.code, category.name),
            *(area["value"], area["low"], area["high"], area["mapped_ha"]),
            *(zone["points"], TOO_FEW if zone["too_few"] else ""),
        ]
        for zone in zones
        for category, area in zip(legend, zone["area_ha"], strict=True)
    )
    return [[*header, "points", "remark"], *rows]


def zone_fields(zones: Sequence[Zone], legend: Legend) -> dict[str, Array]:
    """Give each zone's largest class and its areas, or for a change map its figures of change."""
    fields = {
        "zone": np.array([zone["name"] for zone in zones], object),
        "total_ha": np.array([zone["total_ha"] for zone in zones]),
        "points": np.array([zone["points"] for zone in zones], np.int32),
        "too_few": np.array([zone["too_few"] for zone in zones], np.int32),
    }
    if "change" in zones[0]:
        changed = np.array([zone["change"]["all"]["value"] for zone in zones])
        fields["changed_percent"] = 100 * changed / fields["total_ha"]
        figures = [list(named_figures(zone["change"])) for zone in zones]
    else:
        largest = np.argmax([[area["value"] for area in z["area_ha"]] for z in zones], axis=1)
        fields["class"] = legend.codes[largest]
        fields["class_name"] = np.array(legend.names, object)[largest]
        fields["colour"] = np.array([category.colour for category in legend], object)[largest]
        figures = [list(_classes(zone, legend)) for zone in zones]
    seen = Counter[str]()
    for column in zip(*figures, strict=True):
        name = column[0][0].replace(":", "")
        seen[name_key(name)] += 1
        if seen[name_key(name)] > 1:
            name += f" ({seen[name_key(name)]})"
        fields[f"{name} ha"] = np.array([area["value"] for _, area in column])
        fields[f"{name} low"] = np.array([area["low"] for _, area in column])
        fields[f"{name} high"] = np.array([area["high"] for _, area in column])
    return fields


def _classes(zone: Zone, legend: Legend) -> Iterator[tuple[str, Bounded]]:
    return zip(legend.names, zone["area_ha"], strict=True)
