"""Land use in Las Palmas, and cutting and voting against QGIS, for one city and for ten."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import shapely
from affine import Affine
from scenes import DATA, ENV, class_mosaic
from timing import algorithm

import landweave

_CITY = DATA / "las-palmas"
_CRS = "EPSG:32628"
_RESIDENTIAL = 1
_DWELLINGS = ["house", "residential", "apartments", "terrace", "detached", "semidetached_house"]
_APART = 20_000


def read(path: Path) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    meta, _, shapes, columns = pyogrio.raw.read(path)
    return shapely.from_wkb(shapes), dict(zip(meta["fields"], columns, strict=True))


def copies(source: Path, target: Path, count: int) -> Path:
    shapes, fields = read(source)
    moved = [
        shapely.transform(shapes, lambda xy, n=n: np.add(xy, (0, -n * _APART)))
        for n in range(count)
    ]
    columns = [np.tile(column, count) for column in fields.values()]
    wkb = shapely.to_wkb(np.concatenate(moved))
    pyogrio.raw.write(
        target,
        wkb,
        columns,
        list(fields),
        geometry_type=pyogrio.read_info(source)["geometry_type"],
        crs=_CRS,
    )
    return target


def dwellings_and_unknown(parcels: np.ndarray, classes: np.ndarray) -> tuple[float, float]:
    """The share of dwellings in parcels of another class, and of the area that is unknown."""
    buildings, fields = read(_CITY / "buildings.gpkg")
    middles = shapely.centroid(buildings[np.isin(fields["building"], _DWELLINGS)])
    holders = shapely.STRtree(parcels).query(middles, "within")[1]
    unknown = np.isnan(classes.astype(float))
    other = ~unknown & (classes != _RESIDENTIAL)
    return other[holders].mean(), np.average(unknown, weights=shapely.area(parcels))


def palmas(out: Path) -> None:
    """A test polygon takes the class of the parcel at one point in it. Unknown is wrong."""
    shapes, fields = read(_CITY / "test.gpkg")
    places = shapely.point_on_surface(shapes)
    truth = fields["class"]
    job = {
        "OSM": _CITY / "city.osm.pbf",
        "SAMPLES": _CITY / "train.gpkg",
        "CLASS_FIELD": "class",
        "VALIDATION": _CITY / "test.gpkg",
    }
    job |= {"OUTPUT": out / "map.gpkg", "ASSESSMENT": out / "a.json"}
    for recipe in ("Landweave", "Parcels paper"):
        found: dict[str, list[tuple[float, float]]] = {}
        shares = []
        for seed in range(3):
            landweave.mapparcels(
                **job, RECIPE=recipe, SEED=seed, feedback=landweave.Feedback(len, len)
            )
            parcels, given = read(job["OUTPUT"])
            shares.append(dwellings_and_unknown(parcels, given["class"]))
            for name, reach in (("inside a parcel", 1e-9), ("within 25 m of one", 25)):
                place, parcel = shapely.STRtree(parcels).query_nearest(
                    places, reach, all_matches=False
                )
                right = np.isin(
                    np.arange(len(truth)), place[given["class"][parcel] == truth[place]]
                )
                recall = np.mean([right[truth == code].mean() for code in np.unique(truth)])
                found.setdefault(f"All {len(truth)} polygons, {name}", []).append(
                    (right.mean(), recall)
                )
            for row in json.loads(job["ASSESSMENT"].read_text())["sections"][0]["rows"]:
                own = row["sample_overall_accuracy"], row["sample_average_accuracy"]
                found.setdefault(f"Outside the training parcels: {row['name']}", []).append(own)
        print(
            "{}: dwellings in another class {:.3f}, area unknown {:.3f}".format(
                recipe, *np.mean(shares, axis=0)
            )
        )
        for name, values in found.items():
            print(
                "{}, {}: accuracy {:.3f}, mean recall {:.3f}".format(
                    recipe, name, *np.mean(values, axis=0)
                )
            )


def cities(out: Path) -> None:
    job = {"OSM": _CITY / "city.osm.pbf", "SAMPLES": _CITY / "train.gpkg", "CLASS_FIELD": "class"}
    outputs = {"OUTPUT": out / "map.gpkg", "REPORT": out / "r.html"}
    print(
        "From the .osm.pbf, qgis_process:",
        algorithm("mapparcels", job | outputs, "qgis_process", 2),
    )
    hull = shapely.convex_hull(shapely.geometrycollections(read(_CITY / "buildings.gpkg")[0]))
    pyogrio.raw.write(
        out / "hull.gpkg", shapely.to_wkb([hull]), [], [], geometry_type="Polygon", crs=_CRS
    )
    west, _, east, north = hull.bounds
    for count in (1, 10):
        sources = {"ROADS": "roads", "POIS": "pois", "BUILDINGS": "buildings", "SAMPLES": "train"}
        layers = {
            key: copies(_CITY / f"{name}.gpkg", out / f"{name}{count}.gpkg", count)
            for key, name in sources.items()
        }
        print(
            f"mapparcels, {count} cities:",
            algorithm("mapparcels", layers | outputs | {"CLASS_FIELD": "class"}, count=2),
        )
        classes = np.tile(class_mosaic(_APART // 5)[:, : int(east - west) // 5], (count, 1))
        grid = _CRS, Affine(5, 0, west, 0, -5, north)
        with rasterio.open(
            out / "map.tif",
            "w",
            "GTiff",
            *classes.shape[::-1],
            1,
            *grid,
            "uint8",
            tiled=True,
            compress="deflate",
        ) as file:
            file.write(classes, 1)
        files = (
            layers["ROADS"],
            copies(out / "hull.gpkg", out / f"hull{count}.gpkg", count),
            out / "map.tif",
        )
        subprocess.run(
            [sys.executable, ENV.parent / "tools/desktop.py", "parcels_in_qgis", *files],
            check=True,
            stderr=subprocess.DEVNULL,
        )
