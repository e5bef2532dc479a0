"""Change in the figures that people quote: all of it, and each class's loss, gain and net."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Labels
from ..legends.transitions import Transitions
from .schema import Bounded, Change
from .sections import Section, section
from .totals import OneZone, WholeMap

AREA_COLUMNS = {
    "area_ha": ("Estimated ha", "hectares"),
    "low": ("95% low", "hectares"),
    "high": ("95% high", "hectares"),
    "mapped_ha": ("Mapped ha", "hectares"),
}


def estimate_change(
    place: WholeMap | OneZone,
    codes: Labels,
    transitions: Transitions,
    mapped_ha: Floats,
    *,
    by_class: bool = True,
) -> Change:
    """Estimate change. `codes` and `mapped_ha` are those of the classes that the labels count."""
    names = transitions.classes if by_class else []
    held = [transitions.changes, *map(transitions.losses, names), *map(transitions.gains, names)]
    sets = np.array([np.isin(codes, own) for own in held]).T
    lost, gained = slice(1, 1 + len(names)), slice(1 + len(names), None)
    areas, mapped = place.areas(sets), mapped_ha @ sets
    if transitions.other is not None and mapped_ha[codes == transitions.other].any():
        mapped[1:] = np.nan  # the map does not say what its other change is
    signs = sets[:, gained].astype(float) - sets[:, lost]
    net = areas.take(gained).minus(areas.take(lost), place.variance(signs))
    entries, nets = areas.entries(mapped), net.entries(mapped[gained] - mapped[lost])
    each = zip(names, entries[lost], entries[gained], nets, strict=True)
    return {
        "all": entries[0],
        "classes": [
            {"name": n, "loss": loss, "gain": gain, "net": net} for n, loss, gain, net in each
        ],
    }


def named_figures(change: Change) -> Iterator[tuple[str, Bounded]]:
    yield "All change", change["all"]
    for one in change["classes"]:
        yield f"{one['name']}: loss", one["loss"]
        yield f"{one['name']}: gain", one["gain"]
        yield f"{one['name']}: net change", one["net"]


def area_row(name: str, area: Bounded) -> dict[str, str | float]:
    """Give the cells of AREA_COLUMNS, under a name."""
    ends = {"low": area["low"], "high": area["high"]}
    return {"name": name, "area_ha": area["value"], **ends, "mapped_ha": area["mapped_ha"]}


def change_section(change: Change) -> Section:
    return section(
        "change",
        "Change",
        "Quote the estimated hectares with their interval: the mapped ones include the map's "
        "errors. Net change is gain minus loss. If its interval spans 0, the sample cannot tell "
        "whether the class grew or shrank.",
        {"name": ("", "text"), **AREA_COLUMNS},
        [area_row(*figure) for figure in named_figures(change)],
    )
