"""Optical and thermal mapping, and its steps: profiles, wavelets and objects."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from . import classes, fusing, images, mapping, shared, steps
from .model import Algorithm, Kind, Parameter, Result

SPECTRAL, SPATIAL, JOINT, MULTIPLE = STRATEGIES = (
    "Spectral",
    "Spectral-spatial",
    "Joint",
    "Multiple features",
)
GLCM, EMP, DMP, EAP, WAVELETS = FAMILIES = ("GLCM", "EMP", "DMP", "EAP", "Wavelets")
OPTICAL, THERMAL = SENSORS = ("Optical", "Thermal")
STACKING: Final = "Feature stacking"
PAPER: Final = "Optical-thermal paper"
EXTENDED, DIFFERENTIAL, ATTRIBUTE = KINDS = ("Morphological", "Differential", "Attribute")
MAX_DISK = 100

_SCALE = Parameter(
    "SCALE",
    Kind.NUMBER,
    "Scale of the objects",
    "Larger gives larger objects: 10 about 20 pixels, 40 about 200. If empty, ten are tried, and "
    "the finest is taken whose objects are about as uniform inside, and as unlike their "
    "neighbours, as the best one's.",
    limits=(0.1, 10_000),
)
_FORM = (
    Parameter(
        "SHAPE",
        Kind.NUMBER,
        "Weight of shape against colour",
        "More gives more regular objects.",
        default=0.1,
        limits=(0, 0.9),
    ),
    Parameter(
        "COMPACTNESS",
        Kind.NUMBER,
        "Weight of compactness against smoothness",
        "Within the weight of shape.",
        default=0.5,
        limits=(0, 1),
    ),
)

MAPOPTICALTHERMAL = Algorithm(
    "mapopticalthermal",
    "Map from optical and thermal images",
    shared.METHODS,
    "Use this when you have a fine optical image and a coarser thermal one, to get a map at "
    "the fine "
    "resolution and see what the thermal image added.\n\n"
    "Classifiers with different spatial features work on the coarse pixels, and their results are "
    "fused. The optical image is cut into objects, and each object takes the class that most of it "
    "has.\n\n"
    "A shift between the images is found and corrected. Where there is no thermal image, the "
    "optical one is used alone.",
    (
        Parameter(
            "OPTICAL",
            Kind.RASTER,
            "Optical image",
            "The fine one. The map has its pixels.",
            required=True,
        ),
        Parameter(
            "THERMAL",
            Kind.RASTER,
            "Thermal image",
            "With any number of bands, in any CRS. It may cover only a part.",
            required=True,
        ),
        mapping.SAMPLES,
        classes.CLASS_FIELD,
        classes.CLASS_LIST,
        mapping.VALIDATION,
        replace(
            _SCALE,
            help="Larger gives larger objects. If empty, half of what “Segment an image” would "
            "choose, but enough to hold three thermal pixels.",
        ),
        Parameter(
            "STRATEGY",
            Kind.CHOICE,
            "Strategy",
            "Spectral has a classifier for each sensor's bands, and spectral-spatial adds its "
            "spatial features. Joint has one for both. Multiple features has several for each "
            "family.",
            default=MULTIPLE,
            advanced=True,
            choices=STRATEGIES,
        ),
        Parameter(
            "SPATIAL_FEATURES",
            Kind.CHOICES,
            "Spatial features",
            "Contrast and homogeneity in windows of 3 to 9; extended and differential "
            "morphological profiles with disks of 1 to 7; attribute profiles; wavelet energy per "
            "object. If empty, all five for multiple features, and else GLCM. With under 30 "
            "polygons or points a class they weigh little, as they would mostly learn where the "
            "samples are.",
            advanced=True,
            choices=FAMILIES,
        ),
        Parameter(
            "SENSORS",
            Kind.CHOICES,
            "Sensors that give spatial features",
            "Or, in the two spectral strategies, a classifier. If empty, both.",
            advanced=True,
            choices=SENSORS,
        ),
        replace(
            fusing.RULE,
            name="FUSION_RULE",
            help=f"{fusing.RULE.help} Stacking gives all features to one classifier.",
            default=fusing.CERTAINTY,
            advanced=True,
            choices=(*fusing.RULES, STACKING),
        ),
        replace(
            mapping.LEARNER,
            default="SVM",
            advanced=True,
            help="The SVM, with C=100, is the paper's.",
        ),
        Parameter(
            "RECIPE",
            Kind.CHOICE,
            "Recipe",
            "The paper's has three thermal components, equal weight for all features, classifiers "
            "of one sensor in the fusion, and a vote of labels in each object.",
            default=mapping.OURS,
            advanced=True,
            choices=(mapping.OURS, PAPER),
        ),
        Parameter(
            "ALIGN",
            Kind.BOOLEAN,
            "Align the thermal image",
            "By up to five of its pixels, where the images clearly show a shift.",
            default=True,
            advanced=True,
        ),
        *(replace(p, advanced=True) for p in (*_FORM, shared.MIN_AREA)),
        replace(images.BANDS, advanced=True),
        *images.READING,
        *mapping.SHARED_TRAINING,
        replace(
            shared.EXTENT,
            help="Write only this part. The whole image is still cut into objects.",
            advanced=True,
        ),
        *shared.TILED[1:],
        shared.CLASS_MAP,
        shared.CONFIDENCE,
        replace(shared.PROBABILITIES, help="A band for each class's share of the object's vote."),
        shared.raster_out("Objects", "A number for each.", "SEGMENTS"),
        mapping.APPLICABILITY,
        shared.POLYGONS,
        mapping.MODEL_OUT,
        *shared.SCORED,
    ),
    "optical_thermal",
    shared.ACCURACY,
    "thermal,lwir,drone,objects,obia,decision fusion,svm",
)
PROFILES = Algorithm(
    "profiles",
    "Morphological profiles",
    shared.FEATURES,
    "Use this to describe the size of the bright or dark thing that each pixel belongs to, "
    "such as a "
    "roof or a field.\n\n"
    "Morphological profiles open and close by reconstruction with disks, and differential ones are "
    "the steps between those. Attribute profiles remove what is under an area or a standard "
    "deviation."
    "\n\nImages of up to 2,048 pixels a side are filtered whole. In larger ones, a thing is "
    "followed for at least 192 pixels.",
    (
        steps.IMAGE,
        Parameter("PROFILES", Kind.CHOICES, "Profiles", "If empty, all three.", choices=KINDS),
        Parameter(
            "BAND", Kind.BAND, "Band", "If empty, the first principal components.", parent="INPUT"
        ),
        Parameter(
            "COMPONENTS",
            Kind.INTEGER,
            "Number of components",
            "Each gets its own profiles.",
            default=1,
            advanced=True,
            limits=(1, 10),
        ),
        Parameter(
            "DISKS",
            Kind.TEXT,
            "Radii of the disks",
            f"In pixels, up to {MAX_DISK}.",
            default="1,3,5,7",
            advanced=True,
        ),
        Parameter(
            "AREAS", Kind.TEXT, "Areas", "In pixels.", default="100,500,1000,5000", advanced=True
        ),
        Parameter(
            "DEVIATIONS",
            Kind.TEXT,
            "Standard deviations",
            "In 255ths of the band's range, without its extreme 1%.",
            default="20,30,40,50",
            advanced=True,
        ),
        *images.READING,
        *shared.TILED,
        shared.raster_out("Profiles", "A named band for each filter and size."),
    ),
    "structures",
    tags="emp,dmp,eap,opening,closing,reconstruction,attribute",
)
WAVELET_ENERGY = Algorithm(
    "wavelets",
    "Wavelet energy",
    shared.FEATURES,
    "Use this to describe texture across space and the spectrum at once.\n\n"
    "It gives the mean square of each subband of an undecimated three-dimensional Haar transform. "
    "The letters L and H stand for low and high frequencies across bands, rows and columns.",
    (
        steps.IMAGE,
        Parameter(
            "WINDOW",
            Kind.INTEGER,
            "Window size in pixels",
            "An odd number.",
            default=7,
            limits=(1, steps.MAX_WINDOW),
        ),
        Parameter(
            "SEGMENTS", Kind.RASTER, "Or average in these objects", "From “Segment an image”."
        ),
        *images.READING,
        *shared.TILED,
        shared.raster_out("Wavelet energy", "Eight bands, or four from an image of one."),
    ),
    "structures",
    tags="dwt,haar,texture",
)
SEGMENT = Algorithm(
    "segment",
    "Segment an image",
    shared.REFINE,
    "Use this to cut an image into uniform objects, to label them or to let a map vote in them.\n\n"
    "It is multiresolution region merging (Baatz and Schäpe 2000), for images of any size. Each "
    "band is first stretched to about 255 steps, so a scale means the same in any unit. Only an "
    "object that is hundreds of pixels long may be cut at the border of a tile.",
    (
        steps.IMAGE,
        _SCALE,
        *_FORM,
        *images.READING,
        replace(shared.EXTENT, help="Segment only this part."),
        *shared.TILED[1:],
        shared.raster_out("Objects", "A number from 1 for each."),
        replace(shared.POLYGONS, label="Objects as polygons", help="With segment and area_ha."),
    ),
    "segmenting",
    (Result("COUNT", "Number of objects"), Result("SCALE_USED", "The scale")),
    "segmentation,obia,objects,superpixels,multiresolution,ecognition",
)
