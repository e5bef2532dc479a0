"""Algorithms that start a map with few samples or none, and that correct one by hand."""

from __future__ import annotations

from dataclasses import replace

from . import assessing, classes, fusing, images, mapping, parcels, shared
from .model import Algorithm, Kind, Parameter, Result

SUGGESTED, FROM_MAP = "suggested", "from_map"
"""Fields that mark points which were chosen to train on, and so cannot measure a map."""
MAX_SUGGESTED = 1000

_IMAGERY = (images.IMAGES, images.SCENES, mapping.DEM, images.BANDS)
_READING = (*images.READING, *images.COMPOSITING)
_WHERE = (
    replace(shared.EXTENT, help="Put points only in this part."),
    replace(shared.MASK, help="Put points only there."),
    *shared.GRID,
    shared.SEED,
    shared.THREADS,
)
_COUNT = (Result("COUNT", "Number of points"),)


def _advanced(algorithm: Algorithm, names: str) -> list[Parameter]:
    """Take some of another algorithm's parameters, as optional ones under Advanced."""
    own = {parameter.name: parameter for parameter in algorithm.parameters}
    return [replace(own[name], required=False, advanced=True) for name in names.split()]


def _points(label: str, help: str) -> Parameter:  # noqa: A002
    return Parameter(
        "OUTPUT", Kind.VECTOR_OUT, label, help, required=True, extensions=shared.LAYER_FILES
    )


SUGGEST = Algorithm(
    "suggest",
    "Suggest places to label",
    shared.LEARN,
    "Use this to find the places whose labels will improve a map most.\n\n"
    "Without samples, the points are spread over all that the images show. With samples, they lie "
    "where the model is torn between classes. Label them, add them to your samples and run it "
    "again: several small rounds teach more than one large one.\n\n"
    "For “Fuse maps”, give MAPS in place of images. For “Map urban land use”, give OSM, ROADS or "
    "PARCELS.\n\n"
    "The points are hard cases, so they never measure a map's accuracy.",
    (
        *_IMAGERY,
        replace(
            mapping.SAMPLES,
            label="Samples so far",
            help="If any. A point without a class counts as skipped, and is not suggested again.",
            required=False,
        ),
        replace(classes.CLASS_FIELD, required=False),
        Parameter(
            "SIZE",
            Kind.INTEGER,
            "Number of points",
            "For this round. They are chosen among 20,000 random pixels.",
            default=20,
            limits=(1, MAX_SUGGESTED),
        ),
        replace(classes.CLASS_LIST, advanced=True),
        *_advanced(fusing.FUSEMAPS, "MAPS LEGENDS FACTORS DISTANCE_TO MAP_BANDS MAP_FIELD"),
        *_advanced(parcels.MAPPARCELS, "OSM ROADS PARCELS POIS BUILDINGS BUILT_UP MIN_PARCEL"),
        *_READING,
        *_WHERE,
        _points("Places to label", f"With an empty class field, and their rank in {SUGGESTED}."),
    ),
    "suggesting",
    _COUNT,
    "active learning,where next,training samples,uncertainty",
)
CLUSTER = Algorithm(
    "cluster",
    "Cluster an image",
    shared.LEARN,
    "Use this to see what images can tell apart before you have any samples.\n\n"
    "It groups pixels by their bands, indices and terrain, averaged over 3 by 3 pixels, with "
    "k-means on pixels from all over the images. The clusters are no land-cover classes until you "
    "name them. Several may be one class.",
    (
        *_IMAGERY,
        Parameter(
            "CLUSTERS",
            Kind.INTEGER,
            "Number of clusters",
            "About three times the classes that you want.",
            default=20,
            limits=(2, 254),
        ),
        *_READING,
        shared.SEED,
        *shared.TILED,
        shared.raster_out("Clusters", "A class map with codes from 1. Near codes look alike."),
    ),
    "clustering",
    tags="unsupervised,classification,k-means,kmeans,isodata",
)
SAMPLESFROMMAP = Algorithm(
    "samplesfrommap",
    "Take samples from a map",
    shared.LEARN,
    "Use this to train on an existing map, such as an older or a coarser one, when you have no "
    "samples.\n\n"
    "It draws points in each class, away from the map's edges between classes, and leaves out "
    "those that in your images do not look like their class. Give them to “Map a region”, with "
    "the field class.\n\n"
    "Their labels are the old map's, so they never measure a map's accuracy.",
    (
        replace(assessing.MAP, label="Existing map"),
        *_IMAGERY,
        classes.LEGEND,
        *_advanced(fusing.HARMONISE, "OWN_CLASSES MAP_FIELD BAND"),
        Parameter(
            "SIZE",
            Kind.INTEGER,
            "Number of points",
            "They are shared out by area, with more for the rare classes.",
            default=2000,
            limits=(2, 50_000),
        ),
        Parameter(
            "PER_CLASS",
            Kind.INTEGER,
            "Or points for each class",
            "As far as a class has room for them.",
            advanced=True,
            limits=(1, 5000),
        ),
        *_READING,
        *_WHERE,
        _points("Training samples", "Points with class, class_name and colour."),
    ),
    "samples_from_map",
    _COUNT,
    "training samples,existing map,worldcover,corine,update,label noise",
)
CORRECT = Algorithm(
    "correct",
    "Correct a map by hand",
    shared.REFINE,
    "Use this to burn your own corrections into a finished map.\n\n"
    "The map keeps its grid, names and colours, and gains any class that it lacked. Keep the "
    "corrections as a layer, and apply them again whenever you make the map anew.",
    (
        Parameter("MAP", Kind.RASTER, "Map", "A class map. It is not changed.", required=True),
        Parameter(
            "CORRECTIONS",
            Kind.SHAPES,
            "Corrections",
            "Polygons, lines or points, in any CRS. A polygon changes the pixels whose centres it "
            "holds, also nodata. Where they overlap, the later one counts.",
            required=True,
        ),
        replace(
            classes.CLASS_FIELD,
            help="The map's codes or its class names, or those of new classes.",
            parent="CORRECTIONS",
            fields_of=(),
        ),
        assessing.BAND,
        shared.THREADS,
        shared.raster_out("Corrected map", shared.CLASS_MAP.help),
    ),
    "correcting",
    (Result("CHANGED_PIXELS", "Number of pixels that changed"),),
    "edit,burn,manual,post-processing,rasterize",
)
