"""The style of zones with their estimated areas."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsFillSymbol,
    QgsPalLayerSettings,
    QgsProcessingLayerPostProcessorInterface,
    QgsRuleBasedRenderer,
    QgsTextBufferSettings,
    QgsTextFormat,
    QgsVectorLayerSimpleLabeling,
)

from .language import tr

_CHANGED = "changed_percent"
_STEPS = ((0, "#fef0d9"), (1, "#fdcc8a"), (2, "#fc8d59"), (5, "#e34a33"), (10, "#b30000"))


class ZoneEstimates(QgsProcessingLayerPostProcessorInterface):
    """Colours zones by their largest class, or by their share of change, unless unreliable."""

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        is_change = layer.fields().lookupField(_CHANGED) >= 0
        root = QgsRuleBasedRenderer.Rule(None)
        for test, label, colour in _by_change() if is_change else _by_class(layer):
            root.appendChild(_rule(f'"too_few" = 0 AND {test}', label, {"color": colour}))
        hatched = {"color": "#777777", "style": "b_diagonal"}
        few = tr("Too few points")
        root.appendChild(_rule('"too_few" = 1', few, hatched))
        layer.setRenderer(QgsRuleBasedRenderer(root))
        labels, look, halo = QgsPalLayerSettings(), QgsTextFormat(), QgsTextBufferSettings()
        halo.setEnabled(True)
        look.setBuffer(halo)
        labels.setFormat(look)
        labels.fieldName = "zone"
        layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
        layer.setLabelsEnabled(True)


def _rule(test: str, label: str, look: dict[str, str]) -> Any:
    symbol = QgsFillSymbol.createSimple({**look, "outline_color": "#333333"})
    return QgsRuleBasedRenderer.Rule(symbol, 0, 0, test, label)


def _by_class(layer: Any) -> list[tuple[str, str, str]]:
    mostly = tr("Largest class: {0}")
    shown = {(f["class"], f["class_name"], f["colour"]) for f in layer.getFeatures('"too_few" = 0')}
    return [(f'"class" = {code}', mostly.format(name), c) for code, name, c in sorted(shown)]


def _by_change() -> list[tuple[str, str, str]]:
    changed = tr("{0} to {1}% changed")
    tops = [low for low, _ in _STEPS[1:]] + [101]
    return [
        (f'"{_CHANGED}" >= {low} AND "{_CHANGED}" < {top}', changed.format(low, min(top, 100)), c)
        for (low, c), top in zip(_STEPS, tops)
    ]
