"""The class of each feature, from a field of numbers or text."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ..arrays import Array, Mask
from ..catalogue import Layer
from ..catalogue.classes import REFERENCE, REFERENCE_NAME
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import MAX_CLASSES, MAX_CODE, Legend, class_name, name_key, tidy, whole_number
from ..legends.linking import by_name, codes_by_name
from ..legends.styles import Style, style_of
from ..legends.table import Crosswalk, read_class_list
from ..tables.reading import BLANKS
from . import companions
from .layer import Vectors, texts_of

_NO_LABEL = re.compile(
    r"-(1|9{2,})([.,]0+)?|[-–—?.]+|<null>|#[a-z/0]+[!?]|n\.a\.?|to ?do|tbd"
    r"|no ?(data|label|class)|not (set|assessed|labell?ed)|un(known|labell?ed|classified|assigned)"
)


@dataclass(frozen=True)
class Classes:
    """A code for each feature where `known`. Names without codes are numbered from 1, in order."""

    legend: Legend
    codes: Array
    known: Mask
    from_text: bool
    numbered: bool = False
    """Whether the codes are ours, and so mean nothing to another layer."""
    coloured: frozenset[int] = frozenset()
    """The classes whose colour the user chose."""
    named_by: Literal["field", "label", "drawing"] = "field"
    """A drawn sample's names were saved with each label, or are those of the map drawn on."""
    written: Mapping[str, str] | None = None
    """The name in the field itself, for each class that the style labels otherwise."""
    placeholders: Mapping[str, Mask] | None = None
    """Each value that was taken for "no label", and the features that hold it."""

    def recoded(self, code_of: Mapping[int, int], legend: Legend) -> Self:
        table = np.array([code_of[category.code] for category in self.legend])
        positions = self.legend.positions(self.codes).clip(max=len(table) - 1)
        coloured = frozenset(code_of[code] for code in self.coloured)
        return replace(
            self, legend=legend, codes=table[positions], numbered=False, coloured=coloured
        )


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
    style = _styled(vectors, field) or (_styled(like, field) if like else None)
    declared = {*codes_by_name(listed.legend)} if listed else set()
    for value, label, _ in style.entries if style else ():
        if label and whole_number(label) is None and not _is_blank(name_key(label)):
            declared.add(name_key(value))
    classes = _parse(vectors, field, declared, feedback)
    if classes.from_text:
        classes = _with_own_codes(classes, vectors, field)
    else:
        classes = _with_own_names(classes, vectors, field, name_field, feedback)
    if colours := companions.own_colours(vectors, classes.codes, classes.known):
        names = {c.code: c.name for c in classes.legend}
        classes = replace(classes, legend=Legend.named(names, colours), coloured=frozenset(colours))
    if style and _is_stale(style, classes, vectors):
        feedback.warn(
            f"The style of “{vectors.name}” gives its codes other names than its fields do. The "
            "fields' names are used."
        )
    elif style:
        # A class list may know a class by its value in the field, and not by its label.
        listed_values = listed and len(_listed_by_name(classes, listed)) > len(classes.legend) / 2
        keep_names = bool(name_field or listed_values) or classes.named_by != "field"
        classes = _in_style(classes, style, keep_names=keep_names)
    if listed:
        classes = in_class_list(classes, listed, vectors.name, feedback)
    if garbled := [name for name in classes.legend.names if re.search(r"\\x[89a-f]|\ufffd", name)]:
        feedback.warn(
            f"The class “{garbled[0]}” of “{vectors.name}” is garbled: choose the file's encoding "
            "in the layer's properties, under Source."
        )
    return classes


