"""The class of each feature, from a field of numbers or text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ..arrays import Array, Mask
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import MAX_CLASSES, MAX_CODE, Legend, name_key, tidy, whole_number
from ..tables.reading import BLANKS
from ..text import listing, plural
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


def parse_field(vectors: Vectors, field: str, declared: set[str], feedback: Feedback) -> Classes:
    """Read the classes as the field gives them. What is `declared` a class is never a blank."""
    values = vectors.field(field)
    texts = texts_of(values)
    where = f"The field “{field}” of “{vectors.name}”"
    counts = Counter(text for text in texts if text)
    blanks = [
        text for text in counts if is_blank(name_key(text)) and name_key(text) not in declared
    ]
    left_out = {text: counts.pop(text) for text in blanks}
    if not counts:
        raise LandweaveError(f"{where} is empty: fill in the classes or choose another field.")
    if left_out:
        told = listing(f"“{text}” in {plural(n, 'feature')}" for text, n in left_out.items())
        feedback.info(f"{where} holds {told}. That means no label, and is left out.")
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


def is_blank(key: str) -> bool:
    """Tell whether a name's key is one of the ways of writing "no label"."""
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
