"""A class list, kept as the style of the layer that holds its labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsCentroidFillSymbolLayer,
    QgsFillSymbol,
    QgsMarkerSymbol,
    QgsProperty,
    QgsRendererCategory,
    QgsSymbolLayer,
    QgsUnitTypes,
    QgsVariantUtils,
)

from ...core.legends.colours import colours_for, spare_colour

_TOO_SMALL_TO_SEE = "{0} * sqrt(area($geometry)) < 0.003 * @map_scale"  # under 3 mm


class LabelClass(NamedTuple):
    value: str
    """What the class field holds, as text."""
    name: str
    colour: str


def as_text(value: Any) -> str:
    return "" if QgsVariantUtils.isNull(value) else str(value).strip().removesuffix(".0")


def named(classes: Sequence[LabelClass], name: str) -> LabelClass | None:
    return next((one for one in classes if one.name.casefold() == name.casefold()), None)


def new_class(
    classes: Sequence[LabelClass], name: str, *, coded: bool, code: str = "", colour: str = ""
) -> LabelClass:
    """Give a name the `code` and the `colour` if they are free, and else some that are."""
    values, used = [one.value for one in classes], [one.colour for one in classes]
    if code in values or not code.removeprefix("-").isdecimal():
        code = str(max((int(value) for value in values if value.isdecimal()), default=0) + 1)
    suited = colours_for([*(one.name for one in classes), name])[-1]
    offered = (colour, suited, *map(spare_colour, range(len(used) + 1)))
    return LabelClass(
        code if coded else name, name, next(one for one in offered if one and one not in used)
    )


def styled_classes(layer: Any, field: str) -> list[LabelClass] | None:
    """Read the classes from a layer's style, if that is by this field."""
    return [one for one, _ in _categories(layer)] if _is_by(layer, field) else None


def style_by_class(layer: Any, field: str, classes: Sequence[LabelClass]) -> None:
    """Make the classes the layer's style. Symbols that the user has designed are kept."""
    own = _categories(layer) if _is_by(layer, field) else []
    symbols = {(one.value, one.colour): symbol for one, symbol in own}
    categories = [
        QgsRendererCategory(value, symbols.get((value, colour)) or _symbol(layer, colour), name)
        for value, name, colour in classes
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))
    layer.triggerRepaint()


def _is_by(layer: Any, field: str) -> bool:
    renderer = layer.renderer()
    is_categorised = isinstance(renderer, QgsCategorizedSymbolRenderer)
    return is_categorised and renderer.classAttribute().strip('"') == field


def _categories(layer: Any) -> list[tuple[LabelClass, Any]]:
    found = []
    for category in layer.renderer().categories():
        values = category.value()
        for value in map(as_text, values if isinstance(values, list) else [values]):
            if value:
                symbol = category.symbol().clone()
                name = category.label() or value
                found.append((LabelClass(value, name, symbol.color().name()), symbol))
    return found


def _symbol(layer: Any, colour: str) -> Any:
    """A label has a white edge, to stand out from its class on the map. A small one is a dot."""
    edge = {"color": colour, "outline_color": "white", "outline_width": "0.4"}
    dot = QgsMarkerSymbol.createSimple({**edge, "size": "2.6"})
    if layer.geometryType() == Qgis.GeometryType.Point:
        return dot
    metres = QgsUnitTypes.fromUnitToUnitFactor(layer.crs().mapUnits(), Qgis.DistanceUnit.Meters)
    marker = QgsCentroidFillSymbolLayer()
    marker.setSubSymbol(dot)
    marker.setPointOnAllParts(False)
    marker.setDataDefinedProperty(
        QgsSymbolLayer.Property.LayerEnabled,
        QgsProperty.fromExpression(_TOO_SMALL_TO_SEE.format(metres)),
    )
    symbol = QgsFillSymbol.createSimple(edge)
    symbol.appendSymbolLayer(marker)
    return symbol
