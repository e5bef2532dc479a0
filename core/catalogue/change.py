"""Change from the images of two dates."""

from __future__ import annotations

from dataclasses import replace

from . import classes, images, mapping, shared
from .assessing import CHANGE_OUTPUTS, CHANGED_HA
from .model import Algorithm, Kind, Parameter

_TRAINING = ("LEARNER_OPTIONS", "TUNE", "NAME_FIELD", "PIXELS_PER_POLYGON", "SPLIT", "SEED")
_MASKS, *_READING = (parameter for parameter in images.READING if parameter.name != "DATES")

MAPCHANGE = Algorithm(
    "mapchange",
    "Map change from images",
    shared.METHODS,
    "Use this to find what changed between two dates, from their images and samples of the first."
    "\n\nBoth dates are decided together. What a class does as a whole, such as drying, "
    "is season or light, and no change. So most of each class must have stayed as it was.\n\n"
    "For hectares to quote, use “Draw a sample” on the result, label the points and assess them.",
    (
        Parameter(
            "BEFORE",
            Kind.RASTERS,
            "Earlier images",
            "One or more. The result has their grid.",
            required=True,
        ),
        Parameter(
            "AFTER",
            Kind.RASTERS,
            "Later images",
            "Best of the same season. Their sensor and bands may differ from the earlier ones.",
            required=True,
        ),
        replace(
            mapping.SAMPLES,
            label="Training samples of the earlier date",
            help="Points or polygons. Those that changed are left out of the later date.",
        ),
        classes.CLASS_FIELD,
        classes.CLASS_LIST,
        mapping.DEM,
        images.BANDS,
        Parameter(
            "EXPECTED_CHANGE",
            Kind.NUMBER,
            "Expected share of change",
            "A rough guess. Raise it to find fainter change, and lower it for less false change.",
            default=0.02,
            advanced=True,
            limits=(0.00001, 0.5),
        ),
        replace(_MASKS, name="BEFORE_MASKS", label="Cloud masks of the earlier images"),
        replace(_MASKS, name="AFTER_MASKS", label="Cloud masks of the later images"),
        *_READING,
        replace(images.SEASONS, advanced=True),
        replace(mapping.RECIPE_LEARNER, advanced=True),
        *(parameter for parameter in mapping.TRAINING if parameter.name in _TRAINING),
        *shared.TILED,
        CHANGE_OUTPUTS[0],
        shared.raster_out("Changed", "1 where the class changed, and else 0.", "CHANGED"),
        *CHANGE_OUTPUTS[1:],
    ),
    "change",
    (CHANGED_HA,),
    "change detection,deforestation,forest loss,transition,from-to,two dates",
)
