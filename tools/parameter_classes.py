"""Derive a frozen class of typed parameters for each algorithm, so that mypy checks the jobs."""

from __future__ import annotations

from typing import NamedTuple

from landweave.core.catalogue import CATALOGUE, Algorithm, Kind, Parameter
from landweave.core.catalogue.images import READING
from landweave.core.catalogue.model import MANY_LAYERS


class _Base(NamedTuple):
    """Parameters that a shared step reads. An algorithm that takes `sign` has them all."""

    name: str
    parent: str
    sign: str
    about: str
    fields: str


_BASES = (
    _Base(
        "Parameters",
        "",
        "",
        "What the shared steps read. For an algorithm that lacks one, it is empty.",
        "EXTENT MASK CRS RESOLUTION SNAP_TO MIN_AREA MAP_FIELD DESIGN STRATA VALIDATION BANDS "
        "TITLE AUTHOR CREDIT LANGUAGE "
        f"SEASONS FALLBACK IMAGES DEM {' '.join(parameter.name for parameter in READING)}",
    ),
    _Base("Stacked", "Parameters", "IMAGES", "For a model's images.", "SCENES RECIPE FEATURES"),
    _Base(
        "Learning",
        "Stacked",
        "LEARNER",
        "For learning from samples.",
        "SAMPLES CLASS_FIELD NAME_FIELD LEGEND PIXELS_PER_POLYGON LEARNER LEARNER_OPTIONS TUNE "
        "COMPARE TOP_FEATURES SPLIT SEED",
    ),
    _Base(
        "Places", "Parameters", "CATEGORIES", "For points of interest.", "CATEGORIES CATEGORY_FIELD"
    ),
    _Base(
        "Cutting",
        "Places",
        "OSM",
        "For reading a city and cutting it into parcels.",
        "OSM ROADS ROAD_FIELD WIDTHS POIS BUILDINGS BUILT_UP BUILT_UP_CODES MIN_PARCEL",
    ),
)
_TYPES = {
    **dict.fromkeys(MANY_LAYERS, "Sequence[Layer]"),
    Kind.LEGENDS: "Sequence[Layer | None]",
    Kind.CHOICE: "str",
    Kind.CHOICES: "Sequence[str]",
    Kind.EXTENT: "Extent",
    Kind.NUMBER: "float",
    Kind.BOOLEAN: "bool",
    **dict.fromkeys((Kind.INTEGER, Kind.BAND), "int"),
    **dict.fromkeys((Kind.FIELD, Kind.TEXT, Kind.CRS), "str"),
}
_HEAD = '''"""Each algorithm's checked parameters. Derived from the catalogue by `make docs`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..catalogue import Extent, Layer
'''
_MOST_CHOICES = 8  # more come from tables, and are not compared with constants


def _is_given(parameter: Parameter) -> bool:
    return parameter.required or parameter.default is not None


def _field(parameter: Parameter, *, given: bool, exact: bool = True) -> str:
    kind = _TYPES.get(parameter.kind, "Layer")
    if exact and parameter.kind is Kind.CHOICE and len(parameter.choices) <= _MOST_CHOICES:
        kind = f"Literal{list(parameter.choices)}"
    if not given:
        kind += " = ()" if kind.startswith("Sequence") else " | None = None"
    return f"    {parameter.name}: {kind}\n"


def _class(name: str, base: str, about: str, fields: list[str]) -> str:
    head = f"class {name}({base}):" if base else f"class {name}:"
    options = "frozen=True, kw_only=True, eq=False, repr=False"  # each method slows every start
    return f'\n\n@dataclass({options})\n{head}\n    """{about}"""\n\n{"".join(fields)}'


def _has(algorithm: Algorithm, base: _Base) -> bool:
    sign = algorithm.parameter(base.sign)
    heirs = (heir for heir in _BASES if heir.parent == base.name)
    return not base.sign or (sign and not sign.is_output) or any(_has(algorithm, h) for h in heirs)


def _base_class(base: _Base) -> str:
    algorithms, fields = [one for one in CATALOGUE.values() if _has(one, base)], []
    for name in base.fields.split():
        own = [p for one in algorithms if (p := one.parameter(name)) and not p.is_output]
        given = len(own) == len(algorithms) and all(map(_is_given, own))
        fields.append(_field(own[0], given=given, exact=False))
    return _class(base.name, base.parent, base.about, fields)


def _algorithm_class(algorithm: Algorithm) -> str:
    bases = [base for base in _BASES if _has(algorithm, base)]
    parents = {base.parent for base in bases}
    names = ", ".join(base.name for base in bases if base.name not in parents)
    fields = [_field(p, given=_is_given(p)) for p in algorithm.parameters if not p.is_output]
    return _class(f"{algorithm.id.title()}Parameters", names, f"{algorithm.title}.", fields)


def parameter_classes() -> str:
    outputs = {p.name for one in CATALOGUE.values() for p in one.parameters if p.is_output}
    text = f"{_HEAD}\ntype Output = Literal{sorted(outputs)}\n"
    text += "".join([*map(_base_class, _BASES), *map(_algorithm_class, CATALOGUE.values())])
    listed = "".join(f'    "{name}": {name.title()}Parameters,\n' for name in CATALOGUE)
    return f"{text}\n\nCLASSES: dict[str, type[Parameters]] = {{\n{listed}}}\n"
