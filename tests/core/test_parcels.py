import datetime
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from making import NORTH, UTM, WEST, load, logged, raster, read, refused, square, vector
from rasterio.crs import CRS

import landweave
from landweave.core.methods.parcels import method
from landweave.core.raster.grid import reprojected

QUICK = {"LEARNER_OPTIONS": "n_estimators=20", "POINTS": 5}


def layer(path="o.gpkg"):
    meta, ids, shapes, columns = pyogrio.raw.read(path, return_fids=True)
    return dict(zip(meta["fields"], columns, strict=True)) | {
        "shape": shapely.from_wkb(shapes),
        "ids": ids,
    }


def line(*corners):
    return shapely.LineString([(WEST + x, NORTH - y) for x, y in corners])


def box(west, top, east, bottom):
    return shapely.box(WEST + west, NORTH - bottom, WEST + east, NORTH - top)


def streets(count=3, step=100):
    ends = -50, count * step + 50
    return [
        line(*(((at, end) if down else (end, at)) for end in ends))
        for down in (0, 1)
        for at in range(0, count * step + 1, step)
    ]


def cut(lines, land, crs=UTM, **fields):
    moved = reprojected(np.array(lines), CRS.from_user_input(UTM), CRS.from_user_input(crs))
    return {
        "ROADS": vector("roads.gpkg", moved, crs=crs, **fields),
        "BUILT_UP": vector("land.gpkg", [land]),
        "OUTPUT": "o.gpkg",
    }


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", "EPSG:3857"])
def test_widths_are_metres_in_any_crs(crs):
    landweave.parcels(
        **cut(streets(), box(0, 0, 300, 300), crs, highway=["primary"] * 4 + ["Residential "] * 4)
    )
    assert np.allclose(layer()["area_ha"], [(100 - 16) * (100 - 7) / 1e4] * 9)


def test_rails_and_rivers_cut_but_tunnels_and_paths_do_not_and_widths_can_be_edited():
    lines = [line((x, -50), (x, 150)) for x in range(100, 600, 100)]
    inputs = cut(
        lines,
        box(0, 0, 600, 100),
        fclass=["rail", "river", "primary", "footway", "raceway"],
        tunnel=list("FFTFF"),
    )
    assert "raceway (1)" in logged("parcels", **inputs)
    assert np.allclose(layer()["area_ha"], [0.94, 0.84, 3.9])
    Path("widths.csv").write_text("Widths\n\nClass;Width\nFootway;2,5\nriver;0\n")
    landweave.parcels(**inputs, WIDTHS="widths.csv")
    assert np.allclose(layer()["area_ha"], [0.94, 2.9275, 1.9875])


def test_any_line_layer_cuts_and_its_rim_is_no_block():
    landweave.parcels(ROADS=vector("lines.shp", streets()), OUTPUT="o.gpkg")
    assert np.allclose(layer()["area_ha"], [0.92**2] * 9)


def test_a_built_up_raster_is_read_by_its_codes():
    inputs = cut(streets(), None) | {
        "BUILT_UP": raster("land.tif", np.repeat([[50] * 20 + [10] * 10], 30, 0).astype(np.uint8))
    }
    assert landweave.parcels(**inputs)["COUNT"] == 9
    assert landweave.parcels(**inputs, BUILT_UP_CODES="50")["COUNT"] == 6
    assert landweave.parcels(**inputs, EXTENT=[WEST, WEST + 100, NORTH - 200, NORTH])["COUNT"] == 2


@pytest.mark.parametrize("seed", range(5))
def test_parcels_are_valid_apart_without_slivers_and_leave_nothing_out(seed):
    random = np.random.default_rng(seed)
    walks = random.uniform(-300, 2300, (60, 1, 2)) + random.normal(0, 250, (60, 6, 2)).cumsum(
        axis=1
    )
    lines = [*(line(*walk) for walk in walks.round()), box(500, 500, 900, 900).exterior]
    land = box(-200, -200, 2300, 2300).difference(box(1000, 1000, 1100, 1100))
    log = logged("parcels", **cut(lines, land))
    parcels = layer()["shape"]
    exact = land.difference(shapely.union_all(shapely.buffer(lines, 4, quad_segs=2)))
    assert shapely.is_valid(parcels).all()
    assert "slivers merged" in log
    assert shapely.area(parcels).min() >= 200
    assert shapely.area(parcels).sum() == pytest.approx(shapely.union_all(parcels).area, abs=1e-3)
    assert shapely.union_all(parcels).symmetric_difference(exact).area < 3e-4 * exact.area
    wide = [p for p in shapely.get_parts(exact) if p.area >= 200 and 2 * p.area / p.length >= 4]
    assert len(parcels) == len(wide)  # so no tile's edge cuts a block


