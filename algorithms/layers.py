"""QGIS layers, as the user sees them, in a form that the engine can read."""

from __future__ import annotations

import json
import locale
import math
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsReadWriteContext,
    QgsVariantUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType, Qt, QTime, QUrl, QUrlQuery
from qgis.PyQt.QtXml import QDomDocument

from ..core.catalogue import SOURCE_ID, Layer
from ..core.catalogue.values import exists, holds_scenes, is_read_whole, is_table
from ..core.errors import CancelledError, LandweaveError, redacted

_PLAIN = (
    QMetaType.Type.Bool,
    QMetaType.Type.QString,
    QMetaType.Type.QDate,
    QMetaType.Type.QDateTime,
)


class Layers:
    """Copies of vector layers go into `folder`, which the caller removes."""

    def __init__(self, context: QgsProcessingContext, feedback: Any, folder: Path) -> None:
        self._context, self._feedback, self._folder = context, feedback, folder

    def describe(self, value: Any, *, scenes: bool = False) -> Layer:
        """A file that the project does not hold goes as it is, and QGIS never opens it."""
        named = value
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            named = value.source.valueAsString(self._context.expressionContext())[0]
        if isinstance(named, str) and (
            (scenes and (holds_scenes(named) or named.endswith((".xml", "_MTL.json"))))
            or (is_read_whole(named) and exists(named) and not _is_partial(value))
        ):
            return self.describe_file(named)
        layer = named
        if not isinstance(named, QgsMapLayer):
            named = str(named)
            is_file = exists(named.split("|")[0])
            must_load = not is_file or _is_partial(value)
            layer = QgsProcessingUtils.mapLayerFromString(named, self._context, must_load)
            if layer is None:
                return Layer.at(named)
        if not layer.isValid():
            raise LandweaveError(f"“{layer.name()}” cannot be read: repair its data source.")
        if isinstance(layer, QgsRasterLayer):
            return _raster(layer)
        if _is_as_saved(value, layer) and (file := _own_file(layer)):
            changed = layer.crs() != layer.dataProvider().crs()
            return Layer(
                file,
                layer.name(),
                wkt(layer.crs()) if changed or is_table(file) else None,
                layer_id=layer.id(),
                style=_style(layer),
                encoding=_encoding(layer) if is_table(file) else None,
            )
        chosen = value if isinstance(value, QgsProcessingFeatureSourceDefinition) else layer
        return self._copy(chosen, layer)

    def describe_file(self, path: str) -> Layer:
        """A table is read in the encoding in which the project holds it."""
        project = self._context.project()
        if project and is_table(path) and exists(path):
            for layer in project.mapLayers().values():
                if (file := file_of(layer)) and file.samefile(path):
                    return replace(Layer.at(path), encoding=_encoding(layer))
        return Layer.at(path)

    def _copy(self, chosen: Any, layer: QgsMapLayer) -> Layer:
        """With the selection, filter and unsaved edits, whatever the provider."""
        source = QgsProcessingParameters.parameterAsSource(
            QgsProcessingParameterFeatureSource("layer"), chosen, self._context
        )
        if source is None:
            raise LandweaveError(
                f"“{layer.name()}” is neither a raster nor a vector layer: leave it out, or "
                "export it to a file."
            )
        fields, kept = QgsFields(), {}
        for index, field in enumerate(source.fields()):
            plain = field.isNumeric() or field.type() in _PLAIN
            if field.type() == QMetaType.Type.QByteArray or field.name() == SOURCE_ID:
                continue
            if fields.lookupField(field.name()) < 0:
                kind = QMetaType.Type(field.type()) if plain else QMetaType.Type.QString
                fields.append(QgsField(field.name(), kind))
                kept[index] = plain
        fields.append(QgsField(SOURCE_ID, QMetaType.Type.LongLong))
        path = str(Path(tempfile.mkdtemp(dir=self._folder), "layer.gpkg"))
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.layerOptions = [
            "FID=landweave_row",
            "GEOMETRY_NAME=landweave_shape",
            "SPATIAL_INDEX=NO",
        ]
        shapes = Qgis.WkbType.Unknown if layer.isSpatial() else Qgis.WkbType.NoGeometry
        crs = source.sourceCrs()
        transforms = self._context.transformContext()
        writer = QgsVectorFileWriter.create(path, fields, shapes, crs, transforms, options)
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        try:
            for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
                if self._feedback.isCanceled():
                    raise CancelledError
                copy, values = QgsFeature(fields), feature.attributes()
                copy.setGeometry(feature.geometry())
                cells = (values[at] if plain else _text(values[at]) for at, plain in kept.items())
                copy.setAttributes([*cells, feature.id()])
                if not writer.addFeature(copy):
                    raise LandweaveError(
                        f"“{layer.name()}” could not be copied for the engine "
                        f"({writer.errorMessage()}): free some space for temporary files."
                    )
        finally:
            del writer
        origin = layer.source() if layer.providerType() == "ogr" else str(file_of(layer) or "")
        return Layer(
            path, layer.name(), wkt(crs), origin=origin, layer_id=layer.id(), style=_style(layer)
        )


