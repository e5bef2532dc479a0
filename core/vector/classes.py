"""Read a layer's classes under their names and colours, and match them with a map's."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..catalogue import Layer
from ..catalogue.classes import REFERENCE, REFERENCE_NAME
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import Legend, name_key
from ..legends.linking import by_name, codes_by_name
from ..legends.table import Crosswalk, read_class_list
from ..text import listing
from . import companions
from .class_field import Classes, parse_field
from .class_style import field_style, in_style, is_stale, labelled_values
from .layer import Vectors

__all__ = ["Classes", "in_class_list", "link", "read_classes"]


def read_classes(
    vectors: Vectors,
    field: str,
    feedback: Feedback,
    name_field: str | None = None,
    class_list: Layer | None = None,
    like: Vectors | None = None,
) -> Classes:
    """Read a field's classes, named by the class list, or else by the layer's style or fields.

    Where the layer has no style for the field, that of the layer `like` serves.
    """
    listed = read_class_list(class_list) if class_list else None
    style = field_style(vectors, field) or (field_style(like, field) if like else None)
    declared = {*codes_by_name(listed.legend)} if listed else set()
    if style:
        declared |= labelled_values(style)
    classes = parse_field(vectors, field, declared, feedback)
    if classes.from_text:
        classes = _with_own_codes(classes, vectors, field)
    else:
        classes = _with_own_names(classes, vectors, field, name_field, feedback)
    if colours := companions.own_colours(vectors, classes.codes, classes.known):
        names = {c.code: c.name for c in classes.legend}
        classes = replace(classes, legend=Legend.named(names, colours), coloured=frozenset(colours))
    if style and is_stale(style, classes, vectors):
        feedback.warn(
            f"The style of “{vectors.name}” gives its codes other names than its fields do. The "
            "fields' names are used."
        )
    elif style:
        # A class list may know a class by its value in the field, and not by its label.
        listed_values = listed and len(_listed_by_name(classes, listed)) > len(classes.legend) / 2
        keep_names = bool(name_field or listed_values) or classes.named_by != "field"
        classes = in_style(classes, style, keep_names=keep_names)
    if listed:
        classes = in_class_list(classes, listed, vectors.name, feedback)
    if garbled := [name for name in classes.legend.names if re.search(r"\\x[89a-f]|\ufffd", name)]:
        feedback.warn(
            f"The class “{garbled[0]}” of “{vectors.name}” is garbled: choose the file's encoding "
            "in the layer's properties, under Source."
        )
    return classes


def in_class_list(classes: Classes, listed: Crosswalk, layer: str, feedback: Feedback) -> Classes:
    """Give classes the list's codes, names and colours. Those that it lacks are added."""
    named = _listed_by_name(classes, listed)
    coded = {c.code: listed.code_of[c.code] for c in classes.legend if c.code in listed.code_of}
    # Codes stand, unless they are ours or the two sides give one name different codes.
    clash = any(coded.get(code) != found for code, found in named.items())
    holds_names = classes.numbered or (classes.named_by == "label" and bool(named))
    found = named if holds_names or clash else coded
    if not found:
        raise LandweaveError(
            f"The class list “{listed.name}” has none of the classes of “{layer}” "
            f"({listing(classes.legend.names)}), only {listing(listed.legend.names)}: choose "
            "the field or the list that fits."
        )
    taken = {*listed.legend.codes.tolist(), *listed.nodata}
    own = [] if classes.numbered else classes.legend.codes.tolist()
    spare = itertools.count(max(listed.legend.codes.tolist() + own) + 1)
    lacking = [c for c in classes.legend if c.code not in found]
    added = {
        c.code: next(spare) if classes.numbered or c.code in taken else c.code for c in lacking
    }
    if lacking:
        feedback.warn(
            f"The class list “{listed.name}” lacks these classes of “{layer}”, which are added: "
            f"{listing(f'{c.name} as {added[c.code]}' for c in lacking)}."
        )
    code_of = found | added
    names = {
        code_of[c.code]: c.name if c.is_named or classes.from_text else str(code_of[c.code])
        for c in classes.legend
    }
    colours = {code_of[c.code]: c.colour for c in classes.legend if c.code in classes.coloured}
    for code, name, colour in (c for c in listed.legend if c.code in found.values()):
        if name != str(code):
            names[code] = name
        if code not in colours or listed.coloured is None or code in listed.coloured:
            colours[code] = colour
    pairs = ((c.name, names[code_of[c.code]]) for c in classes.legend if c.is_named)
    if renamed := [f"{own} is {new}" for own, new in pairs if name_key(own) != name_key(new)]:
        feedback.info(f"By the class list “{listed.name}”, {listing(renamed)}.")
    recoded = classes.recoded(code_of, Legend.named(names, colours))
    return replace(recoded, coloured=frozenset(colours))


