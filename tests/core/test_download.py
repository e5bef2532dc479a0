"""Downloads from a real STAC server and from mocks, all on the loopback address."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from affine import Affine
from making import NORTH, TEN_METRES, UTM, WEST, logged, read, refused
from rasterio.warp import transform, transform_bounds
from stac_records import (
    BARE,
    CLOUD,
    SOURCES,
    VEGETATION,
    cog,
    moved,
    one_file,
    real_pixels,
    recorded,
    sentinel_2,
)
from stac_services import HOST, Fault, Service, closed_port, guarded, rustac

import landweave
from landweave.core.errors import CancelledError
from landweave.core.stac import catalogues, fetching, web
from landweave.core.work.journal import journals

EXTENT = f"{WEST + 200},{WEST + 800},{NORTH - 900},{NORTH - 100} [{UTM}]"
INSIDE = np.s_[..., 10:90, 20:80]
FINE = [0, 1, 2, 4]  # the bands of 10 m


@pytest.fixture(autouse=True)
def service(data, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(web, "PAUSES", (0.01, 0.02, 0.04, 0.08))
    with guarded(monkeypatch), Service(tmp_path_factory.mktemp("served")) as service:
        for name, path in zip(catalogues.ADDRESSES, ("/api/stac/v1", "/v1"), strict=True):
            monkeypatch.setitem(catalogues.ADDRESSES, name, service.url + path)
        yield service


def asking(**inputs):
    usual = {"PRODUCT": "Sentinel-2", "EXTENT": EXTENT, "FROM": "2023", "OUTPUT": "out.tif"}
    return usual | inputs


def download(**inputs):
    return logged("download", **asking(**inputs))


def source(path="out.tif"):
    with rasterio.open(path) as file:
        return json.loads(file.tags()["LANDWEAVE_SOURCE"])


def days():
    return sorted(source()["scenes"].values())


def names(path="out.tif"):
    with rasterio.open(path) as file:
        return file.descriptions


def cloud(rows=slice(None), cols=slice(None)):
    classes = np.full((100, 100), VEGETATION)
    classes[rows, cols] = CLOUD
    return classes


def summer(service, count=3, **options):
    return [
        sentinel_2(service, f"2023-07-{day + 1:02}", real_pixels((1, 4, 5)[day % 3]), **options)
        for day in range(count)
    ]


def assert_same_raster(one, other, tolerance=0):
    with rasterio.open(one) as a, rasterio.open(other) as b:
        assert (a.crs, a.transform, a.descriptions) == (b.crs, b.transform, b.descriptions)
        assert np.isfinite(a.read()).any()
        np.testing.assert_allclose(a.read(), b.read(), rtol=0, atol=tolerance)


def test_a_real_server_gives_what_composite_gives_of_the_same_files(service, monkeypatch):
    monkeypatch.setattr(catalogues, "_PAGE", 2)
    sentinel_2(service, "2023-05-03", real_pixels(1), cloud(slice(0, 40)))
    sentinel_2(service, "2023-07-11", real_pixels(4), cloud(cols=slice(50, 70)), "old baseline")
    sentinel_2(service, "2023-08-20", real_pixels(2), CLOUD)
    sentinel_2(service, "2023-09-30", real_pixels(5))
    sentinel_2(service, "2023-12-31", real_pixels(4), cloud(slice(60, 70)))
    landweave.composite(SCENES=service.folder, EXTENT=EXTENT, OUTPUT="a.tif", CLEAR_VIEWS="av.tif")
    sentinel_2(service, "2024-01-01", real_pixels(1))
    with rustac(service.items, ".") as address:
        log = download(CATALOGUE=address, CLEAR_VIEWS="views.tif")
    assert_same_raster("out.tif", "a.tif")
    assert_same_raster("views.tif", "av.tif")
    assert re.search(r"Downloading 4 of 5 scenes: [\d.]+ MB", log)
    assert days() == ["2023-05-03", "2023-07-11", "2023-09-30", "2023-12-31"]
    assert source()["credit"] == "Contains modified Copernicus Sentinel data 2023"
    assert not service.asked("20230820.*_B")
    assert not list(journals().iterdir())


@pytest.mark.parametrize("case", SOURCES)
def test_each_way_of_handling_the_offset_gives_the_same_reflectance(service, case):
    sentinel_2(service, "2023-07-11", real_pixels(), source=case)
    with rustac(service.items, ".") as address:
        for catalogue in (address, service.catalogue):
            download(CATALOGUE=catalogue)
            expected = real_pixels()[FINE][INSIDE] / 10_000
            np.testing.assert_allclose(read("out.tif")[FINE], expected, atol=1e-6)


def test_a_scale_in_the_file_itself_is_not_applied_twice(service):
    sentinel_2(service, "2023-07-11", real_pixels(), source="collection 1")
    for path in service.folder.rglob("*_B*.tif"):
        with rasterio.open(path, "r+", ignore_cog_layout_break=True) as file:
            file.scales, file.offsets = [0.0001], [-0.1]
    download()
    np.testing.assert_allclose(read("out.tif", 3), real_pixels()[2][INSIDE] / 10_000, atol=1e-6)


def test_a_doubtful_offset_gives_way_to_another_source_and_is_never_guessed(service):
    desert = real_pixels() + 2000
    sentinel_2(service, "2023-07-11", desert, BARE, "applied, but says not")
    with pytest.raises(landweave.LandweaveError, match="whether its numbers hold an offset"):
        download(BANDS="nir")
    sentinel_2(service, "2023-07-11", desert, BARE, "collection 1")
    download(BANDS="nir")
    np.testing.assert_allclose(read("out.tif", 1), desert[4][INSIDE] / 10_000, atol=1e-6)
    assert list(source()["scenes"]) == ["T33TWL 2023-07-11 collection 1"]


def test_the_clearest_over_the_extent_come_first_until_each_pixel_has_its_views(service):
    def scene(day, classes, cover):
        sentinel_2(service, f"2023-07-0{day}", real_pixels(), classes, **{"eo:cloud_cover": cover})

    scene(1, cloud(slice(0, 80)), 1)  # clear elsewhere, but not here
    scene(2, cloud(slice(0, 8)), 90)  # clear only here
    scene(3, cloud(slice(20, 24)), 50)
    scene(4, cloud(slice(20, 30)), 50)  # adds nothing that is lacking
    scene(5, cloud(slice(50, 90)), 50)
    download(VIEWS=2, CLEAR_VIEWS="views.tif")
    assert days() == ["2023-07-02", "2023-07-03", "2023-07-05"]
    assert read("views.tif").min() == 2
    assert not service.asked("20230704T.*_B")


def test_a_tenth_of_a_tile_costs_under_a_fifth_of_its_bytes(service):
    values = np.pad(real_pixels(), ((0, 0), (0, 1272), (0, 1272)), "symmetric")
    sentinel_2(service, "2023-07-11", values, block=64)  # as many blocks as 512 in 10,980
    download(EXTENT=f"{WEST + 3000},{WEST + 7340},{NORTH - 9340},{NORTH - 5000} [{UTM}]")
    assert service.sent < sum(p.stat().st_size for p in service.folder.rglob("*.tif")) / 5
    np.testing.assert_allclose(read("out.tif", 3), values[2, 500:934, 300:734] / 1e4, atol=1e-6)


def test_tiles_of_two_zones_are_joined_and_one_pass_is_one_view(service):
    flat = np.full((7, 100, 100), 500)
    corners = {}
    for code, lon in (("EPSG:32633", 17.99), ("EPSG:32634", 17.998)):
        (x,), (y,) = transform("EPSG:4326", code, [lon], [45.01])
        corners[code] = Affine(10, 0, round(x, -2), 0, -10, round(y, -2))
    for tile, (code, corner) in zip(("T33TYK", "T34TBQ"), corners.items(), strict=True):
        sentinel_2(service, "2023-07-11", flat, tile=tile, transform=corner, crs=code)
    download(EXTENT="17.993,18.007,45.004,45.008 [EPSG:4326]", CLEAR_VIEWS="views.tif")
    np.testing.assert_allclose(read("out.tif"), 0.05, atol=1e-6)
    assert (read("views.tif") == 1).all()
    assert len(days()) == 2


def test_an_extent_across_180_degrees_is_searched_on_both_sides(service):
    for tile, code, lon in (("T60KYF", 32760, 179.99), ("T01KAA", 32701, -179.9995)):
        (x,), (y,) = transform("EPSG:4326", f"EPSG:{code}", [lon], [-17])
        corner = Affine(10, 0, x, 0, -10, y)
        sentinel_2(service, "2023-07-11", real_pixels(), tile=tile, transform=corner, crs=code)
    download(EXTENT="179.995,180.005,-17.006,-17.002 [EPSG:4326]")
    assert len(days()) == 2
    assert np.isfinite(read("out.tif", 1)).mean() > 0.7


def test_a_time_series_keeps_each_clear_day_and_is_read_as_dates(service):
    summer(service, 2)
    sentinel_2(service, "2023-07-09", real_pixels(2), CLOUD)
    assert "2023-07-09" in download(SEASONS="dates", BANDS="NIR, red")
    assert names() == ("2023-07-01 red", "2023-07-01 nir", "2023-07-02 red", "2023-07-02 nir")
    np.testing.assert_allclose(read("out.tif", 4), real_pixels(4)[4][INSIDE] / 1e4, atol=1e-6)
    assert "date: 2023-07-02" in logged("inspect", IMAGES="out.tif")


def test_real_landsat_files_give_what_composite_gives(service, data):
    for number, folder in enumerate(sorted((data / "products" / "landsat").iterdir())):
        own = Path(shutil.copytree(folder, service.folder / folder.name))
        oli = folder.name[3] in "89"
        keys = ("blue", "green", "red", "nir08", "swir16", "swir22", "lwir11" if oli else "lwir")
        numbers = (2, 3, 4, 5, 6, 7, 10) if oli else (1, 2, 3, 4, 5, 7, 6)
        ends = {k: f"_B{n}" for k, n in zip(keys, numbers, strict=True)} | {"qa_pixel": "_PIXEL"}
        files = {key: path for key, end in ends.items() for path in own.glob(f"*{end}.TIF")}
        record = recorded("planetary-computer_landsat-c2-l2")
        record["properties"]["platform"] = f"landsat-{folder.name[3]}"
        day = re.sub(r".{17}(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", folder.name)
        moved(record, service, folder.name, day, files)
        with rasterio.open(files["red"]) as file:
            middle = file.window_bounds(((12, 52), (12, 52)))
            extent = "{0},{2},{1},{3} [{crs}]".format(*middle, crs=file.crs)
        download(PRODUCT="Landsat", EXTENT=extent, FROM=day, TO=day)
        landweave.composite(SCENES=own, EXTENT=extent, OUTPUT=f"{number}.tif")
        assert_same_raster("out.tif", f"{number}.tif")
    assert number == 3


def test_radar_takes_days_spread_over_the_season_in_the_usual_polarisations(service):
    for day in range(1, 10):
        power = np.full((100, 100), day / 100, np.float32)
        power[:20] = -32768
        keys = ("hh", "hv") if day == 9 else ("vv", "vh")
        files = {key: cog(service.folder / f"{day}{key}.tif", power) for key in keys}
        moved({"collection": "sentinel-1-rtc"}, service, f"S1 {day}", f"2023-07-0{day}", files)
    assert "“S1 9” is left out" in download(PRODUCT="Sentinel-1", VIEWS=3)
    assert days() == ["2023-07-01", "2023-07-03", "2023-07-05"]
    assert names() == ("Apr-Sep vh", "Apr-Sep vv")
    assert np.isnan(read("out.tif")[:, :10]).all()
    np.testing.assert_allclose(read("out.tif")[:, 10:], 0.03)


def test_tiles_of_heights_are_joined_whatever_the_dates(service):
    heights = np.random.default_rng(0).uniform(-5, 900, (100, 200)).astype(np.float32)
    heights[:, :30] = 0  # the sea, which is no fill
    for name, west, part in (("W", 14.9, heights[:, :100]), ("E", 15.0, heights[:, 100:])):
        place = {"crs": "EPSG:4326", "transform": Affine(0.001, 0, west, 0, -0.001, 45.2)}
        one_file(service, "cop-dem-glo-30", "data", name, "2021-04-22", part, **place)
    download(PRODUCT="Elevation", EXTENT="14.91,15.05,45.12,45.19 [EPSG:4326]")
    np.testing.assert_array_equal(read("out.tif", 1), heights[10:80, 10:150])
    assert "datetime" not in service.searches[0]
    assert "Airbus" in source()["credit"]


@pytest.mark.parametrize(
    ("product", "collection", "key", "codes", "name"),
    [
        ("ESA WorldCover", "esa-worldcover", "map", (10, 50), "Built-up"),
        ("Esri land cover", "io-lulc-annual-v02", "data", (2, 7), "Built area"),
    ],
)
def test_land_cover_is_of_one_year_and_has_its_legend(
    service, product, collection, key, codes, name
):
    for year, code in zip((2020, 2021), codes, strict=True):
        values = np.full((100, 100), code, np.uint8)
        item = one_file(service, collection, key, str(year), f"{year}-01-01", values, nodata=0)
        span = {"start_datetime": f"{year}-01-01T00:00:00Z", "end_datetime": f"{year + 1}-01-01"}
        item["properties"] |= span | {"datetime": None}
    for year, code in (("2020", codes[0]), ("2021-06", codes[1]), (None, codes[1])):
        download(PRODUCT=product, FROM=year)
        assert (read("out.tif") == code).all()
    assert days() == ["2021"]
    landweave.areas(MAP="out.tif", OUTPUT="areas.csv")
    assert name in Path("areas.csv").read_text()
    refused("download", "one of 2020, 2021", **asking(PRODUCT=product))


def test_downloaded_maps_are_fused_without_naming_their_legends_and_are_credited(service):
    stripes = np.arange(100)[None].repeat(100, 0) // 34
    for product, collection, key, codes in (
        ("ESA WorldCover", "esa-worldcover", "map", [10, 50, 80]),
        ("Esri land cover", "io-lulc-annual-v02", "data", [2, 7, 1]),
    ):
        one_file(service, collection, key, key, "2021-01-01", np.uint8(codes)[stripes], nodata=0)
        download(PRODUCT=product, FROM=None, OUTPUT=f"{key}.tif")
    landweave.fusemaps(MAPS=["map.tif", "data.tif"], OUTPUT="fused.tif", REPORT="r.html")
    assert np.array_equal(read("fused.tif", 1), np.uint8([3, 1, 7])[stripes][INSIDE])
    page = Path("r.html").read_text()
    assert (page.count("Impact Observatory"), page.count("CC BY 4.0")) == (1, 2)


def test_a_chosen_grid_gives_what_composite_gives_on_it(service):
    summer(service, 2)
    snap = cog("grid.tif", np.ones((9, 9), np.uint8), transform=Affine(30, 0, 7, 0, -30, 5e6 + 7))
    download(SNAP_TO=snap)
    landweave.composite(SCENES=service.folder, EXTENT=EXTENT, SNAP_TO=snap, OUTPUT="local.tif")
    assert_same_raster("out.tif", "local.tif", 1e-6)
    download(CRS="EPSG:4326")
    assert np.isfinite(read("out.tif")).all()


def test_only_the_product_the_extent_and_the_dates_are_sent_and_pages_end(service):
    summer(service, 5)
    service.page = 2
    assert "5 of 5 scenes" in download(FROM="1.7.2023", TO=2023)
    query = service.searches[0]
    assert set(query) == {"collections", "bbox", "datetime", "limit"}
    assert query["datetime"] == "2023-07-01T00:00:00Z/2023-12-31T23:59:59Z"
    bounds = transform_bounds(UTM, "EPSG:4326", WEST + 200, NORTH - 900, WEST + 800, NORTH - 100)
    np.testing.assert_allclose(query["bbox"], bounds)


@pytest.mark.parametrize("answer", [429, 504, "cut", "hang up"])
def test_a_passing_failure_is_tried_again(service, answer):
    summer(service)
    download(OUTPUT="calm.tif")
    service.faults = [Fault("search", answer, 3), Fault("02T.*B04", answer, 3, after=1)]
    assert "left out" not in download()
    assert [fault.times for fault in service.faults] == [0, 0]
    assert_same_raster("out.tif", "calm.tif")


def test_pauses_double_and_are_as_long_as_the_server_asks(service, monkeypatch):
    pauses = []
    monkeypatch.setattr(web.Web, "_sleep", lambda _, seconds: pauses.append(seconds))
    service.faults, service.retry_after = [Fault("v1$", 504), Fault("v1$", 429, 1, after=2)], 7
    refused("download", "504", **asking())
    assert pauses == [0.01, 0.02, 7, 0.08]


def test_tokens_are_shared_and_renewed_and_never_shown(service, monkeypatch):
    store = re.compile(rf"{service.url}/signed/(?P<account>\w+)/(?P<container>\w+)/")
    real = recorded("planetary-computer_sentinel-2-l2a")["assets"]["B04"]["href"]
    assert catalogues.SIGNED.match(real).groups() == ("sentinel2l2a01", "sentinel2-l2")
    monkeypatch.setattr(catalogues, "SIGNED", store)
    summer(service, under="/signed/account/container")
    service.token_life = 35
    log = download()
    assert len(days()) == 3
    assert 2 <= service.tokens <= 4
    assert set(service.asked("token")) == {"/api/sas/v1/token/account/container"}
    assert "key1" not in log + str(source())
    service.faults = [Fault("token", 401)]
    with pytest.raises(landweave.LandweaveError, match="gave no token to read account/container"):
        download()


@pytest.mark.parametrize(
    "damage", ["missing", "no mask", "unlisted", "short", "not a TIFF", "always cut", "504", "date"]
)
def test_a_scene_that_fails_is_named_and_another_takes_its_place(service, damage):
    first, *_ = summer(service)
    (band,), (mask,) = (service.folder.rglob(f"*0701T*_{end}_*") for end in ("B04", "SCL"))
    {
        "missing": band.unlink,
        "no mask": mask.unlink,
        "unlisted": lambda: first["assets"].pop("B04"),
        "short": lambda: band.write_bytes(band.read_bytes()[:3000]),
        "not a TIFF": lambda: band.write_text("<html>Sign in</html>"),
        "always cut": lambda: service.faults.append(Fault("01T.*B04", "cut", after=1)),
        "504": lambda: service.faults.append(Fault("01T.*B02", 504)),
        "date": lambda: first["properties"].pop("datetime"),
    }[damage]()
    assert download(VIEWS=2).count(f"“{first['id']}” is left out") == 1
    assert days() == ["2023-07-02", "2023-07-03"]
    expected = (real_pixels(4)[2] + real_pixels(5)[2])[INSIDE] / 20_000
    np.testing.assert_allclose(read("out.tif", 3), expected, atol=1e-6)


def test_a_scene_with_spoilt_blocks_is_named_and_costs_no_other(service):
    first, _ = summer(service, 2)
    (band,) = service.folder.rglob("*0701T*_B04_*")
    content = band.read_bytes()
    band.write_bytes(content[:2000] + bytes(len(content) - 2000))
    assert f"“{first['id']}” is left out: it is damaged" in download()
    np.testing.assert_allclose(read("out.tif", 3), real_pixels(4)[2][INSIDE] / 1e4, atol=1e-6)


def test_a_server_without_ranges_still_gives_the_right_pixels(service):
    summer(service, 1)
    service.ranges = False
    download()
    np.testing.assert_allclose(read("out.tif", 3), real_pixels()[2][INSIDE] / 1e4, atol=1e-6)


def test_a_lost_network_stops_the_job_and_the_next_run_goes_on(service):
    summer(service)
    download(OUTPUT="calm.tif")
    service.faults = [Fault("03T.*B04", "hang up", after=1), Fault("v1$", "hang up", after=1)]
    refused("download", "stopped", "run it again", **asking())
    service.faults, service.log = [], []
    assert "Going on from an earlier run, which fetched 20 files" in download()
    assert len(service.asked("01T.*B04")) == 1  # only its directory
    assert_same_raster("out.tif", "calm.tif")


def test_a_cancelled_job_leaves_nothing_and_progress_only_rises(service):
    summer(service)
    steps = []
    stop = landweave.Feedback(progress=steps.append, cancelled=lambda: max([0, *steps]) > 0.4)
    with pytest.raises(CancelledError):
        landweave.api.run("download", asking(), stop)
    assert not list(Path().iterdir())
    steps.clear()
    landweave.api.run("download", asking(), landweave.Feedback(progress=steps.append))
    assert np.diff(steps).min() > -1e-9
    assert steps[-1] > 0.98


def test_all_requests_go_through_the_proxy(service, monkeypatch):
    summer(service, 1)
    monkeypatch.setenv("http_proxy", service.url)
    download()
    assert all(path.startswith("http://") for path in service.log)
    with closed_port() as port:
        monkeypatch.setenv("http_proxy", f"http://me:secret@{HOST}:{port}")
        assert "secret" not in refused("download", "the proxy gave no connection", **asking())


def test_what_cannot_be_had_gets_one_sentence(service):
    summer(service, 1, classes=CLOUD)
    one_file(service, "esa-worldcover", "map", "sea", "2021-01-01", np.zeros((100, 100), np.uint8))
    (service.folder / "page").write_text("<html>Welcome</html>")
    with closed_port() as port:
        refused("download", "no connection", "proxy", **asking(CATALOGUE=f"http://{HOST}:{port}"))
    for path in ("page", "nothing", "api/stac/v1/collections/esa-worldcover"):
        refused("download", "not a STAC catalogue", **asking(CATALOGUE=f"{service.url}/{path}"))
    refused("download", "no Sentinel-2 scene", "from 2019-01-01 to 2019-12-31", **asking(FROM=2019))
    refused("download", "at sea", **asking(EXTENT="-30,-29.9,30,30.1 [EPSG:4326]"))
    refused("download", "at sea", **asking(PRODUCT="ESA WorldCover", FROM=None))
    refused("download", "no collection landsat-c2-l2", **asking(PRODUCT="Landsat"))
    refused("download", "clear pixel", "Sentinel-1", **asking())
    refused("download", "months of SEASONS", **asking(SEASONS="1-2"))
    service.faults = [Fault("search", 504)]
    refused("download", "504 Gateway Timeout", "later", **asking())


def test_wrong_parameters_are_refused_before_anything_is_contacted(service):
    for words, inputs in (
        ("km²", {"EXTENT": "5,15,45,55 [EPSG:4326]"}),
        ("not on the Earth", {"EXTENT": EXTENT.partition("[")[0]}),
        ("FROM cannot be", {"FROM": "03/04/2023"}),
        ("TO cannot be", {"TO": "2023-02-30"}),
        ("swap", {"TO": "2022"}),
        ("no band “thermal”", {"BANDS": "red,thermal"}),
        ("CATALOGUE cannot be", {"CATALOGUE": "Google"}),
        ("free to read", {"CATALOGUE": "earth search", "PRODUCT": "Landsat"}),
        ("CLEAR_VIEWS", {"PRODUCT": "Elevation", "CLEAR_VIEWS": "views.tif"}),
    ):
        refused("download", words, **asking(**inputs))
    assert not service.log


def test_too_many_megabytes_are_refused_before_any_band_is_fetched(service, monkeypatch):
    summer(service)
    monkeypatch.setattr(fetching, "MOST_BYTES", 50_000)
    refused("download", "The download would be", "smaller EXTENT", **asking())
    assert len(service.asked("02T.*B04")) == 1


def test_files_that_cost_money_are_never_read(service):
    record = recorded("earth-search_landsat-c2-l2")
    file = cog(service.folder / "a.tif", real_pixels()[0], transform=TEN_METRES)
    moved(record, service, "paid", "2023-07-01", dict.fromkeys(("red", "qa_pixel"), file))
    refused("download", "has to pay", **asking(PRODUCT="Landsat"))
    assert not service.asked("tif")


def test_the_check_passes_right_values_and_fails_a_wrong_offset(service):
    item, *_ = summer(service, 1)
    inputs = {"CATALOGUES": "Planetary Computer", "EXTENT": EXTENT, "FROM": "2023-07"}
    log = logged("checkdownload", **inputs)
    assert "Sentinel-2 from “Planetary Computer” works" in log
    assert "Landsat from “Planetary Computer” is not offered" in log
    item["properties"]["s2:processing_baseline"] = "03.00"
    refused("checkdownload", "implausible", **inputs)


def test_the_guard_fails_on_a_port_that_it_was_not_told_of(service, monkeypatch):
    monkeypatch.setattr("stac_services.OWN_PORTS", set())
    with pytest.raises(AssertionError, match="other servers"), guarded(monkeypatch):
        refused("download", "no connection", **asking())
    assert not service.log
