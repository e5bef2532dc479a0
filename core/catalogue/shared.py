"""Parameters that several algorithms have in common."""

from __future__ import annotations

from pathlib import Path

from .model import Kind, Parameter, Result

LAYER_FILES = ("gpkg", "shp", "geojson")
_TRANSLATIONS = list((Path(__file__).parents[2] / "i18n").glob("landweave_*.ts"))

METHODS, FEATURES, LEARN = "Methods", "Features", "Learn"
REFINE, ASSESS, SET_UP = "Refine", "Assess", "Set-up"
PHOTOS = "Photos"
GROUPS = (METHODS, ASSESS, LEARN, FEATURES, REFINE, PHOTOS, SET_UP)
"""In the order of the toolbox."""


def raster_out(label: str, help: str, name: str = "OUTPUT") -> Parameter:  # noqa: A002
    """The main output is required, and any other is optional."""
    return Parameter(
        name, Kind.RASTER_OUT, label, help, required=name == "OUTPUT", extensions=("tif", "tiff")
    )


EXTENT = Parameter(
    "EXTENT",
    Kind.EXTENT,
    "Only this extent",
    "Write only this part. The canvas extent gives a quick preview of the same pixels.",
)
MASK = Parameter(
    "MASK", Kind.POLYGONS, "Only inside these polygons", "The rest is nodata.", advanced=True
)
THREADS = Parameter(
    "THREADS",
    Kind.INTEGER,
    "Threads",
    "0 uses all cores. The result is the same for any number.",
    default=0,
    advanced=True,
    limits=(0, 1024),
)
SCHEDULER = Parameter(
    "SCHEDULER",
    Kind.TEXT,
    "Dask scheduler",
    "Such as tcp://host:8786, to compute the tiles on a cluster that you trust. The result is "
    "the same.",
    advanced=True,
)
SEED = Parameter(
    "SEED",
    Kind.INTEGER,
    "Random seed",
    "The same seed gives the same result.",
    default=0,
    advanced=True,
    limits=(0, 2**31 - 1),
)
GRID = (
    Parameter("CRS", Kind.CRS, "Output CRS", "If empty, that of the finest input.", advanced=True),
    Parameter(
        "RESOLUTION",
        Kind.NUMBER,
        "Output pixel size",
        "In the units of the output CRS. If empty, that of the finest input.",
        advanced=True,
        limits=(1e-9, 1e6),
    ),
    Parameter(
        "SNAP_TO",
        Kind.RASTER,
        "Line up pixels with",
        "The output takes this raster's CRS, pixel size and pixel edges.",
        advanced=True,
    ),
)
TILED = (EXTENT, MASK, *GRID, THREADS, SCHEDULER)

CLASS_MAP = raster_out("Land-cover map", "A GeoTIFF with class names and colours.")
CONFIDENCE = raster_out(
    "Confidence",
    "The chance, from 0 to 1, that each pixel's class is right, calibrated on held-out samples.",
    "CONFIDENCE",
)
PROBABILITIES = raster_out(
    "Class probabilities", "A band for each class, after smoothing.", "PROBABILITIES"
)
MATRIX = Parameter(
    "MATRIX",
    Kind.FILE_OUT,
    "Confusion matrix",
    "The counts, with the map in rows and the reference in columns.",
    extensions=("csv", "xlsx"),
)
TABLES = Parameter(
    "TABLES",
    Kind.FILE_OUT,
    "All tables",
    "The report's tables, as sheets of a workbook or one below another.",
    extensions=("xlsx", "csv"),
)
MIN_AREA = Parameter(
    "MIN_AREA",
    Kind.NUMBER,
    "Minimum mapping unit in hectares",
    "Smaller patches join their largest neighbour. Only the map and its polygons change.",
    limits=(0, 1e6),
)
POLYGONS = Parameter(
    "POLYGONS",
    Kind.VECTOR_OUT,
    "The map as polygons",
    "One for each patch, with class, class_name, colour and area_ha.",
    extensions=LAYER_FILES,
)
REPORTS = (
    Parameter(
        "TITLE",
        Kind.TEXT,
        "Title of the report",
        "If empty, it is named after the map.",
        advanced=True,
    ),
    Parameter("AUTHOR", Kind.TEXT, "Author", "For the report's first page.", advanced=True),
    Parameter(
        "CREDIT",
        Kind.TEXT,
        "Credit for the data",
        "The report shows it under its sources, beside the credits that the files record.",
        advanced=True,
    ),
    Parameter(
        "LANGUAGE",
        Kind.TEXT,
        "Language of the report",
        "Such as de, if the plugin has that translation, or a Qt Linguist file. If empty, that of "
        "QGIS, or else English.",
        offered=("en", *sorted(path.stem.partition("_")[2] for path in _TRANSLATIONS)),
        advanced=True,
    ),
    Parameter(
        "REPORT",
        Kind.FILE_OUT,
        "Report",
        "One HTML page that needs no other file and no network.",
        extensions=("html", "htm"),
        ticked=True,
    ),
    Parameter(
        "ASSESSMENT",
        Kind.FILE_OUT,
        "Assessment",
        "The report's figures and samples as JSON, which the docks open.",
        extensions=("json",),
    ),
    MATRIX,
    TABLES,
)
REJECTED = Parameter(
    "REJECTED",
    Kind.VECTOR_OUT,
    "Rejected samples",
    "A point for each feature that could not be used, with its layer, its id and the reason.",
    extensions=LAYER_FILES,
)
SCORED = (*REPORTS, REJECTED)
ACCURACY = (
    Result("OVERALL_ACCURACY", "Overall accuracy, or agreement with the samples"),
    Result("KAPPA", "Kappa"),
)
