"""What each step of optical and thermal mapping added."""

import numpy as np

from ...arrays import Labels
from ...assess.assessment import NO_CLASS, ScoredSamples
from ...assess.by_class import comparison
from ...assess.sections import Section, section
from ...catalogue.objects import JOINT, OPTICAL, THERMAL
from ...methods.optical_thermal.method import FUSED, OBJECTS, WITHOUT, TwoLevelFit, on_thermal
from ...methods.optical_thermal.verdict import Step, Verdict
from ..job import Job
from ..parameters import Parameters


def verdict_notes(job: Job[Parameters], verdict: Verdict | None) -> list[str]:
    if not verdict:
        return ["No tested sample lies on the thermal image, so nothing is known of what it added."]
    figures = (
        f"The map agrees with {verdict.with_thermal:.1%} of the samples, and the best step without "
        f"the thermal image (“{verdict.rival}”) with {verdict.without:.1%}."
    )
    if verdict.repeats > 1:
        figures += " " + (
            f"Both are means of {verdict.repeats} cross-validations with different folds, so they "
            "differ from the other figures, which are of the first."
        )
    if not verdict.is_clear:
        return ["The thermal image brings no clear gain here. " + figures]
    job.feedback.info(f"The thermal image brings a clear gain. {figures}")
    return []


def step_tables(
    job: Job[Parameters], fit: TwoLevelFit, scored: ScoredSamples
) -> tuple[list[Section], list[str]]:
    """Tabulate the paper's ladder and each classifier, with a note if the objects did harm."""
    covered = on_thermal(fit.result, fit.validation)[0]
    if not covered.any():
        return [], []
    truth, legend = scored.samples.codes[covered], fit.model.legend

    def codes(step: Step) -> Labels:
        shares = step.predict(fit.result, fit.validation)[:, covered]
        return np.where(shares.any(axis=0), legend.codes[shares.argmax(axis=0)], NO_CLASS)

    mapped = {name: codes(fit.steps[name]) for name in (OPTICAL, THERMAL, JOINT, FUSED)}
    mapped |= {OBJECTS: scored.mapped[covered], WITHOUT: codes(fit.steps[WITHOUT])}
    text = (
        f"On the same {covered.sum():,} held-out "
        f"samples{'' if covered.all() else ' that the thermal image covers'}. The first four label "
        "coarse pixels: from one sensor's bands, from both with one family of spatial features, "
        "and from the whole strategy. The last two vote in objects."
    )
    tables = comparison(
        "What each step added",
        text,
        mapped,
        OBJECTS,
        truth,
        scored.units[covered],
        scored.legend,
        scored.strata_of(covered),
    )
    found = {row["name"]: row for row in tables[0]["rows"]}
    listed = "; ".join(f"{name} {row['overall_accuracy']:.1%}" for name, row in found.items())
    job.feedback.info(f"Agreement with the samples: {listed}.")
    rows = [
        {
            "name": own.name,
            "features": len(own.features),
            "accuracy": np.mean(codes(Step([own], in_objects=False)) == truth),
        }
        for own in dict.fromkeys(own for step in fit.steps.values() for own in step.voters)
    ]
    columns = {
        "name": ("Classifier", "text"),
        "features": ("Features", "count"),
        "accuracy": ("Agreement", "percent"),
    }
    text = "Alone, on the coarse pixels of the same samples."
    tables.append(section("classifiers", "Each classifier", text, columns, rows))
    fused = found[FUSED]
    if found[OBJECTS]["overall_accuracy"] < fused["overall_accuracy"] and fused["p_value"] < 0.05:
        return tables, [
            "The objects made the map worse, so they probably join different covers: try a "
            "smaller SCALE."
        ]
    return tables, []
