"""Write tables as CSV, XLSX or GeoPackage."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ..arrays import Array
from ..errors import LandweaveError
from ..text import inert

type Rows = Sequence[Sequence[Any]]
"""A header, then the rows. None is an empty cell."""

_SHEET_ROWS = 1_048_576
_BATCH = 50_000


def write_tables(path: Path, tables: Mapping[str, Rows]) -> None:
    """Write a sheet or layer for each table. In a CSV file, they follow each other under titles."""
    writers = {".csv": _csv, ".xlsx": _xlsx, ".gpkg": _geopackage}
    writers[path.suffix.lower()](path, tables)


def write_columns(path: Path, title: str, columns: Mapping[str, Array]) -> None:
    """Write one table of arrays, which may have millions of rows."""
    if path.suffix.lower() == ".gpkg":
        from .ogr import write_layer

        write_layer(path, None, {name: _for_gdal(column) for name, column in columns.items()})
    elif path.suffix.lower() == ".csv":
        with _open_csv(path) as file:
            csv.writer(file).writerow(map(inert, columns))
            for start in range(0, max(map(len, columns.values())), _BATCH):
                cells = [_inert_cells(c[start : start + _BATCH]) for c in columns.values()]
                batch = io.StringIO()  # the file would call its encoder for each row
                csv.writer(batch).writerows(zip(*cells, strict=True))
                file.write(batch.getvalue())
    else:
        rows = zip(*(column[:_SHEET_ROWS].tolist() for column in columns.values()), strict=True)
        write_tables(path, {title: [list(columns), *rows]})  # which refuses a sheet that was cut


def _for_gdal(column: Array) -> Array:
    return column.astype(
        {"U": object, "i": np.int64, "u": np.int64}.get(column.dtype.kind, column.dtype), copy=False
    )


def _inert_cells(column: Array) -> list[Any]:
    cells: list[Any] = column.tolist()
    if column.dtype.kind not in "OU":
        return cells
    safe = {cell: inert(cell) for cell in set(cells)}
    return [safe[cell] for cell in cells]


def _open_csv(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8-sig", newline="")  # Excel needs the mark


def _csv(path: Path, tables: Mapping[str, Rows]) -> None:
    with _open_csv(path) as file:
        for title, rows in tables.items():
            framed = [[title], *rows, []] if len(tables) > 1 else rows
            csv.writer(file).writerows(map(inert, row) for row in framed)


def _xlsx(path: Path, tables: Mapping[str, Rows]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    if max(map(len, tables.values())) > _SHEET_ROWS:
        raise LandweaveError(f"“{path.name}” would have too many rows for XLSX: choose CSV.")
    book, bold = Workbook(write_only=True), Font(bold=True)

    def text(sheet: Any, value: str, *, heading: bool) -> Any:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
        cell.data_type = "s"  # never a formula
        if heading:
            cell.font = bold
        return cell

    for title, rows in tables.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        for index, column in enumerate(zip(*rows[:100], strict=False), 1):
            longest = max((len(value) for value in column if isinstance(value, str)), default=0)
            sheet.column_dimensions[get_column_letter(index)].width = min(max(longest, 9) + 3, 60)
        for number, row in enumerate(rows):
            sheet.append(
                [text(sheet, v, heading=not number) if isinstance(v, str) else v for v in row]
            )
    book.save(path)


def _geopackage(path: Path, tables: Mapping[str, Rows]) -> None:
    from .ogr import write_layer

    for title, (header, *rows) in tables.items():
        columns = [[row[index] for row in rows] for index in range(len(header))]
        arrays = [
            np.array(c, object if any(isinstance(v, str) for v in c) else None) for c in columns
        ]
        write_layer(
            path, None, dict(zip(header, arrays, strict=True)), title if len(tables) > 1 else None
        )
