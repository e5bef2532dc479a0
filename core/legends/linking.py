"""Bring one set of classes to another's codes."""

import itertools

from ..feedback import Feedback
from .legend import Legend, name_key


def codes_by_name(legend: Legend) -> dict[str, int]:
    """Map each way of writing a class to its code: "Water", "1 - Water" or "1"."""
    codes = {str(c.code): c.code for c in legend}
    codes |= {name_key(f"{c.code} - {c.name}"): c.code for c in legend}
    return codes | {name_key(c.name): c.code for c in reversed(legend.categories)}


def by_name(
    legend: Legend, target: Legend, layer: str, feedback: Feedback, *, always: bool = False
) -> tuple[dict[int, int], Legend]:
    """Match a legend to `target` by name, and give its new codes and the legend in them.

    Codes stand as they are, unless the two sides give one name different codes. Then names decide,
    and a class that `target` lacks gets a code after its last.
    """
    named = [c for c in target if c.is_named]
    codes = {name_key(c.name): c.code for c in reversed(named)}
    pairs = {(name_key(c.name), c.code) for c in named}
    clashing = [
        c for c in legend if name_key(c.name) in codes and (name_key(c.name), c.code) not in pairs
    ]
    if not (clashing or always):
        theirs = {c.code: c.name for c in named}
        if twice := [
            c
            for c in legend
            if c.is_named and name_key(theirs.get(c.code, c.name)) != name_key(c.name)
        ]:
            listed = "; ".join(f"{c.code} as “{c.name}” and “{theirs[c.code]}”" for c in twice[:5])
            feedback.warn(f"“{layer}” is matched by code, though its names differ ({listed}).")
        return {c.code: c.code for c in legend}, legend
    if always:
        codes = codes_by_name(target)
    else:
        feedback.warn(
            f"“{layer}” has another code for “{clashing[0].name}”, so classes are matched by name."
        )
    spare = itertools.count(int(target.codes.max()) + 1)
    for category in legend:
        if name_key(category.name) not in codes:
            codes[name_key(category.name)] = next(spare)
    code_of = {c.code: codes[name_key(c.name)] for c in legend}
    return code_of, Legend.named({code_of[c.code]: c.name for c in legend})
