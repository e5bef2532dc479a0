"""Catalogue parameters as Processing parameters."""

from __future__ import annotations

import html
from collections.abc import Callable
from typing import Any

from qgis import core
from qgis.core import Qgis

from ..core.catalogue import Kind, Parameter
from .language import tr

# By name, as qgis_process has no widgets. A QGIS that ignores it shows its own text box.
_WRAPPER = f"{__name__.rsplit('.', 2)[0]}.ui.choices.Wrapper"
_Source = Qgis.ProcessingSourceType
_Options = Callable[[Parameter], dict[str, Any]]


def _filter(parameter: Parameter) -> dict[str, Any]:
    filters = [f"{end.upper()} files (*.{end})" for end in parameter.extensions]
    if not parameter.is_output:  # or the dialog would refuse the name of a built-in legend
        filters.append("All files (*)")
    return {"fileFilter": ";;".join(filters)}


def _number(kind: Any) -> _Options:
    def options(parameter: Parameter) -> dict[str, Any]:
        low, high = parameter.limits or (0, 0)
        return {"type": kind, "minValue": low, "maxValue": high}

    return options


def _choices(parameter: Parameter) -> dict[str, Any]:
    default = parameter.choices.index(str(parameter.default)) if parameter.default else None
    many = parameter.kind is Kind.CHOICES
    return {
        "options": list(map(tr, parameter.choices)),
        "allowMultiple": many,
        "defaultValue": default,
    }


def _fixed(**options: Any) -> _Options:
    return lambda _: options


def _of_parent(parameter: Parameter) -> dict[str, Any]:
    return {"parentLayerParameterName": parameter.parent}


def _created(parameter: Parameter) -> dict[str, Any]:
    return {"createByDefault": parameter.required or parameter.ticked}


_DEFINITIONS: dict[Kind, tuple[Any, _Options]] = {
    Kind.RASTER: (core.QgsProcessingParameterRasterLayer, _fixed()),
    Kind.RASTERS: (core.QgsProcessingParameterMultipleLayers, _fixed(layerType=_Source.Raster)),
    Kind.VECTOR: (
        core.QgsProcessingParameterFeatureSource,
        _fixed(types=[_Source.Vector]),
    ),
    Kind.POLYGONS: (
        core.QgsProcessingParameterFeatureSource,
        _fixed(types=[_Source.VectorPolygon]),
    ),
    Kind.SHAPES: (
        core.QgsProcessingParameterFeatureSource,
        _fixed(types=[_Source.VectorAnyGeometry]),
    ),
    Kind.VECTORS: (
        core.QgsProcessingParameterMultipleLayers,
        _fixed(layerType=_Source.VectorAnyGeometry),
    ),
    Kind.MAP: (
        core.QgsProcessingParameterMapLayer,
        _fixed(types=[_Source.Raster, _Source.VectorPolygon]),
    ),
    Kind.MAPS: (core.QgsProcessingParameterMultipleLayers, _fixed(layerType=_Source.MapLayer)),
    Kind.FIELD: (core.QgsProcessingParameterField, _of_parent),
    Kind.BAND: (core.QgsProcessingParameterBand, _of_parent),
    Kind.FILE: (core.QgsProcessingParameterFile, _filter),
    Kind.FILES: (core.QgsProcessingParameterMultipleLayers, _fixed(layerType=_Source.File)),
    Kind.FOLDER: (
        core.QgsProcessingParameterFile,
        _fixed(behavior=Qgis.ProcessingFileParameterBehavior.Folder),
    ),
    Kind.LEGENDS: (core.QgsProcessingParameterString, _fixed()),
    Kind.TEXT: (core.QgsProcessingParameterString, _fixed()),
    Kind.INTEGER: (
        core.QgsProcessingParameterNumber,
        _number(Qgis.ProcessingNumberParameterType.Integer),
    ),
    Kind.NUMBER: (
        core.QgsProcessingParameterNumber,
        _number(Qgis.ProcessingNumberParameterType.Double),
    ),
    Kind.BOOLEAN: (core.QgsProcessingParameterBoolean, _fixed()),
    Kind.CHOICE: (core.QgsProcessingParameterEnum, _choices),
    Kind.CHOICES: (core.QgsProcessingParameterEnum, _choices),
    Kind.EXTENT: (core.QgsProcessingParameterExtent, _fixed()),
    Kind.CRS: (core.QgsProcessingParameterCrs, _fixed()),
    Kind.RASTER_OUT: (core.QgsProcessingParameterRasterDestination, _created),
    Kind.VECTOR_OUT: (core.QgsProcessingParameterVectorDestination, _created),
    Kind.TABLE_OUT: (
        core.QgsProcessingParameterVectorDestination,
        lambda parameter: {"type": _Source.Vector, **_created(parameter)},
    ),
    Kind.FILE_OUT: (
        core.QgsProcessingParameterFileDestination,
        lambda parameter: {**_filter(parameter), **_created(parameter)},
    ),
}


def _offer(parameter: Parameter) -> dict[str, Any]:
    offer = {
        "class": _WRAPPER,
        "offered": list(parameter.offered),
        "fields_of": list(parameter.fields_of),
        "classes_of": list(parameter.classes_of),
        "each_of": parameter.kind is Kind.LEGENDS and parameter.parent,
    }
    return {key: value for key, value in offer.items() if value}


def definition(parameter: Parameter) -> Any:
    build, options = _DEFINITIONS[parameter.kind]
    optional = not parameter.required and parameter.default is None
    common = {"defaultValue": parameter.default, "optional": optional}
    built = build(parameter.name, tr(parameter.label), **{**common, **options(parameter)})
    built.setHelp(html.escape(tr(parameter.help), quote=False))
    if parameter.offered or parameter.fields_of or parameter.classes_of:
        built.setMetadata({"widget_wrapper": _offer(parameter)})
    if parameter.advanced:
        built.setFlags(built.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return built
