"""Algorithms that learn from samples or apply what was learnt."""

from __future__ import annotations

from dataclasses import replace

from . import shared
from .model import Algorithm, Kind, Parameter

SPATIAL_FOLDS, RANDOM_SPLIT = "Spatial folds", "Random 70/30 split"
INDICES, TEXTURE, NEIGHBOURHOOD, TERRAIN = "Indices", "Texture", "Neighbourhood", "Terrain"
MAX_RADIUS = 15

IMAGES = Parameter(
    "IMAGES",
    Kind.RASTERS,
    "Images",
    "Images of the same area: any dates, bands, pixel sizes and CRSs. They are stacked.",
    required=True,
)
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
    "Independent validation samples",
    "A layer with the same class field. If empty, accuracy is cross-validated.",
)
LEARNER = Parameter(
    "LEARNER",
    Kind.CHOICE,
    "Learner",
    "LightGBM is quick and suits most jobs.",
    default="LightGBM",
    choices=("LightGBM", "Random forest", "XGBoost"),
)
SMOOTHING = Parameter(
    "SMOOTHING",
    Kind.INTEGER,
    "Smoothing radius in pixels",
    "Class probabilities are averaged this far around each pixel; 0 turns that off. If empty, "
    "validation chooses 0, 2 or 4.",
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
        "NAME_FIELD",
        Kind.FIELD,
        "Field with class names",
        "For numbered classes. If empty, a text field that pairs up with the numbers is used.",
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
MODEL_OUT = Parameter(
    "MODEL",
    Kind.FILE_OUT,
    "Model",
    "For “Classify with a model”. It holds only data, so it is safe to share.",
    extensions=("lwmodel",),
)
MAPS = (shared.CLASS_MAP, shared.CONFIDENCE, shared.PROBABILITIES)

MAPREGION = Algorithm(
    "mapregion",
    "Map a region",
    shared.METHODS,
    "Use this to go from images and samples to a land-cover map and its accuracy in one run.\n\n"
    "It derives spectral indices, texture, neighbourhood means and terrain, keeps those that help "
    "on held-out samples, trains a model and smooths its probabilities.\n\n"
    "The accuracy is measured on samples that had no part in training or in any choice.",
    (
        IMAGES,
        SAMPLES,
        shared.CLASS_FIELD,
        DEM,
        shared.BANDS,
        VALIDATION,
        LEARNER,
        Parameter(
            "FEATURES",
            Kind.CHOICES,
            "Features",
            "What to use besides the bands. If empty, validation chooses.",
            advanced=True,
            choices=("Bands", INDICES, TEXTURE, NEIGHBOURHOOD, TERRAIN),
        ),
        SMOOTHING,
        *TRAINING,
        *shared.TILED,
        *MAPS,
        MODEL_OUT,
        *shared.REPORTS,
    ),
    "mapping",
    shared.ACCURACY,
    "land cover,land use,supervised,classification,random forest,lightgbm,xgboost",
)
TRAIN = Algorithm(
    "train",
    "Train a model",
    shared.LEARN,
    "Use this to learn classes from bands as they are, such as features that you made in earlier "
    "steps, and to apply the model later with “Classify with a model”.",
    (
        IMAGES,
        SAMPLES,
        shared.CLASS_FIELD,
        VALIDATION,
        LEARNER,
        replace(shared.BANDS, advanced=True),
        replace(SMOOTHING, default=0, help=SMOOTHING.help.partition(" If empty")[0]),
        *TRAINING,
        *shared.GRID,
        shared.THREADS,
        replace(MODEL_OUT, required=True),
        *shared.REPORTS,
    ),
    "mapping",
    shared.ACCURACY,
    "supervised,classifier,fit",
)
CLASSIFY = Algorithm(
    "classify",
    "Classify with a model",
    shared.LEARN,
    "Use this to apply a saved model to images, such as those of another year.\n\n"
    "Bands are matched by name, then by role, then by order. The model derives its own features.",
    (
        Parameter(
            "MODEL",
            Kind.FILE,
            "Model",
            "From “Train a model” or “Map a region”.",
            required=True,
            extensions=("lwmodel",),
        ),
        IMAGES,
        replace(DEM, help="Heights in metres, if the model was trained with them."),
        replace(shared.BANDS, advanced=True),
        replace(SMOOTHING, help="If empty, as the model was trained. 0 turns smoothing off."),
        *shared.TILED,
        *MAPS,
    ),
    "mapping",
    tags="predict,apply,classification",
)