def test_an_osm_file_gives_streets_water_and_the_coast():
    ways = [
        ([(-100, 100), (400, 100)], {"highway": "residential"}),
        ([(-100, 200), (400, 200)], {"highway": "residential", "tunnel": "yes"}),
        ([(200, 400), (200, -100)], {"natural": "coastline"}),
        ([(20, 20), (70, 20), (70, 70), (20, 70), (20, 20)], {"natural": "water"}),
    ]
    nodes, text = {}, ""
    for number, (corners, tags) in enumerate(ways, 1):
        ends = "".join(
            f'<nd ref="{nodes.setdefault(corner, len(nodes) + 1)}"/>' for corner in corners
        )
        tagged = "".join(f"<tag k={k!r} v={v!r}/>" for k, v in tags.items())
        text += f'<way id="{number}">{ends}{tagged}</way>'
    places = shapely.get_coordinates(
        reprojected(line(*nodes), CRS.from_user_input(UTM), CRS.from_epsg(4326))
    )
    listed = "".join(
        f'<node id="{n}" lon="{x:.7f}" lat="{y:.7f}"/>' for n, (x, y) in enumerate(places, 1)
    )
    Path("town.osm").write_text(f'<?xml version="1.0"?><osm version="0.6">{listed}{text}</osm>')
    assert "2 at sea" in logged(
        "parcels",
        OSM="town.osm",
        BUILT_UP=vector("land.gpkg", [box(0, 0, 300, 300)]),
        OUTPUT="o.gpkg",
    )
    assert np.allclose(layer()["area_ha"], [1.99 * 0.965 - 0.25, 1.99 * 1.965], atol=0.002)


def test_density_is_the_quartic_kernel_by_category_in_metres():
    spots = shapely.points(
        [(WEST + 5105, NORTH - 55), (WEST + 5135, NORTH - 95), (WEST + 55, NORTH - 55)] * 2
    )
    degrees = reprojected(spots, CRS.from_user_input(UTM), CRS.from_epsg(4326))
    vector(
        "p.gpkg",
        degrees,
        crs="EPSG:4326",
        shop=["books", "toys", None, None, "farm", None],
        amenity=[None, None, "school", "parking", None, None],
        landuse=[None] * 4 + ["retail", None],
    )
    inputs = {
        "INPUT": "p.gpkg",
        "SNAP_TO": raster("like.tif", np.ones((30, 600), np.uint8)),
        "RADIUS": 100,
        "OUTPUT": "d.tif",
    }
    assert "3 of 6" in logged("density", **inputs)
    shops, schools = read("d.tif")
    peak = 3e6 / (np.pi * 100**2)
    assert shops[5, 510] == pytest.approx(peak * (1 + 0.75**2), rel=1e-3)
    assert schools[5, 5] == pytest.approx(peak)
    assert shops[:, 490:].sum() * 1e-4 == pytest.approx(2, rel=0.06)  # some spills over the edge
    landweave.density(**inputs, CATEGORY_FIELD="amenity", NORMALISE=True)
    assert np.allclose(read("d.tif").max(axis=(1, 2)), [1, 1])
    Path("own.csv").write_text("key,value,category\nshop,books toys,Fun\nlanduse,*,Land\n")
    landweave.density(**inputs, CATEGORIES="own.csv")
    assert np.allclose(read("d.tif")[0], shops)


def test_a_vote_counts_pixels_by_area_and_a_tiny_parcel_gets_a_class():
    zones = vector("z.gpkg", [box(4, 0, 26, 10), box(1, 0, 3, 10)], name=["wide", "tiny"])
    landweave.vote(MAP=raster("m.tif", np.uint8([[1, 2, 1]])), ZONES=zones, OUTPUT="o.gpkg")
    found = layer()
    assert found["share_1"].tolist() == [0.5455, 1]
    assert (found["class"].tolist(), found["name"].tolist()) == ([1, 1], ["wide", "tiny"])


