"""What each step of optical and thermal mapping added."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array, Floats, Mask
from ..assess.assessment import NO_CLASS, Scored
from ..assess.sections import Section, ladder, section
from ..catalogue.objects import JOINT, OPTICAL, THERMAL
from ..job import Job
from ..legends.legend import Legend
from ..sensors.training import Opinions

FUSED, WITHOUT, _OBJECTS = "Fused", "Objects without thermal", "Objects"


def rungs(
    job: Job, opinions: Opinions, scored: Scored, legend: Legend, covered: Mask
) -> tuple[list[Section], list[str]]:
    """The tables, and what they should not leave unsaid. `covered` samples have thermal data."""
    if not covered.any():
        return [], [
            "No tested sample lies on the thermal image, so nothing is known of what it added."
        ]
    truth = scored.samples.codes[covered]

    def codes(shares: Floats) -> Array:
        return np.where(shares.any(axis=0), legend.codes[shares.argmax(axis=0)], NO_CLASS)[covered]

    mapped = {name: codes(opinions.coarse[name]) for name in (OPTICAL, THERMAL, JOINT, FUSED)}
    mapped |= {_OBJECTS: scored.mapped[covered], WITHOUT: codes(opinions.objects[WITHOUT])}
    text = (
        f"On the same {covered.sum():,} held-out "
        f"samples{'' if covered.all() else ' that the thermal image covers'}. The first four label "
        "coarse pixels: from one sensor's bands, from both with one family of spatial features, "
        "and from the whole strategy. The last two vote in objects."
    )
    steps = ladder("What each step added", text, mapped, _OBJECTS, truth, scored.units[covered])
    found = {row["name"]: row for row in steps["rows"]}
    job.feedback.info(
        "; ".join(f"{name} {row['overall_accuracy']:.1%}" for name, row in found.items()) + "."
    )
    rows = [
        {
            "name": member.name,
            "features": len(member.features),
            "accuracy": np.mean(codes(shares) == truth),
        }
        for member, shares in opinions.members.items()
    ]
    columns = {
        "name": ("Classifier", "text"),
        "features": ("Features", "count"),
        "accuracy": ("Overall accuracy", "percent"),
    }
    text = "Alone, on the coarse pixels of the same samples."
    return [steps, section("classifiers", "Each classifier", text, columns, rows)], _notes(found)


def _notes(found: Mapping[str, Mapping[str, float]]) -> list[str]:
    with_it, without = (found[name]["overall_accuracy"] for name in (_OBJECTS, WITHOUT))
    notes = []
    if with_it <= without or found[WITHOUT]["p_value"] >= 0.05:
        notes.append(
            f"The thermal image brings no clear gain here: {with_it:.1%} with it, and "
            f"{without:.1%} without."
        )
    if with_it < found[FUSED]["overall_accuracy"] and found[FUSED]["p_value"] < 0.05:
        notes.append(
            "The objects made the map worse, so they probably join different covers: try a "
            "smaller SCALE."
        )
    return notes
