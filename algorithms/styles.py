"""Styles for outputs as they load. Class maps need none: their files carry names and colours."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsColorRampShader,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

_CONFIDENCE = {0.0: "#7f1d1d", 0.5: "#f29e4c", 0.75: "#f7f0c6", 1.0: "#1e6eaa"}


class ConfidenceStyle(QgsProcessingLayerPostProcessorInterface):
    """The same scale from 0 to 1 for every map, so that two can be compared by eye."""

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        ramp = QgsColorRampShader(0, 1)
        ramp.setColorRampItemList(
            [
                QgsColorRampShader.ColorRampItem(at, QColor(c), f"{at:g}")
                for at, c in _CONFIDENCE.items()
            ]
        )
        ramp.setSourceColorRamp(ramp.createColorRamp())
        shader = QgsRasterShader(0, 1)
        shader.setRasterShaderFunction(ramp)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
        renderer.setClassificationMin(0)
        renderer.setClassificationMax(1)
        layer.setRenderer(renderer)


STYLES = {"CONFIDENCE": ConfidenceStyle}
