"""Class lists for the dock, as rows of a value, a name and a colour."""

from typing import Any

import numpy as np

from ..catalogue.classes import CLASS_LIST
from ..catalogue.mapping import SAMPLES
from ..catalogue.parsing import parse_value
from ..legends.table import read_class_list
from ..vector.classes import read_classes
from ..vector.companions import name_field
from ..vector.layer import Vectors, texts_of
from .images import QUIET


def listed_classes(source: str) -> list[tuple[str, str, str]]:
    """Read a file of classes, or a built-in legend."""
    legend = read_class_list(parse_value(CLASS_LIST, source)).legend
    return [(str(code), name, colour) for code, name, colour in legend]


def layer_classes(layer: Any, field: str) -> dict[str, Any]:
    """Give a layer's classes under the values that it holds, and its field of their names."""
    vectors = Vectors.read(parse_value(SAMPLES, layer))
    classes, texts = read_classes(vectors, field, QUIET), texts_of(vectors.field(field))
    first = {int(classes.codes[at]): texts[at] for at in np.flatnonzero(classes.known)[::-1]}
    names = None if classes.from_text else name_field(vectors, field, classes.codes, classes.known)
    return {
        "classes": [
            (first[c.code].strip(), c.name, c.colour) for c in classes.legend if c.code in first
        ],
        "name_field": names or "",
    }
