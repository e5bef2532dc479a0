"""Areas, masks and samples are right anywhere on the globe, on grids of any orientation."""

import csv
from pathlib import Path

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from affine import Affine
from making import NORTH, UTM, WEST, landscape, load, logged, points, raster, read, refused, vector

import landweave

GEOD = pyproj.Geod(ellps="WGS84")
DEGREES = "EPSG:4326"
LOCAL = 'LOCAL_CS["RGF93 v1 / Lambert-93",UNIT["metre",1]]'


def moved(shape, source, target):
    move = pyproj.Transformer.from_crs(source, target, always_xy=True).transform
    return shapely.transform(shape, move, interleaved=False)


def hectares(shape, crs):
    """The geodesic area of a polygon without holes, whose edges are straight in its CRS."""
    ring = moved(shapely.segmentize(shape.exterior, shape.length / 4000), crs, DEGREES)
    return abs(GEOD.polygon_area_perimeter(*shapely.get_coordinates(ring).T)[0]) / 1e4


def over(bounds, height=200, width=200):
    west, south, east, north = bounds
    return Affine((east - west) / width, 0, west, 0, (south - north) / height, north)


def plain_map(bounds, crs, path="map.tif", side=200):
    return raster(path, np.ones((side, side), "uint8"), crs=crs, transform=over(bounds, side, side))


def zone_hectares(source, zones, **more):
    logged("areas", MAP=source, ZONES=zones, OUTPUT="areas.csv", **more)
    with Path("areas.csv").open(encoding="utf-8-sig") as file:
        return {row["zone"]: float(row["area_ha"]) for row in csv.DictReader(file)}


def utm(lon, lat):
    return f"EPSG:{(32601 if lat > 0 else 32701) + int((lon + 180) // 6 % 60)}"


@pytest.mark.parametrize("seed", range(48))
def test_areas_agree_with_geodesic_areas_anywhere(seed):
    rng = np.random.default_rng(seed)
    lon, lat = rng.uniform(-180, 180), rng.uniform(-75, 75)
    reach = 10 ** rng.uniform(3.5, 5.3)  # metres
    if seed % 3 == 1:
        lon = rng.choice([-180, 180]) + rng.uniform(-1, 1) * reach / 4e5
    polar = seed % 3 == 2
    if polar:  # around the pole, or just beside it
        lat = rng.choice([-1, 1]) * (90 - rng.uniform(0, 1.2) * reach / 111_000)
    here = f"+proj=laea +lon_0={lon} +lat_0={lat} +datum=WGS84"
    flat = ["EPSG:3413" if lat > 0 else "EPSG:3031", here] if polar else [utm(lon, lat), here]
    turns = (np.arange(9) + rng.uniform(0, 0.8, 9)) * 2 * np.pi / 9
    star = np.c_[np.cos(turns), np.sin(turns)] * rng.uniform(0.4, 1, (9, 1)) * reach
    zone_crs = flat[rng.integers(2)]
    zone = moved(shapely.Polygon(star), here, zone_crs)
    zones, truth = vector("zones.gpkg", [zone], zone_crs), hectares(zone, zone_crs)

    tall = 1.5 * reach / 111_000
    wide, south, north = tall / np.cos(np.radians(lat)), max(lat - tall, -90), min(lat + tall, 90)
    frames = [
        (DEGREES, (-180, south, 180, north)),
        (DEGREES, (0, south, 360, north)),
        *((crs, moved(shapely.Point(0, 0).buffer(1.5 * reach), here, crs).bounds) for crs in flat),
    ]
    if not polar:
        frames.append((DEGREES, (lon - wide, south, lon + wide, north)))
        x, (low, high) = np.radians([lon - wide, lon + wide]), np.radians([south, north])
        y = np.arcsinh(np.tan([low, high]))
        frames.append(("EPSG:3857", np.array([x[0], y[0], x[1], y[1]]) * GEOD.a))
        frames.append(("EPSG:6933", (-17367530.445, -7342230, 17367530.445, 7342230)))
    for crs, bounds in frames:
        found = zone_hectares(plain_map(bounds, crs), zones)["1"]
        # A projection that is true to 0.5% gives its own areas.
        assert found == pytest.approx(truth, rel=5e-3 if crs == flat[0] else 1e-3), (crs, bounds)
    own = vector("drawn.gpkg", [zone], zone_crs, cover=[1])
    found = landweave.areas(MAP=own, OUTPUT="areas.csv")["TOTAL_HA"]
    assert found == pytest.approx(truth, rel=5e-3)


