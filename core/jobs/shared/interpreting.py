"""Read what the interpreters added to a reference sample, and put it into its assessment."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import Mask
from ...assess.assessment import Assessment, ScoredSamples
from ...assess.interpreters import Unsure, interpreters_agreement, unsure_section
from ...assess.views import estimates
from ...catalogue.classes import LABELLER, REFERENCE, REFERENCE_NAME, SECOND, UNSURE
from ...feedback import Feedback
from ...legends.legend import Legend, name_key
from ...text import listing
from ...vector.class_field import is_blank
from ...vector.classes import Classes, link, read_classes
from ...vector.layer import Vectors, texts_of

_NO = ("", "0", "false", "f", "no", "n")


def _texts(vectors: Vectors, field: str) -> list[str]:
    """Give a field's texts, which are all empty if the layer lacks it."""
    return texts_of(vectors.field(field)) if vectors.find_field(field) else [""] * len(vectors.ids)


def _marked(vectors: Vectors, field: str) -> Mask:
    texts = _texts(vectors, field)
    marks = {text for text in set(texts) if not ((key := name_key(text)) in _NO or is_blank(key))}
    return np.array([text in marks for text in texts], bool)


def add_unsure(
    assessment: Assessment,
    scored: ScoredSamples,
    classes: Classes,
    field: str,
    score: Callable[[Classes], ScoredSamples],
) -> Unsure | None:
    """Count the unsure labels of the class `field`, and allow for those that are blank."""
    is_second = name_key(field) == REFERENCE + SECOND
    marked = _marked(scored.vectors, UNSURE + SECOND if is_second else UNSURE)
    if (marked & ~classes.known).any():  # any label will do to give them their weights
        codes = np.where(classes.known, classes.codes, classes.legend.codes[0])
        scored = score(replace(classes, codes=codes, known=classes.known | marked))
    features = scored.samples.features
    marked, known = marked[features], classes.known[features]
    if not marked.any():
        return None
    unsure = Unsure(scored, marked & known, marked & ~known)
    guessed, blank = int(unsure.guessed.sum()), int(unsure.blank.sum())
    assessment["unsure"] = {"guessed": guessed, "blank": blank}
    assessment.setdefault("sections", []).append(unsure_section(unsure))
    if guessed:
        assessment["notes"].append(f"Unsure labels, which count as best guesses: {guessed:,}.")
    if blank:
        note = f"Unsure points with no label, which are left out: {blank:,}."
        if scored.strata and (weighted := estimates(assessment)):
            unsure.widen(weighted)
            note += " The intervals of overall accuracy and hectares are widened for them."
        assessment["notes"].append(f"{note} A best guess for each is better.")
    return unsure


def add_second_interpreter(
    assessment: Assessment, vectors: Vectors, first: Classes, legend: Legend, feedback: Feedback
) -> None:
    """Add the agreement with a second interpreter, if there is one. `first` is in `legend`."""
    field, names = REFERENCE + SECOND, REFERENCE_NAME + SECOND
    if all(is_blank(name_key(text)) or not text for text in _texts(vectors, field)):
        return
    is_named = any(_texts(vectors, names))
    second = read_classes(vectors, field, feedback, names if is_named else None)
    if is_named:
        second = replace(second, named_by="label")
    second = link(second, legend, vectors.name, "the map", feedback)
    if not (both := first.known & second.known).any():
        return
    people = [
        sorted(set(np.array(_texts(vectors, LABELLER + ending))[both].tolist()) - {""})
        for ending in ("", SECOND)
    ]
    who = f" ({listing(people[0])}; then {listing(people[1])})" if all(people) else ""
    assessment["interpreters"], table = interpreters_agreement(
        first.codes[both], second.codes[both], legend.including(second.legend), who
    )
    assessment.setdefault("sections", []).append(table)