@pytest.mark.parametrize("col", [0, 509, 512])
def test_a_vote_counts_11_and_7_wherever_tiles_end(col):
    values = np.full((5, 600), 9, np.uint16)
    values[1:4, col : col + 6] = np.repeat([300, 7], [11, 7]).reshape(3, 6)
    landweave.vote(
        MAP=raster("m.tif", values),
        ZONES=vector("z.gpkg", [square(1, col, 3, 6)]),
        OUTPUT="o.gpkg",
        RASTER="o.tif",
    )
    found = layer()
    assert np.allclose(
        [found["share_300"] * found["voted_ha"], found["share_7"] * found["voted_ha"]],
        [[0.11], [0.07]],
        atol=1e-4,
    )
    assert (read("o.tif") == 300).sum() == 18


def test_a_bow_tie_and_a_null_geometry_keep_their_rows_ids_and_fields():
    tie = shapely.Polygon([(WEST + x, NORTH - y) for x, y in ((0, 0), (20, 20), (20, 0), (0, 20))])
    columns = [
        np.array([7, 20, 31]),
        np.array([1, 0, 3]),
        np.array(["2020-01-02", "NaT", "2021-03-04"], "datetime64[D]"),
        np.array(list("abc"), object),
    ]
    masks = [None, np.array([False, True, False]), None, None]
    shapes = shapely.to_wkb([tie, None, square(0, 0, 2)])
    pyogrio.raw.write(
        "z.gpkg",
        shapes,
        columns,
        ["fid", "floors", "built", "Class"],
        field_mask=masks,
        geometry_type="Polygon",
        crs=UTM,
    )
    log = logged(
        "vote", MAP=raster("m.tif", np.full((2, 2), 4, np.uint8)), ZONES="z.gpkg", OUTPUT="o.gpkg"
    )
    assert "“z.gpkg” were invalid, and are repaired: 7." in log
    assert "“z.gpkg” have no area, and get no class: 20." in log
    found, info = layer(), pyogrio.read_info("o.gpkg")
    assert found["ids"].tolist() == [7, 20, 31]
    assert found["class_name"].tolist() == ["4", None, "4"]
    assert found["old_Class"].tolist() == list("abc")
    assert found["built"].tolist() == [datetime.date(2020, 1, 2), None, datetime.date(2021, 3, 4)]
    assert (info["dtypes"][0], np.isnan(found["floors"]).tolist()) == (
        "int64",
        [False, True, False],
    )


def test_probabilities_vote_in_polygons_and_in_segments():
    water = np.array([[0.9, 0.4, 0.4, 0.1, np.nan]], np.float32)
    soft = raster("p.tif", np.stack([water, 1 - water]), ["Water", "Forest"])
    landweave.vote(
        MAP=soft, ZONES=vector("z.gpkg", [square(0, 0, 1, 3), square(0, 3, 1, 2)]), OUTPUT="o.gpkg"
    )
    assert layer()["confidence"].tolist() == [0.5667, 0.9]
    segments = raster("s.tif", np.int32([[70000, 70000, 70000, 5, 5]]))
    landweave.vote(MAP=soft, ZONES=segments, OUTPUT="s.gpkg")
    assert (layer("s.gpkg")["segment"].tolist(), layer("s.gpkg")["confidence"].tolist()) == (
        [70000, 5],
        [0.5667, 0.9],
    )
    landweave.vote(
        MAP=raster("m.tif", np.uint8([[1, 2, 2, 3, 0]]), nodata=0), ZONES=segments, OUTPUT="o.tif"
    )
    assert read("o.tif", 1).tolist() == [[2, 2, 2, 3, 3]]