def world():
    """Countries of 30 by 30 degrees, by the longitude and latitude of their south-west corner."""
    corners = [(lon, lat) for lon in range(-180, 180, 30) for lat in range(-90, 90, 30)]
    shapes = [shapely.box(lon, lat, lon + 30, lat + 30) for lon, lat in corners]
    return vector("world.gpkg", shapes, DEGREES, name=[f"{lon} {lat}" for lon, lat in corners])


HANOI = "EPSG:32648", (580_000, 2_320_000, 590_000, 2_330_000)


def test_the_countries_of_the_world_give_a_utm_map_to_the_one_that_holds_it():
    source, zones = plain_map(HANOI[1], HANOI[0]), world()
    assert zone_hectares(source, zones, ZONE_FIELD="name") == {"90 0": pytest.approx(10_000)}
    logged("vote", MAP=source, ZONES=zones, OUTPUT="voted.gpkg", RASTER="voted.tif")
    assert read("voted.tif").all()
    logged("smooth", INPUT=source, MASK=zones, EXTENT="-180,180,-90,90 [EPSG:4326]", OUTPUT="s.tif")
    assert read("s.tif").sum() == 200 * 200
    colombia = vector("colombia.gpkg", [shapely.box(-79, -4, -67, 12)], DEGREES)
    refused("smooth", "does not overlap", INPUT=source, MASK=colombia, OUTPUT="none.tif")


@pytest.mark.parametrize(
    ("crs", "bounds"),
    [
        ("EPSG:3031", (-1e6, -1e6, 1e6, 1e6)),
        ("EPSG:32760", (7e5, 8.0e6, 9e5, 8.2e6)),
        ("EPSG:3857", (-20037508.34, -1e7, 20037508.34, 1e7)),
        (DEGREES, (0, -90, 360, 90)),
    ],
)
def test_the_countries_of_the_world_share_out_the_whole_of_any_map(crs, bounds):
    source = plain_map(bounds, crs)
    whole = landweave.areas(MAP=source, OUTPUT="whole.csv")["TOTAL_HA"]
    assert sum(zone_hectares(source, world()).values()) == pytest.approx(whole, rel=1e-5)


@pytest.mark.parametrize("crs", ["ESRI:54009", "ESRI:54008"])
def test_a_zone_across_the_torn_edge_of_a_world_map_counts_on_both_sides(crs):
    zone = shapely.box(7e5, 8.0e6, 9.5e5, 8.2e6)
    strip = over((-2e7, -2.4e6, 2e7, -1.7e6), 200, 10_000)
    source = raster("map.tif", np.ones((200, 10_000), "uint8"), crs=crs, transform=strip)
    found = zone_hectares(source, vector("zone.gpkg", [zone], "EPSG:32760"))["1"]
    assert found == pytest.approx(hectares(zone, "EPSG:32760"), rel=0.02)


def test_longitudes_from_0_to_360_serve_zones_masks_and_extents():
    values = np.ones((180, 360), "uint8")
    values[:, 180:] = 2
    source = raster("map.tif", values, crs=DEGREES, transform=Affine(1, 0, 0, 0, -1, 90))
    box = shapely.box(-5, 0, 5, 10)
    zones = vector("zone.gpkg", [box], DEGREES)
    total = landweave.areas(MAP=source, ZONES=zones, OUTPUT="a.csv")["TOTAL_HA"]
    assert total == pytest.approx(hectares(box, DEGREES), rel=1e-4)
    for limit in ({"MASK": zones}, {"EXTENT": "-5,5,0,10 [EPSG:4326]"}):
        logged("smooth", INPUT=source, RADIUS=0, OUTPUT="s.tif", **limit)
        assert np.bincount(read("s.tif").ravel()).tolist()[1:] == [50, 50]