def in_class_list(classes: Classes, listed: Crosswalk, layer: str, feedback: Feedback) -> Classes:
    """The classes under the list's codes, names and colours. Those that it lacks are added."""
    named = _listed_by_name(classes, listed)
    coded = {c.code: listed.code_of[c.code] for c in classes.legend if c.code in listed.code_of}
    # Codes stand, unless they are ours or the two sides give one name different codes.
    clash = any(coded.get(code) != found for code, found in named.items())
    found = named if classes.numbered or clash else coded
    if not found:
        raise LandweaveError(
            f"The class list “{listed.name}” has none of the classes of “{layer}” "
            f"({_listing(classes.legend.names)}), only {_listing(listed.legend.names)}: choose "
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
            f"{_listing(f'{c.name} as {added[c.code]}' for c in lacking)}."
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
    recoded = classes.recoded(code_of, Legend.named(names, colours))
    return replace(recoded, coloured=frozenset(colours))


def link(classes: Classes, legend: Legend, layer: str, mapped: str, feedback: Feedback) -> Classes:
    """Reference classes in the codes of the map, which is called `mapped`."""
    theirs = codes_by_name(legend)
    classes = _as_written(classes, theirs)
    names = classes.legend.names
    shared = [c for c in classes.legend if name_key(c.name) in theirs]
    if classes.from_text and not shared:
        if classes.numbered:
            raise LandweaveError(
                f"The classes of “{layer}” are names, such as “{names[0]}”, and no class of "
                f"{mapped} has any of them: choose a field with the same codes, or name the codes "
                "in a legend."
            )
        feedback.info(f"No class of {mapped} has a name of “{layer}”, so its codes are used.")
    by_names = classes.from_text and bool(shared)
    if classes.named_by != "field":  # the map may have been made again since, with other codes
        agreeing = sum(c.is_named for c in shared)
        needed = 1 if classes.named_by == "label" else len(classes.legend) / 2
        by_names = agreeing >= needed
        if not by_names and classes.named_by == "drawing":  # it was labelled in other codes
            classes = replace(
                classes, legend=Legend.named({c.code: str(c.code) for c in classes.legend})
            )
    code_of, own = by_name(classes.legend, legend, layer, feedback, always=by_names)
    linked = _with_placeholders_of(classes.recoded(code_of, own), legend, mapped, feedback)
    if lacking := [c.name for c in linked.legend if c.code not in legend.codes]:
        feedback.warn(
            f"These classes of “{layer}” are not in {mapped}, and count as errors: "
            f"{_listing(lacking)}. If one means “no label”, empty it."
        )
    return linked


def _parse(vectors: Vectors, field: str, declared: set[str], feedback: Feedback) -> Classes:
    """The classes as the field itself gives them. What is `declared` a class is never a blank."""
    values = vectors.field(field)
    texts = texts_of(values)
    where = f"The field “{field}” of “{vectors.name}”"
    counts = Counter(text for text in texts if text)
    blanks = [
        text for text in counts if _is_blank(name_key(text)) and name_key(text) not in declared
    ]
    left_out = {text: counts.pop(text) for text in blanks}
    if not counts:
        raise LandweaveError(f"{where} is empty: fill in the classes or choose another field.")
    if left_out:
        told = _listing(f"“{text}” in {count:,}" for text, count in left_out.items())
        feedback.info(f"{where} holds {told} features. That means no label, so they are left out.")
    numbers = {text: whole_number(text) for text in counts}
    padded = {text: int(text) for text in counts if re.fullmatch("[0-9]{1,9}", text)}
    from_text = None in numbers.values()
    if values.dtype.kind == "f" or not from_text:
        code_of = {text: _code(text, number, where) for text, number in numbers.items()}
        names = {code: str(code) for code in code_of.values()}
    elif len(set(padded.values())) == len(counts):  # as 0101 and 0201 are, each its own number
        code_of, names, from_text = padded, {code: text for text, code in padded.items()}, False
    else:
        words = [text for text in counts if numbers[text] is None]
        if all(re.fullmatch(r"[1-9]\d{0,2}([,.'\s]\d{3})+", word) for word in words):
            raise LandweaveError(
                f"{where} holds “{words[0]}”, which may be a name or a number with a thousands "
                "separator: write it without."
            )
        code_of, names = _number_names(counts, feedback)
        if sum(counts[word] for word in words) < counts.total() / 2:
            feedback.warn(
                f"{where} holds numbers, and “{words[0]}” in feature "
                f"{vectors.ids[texts.index(words[0])]}. Each is read as the name of a class."
            )
    if len(names) > MAX_CLASSES:
        raise LandweaveError(
            f"{where} has {len(names):,} different values and the limit is {MAX_CLASSES} classes: "
            "choose the field that holds the class."
        )
    codes = np.array([code_of.get(text, 0) for text in texts], np.int64)
    known = np.array([text in code_of for text in texts])
    placeholders = {blank: np.array(texts, object) == blank for blank in blanks}
    return Classes(
        Legend.named(names), codes, known, from_text, from_text, placeholders=placeholders
    )


def _is_blank(key: str) -> bool:
    return key in BLANKS or bool(_NO_LABEL.fullmatch(key.replace("−", "-")))


def _code(text: str, number: int | None, where: str) -> int:
    if number is None or abs(number) > MAX_CODE:
        raise LandweaveError(
            f"{where} holds {float(text):g}, which is no class code: choose a field of whole "
            "numbers or of names."
        )
    return number


def _number_names(
    counts: Counter[str], feedback: Feedback
) -> tuple[dict[str, int], dict[int, str]]:
    spellings = defaultdict(list)
    for text, _ in counts.most_common():
        spellings[name_key(text)].append(text)
    code_of: dict[str, int] = {}
    names = {}
    for code, key in enumerate(sorted(spellings), 1):
        names[code] = tidy(spellings[key][0])
        code_of |= dict.fromkeys(spellings[key], code)
        if len(spellings[key]) > 1:
            listed = ", ".join(f"“{text}”" for text in spellings[key])
            feedback.info(f"{listed} are read as one class.")
    return code_of, names


def _with_own_codes(classes: Classes, vectors: Vectors, field: str) -> Classes:
    if not (own := companions.own_codes(vectors, field, classes.codes, classes.known)):
        return classes
    return classes.recoded(own, Legend.named({own[c.code]: c.name for c in classes.legend}))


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
                str(one) for one, pair in zip(vectors.ids[known], pairs, strict=True) if pair in odd
            ]
            feedback.warn(
                f"In these features of “{vectors.name}”, “{source}” is not the usual name for the "
                f"code in “{field}”, and the code counts: {_listing(ids)}."
            )
    classes = replace(classes, legend=Legend.named(names))
    if source == REFERENCE_NAME and any(given):
        return replace(classes, named_by="label")
    return replace(classes, named_by="drawing") if drawn and not chosen else classes


