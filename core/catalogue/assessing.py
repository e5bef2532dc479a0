"""Algorithms that say how good a map is, and what it shows."""

from __future__ import annotations

from dataclasses import replace

from . import classes, shared
from .model import Algorithm, Kind, Parameter, Result

UNKNOWN, SIMPLE, STRATIFIED = "Unknown", "Simple random", "Stratified"
AUTOMATIC, TWO_STRATA, EACH_CLASS = "Automatic", "Change and no change", "Each class"
MAX_SAMPLE = 1_000_000
FEWEST_IN_ZONE = 30

MAP = Parameter(
    "MAP",
    Kind.MAP,
    "Map",
    "A raster of class codes, or polygons with a class field.",
    required=True,
)
MAP_FIELD = Parameter(
    "MAP_FIELD",
    Kind.TEXT,  # QGIS 3.44's chooser of fields crashes if its layer is a raster
    "Class field of a polygon map",
    "If empty, the field “class”.",
    advanced=True,
    fields_of=("MAP", "MAPS", "BEFORE", "AFTER"),
)
BAND = Parameter(
    "BAND",
    Kind.INTEGER,
    "Band of a raster map",
    "Needed only if it has several.",
    advanced=True,
    limits=(1, 1000),
)
_SAMPLES = Parameter(
    "SAMPLES",
    Kind.VECTOR,
    "Reference samples",
    "Points or polygons of known class, in any CRS. A cluster of points, or a polygon's pixels, "
    "count for little more than one sample.",
)
_CLASS_FIELD = replace(
    classes.CLASS_FIELD,
    required=False,
    label="Reference class field",
    help="The map's codes or its class names. If empty, the field “reference”.",
)
_DESIGN = Parameter(
    "DESIGN",
    Kind.CHOICE,
    "How the samples were drawn",
    "Areas can be estimated only from a random sample. “Stratified” means by the map's classes, "
    "unless strata are given. A layer from “Draw a sample” knows its own design.",
    default=UNKNOWN,
    choices=(UNKNOWN, SIMPLE, STRATIFIED),
)
_STRATA = Parameter(
    "STRATA",
    Kind.RASTER,
    "Strata, if they are not the map's classes",
    "The raster that the sample was stratified on, such as an earlier map. The estimates are then "
    "those of Stehman (2014).",
    advanced=True,
)
VALIDATION_STRATA = replace(
    _STRATA,
    label="Strata of the validation samples",
    help="The earlier map that they were stratified on. A layer from “Draw a sample” needs none.",
)
_ZONES = Parameter("ZONES", Kind.POLYGONS, "Zones", "Such as districts. They may overlap.")
_ZONE_FIELD = Parameter(
    "ZONE_FIELD",
    Kind.FIELD,
    "Field that names the zones",
    "Polygons of one name are one zone. If empty, each goes by its feature id.",
    parent="ZONES",
)
_WEIGHTED = Result("WEIGHTED_ACCURACY", "Overall accuracy, weighted by area")

