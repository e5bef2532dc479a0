"""Algorithms for street blocks and their land use."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from . import assessing, classes, images, mapping, shared, steps
from .model import Algorithm, Kind, Parameter, Result

PAPER: Final = "Parcels paper"
RECIPES = (mapping.OURS, PAPER)
MAX_POINTS = 500
_TABLE = ("csv", "xlsx")

_OSM = Parameter(
    "OSM",
    Kind.FILE,
    "OpenStreetMap file",
    "An extract, as .osm.pbf or .osm. It gives the roads, water, buildings and points of interest, "
    "unless a layer below does.",
    extensions=("pbf", "osm"),
)
_ROADS = Parameter(
    "ROADS",
    Kind.VECTORS,
    "Roads, railways and rivers",
    "Any line layers, such as Geofabrik's. Tunnels, paths and service roads do not cut. Polygons "
    "among them, such as lakes, are cut out whole.",
)
_BUILDINGS = Parameter(
    "BUILDINGS",
    Kind.POLYGONS,
    "Buildings",
    "Their footprints, with their kind as OpenStreetMap tags it. A kind that points to a class, by "
    "its name or by the labels, gets up to four fifths of its parcel's vote.",
)
_BUILT_UP = Parameter(
    "BUILT_UP",
    Kind.MAP,
    "Built-up area",
    "Polygons or a raster. If empty, it is drawn 50 m around the buildings, points of interest "
    "and town streets, with gaps up to 250 m and holes up to 1 km² closed.",
)
_CUTTING = (
    Parameter(
        "BUILT_UP_CODES",
        Kind.TEXT,
        "Built-up codes of a raster",
        "Such as 50 for WorldCover. If empty, the classes with urban names, or else all above 0.",
        advanced=True,
    ),
    Parameter(
        "WIDTHS",
        Kind.FILE,
        "Table of widths",
        "The columns class and width, in metres from side to side. Its rows replace the built-in "
        "ones; a width of 0 does not cut.",
        advanced=True,
        extensions=_TABLE,
    ),
    Parameter(
        "ROAD_FIELD",
        Kind.TEXT,
        "Field with the roads' class",
        "If empty, highway, railway, waterway or fclass. Lines without any are 8 m wide.",
        fields_of=("ROADS",),
        advanced=True,
    ),
    Parameter(
        "MIN_PARCEL",
        Kind.NUMBER,
        "Smallest parcel in square metres",
        "A smaller piece, or one under 4 m wide, becomes a part of the nearest parcel.",
        default=200.0,
        advanced=True,
        limits=(10, 1e7),
    ),
    replace(shared.EXTENT, help="Read and cut only this part, as of a country's file."),
    replace(shared.MASK, help="Such as the city's boundary."),
)
_CATEGORY_FIELD = Parameter(
    "CATEGORY_FIELD",
    Kind.TEXT,
    "Field with your own categories of points",
    "If empty, they come from OpenStreetMap's tags or Geofabrik's fclass.",
    fields_of=("POIS",),
)
_CATEGORIES = Parameter(
    "CATEGORIES",
    Kind.FILE,
    "Table of categories",
    "The columns key (a tag or field), values (* for any) and category. The first row that fits "
    "counts. It replaces the built-in table.",
    advanced=True,
    extensions=_TABLE,
)
_TRAINING = [p for p in mapping.SHARED_TRAINING if p.name != "PIXELS_PER_POLYGON"]
_CITY = (
    _OSM,
    _ROADS,
    Parameter(
        "PARCELS",
        Kind.POLYGONS,
        "Or your own parcels",
        "They are not cut, and keep their fields and ids.",
    ),
    Parameter(
        "POIS", Kind.VECTORS, "Points of interest", "An area counts as its middle.", advanced=True
    ),
    _BUILDINGS,
    replace(images.IMAGES, help="Any dates. They add the texture of each band, NDVI and NDBI."),
    replace(_BUILT_UP, advanced=True),
)
_READING = (
    replace(images.BANDS, advanced=True),
    *images.READING,
    replace(_CATEGORY_FIELD, advanced=True),
    _CATEGORIES,
    *_CUTTING,
)


def _polygons(label: str, help: str) -> Parameter:  # noqa: A002
    return Parameter(
        "OUTPUT", Kind.VECTOR_OUT, label, help, required=True, extensions=shared.LAYER_FILES
    )


_LAND_USE = (
    _polygons(
        "Land use",
        "The parcels with class, class_name, confidence, colour, and a share_ field for "
        "each class. One that is unlike any labelled parcel, in its buildings or in the features "
        "that the model relies on, has no class, and is named Unknown.",
    ),
    replace(
        mapping.APPLICABILITY,
        kind=Kind.VECTOR_OUT,
        help=mapping.APPLICABILITY.help.replace("each pixel is", "each parcel is, as unlikeness"),
        extensions=shared.LAYER_FILES,
    ),
)

MAPPARCELS = Algorithm(
    "mapparcels",
    "Map urban land use",
    shared.METHODS,
    "Use this to give every street block of a city a land-use class, from an OpenStreetMap extract "
    "and some labelled places.\n\n"
    "It cuts the blocks, or takes your own parcels, and describes many points in each by the "
    "buildings, points of interest and images around them. The points then vote.\n\n"
    "Nothing tagged landuse or leisure=park is used, so you may take your labels from those tags.",
    (
        replace(
            mapping.SAMPLES,
            label="Labelled places",
            help="Points or polygons of known land use. A point labels its parcel, or from the "
            "street the nearest within 25 m. Polygons label a parcel if they cover half of it, or "
            "a built quarter. Smaller ones teach about their own ground only.",
        ),
        classes.CLASS_FIELD,
        *_CITY,
        mapping.VALIDATION,
        replace(
            mapping.LEARNER,
            default="Random forest",
            help="The random forest is the paper's.",
            advanced=True,
        ),
        Parameter(
            "LEGEND",
            Kind.FILE,
            "Class list",
            "A table with the columns code and name, and optionally colour and level1 (the code or "
            "name of a wider class). If empty, EULUC serves where the classes have its names or "
            "its three-digit codes.",
            advanced=True,
            extensions=classes.LEGEND_FILES,
            offered=("EULUC",),
        ),
        Parameter(
            "RECIPE",
            Kind.CHOICE,
            "Recipe",
            "The paper's has only the densities, the distance to transport and the images, and a "
            "point votes with its class, not its probabilities.",
            default=mapping.OURS,
            advanced=True,
            choices=RECIPES,
        ),
        Parameter(
            "POINTS",
            Kind.INTEGER,
            "Points in each parcel",
            "They are drawn at random.",
            default=20,
            advanced=True,
            limits=(1, MAX_POINTS),
        ),
        *_READING,
        *_TRAINING,
        shared.THREADS,
        *_LAND_USE,
        replace(
            mapping.MODEL_OUT, help=mapping.MODEL_OUT.help.replace("Classify", "Classify parcels")
        ),
        *shared.SCORED,
    ),
    "parcels",
    shared.ACCURACY,
    "land use,urban,blocks,openstreetmap,osm,euluc,poi",
)
CLASSIFYPARCELS = Algorithm(
    "classifyparcels",
    "Classify parcels with a model",
    shared.LEARN,
    "Use this to apply a model from “Map urban land use” to another year or a similar city.\n\n"
    "Give the same kinds of layer that it was trained on.",
    (
        replace(mapping.MODEL_IN, help="From “Map urban land use”."),
        *_CITY,
        *_READING,
        shared.THREADS,
        *_LAND_USE,
    ),
    "parcels",
    tags="predict,apply,land use,urban",
)
PARCELS = Algorithm(
    "parcels",
    "Cut parcels",
    shared.REFINE,
    "Use this to get the blocks between a city's roads, railways and rivers.\n\n"
    "Widths are in metres in any CRS. The parcels are valid and do not overlap. They have the "
    "roads' CRS if that is in true metres, and else the UTM zone's.",
    (
        _OSM,
        _ROADS,
        _BUILT_UP,
        replace(_BUILDINGS, help="They help to find the built-up area.", advanced=True),
        *_CUTTING,
        shared.THREADS,
        _polygons("Parcels", "With parcel (a number) and area_ha."),
    ),
    "city",
    (Result("COUNT", "Number of parcels"),),
    "blocks,streets,openstreetmap,osm",
)
DENSITY = Algorithm(
    "density",
    "Density of points",
    shared.FEATURES,
    "Use this to turn shops, schools or any other points into a raster of how dense each kind is."
    "\n\nThe kernel is quartic, and its radius is in metres in any CRS.",
    (
        Parameter(
            "INPUT",
            Kind.SHAPES,
            "Points",
            "A line or an area counts as its middle. An OpenStreetMap file serves too.",
            required=True,
        ),
        replace(_CATEGORY_FIELD, kind=Kind.FIELD, parent="INPUT", fields_of=()),
        Parameter(
            "RADIUS",
            Kind.NUMBER,
            "Radius in metres",
            "How far a point counts.",
            default=500.0,
            limits=(1, 1e5),
        ),
        Parameter(
            "NORMALISE",
            Kind.BOOLEAN,
            "Scale each category from 0 to 1",
            "By its highest density at any of its points.",
            default=False,
        ),
        _CATEGORIES,
        *steps.FROM_VECTORS,
        shared.raster_out("Density", "A band for each category, in points per km²."),
    ),
    "proximity",
    tags="kernel,heatmap,kde,poi",
)
VOTE = Algorithm(
    "vote",
    "Vote in zones",
    shared.REFINE,
    "Use this to give each parcel, field or segment the class that covers most of it.\n\n"
    "A pixel counts by the area that lies inside, so even a zone smaller than a pixel gets a "
    "class. Probabilities are averaged. A tie goes to the lower code.",
    (
        replace(
            assessing.MAP,
            label="Class map or probabilities",
            help="Class codes, polygons with a class field, or a band for each class.",
        ),
        Parameter(
            "ZONES",
            Kind.MAP,
            "Zones",
            "Polygons, which keep their fields and ids, or a raster of segments. A field whose "
            "name the result needs is kept as old_ and that name.",
            required=True,
        ),
        assessing.MAP_FIELD,
        shared.THREADS,
        shared.SCHEDULER,
        replace(
            _polygons(
                "Zones with their class",
                "With class, class_name, confidence (its share), voted_ha, colour, and a "
                "share_ field for each class. A name that ends in .tif gives only the raster.",
            ),
            extensions=(*shared.LAYER_FILES, "tif", "tiff"),
        ),
        shared.raster_out(
            "The same as a raster", "On the grid of the segments, or else of the map.", "RASTER"
        ),
    ),
    "voting",
    tags="zonal,majority,histogram,objects",
)
PARCELTABLES = Algorithm(
    "parceltables",
    "Export the parcel tables",
    shared.REFINE,
    "Use this to see or change the built-in road widths, categories of points and EULUC legend.\n\n"
    "Edit a table in a spreadsheet, and give it back under the same parameter name.",
    tuple(
        Parameter(name, Kind.FILE_OUT, label, text, extensions=("xlsx", "csv"), ticked=True)
        for name, label, text in (
            ("WIDTHS", "Widths", "The class * is for lines without a listed class of your own."),
            ("CATEGORIES", "Categories", "From tags to categories."),
            ("LEGEND", "EULUC legend", "Both levels."),
        )
    ),
    "parcels",
    tags="widths,categories,euluc",
)
