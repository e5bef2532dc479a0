"""Styles for outputs as they load. Class maps need none: their files carry names and colours."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsColorRampShader,
    QgsFillSymbol,
    QgsMultiBandColorRenderer,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandGrayRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from .photo_style import GridCells, PhotoPoints
from .point_styles import ClassPoints, Rings
from .zone_style import ZoneEstimates


class Ramp(QgsProcessingLayerPostProcessorInterface):
    """The same scale for every map, so that two can be compared by eye."""

    def __init__(self, colours: dict[float, str]) -> None:
        super().__init__()
        self._colours = colours

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        top = max(self._colours)
        ramp = QgsColorRampShader(0, top)
        item = QgsColorRampShader.ColorRampItem
        ramp.setColorRampItemList(
            [item(at, QColor(c), f"{at:g}") for at, c in self._colours.items()]
        )
        ramp.setSourceColorRamp(ramp.createColorRamp())
        shader = QgsRasterShader(0, top)
        shader.setRasterShaderFunction(ramp)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
        renderer.setClassificationMin(0)
        renderer.setClassificationMax(top)
        layer.setRenderer(renderer)


class ByClass(QgsProcessingLayerPostProcessorInterface):
    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        if not isinstance(layer, QgsVectorLayer):
            return
        categories = []
        codes = layer.uniqueValues(layer.fields().lookupField("class"))
        shown = {
            code: next(layer.getFeatures(f'"class" = {code}'))
            for code in sorted(code for code in codes if isinstance(code, int))
        }
        # Unknown parcels have a name and no code. An empty value is QGIS's "all others".
        unknown = next(layer.getFeatures('"class" IS NULL AND "class_name" IS NOT NULL'), None)
        for code, feature in [*shown.items(), *([("", unknown)] if unknown else [])]:
            symbol = QgsFillSymbol.createSimple({"color": feature["colour"], "outline_style": "no"})
            categories.append(QgsRendererCategory(code, symbol, feature["class_name"]))
        layer.setRenderer(QgsCategorizedSymbolRenderer("class", categories))


class Outlines(QgsProcessingLayerPostProcessorInterface):
    """So that the image shows through."""

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        look = {"style": "no", "outline_color": "#ffe14d", "outline_width": "0.2"}
        layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(look)))


class TrueColour(QgsProcessingLayerPostProcessorInterface):
    """QGIS would show the first three bands as red, green and blue, whatever the file says."""

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        if not isinstance(layer.renderer(), QgsMultiBandColorRenderer):
            return
        provider = layer.dataProvider()
        kinds = Qgis.RasterColorInterpretation
        bands = {provider.colorInterpretation(n): n for n in range(1, layer.bandCount() + 1)}
        shown = [bands.get(kind) for kind in (kinds.RedBand, kinds.GreenBand, kinds.BlueBand)]
        if all(shown):
            layer.setRenderer(QgsMultiBandColorRenderer(provider, *shown))
            layer.setDefaultContrastEnhancement()


class Slope(QgsProcessingLayerPostProcessorInterface):
    """As three colours, the bands would mean nothing, and flat ground would be a hole."""

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        layer.setRenderer(QgsSingleBandGrayRenderer(layer.dataProvider(), 2))
        layer.setDefaultContrastEnhancement()


STYLES: dict[str, Callable[[], Any]] = {
    "CONFIDENCE": lambda: Ramp({0: "#7f1d1d", 0.5: "#f29e4c", 0.75: "#f7f0c6", 1: "#1e6eaa"}),
    "APPLICABILITY": lambda: Ramp({0: "#1e6eaa", 0.99: "#e8eef2", 1: "#f7c98b", 2: "#9c2a10"}),
    "OUTPUT": TrueColour,
    "labelphotos OUTPUT": PhotoPoints,
    "verifymap OUTPUT": PhotoPoints,
    "verifymap CELLS": GridCells,
    "suggest OUTPUT": Rings,
    "samplesfrommap OUTPUT": ClassPoints,
    "assess ZONE_LAYER": ZoneEstimates,
    "POLYGONS": ByClass,
    "mapparcels OUTPUT": ByClass,
    "classifyparcels OUTPUT": ByClass,
    "segment POLYGONS": Outlines,
    "terrain OUTPUT": Slope,
    "vote OUTPUT": ByClass,
}
"""By the name of an output, with its algorithm before it where that matters."""
