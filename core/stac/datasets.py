"""What can be downloaded: each product's collections, assets, licence and credit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

MASK = "mask"
_COPERNICUS = "Copernicus Sentinel data legal notice: free, with credit"


@dataclass(frozen=True)
class Dataset:
    name: str
    kind: Literal["optical", "radar", "heights", "classes"]
    collections: tuple[str, ...]
    """Their ids. Of one scene in several, the first is preferred."""
    assets: Mapping[str, tuple[str, ...]]
    """For each band, and for the mask, the keys that catalogues give its file."""
    metres: float
    licence: str
    credit: str
    """It may hold {years}."""
    nodata: float = 0
    mask_rule: str | None = None
    legend: str | None = None
    """The name of a map's built-in legend."""
    products: Mapping[str, str] = field(default_factory=dict)
    """The row of `products.json` for a platform whose name matches each pattern."""

    @property
    def has_scenes(self) -> bool:
        """Whether it has many dates to composite, and not one tile for each place."""
        return self.kind in ("optical", "radar")


_DATASETS = (
    Dataset(
        "Sentinel-2",
        "optical",
        ("sentinel-2-c1-l2a", "sentinel-2-l2a"),
        {
            "blue": ("B02", "blue"),
            "green": ("B03", "green"),
            "red": ("B04", "red"),
            "rededge": ("B05", "rededge1"),
            "nir": ("B08", "nir"),
            "swir1": ("B11", "swir16"),
            "swir2": ("B12", "swir22"),
            MASK: ("SCL", "scl"),
        },
        10,
        _COPERNICUS,
        "Contains modified Copernicus Sentinel data {years}",
        mask_rule="Sentinel-2 SCL",
        products={"": "Sentinel-2 Level-2A"},
    ),
    Dataset(
        "Landsat",
        "optical",
        ("landsat-c2-l2",),
        {
            "blue": ("blue",),
            "green": ("green",),
            "red": ("red",),
            "nir": ("nir08",),
            "swir1": ("swir16",),
            "swir2": ("swir22",),
            "thermal": ("lwir11", "lwir"),
            MASK: ("qa_pixel",),
        },
        30,
        "Public domain",
        "Landsat Collection 2 Level-2 images courtesy of the U.S. Geological Survey",
        mask_rule="Landsat QA_PIXEL",
        products={"[457]$": "Landsat 4 to 7 Level-2", "": "Landsat 8 and 9 Level-2"},
    ),
    Dataset(
        "Sentinel-1",
        "radar",
        ("sentinel-1-rtc",),
        {band: (band,) for band in ("vh", "vv", "hh", "hv")},
        10,
        "CC BY 4.0",
        "Contains modified Copernicus Sentinel data {years}, terrain-corrected by Catalyst for "
        "Microsoft",
        nodata=-32768,
        products={"": "Sentinel-1"},
    ),
    Dataset(
        "Elevation",
        "heights",
        ("cop-dem-glo-30",),
        {"elevation": ("data",)},
        30,
        "Copernicus DEM licence: free, with credit",
        "Produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and Space "
        "GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all rights "
        "reserved",
        nodata=-32767,
    ),
    Dataset(
        "ESA WorldCover",
        "classes",
        ("esa-worldcover",),
        {"class": ("map",)},
        10,
        "CC BY 4.0",
        "© ESA WorldCover project {years} / Contains modified Copernicus Sentinel data ({years}) "
        "processed by ESA WorldCover consortium",
        legend="ESA WorldCover",
    ),
    Dataset(
        "Esri land cover",
        "classes",
        ("io-lulc-annual-v02",),
        {"class": ("data",)},
        10,
        "CC BY 4.0",
        "Land use and land cover {years} by Impact Observatory, Microsoft and Esri",
        legend="Esri",
    ),
)
DATASETS = {dataset.name: dataset for dataset in _DATASETS}
