"""The class of each feature, from a field of numbers or text."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Array, Mask
from ..catalogue import Layer
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import MAX_CLASSES, MAX_CODE, Legend, name_key, tidy
from ..legends.linking import by_name
from ..tables.reading import BLANKS
from .layer import Vectors, texts_of


@dataclass(frozen=True)
class Classes:
    """A code for each feature where `known`. Names without codes are numbered from 1, in order."""

    legend: Legend
    codes: Array
    known: Mask
    from_text: bool
    numbered: bool = False
    """Whether the codes are ours, and so mean nothing to another layer."""

    def recoded(self, code_of: Mapping[int, int], legend: Legend) -> Self:
        table = np.array([code_of[category.code] for category in self.legend])
        positions = self.legend.positions(self.codes).clip(max=len(table) - 1)
        return replace(self, legend=legend, codes=table[positions], numbered=False)


def read_classes(
    vectors: Vectors,
    field: str,
    feedback: Feedback,
    name_field: str | None = None,
    class_list: Layer | None = None,
) -> Classes:
    texts = texts_of(vectors.field(field))
    where = f"The field “{field}” of “{vectors.name}”"
    counts = Counter(text for text in texts if text)
    if not counts:
        raise LandweaveError(f"{where} is empty: fill in the classes or choose another field.")
    numbers = {text: _number(text) for text in counts}
    words = [text for text, number in numbers.items() if number is None]
    if 0 < sum(counts[word] for word in words) < counts.total() / 2:
        if odd := [word for word in words if name_key(word) not in BLANKS]:
            raise LandweaveError(
                f"{where} holds class numbers, but “{odd[0]}” in feature "
                f"{vectors.ids[texts.index(odd[0])]}: correct it, or use names throughout."
            )
        texts = ["" if text in words else text for text in texts]
        numbers = {text: number for text, number in numbers.items() if number is not None}
    from_text = None in numbers.values()
    if from_text:
        code_of, names = _number_names(counts, feedback)
    else:
        code_of = {text: _code(number or 0, where) for text, number in numbers.items()}
        names = {code: str(code) for code in code_of.values()}
    if len(names) > MAX_CLASSES:
        raise LandweaveError(
            f"{where} has {len(names):,} different values and the limit is {MAX_CLASSES} classes: "
            "choose the field that holds the class."
        )
    codes = np.array([code_of.get(text, 0) for text in texts], np.int64)
    known = np.array([bool(text) for text in texts])
    own = _companion_codes(vectors, field, codes, known) if from_text else {}
    if own:
        codes = np.array([own.get(code, 0) for code in codes])
        names = {own[c]: n for c, n in names.items()}
    elif not from_text:
        names |= _companion_names(vectors, field, name_field, codes, known)
    return Classes(Legend.named(names), codes, known, from_text, from_text and not own)


def link(classes: Classes, legend: Legend, layer: str, mapped: str, feedback: Feedback) -> Classes:
    """Reference classes in the codes of the map, which is called `mapped`."""
    names = classes.legend.names
    if classes.from_text and not set(map(name_key, names)) & set(map(name_key, legend.names)):
        raise LandweaveError(
            f"The classes of “{layer}” are names, such as “{names[0]}”, and no class of {mapped} "
            "has any of them: choose a field with the same codes, or name the codes in a legend."
        )
    code_of, own = by_name(classes.legend, legend, layer, feedback, always=classes.from_text)
    return classes.recoded(code_of, own)


def _number(text: str) -> float | None:
    try:
        number = float(text.replace("_", "?"))  # Python reads 1_2 as 12
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _code(number: float, where: str) -> int:
    if not number.is_integer() or abs(number) > MAX_CODE:
        raise LandweaveError(
            f"{where} holds {number:g}, which is no class code: choose a field of whole numbers "
            "or of names."
        )
    return int(number)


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


def _companion_names(
    vectors: Vectors, field: str, name_field: str | None, codes: Array, known: Mask
) -> dict[int, str]:
    """Names for codes: from the chosen field, or from a text field that pairs up with them."""
    if name_field:
        return _commonest(codes, known, texts_of(vectors.field(name_field)))
    usual = [f"{field}_name", "class_name", "classname", "label", "class", "name"]
    candidates = [found for name in usual if (found := vectors.find_field(name))]
    if known.sum() >= 2 * len(set(codes[known])):  # with fewer, any field would pair up
        candidates += vectors.fields
    for candidate in candidates:
        if vectors.fields[candidate].dtype != object or candidate == vectors.find_field(field):
            continue
        texts = texts_of(vectors.fields[candidate])
        pairs = {(c, name_key(t)) for c, k, t in zip(codes, known, texts, strict=True) if k and t}
        if len(pairs) == len(dict(pairs)) == len({name for _, name in pairs}) > 0:
            return _commonest(codes, known, texts)
    return {}


def _companion_codes(vectors: Vectors, field: str, numbers: Array, known: Mask) -> dict[int, int]:
    """The user's own codes for named classes, if a usual field pairs up with the names."""
    usual = (field.lower().removesuffix("_name"), "class", "code", "class_code", "class_id", "id")
    for column in (vectors.fields[found] for name in usual if (found := vectors.find_field(name))):
        if column.dtype.kind == "i" and abs(column).max() <= MAX_CODE:
            pairs = set(zip(numbers[known].tolist(), column[known].tolist(), strict=True))
            if len(pairs) == len(dict(pairs)) == len({code for _, code in pairs}) < known.sum():
                return dict(pairs)
    return {}


def _commonest(codes: Array, known: Mask, texts: list[str]) -> dict[int, str]:
    pairs = Counter(
        (int(code), tidy(text)) for code, k, text in zip(codes, known, texts, strict=True) if k
    )
    return {code: name for (code, name), _ in reversed(pairs.most_common()) if name}
