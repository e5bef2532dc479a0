"""Values as text. Standard library only, so that the docks share it."""

from __future__ import annotations

import re
from typing import Any

UNDEFINED = "–"


def percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.1%}"


def hectares(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:,.{0 if value >= 100 else 2}f}"


def inert(cell: Any) -> Any:
    """Text that a spreadsheet would take for a formula, marked as text."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def items(text: str | None) -> list[str]:
    """The entries of a typed list, between commas, semicolons or spaces."""
    return re.findall(r"[^,;\s]+", text or "")
