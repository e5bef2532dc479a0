"""Parameters that say what the classes are."""

from __future__ import annotations

from .model import Kind, Parameter

PRODUCTS = {
    "ESA WorldCover": "worldcover",
    "Dynamic World": "dynamic-world",
    "Esri": "esri",
    "CORINE": "corine",
    "CORINE grid codes": "corine-grid",
    "CCI-LC": "cci",
    "GLC_FCS30": "glc-fcs30",
    "GLC2000": "glc2000",
    "CLCD": "clcd",
    "CNLUCC": "cnlucc",
    "MODIS IGBP": "modis-igbp",
    "NLCD": "nlcd",
    "LUCAS": "lucas",
}
"""The built-in legends, and their files in `core/legends/products`."""
CLASS_FIELD = Parameter(
    "CLASS_FIELD",
    Kind.FIELD,
    "Class field",
    "Whole numbers, which the map keeps as its codes, or class names.",
    required=True,
    parent="SAMPLES",
)
LEGEND = Parameter(
    "LEGEND",
    Kind.FILE,
    "Legend of the map: a table, or a name such as CORINE",
    f"Built in are {', '.join(PRODUCTS)}. A table has the columns code and name, and optionally "
    "class (the code that it stands for) and colour. Codes of one name or class are merged.",
    extensions=("csv", "xlsx"),
)
CLASS_LIST = Parameter(
    "LEGEND",
    Kind.FILE,
    "Class list",
    "The codes, names and colours of your classes. If empty, they come from the samples' style.",
    extensions=("csv", "xlsx"),
)
