"""The names and colours that a layer's style gives its classes."""

from __future__ import annotations

from dataclasses import replace

from ..legends.legend import Legend, class_name, name_key, whole_number
from ..legends.linking import codes_by_name
from ..legends.styles import Style, style_of
from .class_field import Classes, is_blank
from .layer import Vectors, texts_of


def field_style(vectors: Vectors, field: str) -> Style | None:
    """Read the layer's style, as entries for the values of `field`.

    A style by another field serves if that field's values pair up with these.
    """
    style = style_of(vectors.layer)
    if not (style and style.field and (shown := vectors.find_field(style.field))):
        return None
    if shown == vectors.find_field(field):
        return style
    values = (map(name_key, texts_of(vectors.field(name))) for name in (shown, field))
    pairs = {pair for pair in zip(*values, strict=True) if all(pair)}
    value_of = dict(pairs)
    if not len(pairs) == len(value_of) == len(set(value_of.values())):
        return None
    entries = [
        e._replace(value=value_of[key], label="")
        for e in style.entries
        if (key := name_key(e.value)) in value_of
    ]
    return Style(tuple(entries), field)


def is_stale(style: Style, classes: Classes, vectors: Vectors) -> bool:
    """Tell whether a style was made for other classes than those that the layer's fields name."""
    field_codes = {name_key(c.name): c.code for c in classes.legend if c.is_named}
    if classes.from_text or not field_codes:
        return False
    shown = [c for c in style.legend() if c.is_named and c.code in field_codes.values()]
    is_our_map = all(map(vectors.find_field, ("class", "class_name", "colour")))
    return any(
        field_codes.get(name_key(c.name)) != c.code
        and (is_our_map or name_key(c.name) in field_codes)
        for c in shown
    )


def in_style(classes: Classes, style: Style, *, keep_names: bool) -> Classes:
    """Give classes their style's labels and colours. Names are numbered in its order."""
    entries = {name_key(entry.value): entry for entry in style.entries}
    order = [key for key in entries if not is_blank(key) or key in codes_by_name(classes.legend)]
    order = list(dict.fromkeys(order + [name_key(name) for name in classes.legend.names]))
    code_of, names, colours = {}, {}, {}
    for category in classes.legend:
        key = name_key(category.name)
        code = code_of[category.code] = order.index(key) + 1 if classes.numbered else category.code
        names[code] = category.name
        if category.code in classes.coloured:
            colours[code] = category.colour
        if entry := entries.get(key if classes.from_text or key.isdigit() else str(code)):
            label = class_name(code, entry.label)
            if label not in (str(code), entry.value) and not (keep_names and category.is_named):
                names[code] = label
            if entry.colour:
                colours[code] = entry.colour
    if len(set(map(name_key, names.values()))) < len(names):  # one label for several classes
        names = {code_of[c.code]: c.name for c in classes.legend}
    styled = classes.recoded(code_of, Legend.named(names, colours))
    written = {names[code_of[c.code]]: c.name for c in classes.legend if c.is_named}
    return replace(styled, numbered=classes.numbered, coloured=frozenset(colours), written=written)


def labelled_values(style: Style) -> set[str]:
    """Find the values that a style gives a real name, and so makes classes, as it may -1."""
    return {
        name_key(value)
        for value, label, _ in style.entries
        if label and whole_number(label) is None and not is_blank(name_key(label))
    }
