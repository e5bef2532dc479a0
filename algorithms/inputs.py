"""Processing's parameter values as the JSON of a job."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
)
from qgis.PyQt.QtCore import QVariant

from ..core.catalogue import Algorithm, Kind, Parameter
from ..core.catalogue.model import MANY_LAYERS, ONE_LAYER
from ..core.catalogue.parsing import as_list, is_temporary, parse_value, refuse_unknown
from ..core.errors import LandweaveError
from .layers import Layers, wkt
from .naming import file_name, output_name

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


def _is_temporary(output: Any) -> bool:
    """Tell whether an output was left to QGIS, to go into a temporary file or into memory."""
    if isinstance(output, QgsProcessingOutputLayerDefinition):
        output = output.sink.staticValue()
    return is_temporary(output)


def _sent_to(path: str, output: Any) -> Any:
    """Give an output another file, and keep whether it is loaded."""
    if not isinstance(output, QgsProcessingOutputLayerDefinition):
        return path
    output = QgsProcessingOutputLayerDefinition(output)
    output.sink = QgsProperty.fromValue(path)
    return output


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

    asked = [parameter for parameter in entry.parameters if parameter.name in given]
    inputs = {p.name: convert(p, given[p.name]) for p in asked if not p.is_output}
    outputs = {
        p.name: _output_path(algorithm, p, given[p.name], output_name(entry, p, inputs), context)
        for p in asked
        if p.is_output
    }
    return inputs | outputs


def _output_path(
    algorithm: QgsProcessingAlgorithm,
    parameter: Parameter,
    value: Any,
    name: str,
    context: QgsProcessingContext,
) -> str:
    """Give an output's file. A temporary one, and the layer that it becomes, are called `name`."""
    temporary = _is_temporary(value)
    if temporary:
        extension = algorithm.parameterDefinition(parameter.name).defaultFileExtension()
        path = QgsProcessingUtils.generateTempFilename(file_name(name, extension), context)
        value = _sent_to(path, value)
    if parameter.kind is Kind.FILE_OUT:
        return str(
            algorithm.parameterAsFileOutput({parameter.name: value}, parameter.name, context)
        )
    path = algorithm.parameterAsOutputLayer({parameter.name: value}, parameter.name, context)
    if temporary and context.willLoadLayerOnCompletion(path):
        details = context.layerToLoadOnCompletionDetails(path)
        details.name, details.forceName = value.destinationName or name, True
    return str(path)
