"""Algorithms that make one map of several."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from . import assessing, classes, mapping, shared
from .model import Algorithm, Kind, Parameter

MAJORITY, SUMMED, CERTAINTY = RULES = ("Majority", "Summed probability", "Certainty-weighted")
PAPER: Final = "Fusion paper"
LINEAR: Final = "Logistic regression"

RULE = Parameter(
    "RULE",
    Kind.CHOICE,
    "Fusion rule",
    "Certainty weighs each input, pixel by pixel, by how far its likeliest classes lead. A tie in "
    "the majority is broken by probability.",
    default=MAJORITY,
    choices=RULES,
)
_AGREEMENT = shared.raster_out(
    "Agreement", "How many of the maps give each pixel their commonest class.", "AGREEMENT"
)
# Processing models store a learner by its position, and these eight came in this order.
_FIRST = (*mapping.LEARNERS[:6], LINEAR, mapping.AUTOMATIC)
_LEARNERS = tuple(dict.fromkeys([*_FIRST, *mapping.LEARNERS]))
_RIVALS = tuple(name for name in _LEARNERS if name != mapping.AUTOMATIC)
_TRAINING = [
    replace(p, choices=_RIVALS) if p.name == "COMPARE" else p for p in mapping.SHARED_TRAINING
]

FUSEMAPS = Algorithm(
    "fusemaps",
    "Fuse maps",
    shared.METHODS,
    "Use this when several land-cover maps of one area disagree, to make a better one and see by "
    "how much.\n\n"
    "With samples, it learns what each map's classes say about yours, so the maps need no common "
    "legend. Where samples are few, it keeps what the maps say. It also finds and aligns maps "
    "that are out of register. Without samples the maps "
    "vote, and need the same classes or a legend each.",
    (
        Parameter(
            "MAPS",
            Kind.MAPS,
            "Maps",
            "Two or more, as rasters or polygons, with any legends, grids and CRSs. One that is "
            "ten times as large as the others is used only in their area.",
            required=True,
        ),
        replace(
            mapping.SAMPLES,
            label="Samples",
            help=f"{mapping.SAMPLES.help} The fused map has their classes. A map's code with "
            "few samples keeps the class of its legend: with ten on it, they have half the say.",
            required=False,
        ),
        replace(classes.CLASS_FIELD, required=False),
        classes.CLASS_LIST,
        Parameter(
            "LEGENDS",
            Kind.LEGENDS,
            "Legend of each map",
            "They say what the codes mean, as in CORINE; -; mine.csv. For each map give a table, a "
            f"dash for none, {classes.AUTOMATIC}, or one of {', '.join(classes.PRODUCTS)}. "
            f"{classes.AUTOMATIC} is the default: a built-in legend is recognised by a map's class "
            "names, colours, file name, or codes that only one product has, and is dropped if the "
            "samples plainly contradict it.",
            parent="MAPS",
            offered=tuple(classes.PRODUCTS),
        ),
        Parameter(
            "FACTORS",
            Kind.RASTERS,
            "Factors",
            "Measurements that bear on land cover, such as elevation, slope or night light. Every "
            "band counts.",
        ),
        Parameter(
            "DISTANCE_TO",
            Kind.VECTORS,
            "Distances to",
            "Layers such as roads or town centres. The distance to each becomes a factor.",
            advanced=True,
        ),
        mapping.VALIDATION,
        replace(
            mapping.LEARNER,
            help="Automatic is logistic regression, unless LightGBM is clearly better on inner "
            "folds. “Neural network” is the paper's, with 64 and 32 units.",
            default=mapping.AUTOMATIC,
            choices=_LEARNERS,
            advanced=True,
        ),
        shared.MIN_AREA,
        Parameter(
            "RECIPE",
            Kind.CHOICE,
            "Recipe",
            "“Landweave” learns from the shares of each map's codes at a place, and in windows of "
            "3 and 45 pixels. The paper's gives its network only each map's class at the pixel, "
            "with no alignment. The report always has its figure.",
            default=mapping.OURS,
            advanced=True,
            choices=(mapping.OURS, PAPER),
        ),
        Parameter(
            "ALIGN",
            Kind.BOOLEAN,
            "Align maps that are out of register",
            "By up to three of their pixels, where the samples clearly show it.",
            default=True,
            advanced=True,
        ),
        Parameter(
            "MAP_BANDS",
            Kind.TEXT,
            "Band of each map",
            "Such as 1,4,1. Needed only if a map has several.",
            advanced=True,
        ),
        assessing.MAP_FIELD,
        *_TRAINING,
        *shared.TILED,
        replace(shared.CLASS_MAP, label="Fused map"),
        replace(
            shared.CONFIDENCE, help=f"{shared.CONFIDENCE.help} In a vote, its share of the votes."
        ),
        _AGREEMENT,
        replace(shared.PROBABILITIES, help="A band for each class."),
        mapping.APPLICABILITY,
        shared.POLYGONS,
        mapping.MODEL_OUT,
        *shared.SCORED,
    ),
    "fusion",
    shared.ACCURACY,
    "fusion,merge,products,ensemble,corine,worldcover",
)
HARMONISE = Algorithm(
    "harmonise",
    "Harmonise a map",
    shared.REFINE,
    "Use this to recode a map to common classes or to your own, with names and colours.\n\n"
    "A built-in legend gives Artificial (1), Cropland, Forest, Shrubland, Grassland, Bare, Water, "
    "Wetland, and Snow and ice (9). A code that the legend lacks stays a class of its own, and the "
    "log gives its area.",
    (
        assessing.MAP,
        replace(classes.LEGEND, required=True),
        Parameter(
            "OWN_CLASSES",
            Kind.BOOLEAN,
            "Keep the product's own classes",
            "The codes stay, and get the names and colours of the built-in legend.",
            default=False,
        ),
        assessing.MAP_FIELD,
        assessing.BAND,
        *shared.TILED,
        replace(shared.CLASS_MAP, label="Harmonised map"),
    ),
    "legends",
    tags="reclassify,recode,crosswalk,legend",
)
EXPORT_LEGEND = Algorithm(
    "legend",
    "Export a legend",
    shared.REFINE,
    "Use this to see a built-in legend, or to change it.\n\n"
    "Edit the columns class, name and colour in a spreadsheet, and give the file wherever a "
    "legend is asked for. The class “nodata” masks a code.",
    (
        Parameter(
            "LEGEND",
            Kind.CHOICE,
            "Product",
            "Whose legend to write.",
            default=next(iter(classes.PRODUCTS)),
            choices=tuple(classes.PRODUCTS),
        ),
        Parameter(
            "OUTPUT",
            Kind.FILE_OUT,
            "Legend",
            "A row for each of the product's codes.",
            required=True,
            extensions=("xlsx", "csv"),
        ),
    ),
    "legends",
    tags="crosswalk,classes,table",
)
COMBINE = Algorithm(
    "combine",
    "Combine maps",
    shared.REFINE,
    "Use this to let several class maps or probability rasters of the same classes decide together."
    "\n\nAn input with a gap leaves the pixel to the others. Among class maps alone all rules are "
    "a vote, and a tie goes to the class with most votes around the pixel, then to the earlier "
    "map.",
    (
        Parameter(
            "MAPS",
            Kind.MAPS,
            "Class maps or probabilities",
            "Two or more, on any grids, with the same codes or the same class names.",
            required=True,
        ),
        RULE,
        shared.MIN_AREA,
        assessing.MAP_FIELD,
        *shared.TILED,
        replace(shared.CLASS_MAP, label="Combined map"),
        replace(
            shared.CONFIDENCE, help="The class's share of all the support. It is not calibrated."
        ),
        _AGREEMENT,
        replace(shared.PROBABILITIES, help="A band for each class's share of the support."),
        shared.POLYGONS,
    ),
    "combining",
    tags="vote,majority,decision fusion,ensemble",
)
