"""Processing's parameter values as the JSON of a job."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
)
from qgis.PyQt.QtCore import QVariant

from ..core.catalogue import Algorithm, Kind, Parameter
from ..core.catalogue.model import MANY_LAYERS, ONE_LAYER
from ..core.catalogue.parsing import as_list, is_temporary, parse_value, refuse_unknown
from ..core.errors import LandweaveError
from .layers import Layers, wkt

_FOR_QGIS = (*ONE_LAYER, *MANY_LAYERS, Kind.EXTENT, Kind.CRS)


def given_values(
    entry: Algorithm, parameters: Mapping[str, Any], context: QgsProcessingContext
) -> dict[str, Any]:
    """The values that are not empty, with expressions evaluated. Refuses what it can already."""
    refuse_unknown(entry, parameters)
    given = {}
    for parameter in entry.parameters:
        value = _evaluated(parameters.get(parameter.name), context)
        empty = value is None or (isinstance(value, (str, list)) and not value)
        if empty or not (parameter.is_output or parameter.kind in _FOR_QGIS):
            parse_value(parameter, value)
        if not empty:
            given[parameter.name] = value
    return given


def _evaluated(value: Any, context: QgsProcessingContext) -> Any:
    if isinstance(value, QgsProperty):
        value = value.value(context.expressionContext())[0]
    if isinstance(value, (list, tuple)):
        items = (_evaluated(item, context) for item in value)
        return [part for item in items for part in (item if isinstance(item, list) else [item])]
    return None if isinstance(value, QVariant) and value.isNull() else value


def _in_a_file(output: Any) -> Any:
    """Turn `memory:` into a temporary file, which the engine can write."""
    if isinstance(output, QgsProcessingOutputLayerDefinition):
        if is_temporary(output.sink.staticValue()):
            output = QgsProcessingOutputLayerDefinition(output)
            output.sink = QgsProperty.fromValue("TEMPORARY_OUTPUT")
        return output
    return "TEMPORARY_OUTPUT" if is_temporary(output) else output


def job_inputs(
    algorithm: QgsProcessingAlgorithm,
    entry: Algorithm,
    given: dict[str, Any],
    context: QgsProcessingContext,
    layers: Layers,
) -> dict[str, Any]:
    def convert(parameter: Parameter, value: Any) -> Any:
        name, kind = parameter.name, parameter.kind
        if kind in ONE_LAYER:
            return asdict(layers.describe(value))
        if kind in MANY_LAYERS:
            return [
                asdict(layers.describe(item, scenes=kind in (Kind.RASTERS, Kind.FILES)))
                for item in as_list(value)
            ]
        if kind is Kind.FILE and isinstance(value, str):
            return asdict(layers.describe_file(value))
        if kind is Kind.FILE_OUT:
            return algorithm.parameterAsFileOutput({name: _in_a_file(value)}, name, context)
        if parameter.is_output:
            return algorithm.parameterAsOutputLayer({name: _in_a_file(value)}, name, context)
        if kind is Kind.CRS:
            crs = algorithm.parameterAsCrs(given, name, context)
            return crs.authid() if crs.authid().startswith("EPSG") else wkt(crs) or str(value)
        if kind is Kind.EXTENT and not isinstance(value, list):
            box = algorithm.parameterAsExtent(given, name, context)
            if box.isEmpty():
                raise LandweaveError(f"{name} has no area: give west,east,south,north [EPSG:code].")
            crs = wkt(algorithm.parameterAsExtentCrs(given, name, context)) or ""
            return f"{box.xMinimum()},{box.xMaximum()},{box.yMinimum()},{box.yMaximum()} [{crs}]"
        return value

    return {p.name: convert(p, given[p.name]) for p in entry.parameters if p.name in given}
