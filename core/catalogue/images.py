"""Parameters that say which images to read, and how."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from .model import Kind, Parameter

PRODUCT_TABLE = json.loads(
    (Path(__file__).parents[1] / "scenes" / "products.json").read_text(encoding="utf-8")
)
AUTOMATIC, AS_STORED, NO_MASKS = "Automatic", "As stored", "No masks"
ROLES = ("coastal", "blue", "green", "red", "rededge", "nir", "swir1", "swir2", "thermal")
BANDS = Parameter(
    "BANDS",
    Kind.TEXT,
    "Band roles, in order",
    "Such as blue,green,red,nir, for each image or for all bands in a row. The roles are "
    f"{', '.join(ROLES)} and other. A dash leaves a band out, and so does a dash before its name: "
    "-thermal,-B01. If empty, roles come from band and file names.",
    offered=(
        "red,green,blue",
        "red,green,blue,nir",
        "blue,green,red,nir",
        "nir,red,green",
        "green,red,rededge,nir",
        "blue,green,red,rededge,nir",
        "blue,green,red,nir,swir1",
        "blue,green,red,nir,swir1,swir2",
        "coastal,blue,green,red,nir,swir1,swir2",
    ),
)
SEASONS = Parameter(
    "SEASONS",
    Kind.TEXT,
    "Seasons",
    "How scenes are grouped: halves (April to September, and October to March), quarters, months, "
    "year, or ranges of months such as 6-9,10-11. For a time series, “dates” keeps each day apart.",
    default="halves",
    offered=("halves", "quarters", "months", "year", "dates"),
)
FALLBACK = Parameter(
    "FALLBACK",
    Kind.FILES,
    "Fallback scenes",
    "Such as another year's. They fill only the pixels that have no clear view in a season.",
    advanced=True,
)
IMAGES = Parameter(
    "IMAGES",
    Kind.RASTERS,
    "Images",
    "Any dates, bands, pixel sizes and CRSs. Dates are stacked, and neighbouring tiles are joined. "
    "A folder or archive among them is read as scenes. Required unless SCENES is given.",
)
SCENES = Parameter(
    "SCENES",
    Kind.FOLDER,
    "Or a folder of downloaded scenes",
    "They are composited first, as by “Composite scenes”.",
)
COMPOSITING = (replace(SEASONS, advanced=True), FALLBACK)
READING = (
    Parameter(
        "CLOUD_MASKS",
        Kind.RASTERS,
        "Cloud masks",
        "Paired with the scenes by name or date, or else in order. If empty, they are looked for "
        "in and beside the images: cloud_3.tif or masks/scene_3.tif is the mask of scene_3.tif.",
        advanced=True,
    ),
    Parameter(
        "MASK_RULE",
        Kind.CHOICE,
        "How cloud masks are coded",
        "Automatic goes by each mask's name and codes. “No masks” keeps the clouds.",
        default=AUTOMATIC,
        advanced=True,
        choices=(AUTOMATIC, NO_MASKS, *(row["name"] for row in PRODUCT_TABLE["masks"])),
    ),
    Parameter(
        "IMAGE_PRODUCT",
        Kind.CHOICE,
        "Product of the images",
        "It gives roles, scale and fill values, for files whose names do not tell it. “As stored” "
        "leaves all numbers as they are.",
        default=AUTOMATIC,
        advanced=True,
        choices=(AUTOMATIC, AS_STORED, *(row["name"] for row in PRODUCT_TABLE["products"])),
    ),
    Parameter(
        "RESCALE",
        Kind.TEXT,
        "Scale and offset",
        "Such as 0.0001,-0.1, in place of the product's. Thermal bands keep theirs.",
        advanced=True,
    ),
    Parameter(
        "DATES",
        Kind.TEXT,
        "Dates of the scenes",
        "One for each, such as 2023-06-01,2023-08-15, with a dash for none. If empty, they come "
        "from tags and names.",
        advanced=True,
    ),
)
"""What overrules the inference, besides BANDS, in every algorithm that reads images."""
