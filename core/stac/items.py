"""What a catalogue's record says about one scene or tile."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urljoin

import shapely
from shapely.geometry import shape

from ..scenes.products import PRODUCTS, Product
from .catalogues import Json
from .datasets import Dataset
from .web import FetchError

_APPLIED = "earthsearch:boa_offset_applied"


@dataclass(frozen=True, eq=False)
class Item:
    id: str
    collection: str
    date: str
    files: Mapping[str, str]
    """The address of each band, and of the mask."""
    footprint: shapely.Geometry
    """In longitude and latitude."""
    crs: str
    cloud_cover: float
    """Of the whole scene, in per cent."""
    product: Product | None
    offset: float | None
    """What is added to scaled numbers. None if only the pixels can tell."""
    acquisition: tuple[object, ...]
    """What all versions of a scene share, in any collection."""
    processed: str
    """Greater for a later version."""


def parse_item(record: Json, dataset: Dataset) -> Item:
    """Read a record, or raise a FetchError that says why it is of no use."""
    try:
        return _item(record, dataset)
    except (KeyError, TypeError, ValueError, AttributeError, shapely.errors.ShapelyError):
        raise FetchError("its record in the catalogue is incomplete") from None


def _item(record: Json, dataset: Dataset) -> Item:
    properties, listed = record["properties"], record["assets"]
    assets = {
        band: listed[key] for band, keys in dataset.assets.items() for key in keys if key in listed
    }
    if not assets:
        raise FetchError("the catalogue lists none of its files")
    # A yearly map runs from New Year to New Year, and is of the year in which it starts.
    times = properties.get("start_datetime"), properties.get("datetime")
    time = times[0] or times[1] if dataset.kind == "classes" else times[1] or times[0]
    (date,) = re.findall(r"^\d{4}-[01]\d-[0-3]\d", time)
    platform = properties.get("platform", "")
    rows = (name for pattern, name in dataset.products.items() if re.search(pattern, platform))
    product = PRODUCTS.get(next(rows, ""))
    footprint = shapely.make_valid(shape(record["geometry"]))
    acquisition: tuple[object, ...] = (record["id"],)
    uri = properties.get("s2:product_uri", "")
    if named := re.search(r"_(\d{8}T\d{6})_N\d{4}_R\d{3}_(T\w{5})_", uri):
        # A pass over a tile may come in two parts, which differ only in their footprints.
        acquisition = (*named.groups(), *(round(side, 1) for side in footprint.bounds))
    offset = product.offset if product else 0.0
    return Item(
        record["id"],
        record["collection"],
        date,
        {band: _address(asset, record) for band, asset in assets.items()},
        footprint,
        str(properties.get("proj:code") or properties.get("proj:epsg")).removeprefix("EPSG:"),
        float(properties.get("eo:cloud_cover") or 0),
        product,
        _offset(record, assets, product) if product and product.offset_since else offset,
        acquisition,
        _baseline(properties) + uri.rpartition("_")[2],
    )


def _address(asset: Json, record: Json) -> str:
    if asset.get("storage:requester_pays") or record["properties"].get("storage:requester_pays"):
        raise FetchError("whoever reads its files has to pay for it")
    own = next((link["href"] for link in record.get("links", []) if link["rel"] == "self"), "")
    address = re.sub(r"^s3://([^/]+)/", r"https://\1.s3.amazonaws.com/", asset["href"])
    address = urljoin(own, address)
    if not address.startswith(("http://", "https://")):
        raise FetchError("its files have no web address")
    return address


def _baseline(properties: Json) -> str:
    """Give Sentinel-2's processing baseline as 04.00, or nothing."""
    in_name = re.search(r"_N(\d\d)(\d\d)_", properties.get("s2:product_uri", ""))
    stated = properties.get("s2:processing_baseline") or (in_name and ".".join(in_name.groups()))
    return f"{float(stated):05.2f}" if stated else ""


def _offset(record: Json, assets: Mapping[str, Json], product: Product) -> float | None:
    """Find Sentinel-2's offset, which each provider handles in its own way."""
    properties = record["properties"]
    baseline = _baseline(properties)
    is_old = bool(baseline) and baseline < product.offset_since[0]
    if _APPLIED in properties and record["collection"] == "sentinel-2-l2a":
        # Earth Search states an offset even where it has taken it out of the pixels, and has
        # also taken it out of some scenes for which it says that it has not.
        return 0.0 if properties[_APPLIED] or is_old else None
    band = next(iter(assets.values()))
    stated = band.get("raster:offset", (band.get("raster:bands") or [{}])[0].get("offset"))
    if stated in (0, product.offset):
        return float(stated)
    if not baseline:
        return None
    return 0.0 if is_old else product.offset
