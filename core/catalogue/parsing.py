"""Turn what a user gave, through any interface, into checked values."""

from __future__ import annotations

import difflib
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import LandweaveError
from .model import MANY_LAYERS, ONE_LAYER, Algorithm, Kind, Parameter
from .values import Extent, Layer, exists


def parse_inputs(algorithm: Algorithm, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every parameter of the algorithm, with its value, its default or None."""
    refuse_unknown(algorithm, given)
    if given.get("REJECTED") and not given.get("SAMPLES"):
        raise LandweaveError(
            "REJECTED lists samples that were not used: give SAMPLES, or leave it empty."
        )
    return {p.name: parse_value(p, given.get(p.name)) for p in algorithm.parameters}


def refuse_unknown(algorithm: Algorithm, names: Iterable[str]) -> None:
    known = [parameter.name for parameter in algorithm.parameters]
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name.upper(), known, 1)
            remedy = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}."
            raise LandweaveError(f"{algorithm.id} has no parameter {name}: {remedy}")


def parse_value(parameter: Parameter, value: Any) -> Any:
    if value is None or (isinstance(value, (str, list, tuple)) and not value):
        if parameter.required and parameter.default is None:
            raise LandweaveError(f"{parameter.name} ({parameter.label}) is required: give it.")
        return parameter.default
    try:
        return _PARSERS[parameter.kind](parameter, value)
    except (TypeError, ValueError, KeyError, IndexError, OverflowError):
        raise LandweaveError(
            f"{parameter.name} ({parameter.label}) cannot be “{value}”: give {_wanted(parameter)}."
        ) from None


def _wanted(parameter: Parameter) -> str:
    if parameter.choices:
        return f"one of {', '.join(parameter.choices)}"
    if parameter.limits:
        return f"a {parameter.kind.value} from {parameter.limits[0]:g} to {parameter.limits[1]:g}"
    if parameter.is_output:
        return f"a file name that ends in .{' or .'.join(parameter.extensions)}"
    if parameter.kind is Kind.EXTENT:
        return "west,east,south,north [EPSG:code]"
    return f"a value of the type “{parameter.kind.value}”"


def as_list(value: Any) -> list[Any]:
    """A list, or text with semicolons or commas between its items, unless it names one file."""
    if isinstance(value, (list, tuple)):
        return list(value)
    if not isinstance(value, str) or exists(value):
        return [value]
    if value.startswith("["):
        return list(json.loads(value))
    return [item.strip() for item in value.split(";" if ";" in value else ",") if item.strip()]


def _layer(_: Parameter, value: Any) -> Layer:
    if isinstance(value, Layer):
        return value
    if isinstance(value, dict):
        return Layer(**{key: _frozen(item) for key, item in value.items()})
    return Layer.at(os.fspath(value))


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _number(parameter: Parameter, value: Any) -> float:
    number = float(value)
    low, high = parameter.limits or (1, 65535)
    if not low <= number <= high:
        raise ValueError(value)
    return number


def _integer(parameter: Parameter, value: Any) -> int:
    number = _number(parameter, value)
    if not number.is_integer():
        raise ValueError(value)
    return int(number)


def _boolean(_: Parameter, value: Any) -> bool:
    answers = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    return answers[str(value).lower()]


def _choice(parameter: Parameter, value: Any) -> str:
    def key(text: object) -> str:
        return re.sub(r"[\s_]", "", str(text).casefold())

    by_index = {str(index): choice for index, choice in enumerate(parameter.choices)}
    by_name = {key(choice): choice for choice in parameter.choices}
    return {**by_index, **by_name}[key(value)]


def _extent(_: Parameter, value: Any) -> Extent:
    """Read QGIS's text, a box that names its sides, or four numbers in the text's order."""
    crs = None
    if isinstance(value, str):
        numbers, __, crs = value.partition("[")
        sides, crs = [float(side) for side in numbers.split(",")], crs.strip()[:-1] or None
    elif isinstance(value, Mapping):
        sides = [float(value[side]) for side in ("west", "east", "south", "north")]
        crs = value.get("crs")
    elif hasattr(value, "left"):  # rasterio's bounds
        sides = [value.left, value.right, value.bottom, value.top]
    else:
        sides = [float(side) for side in value]
        _refuse_bounds(*sides)
    west, east, south, north = sides
    if not (west < east and south < north):
        raise ValueError(value)
    return Extent((west, south, east, north), crs)


def _refuse_bounds(first: float, second: float, third: float, fourth: float) -> None:
    """Refuse four bare numbers that may well be west, south, east, north, as `bounds` gives them.

    They are not if that box would be inside out, or of a continent's size and far the larger.
    """
    width, height = third - first, fourth - second
    if width <= 0 or height <= 0:
        return
    in_degrees = max(map(abs, (first, second, third, fourth))) <= 360
    vast = min(width, height) > (20 if in_degrees else 1e6)
    ordered = first < second and third < fourth
    if ordered and vast and width * height > 25 * (second - first) * (fourth - third):
        return
    as_bounds = ",".join(f"{side:.15g}" for side in (first, third, second, fourth))
    raise LandweaveError(
        "EXTENT may be west, south, east, north, or west, east, south, north: give it as text in "
        f"the second order. If these numbers are bounds, that is “{as_bounds}”."
    )


def is_temporary(output: object) -> bool:
    """Whether it is one of QGIS's words for an output that needs no lasting file."""
    return isinstance(output, str) and (
        output == "TEMPORARY_OUTPUT" or output.startswith("memory:")
    )


def _output(parameter: Parameter, value: Any) -> Path:
    if is_temporary(value):
        value = Path(tempfile.mkdtemp(prefix="landweave-"), parameter.name)
    path = Path(value).expanduser().absolute()
    if not path.suffix and not path.is_dir():
        return path.with_suffix(f".{parameter.extensions[0]}")
    if path.suffix[1:].lower() not in parameter.extensions:
        raise ValueError(value)
    return path


def _text(_: Parameter, value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)


_Parser = Callable[[Parameter, Any], Any]


def _many(parse: _Parser) -> _Parser:
    return lambda parameter, value: [parse(parameter, item) for item in as_list(value)]


_PARSERS: dict[Kind, _Parser] = {
    **dict.fromkeys((*ONE_LAYER, Kind.FILE, Kind.FOLDER), _layer),
    **dict.fromkeys(MANY_LAYERS, _many(_layer)),
    Kind.LEGENDS: _many(lambda p, item: None if item in (None, "", "-") else _layer(p, item)),
    **dict.fromkeys((Kind.FIELD, Kind.TEXT, Kind.CRS), _text),
    **dict.fromkeys((Kind.BAND, Kind.INTEGER), _integer),
    **dict.fromkeys((Kind.RASTER_OUT, Kind.VECTOR_OUT, Kind.TABLE_OUT, Kind.FILE_OUT), _output),
    Kind.NUMBER: _number,
    Kind.BOOLEAN: _boolean,
    Kind.CHOICE: _choice,
    Kind.CHOICES: _many(_choice),
    Kind.EXTENT: _extent,
}