def _styled(vectors: Vectors, field: str) -> Style | None:
    """The layer's style, as entries for the values of `field`.

    A style by another field serves if that field's values pair up with these.
    """
    style = style_of(vectors.layer)
    if not (style and style.field and (shown := vectors.find_field(style.field))):
        return None
    if shown == vectors.find_field(field):
        return style
    values = (map(name_key, texts_of(vectors.field(name))) for name in (shown, field))
    pairs = {pair for pair in zip(*values, strict=True) if all(pair)}
    own = dict(pairs)
    if not len(pairs) == len(own) == len(set(own.values())):
        return None
    entries = [
        e._replace(value=own[key], label="")
        for e in style.entries
        if (key := name_key(e.value)) in own
    ]
    return Style(tuple(entries), field)


def _is_stale(style: Style, classes: Classes, vectors: Vectors) -> bool:
    """Whether a style was made for other classes than those that the layer's fields name."""
    own = {name_key(c.name): c.code for c in classes.legend if c.is_named}
    if classes.from_text or not own:
        return False
    shown = [c for c in style.legend() if c.is_named and c.code in own.values()]
    is_our_map = all(map(vectors.find_field, ("class", "class_name", "colour")))
    return any(
        own.get(name_key(c.name)) != c.code and (is_our_map or name_key(c.name) in own)
        for c in shown
    )


def _in_style(classes: Classes, style: Style, *, keep_names: bool) -> Classes:
    """The classes with their style's labels and colours. Names are numbered in its order."""
    entries = {name_key(entry.value): entry for entry in style.entries}
    order = [key for key in entries if not _is_blank(key) or key in codes_by_name(classes.legend)]
    order = list(dict.fromkeys(order + [name_key(name) for name in classes.legend.names]))
    code_of, names, colours = {}, {}, {}
    for own in classes.legend:
        key = name_key(own.name)
        code = code_of[own.code] = order.index(key) + 1 if classes.numbered else own.code
        names[code] = own.name
        if own.code in classes.coloured:
            colours[code] = own.colour
        if entry := entries.get(key if classes.from_text or key.isdigit() else str(code)):
            label = class_name(code, entry.label)
            if label not in (str(code), entry.value) and not (keep_names and own.is_named):
                names[code] = label
            if entry.colour:
                colours[code] = entry.colour
    if len(set(map(name_key, names.values()))) < len(names):  # one label for several classes
        names = {code_of[c.code]: c.name for c in classes.legend}
    styled = classes.recoded(code_of, Legend.named(names, colours))
    written = {names[code_of[c.code]]: c.name for c in classes.legend if c.is_named}
    return replace(styled, numbered=classes.numbered, coloured=frozenset(colours), written=written)


def _listed_by_name(classes: Classes, listed: Crosswalk) -> dict[int, int]:
    """The list's class for each class whose name it has."""
    codes = {name_key(c.name): c.code for c in listed.legend if c.is_named}
    codes |= {
        name: listed.code_of[code]
        for name, code in listed.by_name.items()
        if code in listed.code_of
    }
    if classes.from_text:
        codes = {str(code): found for code, found in listed.code_of.items()} | codes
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


def _listing(texts: Iterable[str], most: int = 10) -> str:
    texts = list(texts)
    return ", ".join(texts[:most]) + (" and more" if len(texts) > most else "")
