"""`download` against odc-stac and a median, from a server on this computer that answers late."""

import copy
import json
import resource
import sys
from pathlib import Path

import numpy as np
import rasterio
from scenes import ENV
from timing import Cost, algorithm, command

sys.path.append(str(ENV.parent / "tests"))
from making import NORTH, TEN_METRES, UTM, WEST
from stac_records import CLOUD, VEGETATION, cog, real_pixels, sentinel_2
from stac_services import Service

SIDE, SCENES, DELAY = 10_980, 8, 0.1
_CORNER = 2600  # pixels from the tile's
_ODC = """
import json, sys, odc.stac, pystac
items = [pystac.Item.from_dict(item) for item in json.load(open(sys.argv[1]))]
west, east, south, north = map(float, sys.argv[2].split(","))
odc.stac.configure_rio(cloud_defaults=True)
bands = ["B02", "B03", "B04", "B05", "B08", "B11", "B12"]
cube = odc.stac.load(
    items, [*bands, "SCL"], x=(west, east), y=(south, north), crs=sys.argv[3], resolution=10,
    dtype="uint16", nodata=0, resampling={"*": "bilinear", "SCL": "nearest"},
    chunks={"time": 1, "x": 1024, "y": 1024},
)
clear = cube.SCL.isin([2, 4, 5, 6, 7, 11])
median = (cube[bands].astype("float32").where(clear).median("time") - 1000) / 10_000
median = median.compute(scheduler="threads", num_workers=16).to_array()
median.rio.to_raster(sys.argv[4], tiled=True, compress="zstd", zstd_level=1)
"""


def _serve_tile(service: Service, block: int) -> None:
    """Serve a whole tile on several days, which share their bands and have clouds of their own."""
    random = np.random.default_rng(0)
    values = np.pad(real_pixels(), ((0, 0), (0, SIDE - 100), (0, SIDE - 100)), "symmetric")
    for plane in values:  # so that they compress no better than real bands
        plane[:] += random.integers(64, size=plane.shape, dtype=np.uint16)
    first = sentinel_2(service, "2023-07-01", values, block=block)
    service.items.clear()
    for day in range(1, SCENES + 1):
        item = copy.deepcopy(first)
        item["id"], properties = f"scene {day}", item["properties"]
        properties["datetime"] = f"2023-07-{day:02}T10:00:00Z"
        properties["s2:product_uri"] = properties["s2:product_uri"].replace("0701", f"07{day:02}")
        folder = service.folder / str(day)
        cloudy = (random.random((SIDE // 180,) * 2) < day / 20).repeat(90, 0).repeat(90, 1)
        classes = np.where(cloudy, np.uint8(CLOUD), np.uint8(VEGETATION))
        cog(folder / "SCL.tif", classes, 512, transform=TEN_METRES @ TEN_METRES.scale(2), nodata=0)
        for band, asset in item["assets"].items():
            if band != "SCL":
                original = service.folder / asset["href"].removeprefix(f"{service.url}/")
                (folder / f"{band}.tif").hardlink_to(original)
            asset["href"] = f"{service.url}/{day}/{band}.tif"
        service.items.append(item)


def _sides(share: float) -> str:
    west, north = WEST + 10 * _CORNER, NORTH - 10 * _CORNER
    metres = 20 * round(SIDE * share**0.5 / 2)
    return f"{west},{west + metres},{north - metres},{north}"


def downloading(out: Path) -> None:
    """Eight Sentinel-2 scenes in blocks of 1,024 pixels, all of which both programs use."""
    with Service(out) as service:
        _serve_tile(service, 1024)
        service.delay = DELAY
        stored = sum(file.stat().st_size for file in out.glob("[0-9]/*.tif"))
        (out / "items.json").write_text(json.dumps(service.items))

        def report(name: str, cost: Cost) -> None:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            spent.append(usage.ru_utime + usage.ru_stime)
            print(
                f"{name}: {cost}, {spent[-1] - spent[-2]:.1f} s of CPU, {len(service.log)} "
                f"requests, {service.sent / stored:.1%} of the bands' bytes",
                flush=True,
            )
            service.sent, service.log = 0, []

        spent = [sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])]
        inputs = {"PRODUCT": "Sentinel-2", "FROM": 2023, "CATALOGUE": service.catalogue}
        for share in (0.01, 0.3, 0.1):
            inputs |= {"EXTENT": f"{_sides(share)} [{UTM}]", "OUTPUT": out / "ours.tif"}
            ours = algorithm("download", inputs | {"VIEWS": SCENES}, count=2)
            report(f"download, {share:.0%} of a tile", ours)
        peer = [sys.executable, "-W", "ignore", "-c", f"import rioxarray{_ODC}", out / "items.json"]
        theirs = command([*peer, _sides(0.1), UTM, out / "theirs.tif"], count=2)
        report("odc-stac and a median, 10% of a tile", theirs)
    with rasterio.open(out / "ours.tif") as one, rasterio.open(out / "theirs.tif") as other:
        apart = max(np.nanmax(abs(one.read(band) - other.read(band))) for band in one.indexes)
    print(f"{theirs.seconds / ours.seconds:.1f}x; reflectances differ by at most {apart:.2g}")
