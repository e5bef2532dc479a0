"""Photo points, coloured by agreement or class, that show their photo."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsEditorWidgetSetup,
    QgsFillSymbol,
    QgsGraduatedSymbolRenderer,
    QgsMarkerSymbol,
    QgsProcessingLayerPostProcessorInterface,
    QgsRendererCategory,
    QgsRendererRange,
)

from ..core.catalogue.photos import AGREES, DISAGREES
from .language import tr

_BLUE, _ORANGE, _GREY = "#1e6eaa", "#d66020", "#9aa3ab"
# File names and classes are anyone's text, so each is escaped for where it goes.
_AS_TEXT = "replace({}, array('&', '<', '>'), array('&amp;', '&lt;', '&gt;'))"
_ADDRESS = (
    "replace(coalesce(\"preview\", \"path\"), array('%', '\\\\', '\"', '#', '?', '&', '<', '>'), "
    "array('%25', '/', '%22', '%23', '%3F', '%26', '%3C', '%3E'))"
)
_LINES = (
    "concat(\"class_name\", ' (' || round(100 * \"confidence\") || '%)')",
    "'Checked: ' || \"checked\"",
    "'Map: ' || attribute('map_name')",
    'concat("file", \', \' || left("taken", 10))',
    '"status"',
)
MAP_TIP = (
    f"<img width=\"320\" src=\"file:///[% regexp_replace({_ADDRESS}, '^/([^/])', '\\\\1') %]\">"
    + "".join(f"<div>[% {_AS_TEXT.format(line)} %]</div>" for line in _LINES)
)


def _marker(colour: str, size: float, shape: str = "circle") -> Any:
    return QgsMarkerSymbol.createSimple(
        {"name": shape, "color": colour, "size": str(size), "outline_color": "white"}
    )


class PhotoPoints(QgsProcessingLayerPostProcessorInterface):
    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        if layer.fields().lookupField("agreement") >= 0:
            field, rest = "agreement", tr("Not counted")
            shown = [
                (DISAGREES, _marker(_ORANGE, 4.2, "diamond"), tr("Disagrees")),
                (AGREES, _marker(_BLUE, 3), tr("Agrees")),
            ]
        else:
            field, rest = "class_name", tr("No class")
            labelled = layer.getFeatures('"class" IS NOT NULL')
            classes = sorted({(f["class"], f["class_name"], f["colour"]) for f in labelled})
            shown = [(name, _marker(colour, 3), name) for _, name, colour in classes]
        shown.append(("", _marker(_GREY, 1.8), rest))
        for level, (_, symbol, _) in enumerate(reversed(shown)):  # the first is drawn on top
            symbol.symbolLayer(0).setRenderingPass(level)
        renderer = QgsCategorizedSymbolRenderer(field, [QgsRendererCategory(*c) for c in shown])
        renderer.setUsingSymbolLevels(True)
        layer.setRenderer(renderer)
        layer.setDisplayExpression('"file"')
        layer.setMapTipTemplate(MAP_TIP)
        viewer = {"DocumentViewer": 1, "DocumentViewerWidth": 400, "FileWidget": True}
        for name in ("path", "preview"):
            setup = QgsEditorWidgetSetup("ExternalResource", viewer)
            layer.setEditorWidgetSetup(layer.fields().lookupField(name), setup)


class GridCells(QgsProcessingLayerPostProcessorInterface):
    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        steps = []
        for step, colour in enumerate((_ORANGE, "#f0b992", "#a3c6e0", _BLUE)):
            symbol = QgsFillSymbol.createSimple({"color": colour, "outline_color": colour})
            label = tr("{0:.0%} to {1:.0%} agree").format(step / 4, (step + 1) / 4)
            steps.append(QgsRendererRange(step / 4, (step + 1) / 4, symbol, label))
        layer.setRenderer(QgsGraduatedSymbolRenderer("agreement", steps))
        layer.setOpacity(0.5)
