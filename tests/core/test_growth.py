"""Large polygons are overlaid in pieces with the same result, and limits are refused at once."""

import csv
from pathlib import Path

import numpy as np
import pytest
import shapely
from making import NORTH, UTM, WEST, logged, points, raster, read, refused, square, vector


def blob(rng, vertices):
    turn = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radius = rng.uniform(50, 600) * (1 + 0.3 * np.sin(rng.integers(3, 40) * turn))
    middle = rng.uniform(0, 1000, 2) + np.array([WEST, NORTH])
    return shapely.Polygon(middle + radius[:, None] * np.c_[np.cos(turn), np.sin(turn)])


@pytest.mark.parametrize("seed", range(4))
def test_a_polygon_map_by_zones_has_the_areas_of_a_plain_overlay(seed):
    rng = np.random.default_rng(seed)
    patches = [square(-3 * row, 3 * col, 2) for row in range(1, 15) for col in range(15)]
    holed = shapely.difference(square(-100, -1, 101), shapely.union_all(patches))
    shapes = [square(-110, -10, 120), holed, *(blob(rng, 2000) for _ in range(3)), *patches[::2]]
    shapes += [patches[1]] * 20
    codes = rng.integers(1, 5, len(shapes))
    zones = [blob(rng, 3000), square(-60, 0, 50)]
    source = vector("map.gpkg", shapes, cover=codes)
    logged("areas", MAP=source, ZONES=vector("zones.gpkg", zones), OUTPUT="areas.csv")
    found, expected, above = np.zeros((2, 5)), np.zeros((2, 5)), shapely.Polygon()
    with Path("areas.csv").open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            found[int(row["zone"]) - 1, int(row["class"])] = float(row["area_ha"])
    for shape, code in zip(shapes[::-1], codes[::-1], strict=True):
        expected[:, code] += shapely.area(shapely.intersection(shape - above, zones)) / 1e4
        above |= shape
    assert found == pytest.approx(expected, abs=1e-3)


def test_overlapping_polygons_of_one_zone_count_once():
    shapes = [square(0, 0, 10), square(5, 5, 10), square(0, 0, 10), None, square(0, 0, 5)]
    zones = vector("zones.gpkg", shapes, name=["a", "a", "b", "b", "c"])
    source = raster("map.tif", np.ones((20, 20), "uint8"))
    logged("areas", MAP=source, ZONES=zones, ZONE_FIELD="name", OUTPUT="areas.csv")
    found = np.loadtxt("areas.csv", delimiter=",", skiprows=1, usecols=3)
    assert found == pytest.approx([1.75, 1, 0.25])


def vast(path="vast.vrt", bands=1):
    """160,000 million pixels, of which those in one corner have data."""
    codes = np.random.default_rng(0).integers(1, 3, (100, 100), np.uint8)
    corner = raster("corner.tif", codes, nodata=0)
    place = 'xOff="0" yOff="0" xSize="100" ySize="100"'
    band = (
        '<VRTRasterBand dataType="Byte"><NoDataValue>0</NoDataValue><SimpleSource>'
        f'<SourceFilename relativeToVRT="1">{corner}</SourceFilename><SrcRect {place}/>'
        f"<DstRect {place}/></SimpleSource></VRTRasterBand>"
    )
    Path(path).write_text(
        f'<VRTDataset rasterXSize="400000" rasterYSize="400000"><SRS>{UTM}</SRS>'
        f"<GeoTransform>{WEST},10,0,{NORTH},0,-10</GeoTransform>{band * bands}</VRTDataset>"
    )
    return path


MAP, IMAGE = "vast.vrt", "image.vrt"
LABELLED = {"SAMPLES": "samples.gpkg", "CLASS_FIELD": "cover"}
TOO_LARGE = {
    "smooth": {"INPUT": MAP, "OUTPUT": "o.tif"},
    "change": {"BEFORE": MAP, "AFTER": MAP, "OUTPUT": "o.tif"},
    "areas": {"MAP": MAP, "OUTPUT": "o.csv"},
    "assess": {"MAP": MAP, **LABELLED},
    "compare": {"MAPS": [MAP, MAP], **LABELLED},
    "combine": {"MAPS": [MAP, MAP], "OUTPUT": "o.tif"},
    "vote": {"MAP": MAP, "ZONES": MAP, "OUTPUT": "o.tif"},
    "terrain": {"DEM": MAP, "OUTPUT": "o.tif"},
    "distance": {"INPUT": "samples.gpkg", "SNAP_TO": MAP, "OUTPUT": "o.tif"},
    "mapregion": {"IMAGES": [IMAGE], **LABELLED, "OUTPUT": "o.tif"},
}


@pytest.mark.parametrize("algorithm", TOO_LARGE)
def test_a_raster_past_the_limit_is_refused(algorithm):
    vast(MAP), vast(IMAGE, 4)
    vector("samples.gpkg", points(np.arange(40), np.arange(40)), cover=np.arange(40) % 2 + 1)
    refused(algorithm, "400,000 by 400,000", "100,000 million", **TOO_LARGE[algorithm])


def test_a_part_of_a_raster_past_the_limit_can_be_used():
    source, zones = vast(), vector("zones.gpkg", [square(0, 0, 50)])
    logged("areas", MAP=source, ZONES=zones, OUTPUT="areas.csv")
    with Path("areas.csv").open(encoding="utf-8-sig") as file:
        assert sum(float(row["area_ha"]) for row in csv.DictReader(file)) > 20
    logged("smooth", INPUT=source, MASK=zones, OUTPUT="part.tif")
    logged("smooth", INPUT="corner.tif", OUTPUT="whole.tif")
    assert np.array_equal(read("part.tif", 1), read("whole.tif", 1)[:50, :50])