def test_maps_that_count_longitudes_differently_are_read_place_by_place():
    values = np.random.default_rng(0).integers(1, 4, (18, 36)).astype("uint8")
    first = raster("a.tif", values, crs=DEGREES, transform=Affine(10, 0, -180, 0, -10, 90))
    rolled = np.roll(values, 18, axis=1)
    second = raster("b.tif", rolled, crs=DEGREES, transform=Affine(10, 0, 0, 0, -10, 90))
    for before, after in ((first, second), (second, first)):
        logged("terrain", DEM=before, SNAP_TO=after, OUTPUT="t.tif")
        with rasterio.open("t.tif") as file:
            lon, lat = file.transform @ (np.indices(file.shape)[::-1] + 0.5)
        expected = values[((90 - lat) // 10).astype(int), ((lon + 180) // 10 % 36).astype(int)]
        assert np.array_equal(read("t.tif", 1), expected)


@pytest.mark.parametrize("crs", [DEGREES, "EPSG:3857"])
def test_a_map_of_fiji_keeps_its_pixels_in_a_crs_that_ends_there(crs):
    values = np.ones((200, 200), "uint8")
    values[:, 100:] = 2
    bounds = 8.1e5, 8.13e6, 8.3e5, 8.15e6
    source = raster("map.tif", values, crs="EPSG:32760", transform=over(bounds))
    Path("legend.csv").write_text("code,name\n1,Forest\n2,Water\n")
    logged("harmonise", MAP=source, LEGEND="legend.csv", CRS=crs, OUTPUT="out.tif")
    counts = np.bincount(read("out.tif").ravel())
    assert counts[1:] == pytest.approx([20_000, 20_000], rel=0.06)
    assert counts[0] < 4000
    assert landweave.areas(MAP="out.tif", OUTPUT="a.csv")["TOTAL_HA"] == pytest.approx(4e4, 0.01)
    logged("terrain", DEM=source, CRS=crs, OUTPUT="dem.tif")
    assert np.isfinite(read("dem.tif", 1)).sum() == pytest.approx(40_000, rel=0.06)


def test_a_map_around_the_pole_keeps_its_detail_and_area_in_degrees():
    values = np.ones((200, 200), "uint8")
    values[20:60, 90:130] = 2
    source = raster("map.tif", values, crs="EPSG:3031", transform=over((-1e5, -1e5, 1e5, 1e5)))
    Path("legend.csv").write_text("code,name\n1,Ice\n2,Rock\n")
    logged("harmonise", MAP=source, LEGEND="legend.csv", CRS=DEGREES, OUTPUT="out.tif")
    found = []
    for path in (source, "out.tif"):
        logged("areas", MAP=path, OUTPUT="areas.csv")
        found.append(np.loadtxt("areas.csv", delimiter=",", skiprows=1, usecols=2))
    assert found[1] == pytest.approx(found[0], rel=0.01)


def test_a_polygon_map_on_both_sides_of_180_degrees_is_one_small_map():
    sides = [shapely.box(179.9, -17, 180, -16.9), shapely.box(-180, -17, -179.9, -16.9)]
    source, box = vector("map.gpkg", sides, DEGREES, cover=[1, 2]), (179.95, -16.98, 180.02, -16.92)
    zone = moved(shapely.box(*box), DEGREES, "EPSG:32760")
    zones = vector("zone.gpkg", [zone], "EPSG:32760")
    total = landweave.areas(MAP=source, ZONES=zones, OUTPUT="a.csv")["TOTAL_HA"]
    assert total == pytest.approx(hectares(zone, "EPSG:32760"), rel=1e-5)
    logged("vote", MAP=source, ZONES=zones, OUTPUT="voted.tif")
    assert (read("voted.tif") == 1).mean() == pytest.approx(0.35 * 0.6, rel=0.01)


TURNED = {
    "rotated": Affine.translation(WEST, NORTH) @ Affine.rotation(30) @ Affine.scale(10, -10),
    "south-up": Affine(10, 0, WEST, 0, 10, NORTH - 1000),
    "east to west": Affine(-10, 0, WEST + 1000, 0, -10, NORTH),
}


@pytest.mark.parametrize("transform", TURNED.values(), ids=TURNED)
@pytest.mark.parametrize("limit", ["EXTENT", "MASK"])
def test_an_extent_or_mask_keeps_all_its_pixels_on_a_turned_map(transform, limit):
    values = np.random.default_rng(0).integers(1, 4, (100, 100)).astype("uint8")
    source = raster("map.tif", values, transform=transform)
    x, y = np.round(transform @ (50, 50), -1)
    box = shapely.box(x - 250, y - 150, x + 200, y + 100)
    given = f"{x - 250},{x + 200},{y - 150},{y + 100} [{UTM}]"
    given = vector("mask.gpkg", [box]) if limit == "MASK" else given
    logged("smooth", INPUT=source, OUTPUT="whole.tif")
    logged("smooth", INPUT=source, OUTPUT="part.tif", **{limit: given})
    rows, cols = np.indices(values.shape) + 0.5
    inside = shapely.contains_xy(box, *(transform @ (cols, rows)))
    part = read("part.tif", 1)
    assert part[part > 0].tolist() == read("whole.tif", 1)[inside].tolist()


def test_distances_and_densities_reach_across_180_degrees_and_ignore_the_far_side():
    snap = plain_map((179.9, -17.1, 180.1, -16.9), DEGREES)
    places = vector("p.gpkg", shapely.points([(-179.9495, -17.0005), (179.99, -17.05)]), DEGREES)
    logged("distance", INPUT=places, SNAP_TO=snap, OUTPUT="d.tif")
    expected = GEOD.inv(180.0995, -17.0005, -179.9495, -17.0005)[2]
    assert read("d.tif", 1)[100, [150, 199]] == pytest.approx([0, expected], abs=1)
    for name in ("distance", "density"):
        logged(name, INPUT=places, OUTPUT="own.tif")
        with rasterio.open("own.tif") as file:
            assert file.bounds.right - file.bounds.left < 0.2

    colombia = vector("colombia.gpkg", [shapely.box(-79, -4, -67, 12)], DEGREES)
    logged("distance", INPUT=colombia, SNAP_TO=plain_map(HANOI[1], HANOI[0]), OUTPUT="d.tif")
    assert read("d.tif").min() == pytest.approx(GEOD.inv(105.8, 21, -75, 12)[2], rel=0.02)


def test_a_local_crs_is_refused_by_name_beside_a_real_one_and_serves_alone():
    local = raster("local.tif", np.ones((10, 10), "uint8"), crs=LOCAL)
    real = raster("real.tif", np.ones((10, 10), "uint8"))
    box = shapely.box(WEST, NORTH - 50, WEST + 50, NORTH)
    zones, words = vector("zones.gpkg", [box]), ("local.tif", "assign the real one")
    refused("areas", *words, MAP=local, ZONES=zones, OUTPUT="a.csv")
    refused("vote", *words, MAP=local, ZONES=zones, OUTPUT="a.gpkg")
    refused("change", *words, BEFORE=real, AFTER=local, OUTPUT="a.tif")
    refused("terrain", *words, DEM=local, CRS=UTM, OUTPUT="a.tif")
    refused("smooth", "local", INPUT=local, MASK=zones, OUTPUT="a.tif")
    assert zone_hectares(local, vector("own.gpkg", [box], LOCAL)) == {"1": 0.25}


def slope(path, crs=UTM, unit=None, **more):
    """The slope that is found on a plane of 10 degrees, whose heights are in feet."""
    metres = rasterio.CRS.from_user_input(crs).units_factor[1]
    feet = np.indices((20, 20))[1] * 10 * metres * np.tan(np.radians(10)) / 0.3048
    raster(path, feet.astype("float32"), crs=crs, transform=Affine(10, 0, 6e5, 0, -10, 7e5))
    with rasterio.open(path, "r+") as file:
        file.units = [unit or file.units[0] or ""]
    logged("terrain", DEM=path, OUTPUT="terrain.tif", **more)
    return read("terrain.tif", 2)[10, 10]


def test_heights_in_feet_are_converted_once():
    assert slope("a.tif", unit="ft") == pytest.approx(10, abs=0.01)
    assert slope("b.tif", "EPSG:2264", "US survey foot") == pytest.approx(10, abs=0.1)
    assert slope("c.tif", "EPSG:26917+6360") == pytest.approx(10, abs=0.01)
    assert slope("d.tif", unit="ft", Z_FACTOR=0.3048) == pytest.approx(10, abs=0.01)
    assert slope("e.tif") == pytest.approx(30, abs=0.1)


def test_maps_that_count_longitudes_differently_show_no_change():
    values = np.random.default_rng(0).integers(1, 4, (18, 36)).astype("uint8")
    first = raster("a.tif", values, crs=DEGREES, transform=Affine(10, 0, -180, 0, -10, 90))
    rolled = np.roll(values, 18, axis=1)
    second = raster("b.tif", rolled, crs=DEGREES, transform=Affine(10, 0, 0, 0, -10, 90))
    for before, after in ((first, second), (second, first)):
        assert landweave.change(BEFORE=before, AFTER=after, OUTPUT="c.tif")["CHANGED_HA"] == 0
        assert read("c.tif").all()


def test_samples_across_180_degrees_keep_their_pixels_and_the_far_side_gives_none():
    values = np.ones((200, 200), "uint8")
    values[50:150, 50:150] = 2
    source = raster("map.tif", values, crs=DEGREES, transform=over((179.9, -17.1, 180.1, -16.9)))
    island = moved(shapely.box(179.96, -17.04, 180.04, -16.96), DEGREES, "EPSG:32760")
    sea = moved(shapely.points([(-179.91, -17), (179.91, -17)]), DEGREES, "EPSG:32760")
    samples = vector("fiji.gpkg", [island, *sea], "EPSG:32760", cover=[2, 1, 1])
    logged("assess", MAP=source, SAMPLES=samples, CLASS_FIELD="cover", ASSESSMENT="a.json")
    assert load()["matrix"] == [[2, 0], [0, 80 * 80]]

    shapes = [shapely.box(105.8, 21, 105.81, 21.01), shapely.box(-79, -4, -67, 12)]
    samples = vector("far.gpkg", shapes, DEGREES, cover=[1, 2])
    found = landweave.assess(
        MAP=plain_map(HANOI[1], HANOI[0]), SAMPLES=samples, CLASS_FIELD="cover"
    )
    assert found["OVERALL_ACCURACY"] == 1


def test_the_countries_of_the_world_serve_as_regions():
    image, truth = landscape()
    place = over((580_000, 2_320_000, 581_200, 2_320_900), 90, 120)
    rows, cols = np.divmod(np.arange(0, truth.size, 71), 120)
    log = logged(
        "train",
        IMAGES=[raster("image.tif", image, crs=HANOI[0], transform=place)],
        SAMPLES=vector("s.gpkg", points(rows, cols, place), HANOI[0], cover=truth[rows, cols]),
        CLASS_FIELD="cover",
        REGIONS=world(),
        REGION_FIELD="name",
        LEARNER_OPTIONS="n_estimators=5",
        MODEL="m.lwmodel",
        ASSESSMENT="a.json",
    )
    assert [one["name"] for one in load()["regions"] if one["samples"]] == ["90 0"], log


def test_samples_on_a_map_with_a_local_crs_are_refused_by_name():
    local = raster("local.tif", np.ones((10, 10), "uint8"), crs=LOCAL)
    samples = vector("s.gpkg", points([1, 2], [1, 2]), cover=[1, 2])
    refused("assess", "local.tif", "assign", MAP=local, SAMPLES=samples, CLASS_FIELD="cover")


def test_segments_without_data_are_refused():
    source = raster("map.tif", np.ones((10, 10), "uint8"))
    empty = raster("empty.tif", np.zeros((10, 10), "uint8"), nodata=0)
    refused("vote", "empty.tif", MAP=source, ZONES=empty, OUTPUT="voted.gpkg")