ASSESS = Algorithm(
    "assess",
    "Assess a map",
    shared.ASSESS,
    "Use this to measure the accuracy of any class map, against reference samples or a reference "
    "raster.\n\n"
    "With a random sample it also estimates each class's true area, with a 95% interval: in the "
    "whole map and in each zone. For a change map it adds all change, and each class's loss, gain "
    "and net change. Samples on nodata are left out and counted. Estimates speak for the map if "
    "the sample or reference covers 95% of it.",
    (
        MAP,
        _SAMPLES,
        _CLASS_FIELD,
        _DESIGN,
        Parameter(
            "REFERENCE",
            Kind.RASTER,
            "Reference raster, in place of samples",
            "A trusted map with the same classes. Every pixel that both cover is compared.",
        ),
        replace(
            _ZONES,
            help="Such as districts, for the areas in each. It needs a random sample. "
            "A zone's areas are its mapped ones, corrected by its own points, so the zones' sums "
            "may differ a little from the whole map's.",
        ),
        _ZONE_FIELD,
        replace(classes.LEGEND, advanced=True),
        _STRATA,
        MAP_FIELD,
        BAND,
        shared.THREADS,
        *shared.SCORED,
        Parameter(
            "ZONE_TABLE",
            Kind.TABLE_OUT,
            "Areas by zone",
            "A row for each zone and class, with the estimated hectares and their interval.",
            extensions=("gpkg", "csv", "xlsx"),
        ),
        Parameter(
            "ZONE_LAYER",
            Kind.VECTOR_OUT,
            "Zones with their areas",
            "Coloured by the largest class, or by the share that changed.",
            extensions=("gpkg", "geojson"),
        ),
    ),
    "assessing",
    (*shared.ACCURACY, _WEIGHTED),
    "accuracy,confusion matrix,kappa,validation,olofsson,area estimation",
)
SAMPLE = Algorithm(
    "sample",
    "Draw a sample",
    shared.ASSESS,
    "Use this to get random points whose labels will give an unbiased accuracy and area estimates."
    "\n\nSave the layer to a file, label it in “Review samples”, and give it to "
    "“Assess a map”. The layer records its design. Its points are in random order, so you may "
    "stop labelling early.",
    (
        replace(MAP, kind=Kind.RASTER, help="A raster of class codes."),
        replace(
            _DESIGN,
            label="Design",
            help="A stratified sample has enough points in rare classes.",
            default=STRATIFIED,
            choices=(SIMPLE, STRATIFIED),
        ),
        Parameter(
            "SIZE",
            Kind.INTEGER,
            "Number of points",
            "If empty, as many as the target error needs, by Cochran's formula.",
            limits=(2, MAX_SAMPLE),
        ),
        Parameter(
            "TARGET_ERROR",
            Kind.NUMBER,
            "Target standard error of overall accuracy",
            "The 95% interval is about twice this on each side: 0.015 gives ±3 points.",
            default=0.015,
            limits=(0.0005, 0.25),
        ),
        Parameter(
            "MIN_PER_CLASS",
            Kind.INTEGER,
            "Fewest points in a class",
            "Or in a stratum of change. It comes on top of what the target error needs, but within "
            "a given number of points.",
            default=50,
            limits=(2, 10_000),
        ),
        replace(_ZONES, help="Such as districts. Each gets enough points for areas of its own."),
        _ZONE_FIELD,
        Parameter(
            "MIN_PER_ZONE",
            Kind.INTEGER,
            "Fewest points in a zone",
            f"Under {FEWEST_IN_ZONE} are too few to quote. A given size may allow fewer.",
            default=50,
            advanced=True,
            limits=(2, 10_000),
        ),
        Parameter(
            "CHANGE_STRATA",
            Kind.CHOICE,
            "Strata of a change map",
            "Automatic takes no change, the four largest changes, and all other change.",
            default=AUTOMATIC,
            choices=(AUTOMATIC, TWO_STRATA, EACH_CLASS),
        ),
        Parameter(
            "FOCUS_CLASS",
            Kind.TEXT,
            "Or the class whose change matters most",
            "Such as Forest. The strata are then its loss, its gain, where it stayed, other "
            "change and the rest.",
            classes_of=("MAP",),
        ),
        Parameter(
            "MIN_DISTANCE",
            Kind.NUMBER,
            "Minimum distance in metres",
            "Keep it small beside the map's patches: it lowers the chance of pixels in large ones.",
            default=0.0,
            advanced=True,
            limits=(0, 1e7),
        ),
        Parameter(
            "EXPECTED_ACCURACY",
            Kind.TEXT,
            "Expected user's accuracy",
            "For the target error: one fraction, or one for each class by rising code.",
            default="0.8",
            advanced=True,
        ),
        BAND,
        shared.SEED,
        shared.THREADS,
        Parameter(
            "OUTPUT",
            Kind.VECTOR_OUT,
            "Sample",
            "Points at pixel centres.",
            required=True,
            extensions=shared.LAYER_FILES,
        ),
    ),
    "sampling",
    (Result("COUNT", "Number of points"),),
    "stratified,random points,reference,design",
)
COMPARE = Algorithm(
    "compare",
    "Compare maps",
    shared.ASSESS,
    "Use this to see which of several maps is best, and where they disagree.\n\n"
    "All are scored on the samples that every one of them covers, and McNemar's test says "
    "whether a difference is more than chance. Without samples, you get their agreement with each "
    "other.",
    (
        Parameter(
            "MAPS",
            Kind.MAPS,
            "Maps",
            "Two or more, with the same codes or the same class names.",
            required=True,
        ),
        _SAMPLES,
        _CLASS_FIELD,
        replace(_DESIGN, help=_DESIGN.help.replace("the map's", "the first map's")),
        _STRATA,
        MAP_FIELD,
        shared.THREADS,
        shared.SCHEDULER,
        shared.raster_out(
            "Agreement", "How many maps give each pixel its commonest class.", "AGREEMENT"
        ),
        *shared.SCORED,
    ),
    "comparing",
    (
        *(replace(r, label=f"{r.label} of the first map") for r in shared.ACCURACY),
        Result("BEST", "The most accurate map", is_number=False),
        Result("P_VALUE", "p for the difference of the two most accurate maps"),
    ),
    "mcnemar,agreement,difference",
)
CHANGE_OUTPUTS = (
    shared.raster_out("From-to map", "A class for each pair: 3 that became 12 has the code 312."),
    shared.raster_out(
        "Strata for a sample",
        "The stable classes, the largest changes, and one class for all other change.",
        "STRATA",
    ),
    Parameter(
        "TABLE",
        Kind.TABLE_OUT,
        "Transition table",
        "The pixels and hectares of each pair of classes.",
        extensions=("gpkg", "csv", "xlsx"),
        ticked=True,
    ),
)
CHANGED_HA = Result("CHANGED_HA", "Hectares mapped as changed")
CHANGE = Algorithm(
    "change",
    "Map the change",
    shared.ASSESS,
    "Use this to see what became of each class between two maps.\n\n"
    "The errors of both maps show up as change, so the mapped hectares usually overstate it. For "
    "figures to quote, draw a sample on the result, label it and assess it. If you have the "
    "images, “Map change from images” gives far less false change.",
    (
        replace(MAP, name="BEFORE", label="Earlier map"),
        replace(MAP, name="AFTER", label="Later map", help="With the same codes or class names."),
        MAP_FIELD,
        shared.THREADS,
        shared.SCHEDULER,
        *CHANGE_OUTPUTS,
    ),
    "transitions",
    (CHANGED_HA,),
    "transition,from-to,change detection",
)
AREAS = Algorithm(
    "areas",
    "Measure class areas",
    shared.ASSESS,
    "Use this to get the hectares of each class, in the whole map or in each zone.\n\n"
    "Areas are true in any CRS, and a pixel on a zone's border counts by the share inside. They "
    "include the map's errors: “Assess a map” corrects for those.",
    (
        MAP,
        _ZONES,
        _ZONE_FIELD,
        MAP_FIELD,
        BAND,
        shared.THREADS,
        Parameter(
            "OUTPUT",
            Kind.TABLE_OUT,
            "Areas",
            "A table with zone (if any), class, class_name, area_ha and share.",
            required=True,
            extensions=("gpkg", "csv", "xlsx"),
        ),
    ),
    "areas",
    (Result("TOTAL_HA", "Hectares in the table"),),
    "hectares,zonal,statistics",
)
EXPORT = Algorithm(
    "export",
    "Export an assessment",
    shared.ASSESS,
    "Use this to turn a saved assessment into a spreadsheet.",
    (
        Parameter(
            "INPUT",
            Kind.FILE,
            "Assessment",
            "The ASSESSMENT output of any algorithm.",
            required=True,
            extensions=("json",),
        ),
        shared.MATRIX,
        replace(shared.TABLES, ticked=True),
    ),
    "assessing",
    tags="csv,xlsx,excel,table",
)
