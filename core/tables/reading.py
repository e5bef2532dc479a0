"""Read a table by the names of its columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from ..catalogue import Layer
from ..errors import LandweaveError
from .sheets import Sheet, open_sheets

BLANKS = ("", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none")
"""What people write, in any letter case, where there is no value."""
_MOST_NAMED = 3  # of the sets of headings that would serve
_ABOVE_HEADER = 50  # rows of titles and notes

type Columns = Mapping[str, Sequence[str]]
"""Each column's key, and the other headings that people give it."""


@dataclass(frozen=True)
class Row:
    """Cells as trimmed text. A column that is absent reads as empty."""

    table: str
    number: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, problem: str) -> LandweaveError:
        return LandweaveError(f"Row {self.number} of “{self.table}” {problem}.")

    def integer(self, column: str) -> int:
        """1.0 and 3.11E+02 are whole numbers. 1.000 may mean a thousand, so it is refused."""
        text = self[column].replace("−", "-").replace(",", ".")
        plain = re.fullmatch(r"[+-]?\d{1,9}(\.00?)?|[+-]?\d(\.\d+)?[eE]\+?0?[0-8]", text)
        if not (plain and float(text).is_integer()):
            raise self.error(f"has “{self[column]}” as its {column}: write a plain whole number")
        return int(float(text))

    def amount(self, column: str) -> float:
        """Read a number of 0 or more. 12,5 and 12.5% and 1 234.5 are clear, but 1,234 is not."""
        number = self.decimal(column, "%", unclear=r"[1-9]\d{0,2},\d{3}")
        if number < 0:
            raise self.error(f"has “{self[column]}” as its {column}: write a number of 0 or more")
        return number / (100 if "%" in self[column] else 1)

    def decimal(self, column: str, unit: str, unclear: str | None = None) -> float:
        """Read a number in any usual spelling. A lone comma marks decimals, unless `unclear`."""
        text = re.sub(rf"[\s'{unit}]", "", self[column]).replace("−", "-")
        if unclear and re.fullmatch(f"-?{unclear}", text):
            raise self.error(
                f"has “{self[column]}”, whose comma may mark decimals or thousands: write it "
                "without"
            )
        for mark, point in ((",", r"\."), (".", ",")):
            thousands = rf"(\{mark}\d{{3}})"
            if re.fullmatch(rf"-?[1-9]\d{{0,2}}({thousands}+{point}\d*|{thousands}{{2,}})", text):
                text = text.replace(mark, "")
        if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", text):
            raise self.error(f"has “{self[column]}” as its {column}: write a plain decimal number")
        return float(text.replace(",", "."))


def read_table(
    file: Layer,
    columns: Columns,
    *required: Sequence[str],
    first_wins: bool = False,
    rest: bool = False,
) -> list[Row]:
    """Read the rows below the first one that has all the headings of any `required` set.

    Two columns for one key are refused, unless the `first_wins`. With `rest`, the other columns
    are kept too, under their own headings.
    """
    with open_sheets(file) as sheets:
        return parse_table(file.name, sheets, columns, *required, first_wins=first_wins, rest=rest)


def parse_table(
    name: str,
    sheets: Iterable[Sheet],
    columns: Columns,
    *required: Sequence[str],
    first_wins: bool,
    rest: bool,
) -> list[Row]:
    """Parse the rows of the one sheet that has the required headings."""
    keys = {heading_key(h): key for key, others in columns.items() for h in (key, *others)}
    bodies = {}
    for sheet in sheets:
        rows = enumerate(sheet.rows, 1)
        for _, row in islice(rows, _ABOVE_HEADER):
            header = [keys.get(heading_key(cell)) if cell else None for cell in row]
            if first_wins:
                header = [
                    key if key and key not in header[:at] else None for at, key in enumerate(header)
                ]
            if any(set(heading_set) <= set(header) for heading_set in required):
                header = [
                    key or (" ".join(cell.split()) if rest else None)
                    for key, cell in zip(header, row, strict=True)
                ]
                bodies[sheet.name] = _body(name, header, row, rows, is_text=sheet.name is None)
                break
        if None in bodies:  # the first separator that gives a header is the right one
            break
    if not bodies:
        wanted = ", or ".join(" and ".join(heading_set) for heading_set in required[:_MOST_NAMED])
        raise LandweaveError(f"“{name}” has no header row with {wanted}: name the columns so.")
    filled = [sheet for sheet, body in bodies.items() if body]
    if not filled:
        raise LandweaveError(f"“{name}” has no rows below its header: fill it in.")
    if len(filled) > 1:
        raise LandweaveError(
            f"“{name}” has such a table on each of the sheets {', '.join(map(str, filled))}: join "
            f"them in one sheet, or choose one, as in {name}|layername={filled[0]}."
        )
    return bodies[filled[0]]


def heading_key(text: str) -> str:
    """Reduce a heading to a key that all its spellings share."""
    return re.sub(r"[\W_]", "", text.casefold())


def _body(
    name: str,
    header: list[str | None],
    spelt: list[str],
    rows: Iterator[tuple[int, list[str]]],
    *,
    is_text: bool,
) -> list[Row]:
    if twice := [key for key in header if key and header.count(key) > 1]:
        raise LandweaveError(f"“{name}” has two columns for the {twice[0]}: remove one.")
    body = []
    for number, row in rows:
        if not any(row):
            continue
        cells = {key: " ".join(c.split()) for key, c in zip(header, row, strict=False) if key}
        entry = Row(name, number, cells)
        if is_text and any(cell.strip() for cell in row[len(header) :]):
            raise entry.error("has more cells than the header: put quotes around text with commas")
        if any(cells.values()) and row != spelt:
            body.append(entry)
    if body:  # so that a column is known even if every row ends before it
        body[0].cells.update({key: body[0][key] for key in header if key})
    return body
