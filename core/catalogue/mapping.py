"""Algorithms that learn from samples or apply what was learnt."""

from __future__ import annotations

from dataclasses import replace

from . import classes, images, shared
from .assessing import SIMPLE, STRATIFIED, UNKNOWN
from .images import COMPOSITING, IMAGES, SCENES
from .model import Algorithm, Kind, Parameter, Result

SPATIAL_FOLDS, RANDOM_SPLIT = "Spatial folds", "Random 70/30 split"
INDICES, TEXTURE, NEIGHBOURHOOD, TERRAIN = "Indices", "Texture", "Neighbourhood", "Terrain"
PROFILES, WAVELETS = "Profiles", "Wavelets"
PAPER = "Watershed paper"
AUTOMATIC, OFF = "Automatic", "Off"
LEARNERS = ("LightGBM", "Random forest", "XGBoost", "Stacking", "SVM", "Neural network", "CNN")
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
    "Independent validation samples",
    "A layer with the same class field. If empty, accuracy is cross-validated.",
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
        "training samples.",
        default=UNKNOWN,
        advanced=True,
        choices=(UNKNOWN, SIMPLE, STRATIFIED),
    ),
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


def training(learners: tuple[str, ...], names: str) -> tuple[Parameter, ...]:
    """LEARNER and some of the training parameters, for a method with its own choice of learners."""
    chosen = (LEARNER, *(p for p in TRAINING if p.name in names.split()))
    return tuple(replace(p, choices=learners) if p.choices == LEARNERS else p for p in chosen)


MODEL_OUT = Parameter(
    "MODEL",
    Kind.FILE_OUT,
    "Model",
    "For “Classify with a model”. It holds only data, so it is safe to share.",
    extensions=("lwmodel",),
)
APPLICABILITY = shared.raster_out(
    "Applicability",
    "How unlike the training samples each pixel is. Above 1, the measured accuracy does not "
    "hold: collect the next samples there.",
    "APPLICABILITY",
)
MAPS = (shared.CLASS_MAP, shared.CONFIDENCE, APPLICABILITY, shared.PROBABILITIES, shared.POLYGONS)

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
        SCENES,
        SAMPLES,
        classes.CLASS_FIELD,
        classes.CLASS_LIST,
        DEM,
        images.BANDS,
        *images.READING,
        VALIDATION,
        LEARNER,
        shared.MIN_AREA,
        Parameter(
            "RECIPE",
            Kind.CHOICE,
            "Recipe",
            "The paper's takes blue, green, red and nir, three indices and texture for each "
            "season, and terrain. It does not smooth, and compares random forest, LightGBM and "
            "stacking.",
            default="Landweave",
            advanced=True,
            choices=("Landweave", PAPER),
        ),
        *COMPOSITING,
        Parameter(
            "FEATURES",
            Kind.CHOICES,
            "Features",
            "What to use besides the bands. If empty, validation chooses among the first five.",
            advanced=True,
            choices=("Bands", INDICES, TEXTURE, NEIGHBOURHOOD, TERRAIN, PROFILES, WAVELETS),
        ),
        SMOOTHING,
        *TRAINING,
        *shared.TILED,
        *MAPS,
        MODEL_OUT,
        *shared.SCORED,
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
        replace(IMAGES, required=True, help=IMAGES.help.partition(" A folder")[0]),
        SAMPLES,
        classes.CLASS_FIELD,
        classes.CLASS_LIST,
        VALIDATION,
        LEARNER,
        replace(images.BANDS, advanced=True),
        *images.READING,
        replace(SMOOTHING, default=0, help=SMOOTHING.help.partition(" If empty")[0]),
        *TRAINING,
        *shared.GRID,
        shared.THREADS,
        replace(MODEL_OUT, required=True),
        *shared.SCORED,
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
    "Bands are matched by name, then by role, then by order. The model derives its own features. "
    "The log warns if the images have drifted from those that it was trained on.",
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
        SCENES,
        replace(DEM, help="Heights in metres, if the model was trained with them."),
        replace(images.BANDS, advanced=True),
        *images.READING,
        replace(SMOOTHING, help="If empty, as the model was trained. 0 turns smoothing off."),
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
    (Result("DRIFT", "Drift from the training images, from 0 to 1"),),
    "predict,apply,classification",
)
