"""Styles for points that are to be labelled, or to train on."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProcessingLayerPostProcessorInterface,
    QgsRendererCategory,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsVectorLayerSimpleLabeling,
)

from ..core.catalogue.starts import SUGGESTED


class Rings(QgsProcessingLayerPostProcessorInterface):
    """A numbered ring, which shows on any image and leaves its pixel in view."""

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        ring = {"color": "0,0,0,0", "size": "4"}
        symbol, bright = (
            QgsMarkerSymbol.createSimple({**ring, "outline_color": colour, "outline_width": width})
            for colour, width in (("black", "0.9"), ("#ffe14d", "0.5"))
        )
        symbol.appendSymbolLayer(bright.symbolLayer(0).clone())
        layer.setRenderer(QgsSingleSymbolRenderer(symbol))
        text, labels = QgsTextFormat(), QgsPalLayerSettings()
        text.buffer().setEnabled(True)
        labels.setFormat(text)
        labels.fieldName, labels.dist = SUGGESTED, 2.5
        layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
        layer.setLabelsEnabled(True)


class ClassPoints(QgsProcessingLayerPostProcessorInterface):
    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        classes = {f["class"]: (f["class_name"], f["colour"]) for f in layer.getFeatures()}
        categories = []
        for code, (name, colour) in sorted(classes.items()):
            look = {"color": colour, "size": "1.8", "outline_color": "white"}
            categories.append(QgsRendererCategory(code, QgsMarkerSymbol.createSimple(look), name))
        layer.setRenderer(QgsCategorizedSymbolRenderer("class", categories))
