"""Imagery, heights and land cover from catalogues."""

from __future__ import annotations

from dataclasses import replace

from . import images, shared
from .model import Algorithm, Kind, Parameter, Result

PLANETARY_COMPUTER, EARTH_SEARCH = "Planetary Computer", "Earth Search"
PRODUCT_NAMES = (
    "Sentinel-2",
    "Landsat",
    "Sentinel-1",
    "Elevation",
    "ESA WorldCover",
    "Esri land cover",
)

DOWNLOAD = Algorithm(
    "download",
    "Download imagery",
    shared.FEATURES,
    "Use this to get cloud-free images, heights or a published land-cover map of an area, with no "
    "account.\n\n"
    "It takes the scenes that are clearest over the extent, fetches only that part of them, and "
    "composites them as “Composite scenes” does. The output records its scenes, licence and "
    "credit. The catalogue is told only the product, the extent and the dates. A run that was "
    "stopped goes on from the files that it had fetched.",
    (
        Parameter(
            "PRODUCT",
            Kind.CHOICE,
            "Product",
            "Sentinel-2 has 10 m from 2017, Landsat 30 m from 1982, and Sentinel-1 is radar, which "
            "sees through clouds. Elevation is the Copernicus DEM, of 30 m.",
            required=True,
            choices=PRODUCT_NAMES,
        ),
        replace(shared.EXTENT, label="Extent", help="The area to download.", required=True),
        Parameter(
            "FROM",
            Kind.TEXT,
            "From",
            "A year, month or day, such as 2023, 2023-05 or 2023-05-01. With no dates, images are "
            "of the last whole year, and land cover is the newest.",
        ),
        Parameter(
            "TO",
            Kind.TEXT,
            "To",
            "That year, month or day included. If empty, the period is FROM's year or month, or "
            "the twelve months from its day.",
        ),
        images.SEASONS,
        Parameter(
            "CATALOGUE",
            Kind.TEXT,
            "Catalogue",
            f"{PLANETARY_COMPUTER}, {EARTH_SEARCH} (Sentinel-2 and elevation only), or the address "
            "of a STAC API with a search. Its collections must have the ids sentinel-2-l2a, "
            "sentinel-2-c1-l2a, landsat-c2-l2, sentinel-1-rtc, cop-dem-glo-30, esa-worldcover or "
            "io-lulc-annual-v02, and its assets be GeoTIFFs with either provider's names.",
            default=PLANETARY_COMPUTER,
            offered=(PLANETARY_COMPUTER, EARTH_SEARCH),
        ),
        Parameter(
            "VIEWS",
            Kind.INTEGER,
            "Clear views for each pixel and season",
            "No more scenes are taken once each pixel has as many. More remove more of the haze "
            "that masks miss, and take longer.",
            default=5,
            advanced=True,
            limits=(1, 100),
        ),
        Parameter(
            "BANDS",
            Kind.TEXT,
            "Only these bands",
            "Such as red,nir. If empty, all that “Composite scenes” takes from the product.",
            offered=("red,nir", "blue,green,red", "blue,green,red,nir"),
            advanced=True,
        ),
        *shared.GRID,
        shared.THREADS,
        shared.raster_out(
            "Download",
            "Each season's bands, as in “Apr-Sep red”, in reflectance from 0 to 1 and in kelvin; "
            "or heights; or a class map with its producer's codes.",
        ),
        shared.raster_out(
            "Clear views", "For images: how many views were clear in each season.", "CLEAR_VIEWS"
        ),
    ),
    "download",
    (Result("SCENE_COUNT", "Scenes or tiles used"), Result("MEGABYTES", "Megabytes fetched")),
    "stac,sentinel,landsat,dem,worldcover,esri,planetary computer,earth search,satellite",
)
CHECK = Algorithm(
    "checkdownload",
    "Check the download services",
    shared.SET_UP,
    "Use this to see whether “Download imagery” works from this computer.\n\n"
    "It downloads a square kilometre of each product that a catalogue has, checks that the values "
    "are plausible, and keeps nothing.",
    (
        Parameter(
            "CATALOGUES",
            Kind.TEXT,
            "Catalogues",
            f"Names or addresses, such as {PLANETARY_COMPUTER},{EARTH_SEARCH}.",
            required=True,
            offered=(PLANETARY_COMPUTER, EARTH_SEARCH, f"{PLANETARY_COMPUTER},{EARTH_SEARCH}"),
        ),
        replace(
            shared.EXTENT,
            label="Extent",
            help="A small area with some vegetation. If empty, a wood in Leipzig.",
            advanced=True,
        ),
        Parameter(
            "FROM",
            Kind.TEXT,
            "Year or month of the images",
            "One with clear days.",
            default="2023-09",
            advanced=True,
        ),
    ),
    "download_check",
    (Result("WORKING", "Products that work"),),
    "stac,network,proxy,test",
)
