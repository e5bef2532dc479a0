"""The providers' recorded items, moved to our own files and server."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import rasterio
import shapely
from affine import Affine
from making import ROOT, TEN_METRES, UTM, raster
from rasterio.warp import transform_bounds
from shapely.geometry import mapping

DATA = ROOT.parent / "shared" / "data"
S2_BANDS = ("B02", "B03", "B04", "B05", "B08", "B11", "B12")
_EARTH_SEARCH = ("blue", "green", "red", "rededge1", "nir", "swir16", "swir22", "scl")
VEGETATION, BARE, CLOUD = 4, 5, 9

# For each way of handling the offset: the record, its changes, and what the pixels have added.
_APPLIED, _BASELINE = "earthsearch:boa_offset_applied", "s2:processing_baseline"
SOURCES = {
    "collection 1": ("earth-search_sentinel-2-c1-l2a", {}, 1000),
    "applied": ("earth-search_sentinel-2-l2a", {_APPLIED: True}, 0),
    "not applied": ("earth-search_sentinel-2-l2a", {_APPLIED: False}, 1000),
    "applied, but says not": ("earth-search_sentinel-2-l2a", {_APPLIED: False}, 0),
    "before the offset": ("earth-search_sentinel-2-l2a", {_APPLIED: False, _BASELINE: "03.01"}, 0),
    "new baseline": ("planetary-computer_sentinel-2-l2a", {_BASELINE: "05.00"}, 1000),
    "old baseline": ("planetary-computer_sentinel-2-l2a", {}, 0),
}


def cog(path, values, block=32, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    layout = {"compress": "deflate", "blocksize": block, "overviews": "none"}
    return Path(raster(path, values, driver="COG", **layout | options))


def recorded(name):
    return json.loads((DATA / "products" / "stac" / f"{name}.json").read_text())


def moved(record, service, name, day, files, under=""):
    """A record with only these files, which are the service's, and with no outside address."""
    with rasterio.open(next(iter(files.values()))) as file:
        bounds = transform_bounds(file.crs, "EPSG:4326", *file.bounds)
        code = file.crs.to_epsg()
    assets = {}
    for key, path in files.items():
        assets[key] = dict(record.get("assets", {}).get(key, {}))
        assets[key]["href"] = f"{service.url}{under}/{path.relative_to(service.folder).as_posix()}"
        with rasterio.open(path) as file:
            assets[key] |= {"proj:shape": file.shape, "proj:transform": file.transform[:6]}
        assets[key].pop("proj:bbox", None)
    assert {urlsplit(asset["href"]).hostname for asset in assets.values()} == {"127.0.0.1"}
    properties = record.get("properties", {}) | {"datetime": f"{day}T10:00:00Z", "proj:epsg": code}
    place = {"bbox": bounds, "geometry": mapping(shapely.box(*bounds))}
    own = {"id": name, "assets": assets, "links": [], "properties": properties}
    item = {"type": "Feature", "stac_version": "1.0.0"} | record | place | own
    service.items.append(item)
    return item


def real_pixels(number=1):
    """100 by 100 pixels of Sentinel-2 in Slovenia, as reflectance times 10,000."""
    with rasterio.open(DATA / "slovenia" / f"scene_{number}.tif") as file:
        return file.read([2, 3, 4, 5, 8, 12, 13])[:, :100, :100]


def sentinel_2(
    service,
    day,
    values,
    classes=VEGETATION,
    source="new baseline",
    tile="T33TWL",
    under="",
    transform=TEN_METRES,
    crs=UTM,
    block=32,
    overviews="none",
    **properties,
):
    """Serve a scene. Its folder is also a product that `composite` reads, where it has a baseline
    in its name that fits its pixels."""
    name, changes, added = SOURCES[source]
    record, when = recorded(name), f"{day.replace('-', '')}T100000"
    baseline = (record["properties"] | changes)[_BASELINE].replace(".", "")
    product = f"S2A_MSIL2A_{when}_N{baseline}_R122_{tile}_{when}.SAFE"
    record["properties"] |= changes | {"s2:product_uri": product} | properties
    folder = service.folder / source.replace(" ", "-").replace(",", "") / product
    numbers = np.where(values > 0, values + added, 0).astype(np.uint16)
    codes = np.broadcast_to(classes, values.shape[1:]).astype(np.uint8)
    files = {}
    for band, other, plane in zip(
        (*S2_BANDS, "SCL"), _EARTH_SEARCH, [*numbers, codes], strict=True
    ):
        step = 1 if band in ("B02", "B03", "B04", "B08") else 2
        files[other if name.startswith("earth") else band] = cog(
            folder / f"{tile}_{when}_{band}_{10 * step}m.tif",
            plane[::step, ::step],
            block if block < 1024 else block // step,
            transform=transform @ Affine.scale(step),
            crs=crs,
            nodata=0,
            overviews=overviews,
        )
    return moved(record, service, f"{tile} {day} {source}", day, files, under)


def one_file(service, collection, key, name, day, values, **options):
    """Serve a tile of heights or land cover."""
    record = {"collection": collection}
    if collection == "cop-dem-glo-30":
        record = recorded("earth-search_cop-dem-glo-30")
    files = {key: cog(service.folder / f"{name}.tif", values, **options)}
    return moved(record, service, name, day, files)
