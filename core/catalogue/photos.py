"""Algorithms that read land cover from photos."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from . import classes, shared
from .assessing import MAP_FIELD
from .mapping import OURS
from .model import Algorithm, Kind, Parameter, Result

PAPER: Final = "Photos paper"
NO_COVER = "No land cover"
USED, AGREES, DISAGREES = "used", "agrees", "disagrees"
PROBE, FINE_TUNING = "Quick probe", "Fine-tuning"
BACKBONES = {
    "CLIP": "timm/vit_base_patch32_clip_224.openai",
    "SigLIP": "timm/ViT-B-16-SigLIP",
    "SigLIP 2": "timm/ViT-B-16-SigLIP2",
    "Inception V3": "timm/inception_v3.tv_in1k",
    "ResNet50": "timm/resnet50.a1_in1k",
    "VGG16": "timm/vgg16.tv_in1k",
}
"""Short names, and the names on the model hub."""
FOR_LABELLING = "SigLIP"
FOR_SETTING_ASIDE = "CLIP"
"""Beside a trained model that cannot read descriptions."""
FOR_TRAINING = {PROBE: "SigLIP", FINE_TUNING: "Inception V3"}

_NEEDS = (
    "It needs an engine that was set up with “Add PyTorch”. The first run downloads a model of up "
    "to 800 MB. Photos never leave this computer."
)


def _metres(name: str, label: str, help: str, default: float) -> Parameter:  # noqa: A002
    return Parameter(
        name, Kind.NUMBER, label, help, default=default, advanced=True, limits=(0, 10_000)
    )


_PHOTOS = Parameter(
    "PHOTOS",
    Kind.FOLDER,
    "Folder of photos",
    "JPEG, HEIC, PNG, TIFF or WebP. Subfolders are read too, and each counts as a source. A "
    "position of 0, 0 is none, and so is one that the camera's receiver marked as void.",
    required=True,
)
_TABLE = Parameter(
    "PHOTO_TABLE",
    Kind.FILE,
    "Table of positions",
    "With the columns file, latitude and longitude, and optionally date, heading and source. "
    "What it leaves empty comes from the photo's EXIF. A date such as 03/04/2021 needs others in "
    "its column that show which number is the day.",
    extensions=("csv", "xlsx"),
)
_CLASSES = Parameter(
    "CLASSES",
    Kind.TEXT,
    "Classes and what they look like",
    "Such as “Forest; Water; Vineyard: rows of vines, a terraced vineyard”, in English. If empty: "
    "Vegetated, Artificial, Bare and Water.",
)
_MODEL = Parameter(
    "MODEL",
    Kind.FILE,
    "Trained model, in place of descriptions",
    "From “Train a photo model”.",
    extensions=("lwmodel",),
)
_LAYER = Parameter(
    "PHOTO_LAYER",
    Kind.VECTOR,
    "Layer of positions, in place of a table",
    "In any CRS, with a field called file, path or photo.",
    advanced=True,
)
_SURVEYED = Parameter(
    "CLASS_FIELD",
    Kind.TEXT,
    "Column of surveyed classes",
    "In the table or layer of positions. The log says how often the model gives the same class. "
    "They test its labels, and do not replace them.",
    fields_of=("PHOTO_TABLE", "PHOTO_LAYER"),
    advanced=True,
)
_LABELLING = (
    Parameter(
        "CLASS_TABLE",
        Kind.FILE,
        "Classes and descriptions, as a table",
        "With the columns class and description, and a row for each description. The class “No "
        "land cover” describes what is set aside.",
        advanced=True,
        extensions=("csv", "xlsx"),
    ),
    _LAYER,
    _SURVEYED,
    Parameter(
        "BACKBONE",
        Kind.TEXT,
        "Vision-language model",
        "SigLIP (the default), CLIP (quicker, and less accurate), SigLIP 2 (for descriptions in "
        "other languages), or an OpenCLIP model's name on the hub or its folder. Only JSON and "
        "safetensors files are read.",
        offered=("SigLIP", "CLIP", "SigLIP 2"),
        advanced=True,
    ),
    Parameter(
        "SET_ASIDE",
        Kind.BOOLEAN,
        "Set aside photos that show no land cover",
        "Such as rooms, portraits and close-ups. Beside a trained model that cannot read "
        "descriptions, CLIP does this, and is downloaded too.",
        default=True,
        advanced=True,
    ),
    Parameter(
        "NEIGHBOURS",
        Kind.INTEGER,
        "Look-alike photos that have a say",
        "Without a trained model, a photo's probabilities are averaged with those of up to so many "
        "others, so its label can change with the folder. With 0, each photo is judged alone.",
        default=0,
        advanced=True,
        limits=(0, 50),
    ),
    shared.THREADS,
)
_POINTS = Parameter(
    "OUTPUT",
    Kind.VECTOR_OUT,
    "Photos",
    "A feature for every file, with path, class_name, confidence, taken and status. One without a "
    "position has no geometry. With a probe, unlike is above 1 for 1 in 20 of its own examples.",
    required=True,
    extensions=shared.LAYER_FILES,
)
_DESCRIPTIONS = Parameter(
    "DESCRIPTIONS",
    Kind.FILE_OUT,
    "The descriptions that were used",
    "A table to edit, and to give as “Classes and descriptions” next time.",
    advanced=True,
    extensions=("csv", "xlsx"),
)
_MIN_CONFIDENCE = Parameter(
    "MIN_CONFIDENCE",
    Kind.NUMBER,
    "Least confidence",
    "Photos below it are listed, but not counted, which can drop a whole class. If empty, the "
    "surest spots count, in the same share of each class and at least half. With 0, all count.",
    advanced=True,
    limits=(0, 1),
)
_YEAR = Parameter(
    "MAP_YEAR",
    Kind.INTEGER,
    "Year of the map",
    "To warn of photos from other years. If empty, a year in the map's name.",
    limits=(1800, 2200),
)
_SPOT = _metres(
    "SPOT",
    "Radius of a spot in metres",
    "Photos so close together vote by their confidence, and the surest of the winning class is "
    "the one sample.",
    25,
)

LABEL_PHOTOS = Algorithm(
    "labelphotos",
    "Label photos",
    shared.PHOTOS,
    "Use this to turn a folder of photos into points that say what land cover each shows.\n\n"
    "It needs no training: a vision-language model compares each photo with descriptions of the "
    "classes, which you can change. What it has seen is kept, so a second run with other classes "
    f"takes seconds.\n\n{_NEEDS}",
    (_PHOTOS, _TABLE, _CLASSES, _MODEL, *_LABELLING, _POINTS, _DESCRIPTIONS),
    "photo_labelling",
    (Result("LABELLED", "Photos with a class"),),
    "geotagged,exif,pictures,images,clip,zero-shot,lucas,flickr",
)
TRAIN_PHOTOS = Algorithm(
    "trainphotos",
    "Train a photo model",
    shared.PHOTOS,
    "Use this to teach your own classes from example photos, sorted into a folder for each class."
    "\n\nSome dozens of photos a class are enough for the quick probe. The report says how often "
    f"the model is right on photos that it has not seen.\n\n{_NEEDS}",
    (
        replace(_PHOTOS, help="With a subfolder for each class, or classes in a table."),
        _TABLE,
        _LAYER,
        replace(
            _SURVEYED,
            help="In the table or layer of positions. If empty, the subfolders are the classes.",
            advanced=False,
        ),
        replace(
            classes.CLASS_LIST,
            help="The codes, names and colours of your classes, which the model keeps.",
        ),
        Parameter(
            "VALIDATION",
            Kind.FOLDER,
            "Folder of other photos, to test on",
            "With the same subfolders or table. If empty, a probe is cross-validated in five "
            "folds, and fine-tuning holds out a tenth. Copies of a photo are dropped.",
        ),
        Parameter(
            "METHOD",
            Kind.CHOICE,
            "Method",
            "The probe is a logistic regression on the backbone as it is. Fine-tuning adds max "
            "pooling and two dense layers and then trains every layer, which is slow and needs "
            "many more photos.",
            default=PROBE,
            choices=(PROBE, FINE_TUNING),
        ),
        Parameter(
            "BACKBONE",
            Kind.TEXT,
            "Backbone",
            f"{', '.join(BACKBONES)}, or a timm or OpenCLIP model's name on the hub or its folder. "
            "If empty, SigLIP for the probe and Inception V3 for fine-tuning.",
            offered=tuple(BACKBONES),
            advanced=True,
        ),
        Parameter(
            "COMPARE",
            Kind.CHOICES,
            "Other backbones to compare",
            "The report sets them side by side on the same photos. Each is downloaded.",
            advanced=True,
            choices=tuple(BACKBONES),
        ),
        Parameter(
            "TUNE",
            Kind.INTEGER,
            "Trials of the probe's regularisation",
            "On inner folds. About 9 are enough.",
            default=0,
            advanced=True,
            limits=(0, 100),
        ),
        Parameter(
            "EPOCHS",
            Kind.INTEGER,
            "Most epochs of fine-tuning",
            "It stops sooner, after two that bring no better accuracy.",
            default=20,
            advanced=True,
            limits=(1, 1000),
        ),
        Parameter(
            "LEARNING_RATE",
            Kind.NUMBER,
            "Learning rate of fine-tuning",
            "For plain gradient descent, in batches of 32.",
            default=0.01,
            advanced=True,
            limits=(1e-6, 1),
        ),
        replace(_SPOT, help="Photos so close together are never split between training and test."),
        shared.SEED,
        shared.THREADS,
        Parameter(
            "MODEL",
            Kind.FILE_OUT,
            "Photo model",
            "For “Label photos” and “Verify a map with photos”.",
            required=True,
            extensions=("lwmodel",),
        ),
        *shared.REPORTS,
    ),
    "photo_training",
    shared.ACCURACY,
    "pictures,images,transfer learning,inception,resnet,vgg,timm,cnn",
)
VERIFY_MAP = Algorithm(
    "verifymap",
    "Verify a map with photos",
    shared.METHODS,
    "Use this to see where field or crowd-sourced photos agree with a land-cover map.\n\n"
    "A model labels the photos, with no training needed. Those that it is sure of are compared "
    "with the map, once for each spot. Check them in the Review dock: photos are no random "
    f"sample, and the model makes mistakes too.\n\n{_NEEDS}",
    (
        Parameter("MAP", Kind.MAP, "Map", "A raster of class codes, or polygons.", required=True),
        replace(classes.LEGEND, required=True),
        _PHOTOS,
        _TABLE,
        _YEAR,
        Parameter(
            "FROM",
            Kind.TEXT,
            "Only photos taken from",
            "Such as 2017, 2017-05 or 2017-05-01. With a period, undated photos are left out.",
        ),
        Parameter("TO", Kind.TEXT, "Only photos taken until", "That year, month or day included."),
        _MIN_CONFIDENCE,
        Parameter(
            "RECIPE",
            Kind.CHOICE,
            "Recipe",
            "The paper's counts the photos with a confidence of 0.9 or more.",
            default=OURS,
            advanced=True,
            choices=(OURS, PAPER),
        ),
        replace(
            _CLASSES,
            help=f"{_CLASSES.help[:-1]}; or the legend's own, if they do not fit into these.",
        ),
        _MODEL,
        Parameter(
            "SECOND_MAP",
            Kind.MAP,
            "Second map",
            "Both are scored on the spots that both cover, with McNemar's test.",
            advanced=True,
        ),
        replace(
            classes.LEGEND,
            name="SECOND_LEGEND",
            label="Legend of the second map",
            help="If empty, that of the first.",
            advanced=True,
        ),
        replace(_YEAR, name="SECOND_YEAR", label="Year of the second map", advanced=True),
        Parameter(
            "CHECKED",
            Kind.VECTOR,
            "Photos that you have checked",
            "The output of an earlier run. Its field “checked”, which the Review dock fills, "
            "overrules the model.",
            advanced=True,
        ),
        replace(shared.EXTENT, help="Photos outside it are listed, but not used.", advanced=True),
        replace(shared.MASK, help="Photos outside them are listed, but not used."),
        _SPOT,
        _metres(
            "VIEW_DISTANCE",
            "Viewing distance in metres",
            "The map is read so far ahead of a photo that has a heading. Magnetic headings are "
            "taken as true.",
            0,
        ),
        _metres(
            "TOLERANCE",
            "Position tolerance in metres",
            "A photo agrees if the map has its class within this distance.",
            0,
        ),
        Parameter(
            "GRID",
            Kind.NUMBER,
            "Side of a grid cell in metres",
            "Each cell's agreement is set against its number of photos and of map classes, "
            "which are read at up to 32 by 32 places.",
            default=3000,
            advanced=True,
            limits=(50, 500_000),
        ),
        MAP_FIELD,
        *_LABELLING,
        replace(_POINTS, help=f"{_POINTS.help} Also map_name, agreement, spot and checked."),
        Parameter(
            "CELLS",
            Kind.VECTOR_OUT,
            "Grid cells",
            "Those with photos: their photos, spots, map classes and agreement.",
            advanced=True,
            extensions=shared.LAYER_FILES,
        ),
        *shared.REPORTS,
        _DESCRIPTIONS,
    ),
    "photo_verifying",
    shared.ACCURACY,
    "geotagged,exif,pictures,validation,accuracy,crowdsourcing,lucas,flickr",
)