def link(classes: Classes, legend: Legend, layer: str, mapped: str, feedback: Feedback) -> Classes:
    """Reference classes in the codes of the map, which is called `mapped`."""
    theirs = codes_by_name(legend)
    classes = _as_written(classes, theirs)
    names = classes.legend.names
    shared = [c for c in classes.legend if name_key(c.name) in theirs]
    if classes.from_text and not shared:
        raise LandweaveError(
            f"The classes of “{layer}” are names, such as “{names[0]}”, and no class of {mapped} "
            "has any of them: choose a field with the same codes, or name the codes in a legend."
        )
    by_names = classes.from_text
    if classes.named_by != "field":  # the map may have been made again since, with other codes
        agreeing = sum(c.is_named for c in shared)
        needed = 1 if classes.named_by == "label" else len(classes.legend) / 2
        by_names = agreeing >= needed
        if not by_names and classes.named_by == "drawing":  # it was labelled in other codes
            classes = replace(
                classes, legend=Legend.named({c.code: str(c.code) for c in classes.legend})
            )
    code_of, renumbered = by_name(classes.legend, legend, layer, feedback, always=by_names)
    linked = _with_placeholders_of(classes.recoded(code_of, renumbered), legend, mapped, feedback)
    if lacking := [c.name for c in linked.legend if c.code not in legend.codes]:
        feedback.warn(
            f"These classes of “{layer}” are not in {mapped}, and count as errors: "
            f"{listing(lacking)}. If one means “no label”, empty it."
        )
    return linked


def _with_own_codes(classes: Classes, vectors: Vectors, field: str) -> Classes:
    if not (user_codes := companions.own_codes(vectors, field, classes.codes, classes.known)):
        return classes
    return classes.recoded(
        user_codes, Legend.named({user_codes[c.code]: c.name for c in classes.legend})
    )


def _with_own_names(
    classes: Classes, vectors: Vectors, field: str, chosen: str | None, feedback: Feedback
) -> Classes:
    codes, known = classes.codes, classes.known
    names = {c.code: c.name for c in classes.legend}
    drawn = companions.drawn_names(vectors) if field.strip().casefold() == REFERENCE else {}
    names |= {code: name for code, name in drawn.items() if code in names}
    if source := chosen or companions.name_field(vectors, field, codes, known):
        given = np.array(companions.names_in(vectors, source), object)[known]
        names |= companions.paired_names(codes[known].tolist(), given)
        pairs = list(zip(codes[known].tolist(), given, strict=True))
        odd = {(c, name) for c, name in set(pairs) if name and name_key(name) != name_key(names[c])}
        if odd:
            ids = [
                str(feature_id)
                for feature_id, pair in zip(vectors.ids[known], pairs, strict=True)
                if pair in odd
            ]
            feedback.warn(
                f"In these features of “{vectors.name}”, “{source}” is not the usual name for the "
                f"code in “{field}”, and the code counts: {listing(ids)}."
            )
    classes = replace(classes, legend=Legend.named(names))
    if source == REFERENCE_NAME and any(given):
        return replace(classes, named_by="label")
    return replace(classes, named_by="drawing") if drawn and not chosen else classes


def _listed_by_name(classes: Classes, listed: Crosswalk) -> dict[int, int]:
    """Find the list's class for each class whose name it has."""
    codes = {name_key(c.name): c.code for c in listed.legend if c.is_named}
    codes |= {
        name: listed.code_of[code]
        for name, code in listed.by_name.items()
        if code in listed.code_of
    }
    if classes.from_text:
        codes = {str(code): listed_code for code, listed_code in listed.code_of.items()} | codes
    keys = {c.code: name_key(c.name) for c in classes.legend if c.is_named or classes.from_text}
    return {code: codes[key] for code, key in keys.items() if key in codes}


def _as_written(classes: Classes, theirs: Mapping[str, int]) -> Classes:
    """Go back from a style's label to the field's own name, where only that is the map's."""
    written = {
        label: name
        for label, name in (classes.written or {}).items()
        if name_key(name) in theirs and name_key(label) not in theirs
    }
    renamed = tuple(c._replace(name=written.get(c.name, c.name)) for c in classes.legend)
    return replace(classes, legend=Legend(renamed))


def _with_placeholders_of(
    classes: Classes, legend: Legend, mapped: str, feedback: Feedback
) -> Classes:
    """Take back the "no label" values that are classes of the map, as -1 may be."""
    theirs = codes_by_name(legend)
    for text, features in (classes.placeholders or {}).items():
        if (code := theirs.get(name_key(text))) is not None:
            feedback.info(f"“{text}” is a class of {mapped}, so those features count after all.")
            classes = replace(
                classes,
                legend=classes.legend.including(Legend(tuple(c for c in legend if c.code == code))),
                codes=np.where(features, code, classes.codes),
                known=classes.known | features,
            )
    return classes
