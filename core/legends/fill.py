"""The values of other programs' maps that are no class, though they are not declared nodata."""

import re
from pathlib import PurePath

import numpy as np
from rasterio.io import DatasetReader

from .legend import Legend, name_key
from .stored import Stored

# SCP writes -999 beyond the study area and -1000 for unclassified, and CORINE holds -128.
_NEGATIVE = (-999, -1000, -9999, -32767, -32768, -99999, -999999)
_NO_CLASS = re.compile(r"no ?data|unclassified|fill(ed)?( value)?")
# The producers' own names for files that hold 0 beyond the mapped area.
_PRODUCT_FILE = re.compile(
    r"(U\d{4}_CLC\d{4}_V\d{4}_\w{4}(_FR_[A-Z]{3})?"
    r"|ESA_WorldCover_10m_\d{4}_v\d+_[NS]\d\d[EW]\d{3}_Map"
    r"|nlcd_\d{4}_land_cover_\w+|Annual_NLCD_LndCov_\d{4}_\w+"
    r"|CLCD_v\d\d_\d{4}(_albert(_[a-z]+)?)?"
    r"|MCD12Q1\.0(06|61)_LC_Type1_doy\w+)(_clip(ped)?)?",
    re.IGNORECASE,
)


def fill_codes(
    dataset: DatasetReader, band: int, legend: Legend, stored: Stored
) -> tuple[int, ...]:
    """Find the fill values of a class map whose file or style has this legend."""
    dtype = np.dtype(dataset.dtypes[band - 1])
    names = {c.code: name_key(c.name) for c in legend if c.is_named}
    codes = {code for code, name in names.items() if _NO_CLASS.fullmatch(name)}
    is_background = names.get(0) == "background" or (0 in stored.hidden and 0 not in names)
    if is_background:
        codes.add(0)
    if len(names.keys() - codes) == 1 and not stored.is_garbled:
        codes.discard(0)  # beside one class, the background is the other class
    if _PRODUCT_FILE.fullmatch(PurePath(dataset.name).stem):
        codes.add(0)
    if dtype == np.int8:
        codes.add(-128)
    elif dtype.kind != "u":
        codes |= {code for code in _NEGATIVE if code not in names}
    return tuple(sorted(codes - {dataset.nodatavals[band - 1]}))
