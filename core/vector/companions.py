"""The names, codes and colours that a layer's other fields give its classes."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable

from ..arrays import Array, Mask
from ..catalogue.classes import CLASSES, REFERENCE, name_field_of, parse_classes
from ..legends.colours import parse_colour, theme
from ..legends.legend import MAX_CODE, name_key, tidy, whole_number
from ..tables.reading import BLANKS, heading_key
from .layer import Vectors, texts_of

_USUAL_NAMES = ("classname", "label", "class", "name")
_USUAL_CODES = ("class", "code", "class_code", "class_id", "id")
_CLASS_HEADING = re.compile(
    r"class|clase|klas|cover|label|categ|kateg|legend|lulc|^lc|landuse|habitat|crop|type|tipo|desc"
)
_AGREEING = 0.9  # so that a few corrected samples, with their old names, lose no class its name


def name_field(vectors: Vectors, field: str, codes: Array, known: Mask) -> str | None:
    """Find the text field that plainly holds the names for a field of codes."""
    texts = [name for name, values in vectors.fields.items() if values.dtype == object]
    if companion := name_field_of(field, texts):
        return companion
    if field.casefold() == REFERENCE and drawn_names(vectors):
        return None
    repeated = known.sum() >= 2 * len(set(codes[known]))  # else any field would pair up
    for candidate in sorted(texts, key=lambda name: heading_key(name) not in _USUAL_NAMES):
        heading = heading_key(candidate)
        if candidate == vectors.find_field(field) or not (repeated or heading in _USUAL_NAMES):
            continue
        given = names_in(vectors, candidate)
        names = paired_names(codes[known].tolist(), _where(given, known))
        covers = sum(bool(theme(name)) for name in names.values()) > len(names) / 2
        is_plain = heading in _USUAL_NAMES or _CLASS_HEADING.search(heading) or covers
        if is_plain and _pair_up(codes[known].tolist(), _where(given, known), names):
            return candidate
    return None


def names_in(vectors: Vectors, field: str) -> list[str]:
    """Read each feature's name in a field, or "" for none."""
    texts = texts_of(vectors.field(field))
    names = {text: "" if name_key(text) in BLANKS else tidy(text) for text in set(texts)}
    return [names[text] for text in texts]


def paired_names(codes: Iterable[int], names: Iterable[str]) -> dict[int, str]:
    """Find each code's commonest name. In a tie, it is the one that no other code has."""
    counts = Counter(pair for pair in zip(codes, names, strict=True) if pair[1])
    totals = Counter[str]()
    for (_, name), count in counts.items():
        totals[name_key(name)] += count
    ranked = sorted(counts, key=lambda pair: (counts[pair], -totals[name_key(pair[1])]))
    return dict(ranked)


def drawn_names(vectors: Vectors) -> dict[int, str]:
    """Read the classes of the map on which a sample was drawn, as far as it records them."""
    if vectors.find_field(CLASSES):
        return parse_classes(max(texts_of(vectors.field(CLASSES)), key=len, default=""))
    if not (vectors.find_field("stratum") and vectors.find_field("strat_name")):
        return {}
    strata = texts_of(vectors.field("stratum"))
    named = dict(zip(strata, texts_of(vectors.field("strat_name")), strict=True))
    coded = {whole_number(code): name for code, name in named.items() if name}
    return {c: name for c, name in coded.items() if c is not None} if len(coded) > 1 else {}


def own_codes(vectors: Vectors, field: str, numbers: Array, known: Mask) -> dict[int, int]:
    """Find the user's code for each number that we gave a name, if a field plainly holds them."""
    field = vectors.find_field(field) or field
    plain = [other for other in vectors.fields if name_field_of(other, [field])]
    usual = [present for name in _USUAL_CODES if (present := vectors.find_field(name))]
    ours = numbers[known].tolist()
    for other in plain + (usual if len(set(ours)) < len(ours) else []):
        texts = _where(texts_of(vectors.fields[other]), known)
        paired = paired_names(ours, texts)
        codes = {number: whole_number(text) for number, text in paired.items()}
        usable = {
            n: code for n, code in codes.items() if code is not None and abs(code) <= MAX_CODE
        }
        if len(usable) == len(codes) and _pair_up(ours, texts, paired, other in plain):
            return usable
    return {}


def own_colours(vectors: Vectors, codes: Array, known: Mask) -> dict[int, str]:
    """Read each class's colour from a field `colour`, or from ArcGIS's RED, GREEN and BLUE."""
    for fields in (["colour"], ["color"], ["red", "green", "blue"]):
        if all(map(vectors.find_field, fields)):
            parts = [_where(texts_of(vectors.field(name)), known) for name in fields]
            pairs = set(
                zip(codes[known].tolist(), map(",".join, zip(*parts, strict=True)), strict=True)
            )
            colours = {code: colour for code, text in pairs if (colour := parse_colour(text))}
            if len(set(colours.values())) == len(colours) == len(pairs) < known.sum():
                return colours
    return {}


def _pair_up(
    codes: list[int], texts: list[str], paired: dict[int, str], plain: bool = False
) -> bool:
    """Tell whether each code has a text of its own, which nearly all of its features hold."""
    keys = {code: name_key(text) for code, text in paired.items()}
    if not len(set(keys.values())) == len(keys) == len(set(codes)):
        return False
    counts = Counter(zip(codes, texts, strict=True))
    agreeing = sum(count for (code, text), count in counts.items() if name_key(text) == keys[code])
    forgiven = 1 if len(codes) > 3 * len(keys) else 0
    return plain or agreeing >= min(_AGREEING * len(codes), len(codes) - forgiven)


def _where[T: Hashable](values: list[T], chosen: Mask) -> list[T]:
    return [value for value, kept in zip(values, chosen, strict=True) if kept]
