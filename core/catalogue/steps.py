"""Algorithms that turn one raster into another."""

from __future__ import annotations

from dataclasses import replace

from . import images, shared
from .mapping import MAX_RADIUS
from .model import Algorithm, Kind, Parameter, Result

INDEX_NAMES = ("NDVI", "NDWI", "RRI", "NDBI", "MNDWI", "NBR", "NDRE", "NGRDI")
DIRECTIONS = {
    "All four": (0, 45, 90, 135),
    "East": (0,),
    "North-east": (45,),
    "North": (90,),
    "North-west": (135,),
}
MAX_WINDOW, MAX_LEVELS = 31, 256

IMAGE = Parameter(
    "INPUT", Kind.RASTER, "Image", "Such as a GeoTIFF, JPEG 2000 or VRT.", required=True
)
_ANY = (-1e30, 1e30)

INSPECT = Algorithm(
    "inspect",
    "Inspect images",
    shared.FEATURES,
    "Use this to see how your images will be read, before you map with them.\n\n"
    "For each scene it gives the product, date, bands, scale, nodata and cloud mask, and says "
    "which files are joined or left out. If something is wrong, overrule it here, and then give "
    "the same parameters to the algorithm that you run.",
    (
        Parameter("IMAGES", Kind.FILES, "Images", "Rasters, folders or archives.", required=True),
        images.BANDS,
        *(replace(parameter, advanced=False) for parameter in images.READING),
        Parameter(
            "OUTPUT",
            Kind.TABLE_OUT,
            "Table",
            "A row for each scene. The log says the same.",
            extensions=("csv", "xlsx", "gpkg"),
            ticked=True,
        ),
    ),
    "inspecting",
    (
        Result("SCENE_COUNT", "Scenes"),
        Result("DESCRIPTION", "How the images are read", is_number=False),
    ),
    "product,metadata,bands,scale,nodata,cloud,mask,check",
)
COMPOSITE = Algorithm(
    "composite",
    "Composite scenes",
    shared.FEATURES,
    "Use this to turn downloaded scenes into cloud-free images, one for each season.\n\n"
    "It reads Sentinel-2, Landsat, HLS, PlanetScope, Theia and Sentinel-1 products, packed or "
    "unpacked, and plain rasters. Scale, dates, bands and cloud masks are found as “Inspect "
    "images” shows. Scenes are mosaicked, and each pixel gets the median of its clear views.",
    (
        Parameter(
            "SCENES",
            Kind.FILES,
            "Scenes",
            "Folders are searched, with their subfolders.",
            required=True,
        ),
        images.SEASONS,
        images.FALLBACK,
        replace(images.BANDS, advanced=True),
        *images.READING,
        *shared.TILED,
        shared.raster_out("Composite", "Each season's bands, named as in “Apr-Sep red”."),
        shared.raster_out(
            "Clear views",
            "For each season, how many views were clear, without fallback scenes.",
            "CLEAR_VIEWS",
        ),
    ),
    "compositing",
    tags="median,mosaic,cloud,sentinel,landsat,season",
)
INDICES = Algorithm(
    "indices",
    "Spectral indices",
    shared.FEATURES,
    "Use this to derive vegetation, water and built-up indices from an image.\n\n"
    "Each is (a − b) / (a + b): NDVI of nir and red, NDWI of green and nir, NDBI of swir1 and nir, "
    "MNDWI of green and swir1, NBR of nir and swir2, NDRE of nir and rededge, NGRDI of green and "
    "red. RRI is blue / nir.",
    (
        IMAGE,
        images.BANDS,
        Parameter(
            "INDICES",
            Kind.CHOICES,
            "Indices",
            "If empty, all that the bands allow.",
            choices=INDEX_NAMES,
        ),
        *images.READING,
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
        IMAGE,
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
        *images.READING,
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
        IMAGE,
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
        *images.READING,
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
            "If empty, the unit that the file names, or else metres. 0.3048 for heights in feet.",
            advanced=True,
            limits=(1e-6, 1e6),
        ),
        *shared.TILED,
        shared.raster_out("Terrain", "The bands elevation, slope and aspect."),
    ),
    "features",
    tags="dem,slope,aspect",
)
FROM_VECTORS = (
    replace(
        shared.GRID[2],
        label="Same pixels as",
        help="The output takes this raster's grid. If empty, it covers the extent, or the layer.",
        advanced=False,
    ),
    replace(
        shared.GRID[1],
        help="In the units of the output CRS. If empty, a round size for 2,000 pixels a side.",
        advanced=False,
    ),
    shared.EXTENT,
    shared.MASK,
    replace(shared.GRID[0], help="If empty, the layer's."),
    shared.THREADS,
    shared.SCHEDULER,
)
DISTANCE = Algorithm(
    "distance",
    "Distance to features",
    shared.FEATURES,
    "Use this to get the metres from each pixel to the nearest road, town or other feature.\n\n"
    "Distances are measured on the ground to the exact geometry, in any CRS. Features outside the "
    "raster count too, and inside a polygon the distance is 0.",
    (
        Parameter("INPUT", Kind.SHAPES, "Features", "In any CRS.", required=True),
        *FROM_VECTORS,
        shared.raster_out("Distance", "In metres."),
    ),
    "proximity",
    tags="proximity,euclidean,roads",
)
SMOOTH = Algorithm(
    "smooth",
    "Smooth a map",
    shared.REFINE,
    "Use this to remove speckle from a class map, or to label class probabilities.\n\n"
    "Each pixel takes the class with the most support around it, and nearer pixels count for "
    "more. Probabilities give a better result than classes. Nodata stays nodata. With a "
    "radius of 0, it only applies the minimum mapping unit or traces polygons.",
    (
        replace(
            IMAGE,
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
        shared.MIN_AREA,
        shared.EXTENT,
        shared.MASK,
        shared.THREADS,
        shared.SCHEDULER,
        replace(shared.CLASS_MAP, label="Smoothed map"),
        shared.PROBABILITIES,
        shared.POLYGONS,
    ),
    "refine",
    tags="majority,filter,speckle,generalise",
)
