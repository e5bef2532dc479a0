"""Parameters that say which images to read, and how."""

from __future__ import annotations

from dataclasses import replace

from .model import Kind, Parameter

ROLES = ("coastal", "blue", "green", "red", "rededge", "nir", "swir1", "swir2", "thermal")
BANDS = Parameter(
    "BANDS",
    Kind.TEXT,
    "Band roles, in order",
    "Such as blue,green,red,nir, for each image or for all bands in a row. The roles are "
    f"{', '.join(ROLES)}; a dash skips a band. If empty, roles come from band and file names.",
)
SEASONS = Parameter(
    "SEASONS",
    Kind.TEXT,
    "Seasons",
    "How scenes are grouped: halves (April to September, and October to March), quarters, months, "
    "year, or ranges of months such as 6-9,10-11.",
    default="halves",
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
    "Images of the same area: any dates, bands, pixel sizes and CRSs. They are stacked. "
    "A folder or archive among them is read as scenes. Required unless SCENES is given.",
)
SCENES = Parameter(
    "SCENES",
    Kind.FOLDER,
    "Or a folder of downloaded scenes",
    "They are composited first, as by “Composite scenes”.",
)
COMPOSITING = (replace(SEASONS, advanced=True), FALLBACK)
READING: tuple[Parameter, ...] = ()
"""What every algorithm that stacks IMAGES takes besides BANDS."""
