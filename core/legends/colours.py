"""Colours that readers expect for land-cover classes."""

import colorsys
import re
from collections import Counter
from collections.abc import Sequence

# The first pattern that starts a word of the name wins.
_CUSTOMARY = {
    "mangrove": "#0f9d7a",
    "wetland|marsh|swamp|bog|peat|flooded|humedal": "#5fb8b2",
    "water|river|lake|sea\\b|ocean|reservoir|pond|agua|eau|wasser": "#3b7fc4",
    "snow|ice\\b|glacier|nieve|neige|schnee": "#e4eef5",
    "cloud": "#e4eef5",
    "shrub|scrub|bush|heath|matorral": "#a59b4a",
    "non.?forest|deforest": "#d9b98a",
    "forest|wood|tree|conifer|deciduous|evergreen|bosque|forêt|floresta|wald": "#24733b",
    "grass|herb|pasture|meadow|range|pasto|prairie|grünland": "#a9d36e",
    "crop|agri|arable|cultiv|farm|orchard|vine|paddy|acker": "#f0cf55",
    "road|transport|rail": "#55565c",
    "urban|built|develop|artificial|settle|imperv|resid|industr|city|town|siedlung": "#d1453b",
    "bare|barren|sand|rock|soil|sediment|desert|unused": "#c9b8a0",
}


def theme(name: str) -> str:
    """Name the kind of cover, which Forest and Woodland share. It is empty if unknown."""
    return next((words for words in _CUSTOMARY if re.search(rf"\b({words})", name.lower())), "")


def colours_for(names: Sequence[str]) -> list[str]:
    """Choose a distinct colour for each name: the customary one, a shade of it, or a spare hue."""
    used: Counter[str | None] = Counter()
    colours = []
    for name in names:
        base = _CUSTOMARY.get(theme(name))
        colours.append(_shade(base, used[base]) if base else spare_colour(used[base]))
        used[base] += 1
    return colours


def parse_colour(text: str) -> str | None:
    """Parse #rrggbb, or red, green and blue up to 255 or up to 1, into #rrggbb."""
    if re.fullmatch("#?[0-9a-fA-F]{6}", text):
        return "#" + text[-6:].lower()
    number = r"([0-9]{1,3}(?:\.[0-9]+)?)"
    if not (match := re.match(rf"{number}[,; -]+{number}[,; -]+{number}(,|$)", text)):
        return None
    parts = [float(part) for part in match.group(1, 2, 3)]
    scale = 255 if max(parts) <= 1 else 1
    return "#" + bytes(round(part * scale) for part in parts).hex() if max(parts) <= 255 else None


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def faded(colour: str) -> str:
    return "#" + bytes(round(0.3 * part + 0.7 * 245) for part in rgb(colour)).hex()


def _shade(base: str, turn: int) -> str:
    if not turn:
        return base
    hue, light, saturation = colorsys.rgb_to_hls(*(part / 255 for part in rgb(base)))
    return _hex(hue + 0.02 * turn, 0.2 + (light - 0.2 + 0.23 * turn) % 0.6, saturation)


def spare_colour(turn: int) -> str:
    return _hex(0.78 + 0.382 * turn, (0.5, 0.68, 0.36)[turn % 3], 0.55)


def _hex(hue: float, light: float, saturation: float) -> str:
    parts = colorsys.hls_to_rgb(hue % 1, light, saturation)
    return "#" + bytes(round(255 * part) for part in parts).hex()
