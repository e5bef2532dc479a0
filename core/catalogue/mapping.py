"""Algorithms that learn from samples or apply what was learnt."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from . import classes, images, learners, shared
from .assessing import SIMPLE, STRATIFIED, UNKNOWN, VALIDATION_STRATA
from .images import COMPOSITING, IMAGES, SCENES
from .model import Algorithm, Kind, Parameter, Result

SPATIAL_FOLDS, RANDOM_SPLIT = "Spatial folds", "Random 70/30 split"
INDICES, TEXTURE, NEIGHBOURHOOD, TERRAIN = "Indices", "Texture", "Neighbourhood", "Terrain"
PROFILES, WAVELETS = "Profiles", "Wavelets"
COMPONENTS, SEASON = "Components", "Course of the season"
PAPER: Final = "Watershed paper"
AUTOMATIC, OFF = "Automatic", "Off"
OURS, AS_THEY_ARE = "Landweave", "Bands as they are"
LEARNERS = tuple(learners.LEARNERS)
MAX_RADIUS = 15

SAMPLES = Parameter(
    "SAMPLES",
    Kind.VECTOR,
    "Training samples",
    "Points or polygons of known class, in any CRS.",
    required=True,
)
DEM = Parameter(
    "DEM", Kind.RASTER, "Elevation model", "Heights in metres. Adds elevation, slope and aspect."
)
VALIDATION = Parameter(
    "VALIDATION",
    Kind.VECTOR,
    "Validation samples",
    "A layer with the same class field. Only a random sample gives the accuracy of the map. If "
    "empty, agreement with the training samples is cross-validated. Samples that crowd around the "
    "training samples give only agreement.",
)
LEARNER = Parameter(
    "LEARNER",
    Kind.CHOICE,
    "Learner",
    "LightGBM is quick and suits most jobs. Training the CNN needs PyTorch from “Set up the "
    "engine”.",
    default="LightGBM",
    choices=LEARNERS,
)
SMOOTHING = Parameter(
    "SMOOTHING",
    Kind.INTEGER,
    "Smoothing radius in pixels",
    "Class probabilities are averaged this far around each pixel; 0 turns that off. If empty, "
    "the recipe “Landweave” smooths in a way that keeps edges, roads and rivers.",
    advanced=True,
    limits=(0, MAX_RADIUS),
)
TRAINING = (
    Parameter(
        "LEARNER_OPTIONS",
        Kind.TEXT,
        "Learner options",
        "In the library's own names, such as n_estimators=200, max_depth=7.",
        advanced=True,
    ),
    Parameter(
        "TUNE",
        Kind.INTEGER,
        "Trials of parameter search",
        "On inner folds. Each trial takes about twice as long as training without any.",
        default=0,
        advanced=True,
        limits=(0, 1000),
    ),
    Parameter(
        "COMPARE",
        Kind.CHOICES,
        "Other learners to compare",
        "The report sets them side by side on the same folds, with their times.",
        advanced=True,
        choices=LEARNERS,
    ),
    Parameter(
        "TOP_FEATURES",
        Kind.INTEGER,
        "Keep only the most important features",
        "How many. They are ranked on inner folds.",
        advanced=True,
        limits=(1, 10_000),
    ),
    Parameter(
        "REGIONS",
        Kind.POLYGONS,
        "Regions with their own models",
        "One with fewer than 30 polygons or points uses the global model. The report compares "
        "both.",
        advanced=True,
    ),
    Parameter(
        "REGION_FIELD",
        Kind.FIELD,
        "Field that names the regions",
        "Polygons of one name are one region.",
        advanced=True,
        parent="REGIONS",
    ),
    Parameter(
        "DESIGN",
        Kind.CHOICE,
        "How the samples were drawn",
        "Of the validation samples, which then give area estimates. Without those, of the "
        "training samples. Stratified needs STRATA, unless the layer comes from “Draw a sample”.",
        default=UNKNOWN,
        advanced=True,
        choices=(UNKNOWN, SIMPLE, STRATIFIED),
    ),
    VALIDATION_STRATA,
    Parameter(
        "CLASS_SHARES",
        Kind.FILE,
        "Known class shares",
        "A table with the columns class and share (or area), such as from official statistics.",
        advanced=True,
        extensions=("csv", "xlsx"),
    ),
    Parameter(
        "OFFSETS",
        Kind.CHOICE,
        "Class offsets",
        "They make the map's class totals match the known shares, or else the samples' shares. "
        "Automatic uses them if shares are given or the training samples are a random sample.",
        default=AUTOMATIC,
        advanced=True,
        choices=(AUTOMATIC, "On", OFF),
    ),
    Parameter(
        "NAME_FIELD",
        Kind.FIELD,
        "Field with class names",
        "For numbered classes. If empty, a field that plainly holds their names is used, such as "
        "class_name.",
        advanced=True,
        parent="SAMPLES",
    ),
    Parameter(
        "PIXELS_PER_POLYGON",
        Kind.INTEGER,
        "Most pixels from one polygon",
        "If empty, twice the size of a typical sample, and from 25 to 500.",
        advanced=True,
        limits=(1, 100_000),
    ),
    Parameter(
        "SPLIT",
        Kind.CHOICE,
        "Cross-validation",
        "Spatial folds keep polygons and clusters whole. The random split of many papers tests "
        "on the neighbours of training pixels, so it overstates accuracy.",
        default=SPATIAL_FOLDS,
        advanced=True,
        choices=(SPATIAL_FOLDS, RANDOM_SPLIT),
    ),
    shared.SEED,
)


_REGIONAL = ("TOP_FEATURES", "REGIONS", "REGION_FIELD", "CLASS_SHARES", "OFFSETS")
SHARED_TRAINING = tuple(parameter for parameter in TRAINING if parameter.name not in _REGIONAL)
"""What every method that learns takes."""
MODEL_OUT = Parameter(
    "MODEL",
    Kind.FILE_OUT,
    "Model",
    "For “Classify with a model”. It holds only data, so it is safe to share.",
    extensions=("lwmodel",),
)
MODEL_IN = Parameter(
    "MODEL",
    Kind.FILE,
    "Model",
    "From “Train a model”, or from any method that maps a raster.",
    required=True,
    extensions=("lwmodel",),
)
APPLICABILITY = shared.raster_out(
    "Applicability",
    "How unlike the training samples each pixel is. Above 1, the measured accuracy does not "
    "hold: collect the next samples there.",
    "APPLICABILITY",
)
MAPS = (shared.CLASS_MAP, shared.CONFIDENCE, APPLICABILITY, shared.PROBABILITIES, shared.POLYGONS)

_RECIPE = Parameter(
    "RECIPE",
    Kind.CHOICE,
    "Recipe",
    "The paper's takes blue, green, red and nir, three indices and texture for each "
    "season, and terrain. It does not smooth, and compares random forest, LightGBM and "
    "stacking.",
    default=OURS,
    advanced=True,
    choices=(OURS, PAPER),
)
RECIPE_LEARNER = replace(
    LEARNER,
    help="If empty, the recipe “Landweave” takes Blend, which averages extra trees and a kernel "
    "regression, and the others take LightGBM. Training the CNN needs PyTorch from “Set up the "
    "engine”.",
    default=None,
)
_FEATURES = Parameter(
    "FEATURES",
    Kind.CHOICES,
    "Features",
    "What to use besides the bands. If empty, as the recipe says: “Landweave” takes all but "
    "texture, profiles and wavelets.",
    advanced=True,
    choices=(
        "Bands",
        INDICES,
        TEXTURE,
        NEIGHBOURHOOD,
        TERRAIN,
        PROFILES,
        WAVELETS,
        COMPONENTS,
        SEASON,
    ),
)

MAPREGION = Algorithm(
    "mapregion",
    "Map a region",
    shared.METHODS,
    "Use this to go from images and samples to a land-cover map and its report in one run.\n\n"
    "It derives spectral indices, neighbourhoods, the season's course and terrain, trains a model, "
    "and removes speckle while it keeps edges, roads and rivers.\n\n"
    "Its figures come from samples that had no part in training or in any choice. They are the "
    "map's accuracy only if the validation samples are random.",
    (
        IMAGES,
        SCENES,
        SAMPLES,
        classes.CLASS_FIELD,
        classes.CLASS_LIST,
        DEM,
        images.BANDS,
        *images.READING,
        VALIDATION,
        replace(RECIPE_LEARNER, advanced=True),
        replace(shared.MIN_AREA, advanced=True),
        _RECIPE,
        *COMPOSITING,
        _FEATURES,
        SMOOTHING,
        *TRAINING,
        *shared.TILED,
        *MAPS,
        MODEL_OUT,
        *shared.SCORED,
    ),
    "regional",
    shared.ACCURACY,
    "land cover,land use,supervised,classification,random forest,lightgbm,xgboost",
)
TRAIN = Algorithm(
    "train",
    "Train a model",
    shared.LEARN,
    "Use this to learn classes now, and apply the model later with “Classify with a model”.\n\n"
    "By default it takes the bands as they are, such as features that you made in earlier steps.",
    (
        replace(IMAGES, required=True, help=IMAGES.help.partition(" A folder")[0]),
        SAMPLES,
        classes.CLASS_FIELD,
        classes.CLASS_LIST,
        VALIDATION,
        RECIPE_LEARNER,
        replace(images.BANDS, advanced=True),
        *images.READING,
        replace(
            _RECIPE,
            help="“Landweave” trains as “Map a region” does, so that the model gives the same map.",
            default=AS_THEY_ARE,
            advanced=False,
            choices=(AS_THEY_ARE, OURS, PAPER),
        ),
        replace(DEM, advanced=True),
        _FEATURES,
        SMOOTHING,
        *TRAINING,
        *shared.GRID,
        shared.THREADS,
        replace(MODEL_OUT, required=True),
        *shared.SCORED,
    ),
    "regional",
    shared.ACCURACY,
    "supervised,classifier,fit",
)
CLASSIFY = Algorithm(
    "classify",
    "Classify with a model",
    shared.LEARN,
    "Use this to apply a saved model to images, such as those of another year.\n\n"
    "Bands are matched by name, then by role, then by order. The model derives its own features. "
    "The log warns if the images have drifted from those that it was trained on.\n\n"
    "For a fusion model, the images are its maps and then its factors, in their order. For a model "
    "of two sensors, they are the optical image and then the thermal one.",
    (
        MODEL_IN,
        IMAGES,
        SCENES,
        replace(DEM, help="Heights in metres, if the model was trained with them."),
        replace(images.BANDS, advanced=True),
        *images.READING,
        Parameter(
            "DISTANCE_TO",
            Kind.VECTORS,
            "Distances to",
            "For a fusion model that was trained with them, in the same order.",
            advanced=True,
        ),
        replace(
            SMOOTHING,
            help="If empty, as the model was trained. A radius gives a plain mean, and 0 none.",
        ),
        shared.MIN_AREA,
        Parameter(
            "OFFSETS",
            Kind.BOOLEAN,
            "Apply the model's class offsets",
            "If it has any. They suit the area that it was trained for.",
            default=True,
            advanced=True,
        ),
        *COMPOSITING,
        *shared.TILED,
        *MAPS,
    ),
    "applying",
    (Result("DRIFT", "Drift from the training images, as a Kolmogorov-Smirnov distance"),),
    "predict,apply,classification",
)
