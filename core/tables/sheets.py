"""The cells of a table's file, as text: CSV, XLSX, and through GDAL also ODS, XLS and DBF."""

from __future__ import annotations

import codecs
import csv
import io
import locale
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..catalogue import Layer
from ..errors import LandweaveError

MAX_BYTES = 50 * 2**20
MAX_ROWS = 2**20
"""As many as a spreadsheet holds."""
_MAX_UNPACKED = 10 * MAX_BYTES
_DRIVERS = {".ods": "ODS", ".xls": "XLS", ".dbf": "ESRI Shapefile"}
_UNREADABLE = (OSError, ValueError, KeyError, SyntaxError, csv.Error, zipfile.BadZipFile)

csv.field_size_limit(MAX_BYTES)  # one cell may hold a polygon


class Sheet(NamedTuple):
    """A workbook's sheet; or, without a name, text as one separator splits it."""

    name: str | None
    rows: Iterable[list[str]]


@contextmanager
def open_sheets(file: Layer) -> Iterator[list[Sheet]]:
    """Open the sheets of a table, whose rows are read as they are asked for."""
    path = Path(file.path)
    suffix = path.suffix.lower()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise LandweaveError(
                f"“{file.name}” is over the limit of 50 MB for a table: use a part of it, or save "
                "it as a GeoPackage."
            )
        if suffix in (".xlsx", ".xlsm", ".ods"):
            _check_unpacked_size(file)
        if suffix in (".xlsx", ".xlsm"):
            import openpyxl

            with (
                warnings.catch_warnings(action="ignore"),  # about features that hold no cells
                closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
            ):
                for sheet in book.worksheets:
                    sheet.reset_dimensions()  # a far, empty cell would else widen every row
                yield _chosen(
                    file, [Sheet(s.title, map(_texts, s.values)) for s in book.worksheets]
                )
        elif suffix in _DRIVERS:
            yield _chosen(file, _gdal_sheets(file, _DRIVERS[suffix]))
        else:
            text = read_text(file)
            yield [Sheet(None, _split(text, separator)) for separator in ",;\t|"]
    except FileNotFoundError:
        raise LandweaveError(f"“{file.name}” was not found: check its path.") from None
    except _UNREADABLE:
        raise _unreadable(file) from None


def read_text(file: Layer) -> str:
    """Read a file's text, in the encoding that is declared for it, and else as UTF-8."""
    data = Path(file.path).read_bytes()
    _check_rows(file, data)
    encoding = declared_encoding(file) or "utf-8"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    try:
        # QGIS reads on past a wrong byte. Written out as \xea, it keeps two names apart.
        text = data.decode(encoding, "backslashreplace" if file.encoding else "strict")
    except UnicodeDecodeError:
        raise encoding_error(file) from None
    return text.removeprefix("\ufeff")


def declared_encoding(file: Layer) -> str | None:
    """Find the encoding that the source names, or QGIS, or a .cpg file beside it."""
    beside = Path(file.path).with_suffix(".cpg")
    name = file.options.get("encoding") or file.encoding
    if not name and beside.is_file():
        name = beside.read_text("ascii", "replace").strip()
    if not name:
        return None
    try:
        "".encode(codec := locale.getencoding() if name == "System" else name)
    except (LookupError, ValueError):
        raise LandweaveError(
            f"The encoding “{name[:40]}” of “{file.name}” is unknown: give one such as "
            "windows-1252, or save the file as UTF-8."
        ) from None
    return codecs.lookup(codec).name


def encoding_error(file: Layer) -> LandweaveError:
    expected = (declared_encoding(file) or "utf-8").upper()
    return LandweaveError(
        f"The text of “{file.name}” is not in the encoding {expected}: save it as UTF-8 (in Excel, "
        f"“CSV UTF-8”), or name its encoding, as in {Path(file.path).name}|encoding=windows-1252."
    )


def _check_rows(file: Layer, data: bytes) -> None:
    """Refuse text of too many rows before any is parsed. Empty rows do not count."""
    if max(data.count(b"\n"), data.count(b"\r")) <= MAX_ROWS:
        return
    filled = re.finditer(rb"[0-9A-Za-z][^\r\n]*", data)
    if next(islice(filled, MAX_ROWS, None), None):
        raise too_many_rows(file)


def too_many_rows(file: Layer) -> LandweaveError:
    return LandweaveError(
        f"“{file.name}” has more than {MAX_ROWS:,} rows, the limit for a table: use a part of it."
    )


def _split(text: str, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")
    yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _texts(row: Iterable[object]) -> list[str]:
    return ["" if cell is None or cell != cell else str(cell) for cell in row]


def _check_unpacked_size(file: Layer) -> None:
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED:
            raise LandweaveError(
                f"“{file.name}” unpacks to over 500 MB, the limit for a workbook: use a part of it."
            )


def _chosen(file: Layer, sheets: list[Sheet]) -> list[Sheet]:
    if not (name := file.options.get("layername")):
        return sheets
    if matching := [sheet for sheet in sheets if sheet.name == name]:
        return matching
    names = ", ".join(str(sheet.name) for sheet in sheets)
    raise LandweaveError(f"“{file.name}” has no sheet “{name}”: choose among {names}.")


def _gdal_sheets(file: Layer, driver: str) -> list[Sheet]:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    if driver not in pyogrio.list_drivers():
        raise LandweaveError(f"“{file.name}” is in Excel's old format: save it as XLSX.")
    # GDAL would take the first row for the header, though it may be a title.
    settings = {f"OGR_{kind}_HEADERS": "DISABLE" for kind in ("ODS", "XLS")}
    settings |= {f"OGR_{kind}_FIELD_TYPES": "STRING" for kind in ("ODS", "XLS")}
    before = {name: pyogrio.get_gdal_config_option(name) for name in settings}
    pyogrio.set_gdal_config_options(settings)
    sheets = []
    try:
        for name, _ in pyogrio.list_layers(file.path):
            meta, _, _, columns = pyogrio.raw.read(file.path, layer=name, read_geometry=False)
            header = [list(meta["fields"])] if driver == _DRIVERS[".dbf"] else []
            sheets.append(Sheet(name, [*header, *map(_texts, zip(*columns, strict=True))]))
    except (DataSourceError, DataLayerError):
        raise _unreadable(file) from None
    finally:
        pyogrio.set_gdal_config_options(before)
    return sheets


def _unreadable(file: Layer) -> LandweaveError:
    return LandweaveError(
        f"“{file.name}” cannot be read as a table: save it as “CSV UTF-8” or XLSX."
    )