def file_of(layer: QgsMapLayer) -> Path | None:
    """Find the file that a layer is read from."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(path) if (path := parts.get("path")) and exists(path) else None


def _style(layer: QgsVectorLayer) -> str:
    """Give the XML of a style that tells classes apart, or nothing."""
    renderer = layer.renderer()
    if not renderer or renderer.type() not in ("categorizedSymbol", "RuleRenderer"):
        return ""
    document = QDomDocument()
    document.appendChild(renderer.clone().save(document, QgsReadWriteContext()))
    return str(document.toString())


def _encoding(layer: QgsMapLayer) -> str | None:
    """Give the encoding in which QGIS reads a layer's text."""
    if not isinstance(layer, QgsVectorLayer) or not layer.isValid():
        return None
    encoding = layer.dataProvider().encoding()
    if layer.providerType() == "delimitedtext":
        encoding = QUrlQuery(QUrl(layer.source())).queryItemValue("encoding") or "UTF-8"
    return locale.getpreferredencoding(False) if encoding == "System" else encoding or None


def _is_partial(value: Any) -> bool:
    """Whether it asks for only some of a layer's features."""
    return isinstance(value, QgsProcessingFeatureSourceDefinition) and bool(
        value.selectedFeaturesOnly or value.featureLimit >= 0 or value.filterExpression
    )


def _is_as_saved(value: Any, layer: QgsMapLayer) -> bool:
    """Whether the algorithm is to see just what the layer's file holds."""
    if not isinstance(layer, QgsVectorLayer) or layer.subsetString() or layer.isModified():
        return False
    if _is_partial(value):
        return False
    return bool(layer.fields().names() == layer.dataProvider().fields().names())


def _own_file(layer: QgsVectorLayer) -> str | None:
    """A table, which QGIS may misread, or a GeoPackage, which takes longer to copy than to map."""
    source = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path, name = source.get("path") or "", source.get("layerName")
    if not layer.isSpatial():
        one_sheet = not name or len(layer.dataProvider().subLayers()) <= 1
        return path if is_table(path) and one_sheet else None
    if path.lower().endswith(".gpkg") and exists(path):
        whole = {path: f"{path}|layerid=0", f"{path}|layername={name}": layer.source()}
        return whole.get(layer.source())
    return None


def _text(value: Any) -> str | None:
    """A time of day, a list or a map, for which a GeoPackage has no type of field."""
    if QgsVariantUtils.isNull(value):
        return None
    if isinstance(value, QTime):
        return str(value.toString(Qt.DateFormat.ISODate))
    return json.dumps(value, ensure_ascii=False, default=str)


def wkt(crs: Any) -> str | None:
    return crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else None


def _raster(layer: QgsRasterLayer) -> Layer:
    if layer.providerType() != "gdal":
        raise LandweaveError(
            f"“{layer.name()}” is a web map or another layer without a file of pixel values: "
            "export the area that you need as a GeoTIFF."
        )
    provider, renderer = layer.dataProvider(), layer.renderer()
    bands = range(1, layer.bandCount() + 1)

    def stored(band: int, value: float, unbounded: float) -> float:
        """QGIS shows scaled values, and the engine masks before it scales."""
        scale = provider.bandScale(band)
        offset = provider.bandOffset(band)
        if math.isnan(value):
            return unbounded
        return value if (scale, offset) == (1, 0) else round((value - offset) / scale, 6)

    nodata = tuple(
        (band, stored(band, span.min(), -1e300), stored(band, span.max(), 1e300))
        for band in bands
        for span in provider.userNoDataValues(band)
    )
    classes = renderer.classes() if isinstance(renderer, QgsPalettedRasterRenderer) else []
    return Layer(
        provider.dataSourceUri(True),  # with its open options, and its login filled in
        redacted(layer.name()),
        wkt(layer.crs()) if layer.crs() != provider.crs() else None,
        nodata,
        tuple(
            band
            for band in bands
            if provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band)
        ),
        layer_id=layer.id(),
        classes=tuple(
            (int(c.value), c.label or str(int(c.value)), c.color.name()) for c in classes
        ),
    )