def town(codes=(101, 301, 505)):
    """Ten by ten blocks of houses, sheds or benches, with a sample in every other one."""
    kinds = np.random.default_rng(0).integers(3, size=100)
    corners = [(100 * (n % 10), 100 * (n // 10)) for n in range(100)]
    houses = [
        box(x + a, y + b, x + a + 10, y + b + 10)
        for (x, y), k in zip(corners, kinds, strict=True)
        if k == 0
        for a in (20, 60)
        for b in (20, 60)
    ]
    sheds = [
        box(x + 20, y + 20, x + 80, y + 70 + (x + 3 * y) % 7 / 2)
        for (x, y), k in zip(corners, kinds, strict=True)
        if k == 1
    ]
    middles = np.array([box(x, y, x + 100, y + 100).centroid for x, y in corners])
    samples = np.where(np.arange(100) % 4, shapely.buffer(middles, 30), middles)
    inputs = cut(streets(10), box(0, 0, 1000, 1000)) | {
        "BUILDINGS": vector("buildings.gpkg", [*houses, *sheds]),
        "POIS": vector(
            "pois.gpkg", middles[kinds == 2], amenity=["bench"] * int((kinds == 2).sum())
        ),
        "SAMPLES": vector("samples.gpkg", samples[::2], use=np.array(codes)[kinds[::2]].tolist()),
        "CLASS_FIELD": "use",
    }
    vector("other.gpkg", middles[1:], use=np.array(codes)[kinds[1:]].tolist())
    return inputs | QUICK, np.array(codes)[kinds]


def test_a_town_is_mapped_on_both_levels_of_euluc():
    inputs, truth = town()
    found = landweave.mapparcels(
        **inputs, ASSESSMENT="a.json", REPORT="r.html", COMPARE="LightGBM", TABLES="t.csv"
    )
    mapped, sections = layer(), {section["key"]: section for section in load()["sections"]}
    assert (mapped["class"] == truth).mean() == found["OVERALL_ACCURACY"] == 1
    assert set(zip(mapped["class_name"], mapped["level1"], strict=True)) == {
        ("Residential", 1),
        ("Industrial", 3),
        ("Park and greenspace", 5),
    }
    assert np.allclose(
        mapped["share_101"] + mapped["share_301"] + mapped["share_505"], 1, atol=1e-3
    )
    assert mapped["confidence"].min() > 0.5
    assert [row["count"] for row in sections["counted"]["rows"]] == [50] * 6
    assert len(sections["ladder"]["rows"]) == 3
    assert sections["forest"]["out_of_bag_error"] < 0.05
    assert "50 parcels" in load()["basis"]


def test_given_parcels_keep_their_fields_and_validation_leaves_out_trained_parcels():
    inputs, truth = town(("home", "work", "green"))
    blocks = [box(x, y, x + 100, y + 100) for y in range(0, 1000, 100) for x in range(0, 1000, 100)]
    degrees = reprojected(np.array([*blocks, None]), CRS.from_user_input(UTM), CRS.from_epsg(4326))
    Path("legend.csv").write_text(
        "code,name,colour,level1\n1,Home,#ff0000,Built\n2,Work,,Built\n3,Green,,Open\n"
    )
    inputs |= {
        "PARCELS": vector(
            "own.gpkg", degrees, crs="EPSG:4326", owner=[f"no. {n}" for n in range(101)]
        ),
        "ROADS": None,
    }
    landweave.mapparcels(
        **inputs, VALIDATION="other.gpkg", LEGEND="legend.csv", ASSESSMENT="a.json"
    )
    mapped = layer()
    assert mapped["class_name"].tolist() == [*truth, None]
    assert (mapped["owner"][100], pyogrio.read_info("o.gpkg")["crs"]) == ("no. 100", "EPSG:4326")
    assert set(mapped["l1_name"][:100][truth != "green"]) == {"Built"}
    assert set(mapped["colour"][:100][truth == "home"]) == {"#ff0000"}
    assert (load()["count"], load()["dropped"]) == (
        50,
        {"parcels that also have training samples": 49},
    )


def test_neither_a_parcel_nor_a_sample_is_split_between_folds(monkeypatch):
    inputs, seen, train = town()[0], {}, method.train
    rows = [box(10, y + 10, 990, y + 90) for y in range(0, 1000, 100)]
    vector("samples.gpkg", rows, use=[1, 2] * 5)
    monkeypatch.setattr(method, "train", lambda *given: seen.setdefault("found", train(*given)))
    landweave.mapparcels(**inputs)
    found = seen["found"]
    assert (
        len(np.unique(np.c_[found.samples.features, found.folds.of], axis=0))
        == 10
        < len(found.samples)
    )


def test_what_is_tagged_as_land_use_is_no_feature():
    inputs, _ = town()
    for name in ("pois", "buildings"):
        shapes = layer(f"{name}.gpkg")["shape"]
        vector(
            f"{name}.gpkg",
            [*shapes, box(0, 0, 1, 1)],
            amenity=["bench"] * (len(shapes) + 1),
            leisure=["park"] * len(shapes) + [None],
        )
    assert landweave.mapparcels(**inputs)["OVERALL_ACCURACY"] < 0.6


def test_the_tables_are_exported_and_taken_back():
    inputs, _ = town()
    tables = {"WIDTHS": "w.xlsx", "CATEGORIES": "c.csv", "LEGEND": "l.xlsx"}
    landweave.parceltables(**tables)
    landweave.mapparcels(**inputs | {"OUTPUT": "first.gpkg"})
    landweave.mapparcels(**inputs, **tables)
    assert all(
        np.array_equal(column, layer()[name]) for name, column in layer("first.gpkg").items()
    )


def test_no_roads_or_no_labelled_parcel_is_refused():
    inputs, _ = town()
    far = vector("far.gpkg", [box(9000, 0, 9100, 100), box(9200, 0, 9300, 100)], use=[1, 2])
    paths = vector("paths.gpkg", streets(), highway=["footway"] * 8)
    refused("mapparcels", "roads.gpkg", "no roads in the area", **inputs | {"BUILT_UP": far})
    refused("mapparcels", "paths.gpkg", "no roads in the area", **inputs | {"ROADS": paths})
    refused("mapparcels", "No parcel", "far.gpkg", **inputs | {"SAMPLES": far})
    refused("mapparcels", "OSM file, ROADS or PARCELS", **inputs | {"ROADS": None})
    refused("parcels", "no OpenStreetMap file", OSM="roads.gpkg", OUTPUT="p.gpkg")
    Path("broken.osm.pbf").write_bytes(b"\0\0\0\x0d\n\tOSMHeader")
    refused("parcels", "broken.osm.pbf", OSM="broken.osm.pbf", OUTPUT="p.gpkg")


@pytest.mark.parametrize("recipe", ["Landweave", "Parcels paper"])
def test_images_alone_map_the_north_carolina_polygons(carolina, recipe):
    polygons = carolina / "landsat96_polygons.shp"
    inputs = {
        "PARCELS": polygons,
        "SAMPLES": polygons,
        "CLASS_FIELD": "id",
        "IMAGES": carolina / "landsat_multiband.tif",
        "BANDS": "blue,green,red,nir,swir1",
    }
    found = landweave.mapparcels(
        **inputs,
        RECIPE=recipe,
        LEARNER_OPTIONS="n_estimators=40",
        OUTPUT="o.gpkg",
        ASSESSMENT="a.json",
    )
    assert found["OVERALL_ACCURACY"] > 0.5
    names = load()["model"]["feature_names"]
    assert {"mean NDVI", "mean NDBI"} <= set(names)
    assert sum("GLCM" in name for name in names) == 40


def test_las_palmas_goes_from_the_extract_to_a_map(data):
    folder = data / "las-palmas"
    inputs = {
        "OSM": folder / "city.osm.pbf",
        "SAMPLES": folder / "train.gpkg",
        "CLASS_FIELD": "class",
        "VALIDATION": folder / "test.gpkg",
    }
    landweave.mapparcels(
        **inputs, LEARNER_OPTIONS="n_estimators=50", OUTPUT="o.gpkg", ASSESSMENT="a.json"
    )
    parcels, by_sample = layer()["shape"], load()["sections"][2]["rows"][2]
    assert shapely.is_valid(parcels).all()
    assert shapely.area(parcels).sum() == pytest.approx(
        shapely.disjoint_subset_union_all(parcels).area
    )
    assert by_sample["average_accuracy"] >= 0.62
    classes, buildings = layer()["class"], layer(folder / "buildings.gpkg")
    homes = buildings["shape"][
        np.isin(buildings["building"], ["house", "residential", "apartments"])
    ]
    holders = shapely.STRtree(parcels).query(shapely.centroid(homes), "within")[1]
    assert np.isin(classes[holders], [3, 5]).mean() < 0.25
    assert 0 < np.average(np.isnan(classes), weights=shapely.area(parcels)) < 0.3
