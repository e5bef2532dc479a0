"""Bring reference classes to a map's codes."""

import itertools
from dataclasses import replace

import numpy as np

from ..errors import LandweaveError
from ..vector.classes import Classes
from .legend import Legend, name_key


def link(classes: Classes, legend: Legend, layer: str, mapped: str) -> Classes:
    """Numbers are codes as they stand. Names take the map's codes, or new ones after those."""
    if not classes.from_text:
        return classes
    code_of = {name_key(category.name): category.code for category in legend}
    names = classes.legend.names
    if not any(name_key(name) in code_of for name in names):
        raise LandweaveError(
            f"The classes of “{layer}” are names, such as “{names[0]}”, and no class of {mapped} "
            "has any of them: choose a field with the map's codes."
        )
    spare = itertools.count(int(legend.codes.max()) + 1)
    codes = [code_of[key] if key in code_of else next(spare) for key in map(name_key, names)]
    recoded = np.r_[0, codes][classes.codes]  # text classes are numbered from 1
    return replace(
        classes, legend=Legend.named(dict(zip(codes, names, strict=True))), codes=recoded
    )
