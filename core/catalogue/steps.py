"""Algorithms that turn one raster into another."""

from __future__ import annotations

from dataclasses import replace

from . import shared
from .mapping import MAX_RADIUS
from .model import Algorithm, Kind, Parameter

INDEX_NAMES = ("NDVI", "NDWI", "RRI", "NDBI", "MNDWI", "NBR", "NDRE", "NGRDI")
DIRECTIONS = {
    "All four": (0, 45, 90, 135),
    "East": (0,),
    "North-east": (45,),
    "North": (90,),
    "North-west": (135,),
}
MAX_WINDOW, MAX_LEVELS = 31, 256

_IMAGE = Parameter("INPUT", Kind.RASTER, "Image", "Any raster that GDAL reads.", required=True)
_ANY = (-1e30, 1e30)

INDICES = Algorithm(
    "indices",
    "Spectral indices",
    shared.FEATURES,
    "Use this to derive vegetation, water and built-up indices from an image.\n\n"
    "Each is (a − b) / (a + b): NDVI of nir and red, NDWI of green and nir, NDBI of swir1 and nir, "
    "MNDWI of green and swir1, NBR of nir and swir2, NDRE of nir and rededge, NGRDI of green and "
    "red. RRI is blue / nir.",
    (
        _IMAGE,
        shared.BANDS,
        Parameter(
            "INDICES",
            Kind.CHOICES,
            "Indices",
            "If empty, all that the bands allow.",
            choices=INDEX_NAMES,
        ),
        *shared.TILED,
        shared.raster_out("Indices", "A named band for each index."),
    ),
    "features",
    tags="ndvi,ndwi,ndbi,vegetation",
)
COMPONENTS = Algorithm(
    "components",
    "Principal components",
    shared.FEATURES,
    "Use this to reduce many correlated bands to a few.\n\n"
    "The components are fitted on windows spread over the whole image. The log gives the share of "
    "the variance that each holds.",
    (
        _IMAGE,
        Parameter(
            "COMPONENTS",
            Kind.INTEGER,
            "Number of components",
            "At most one for each band.",
            default=3,
            limits=(1, 1000),
        ),
        Parameter(
            "STANDARDISE",
            Kind.BOOLEAN,
            "Give every band the same weight",
            "For bands in different units.",
            default=False,
        ),
        *shared.TILED,
        shared.raster_out("Components", "A band for each component, the largest first."),
    ),
    "features",
    tags="pca,reduction",
)
TEXTURE = Algorithm(
    "texture",
    "Texture (GLCM)",
    shared.FEATURES,
    "Use this to tell apart covers of like colour but different grain, such as forest and crops."
    "\n\nIt gives eight grey-level co-occurrence measures: ASM, entropy, variance, contrast, mean, "
    "dissimilarity, homogeneity and correlation.",
    (
        _IMAGE,
        Parameter("BAND", Kind.BAND, "Band", "The band to measure.", default=1, parent="INPUT"),
        Parameter(
            "WINDOW",
            Kind.INTEGER,
            "Window size in pixels",
            "An odd number.",
            default=7,
            limits=(3, MAX_WINDOW),
        ),
        Parameter(
            "LEVELS",
            Kind.INTEGER,
            "Grey levels",
            "Values are cut into this many equal steps.",
            default=32,
            limits=(2, MAX_LEVELS),
        ),
        Parameter(
            "DIRECTION",
            Kind.CHOICE,
            "Direction",
            "From a pixel to its partner. With all four, the measures are averaged.",
            default="All four",
            advanced=True,
            choices=tuple(DIRECTIONS),
        ),
        Parameter(
            "MINIMUM",
            Kind.NUMBER,
            "Value where the first level starts",
            "If empty, the band's 0.5th percentile.",
            advanced=True,
            limits=_ANY,
        ),
        Parameter(
            "MAXIMUM",
            Kind.NUMBER,
            "Value where the last level ends",
            "If empty, the band's 99.5th percentile.",
            advanced=True,
            limits=_ANY,
        ),
        *shared.TILED,
        shared.raster_out("Texture", "A named band for each measure."),
    ),
    "features",
    tags="haralick,co-occurrence",
)
TERRAIN = Algorithm(
    "terrain",
    "Terrain",
    shared.FEATURES,
    "Use this to derive slope and aspect from an elevation model in any CRS, also one in degrees."
    "\n\nSlope is in degrees, by Horn's method. Aspect is in degrees clockwise from the grid's "
    "north, and is nodata on flat ground.",
    (
        Parameter("DEM", Kind.RASTER, "Elevation model", "Heights in band 1.", required=True),
        Parameter(
            "Z_FACTOR",
            Kind.NUMBER,
            "Metres per unit of height",
            "0.3048 for heights in feet.",
            default=1.0,
            advanced=True,
            limits=(1e-6, 1e6),
        ),
        *shared.TILED,
        shared.raster_out("Terrain", "The bands elevation, slope and aspect."),
    ),
    "features",
    tags="dem,slope,aspect",
)
SMOOTH = Algorithm(
    "smooth",
    "Smooth a map",
    shared.REFINE,
    "Use this to remove speckle from a class map, or to label class probabilities.\n\n"
    "Each pixel takes the class with the most support around it, and nearer pixels count for "
    "more. Probabilities give a better result than classes. Nodata stays nodata.",
    (
        replace(
            _IMAGE,
            label="Class map or probabilities",
            help="One band of class codes, or a band of probabilities for each class.",
        ),
        Parameter(
            "RADIUS",
            Kind.INTEGER,
            "Radius in pixels",
            "How far a pixel's neighbours count.",
            default=2,
            limits=(0, MAX_RADIUS),
        ),
        shared.EXTENT,
        shared.MASK,
        shared.THREADS,
        replace(shared.CLASS_MAP, label="Smoothed map"),
        shared.PROBABILITIES,
    ),
    "refine",
    tags="majority,filter,speckle,generalise",
)
