"""Values as text. Standard library only, so that the docks share it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, SupportsInt

UNDEFINED = "–"


def percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.1%}"


def hectares(value: float | None) -> str:
    return (
        UNDEFINED
        if value is None
        else f"{round(value, 2) + 0.0:,.{0 if abs(value) >= 100 else 2}f}"
    )


def plural(count: SupportsInt, noun: str, nouns: str | None = None) -> str:
    """Write a count with its noun, as "1 photo" or "2,000 photos"."""
    return f"1 {noun}" if int(count) == 1 else f"{int(count):,} {nouns or noun + 's'}"


def inert(cell: Any) -> Any:
    """Text that a spreadsheet would take for a formula, marked as text."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def items(text: str | None) -> list[str]:
    """The entries of a typed list, between commas, semicolons or spaces."""
    return re.findall(r"[^,;\s]+", text or "")


def listing(texts: Iterable[str], most: int = 10) -> str:
    """List the first few texts, for a message."""
    texts = list(texts)
    return ", ".join(texts[:most]) + (" and more" if len(texts) > most else "")


def move_in_words(east: float, north: float) -> str:
    """Describe a move in metres. Empty if there is none."""
    ways = (east, "east" if east > 0 else "west"), (north, "north" if north > 0 else "south")
    least = max(abs(east), abs(north)) / 20
    return " and ".join(
        f"{abs(m):,.{0 if abs(m) >= 10 else 2}f} m {way}" for m, way in ways if abs(m) > least
    )
