"""Files, geotags and tables. No network is loaded here."""

import csv
import os
import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from making import vector
from photographs import at, photo, store  # noqa: F401
from PIL import Image
from PIL.ExifTags import GPS, IFD
from PIL.TiffImagePlugin import IFDRational

from landweave import Feedback, LandweaveError
from landweave.core import dates
from landweave.core.catalogue import Layer
from landweave.core.methods.photos import filters, finding, table
from landweave.core.methods.photos.cells import fitted_line
from landweave.core.methods.photos.descriptions import Descriptions
from landweave.core.methods.photos.images import pixels
from landweave.core.methods.photos.matching import among_lookalikes
from landweave.core.methods.photos.spots import moved, spots


def found(folder="p", rows=None):
    photos = finding.find_photos(Layer.at(str(folder)), 2, Feedback())
    if rows:
        Path("t.csv").write_text(rows, encoding="utf-8")
        photos += table.apply_rows(table.table_rows(Layer.at("t.csv")), photos, Feedback())
    return {one.name: one for one in photos}


def test_geotags_equal_the_expected_ones(data):
    photos = found(data / "geotags")
    expected = list(csv.DictReader((data / "geotags/expected.csv").read_text().splitlines()))
    assert {name for name, one in photos.items() if one.used} == {row["file"] for row in expected}
    for row in expected:
        one = photos[row["file"]]
        place = (float(row["longitude"]), float(row["latitude"])) if row["latitude"] else None
        assert one.place == pytest.approx(place, abs=6e-8)
        assert one.heading == pytest.approx(
            float(row["heading"]) if row["heading"] else None, abs=0.006
        )
        assert one.taken == (row["taken"] or None)


def test_photos_are_turned_upright_and_get_a_preview_if_qgis_needs_one(data):
    photos = found(data / "geotags")
    upright = pixels(photos["landscape_1.jpg"], 32).astype(float)
    for turn in (3, 6, 8):
        turned = photos[f"landscape_{turn}.jpg"]
        errors = [abs(np.rot90(pixels(turned, 32), n) - upright).mean() for n in range(4)]
        assert np.argmin(errors) == 0
        assert Image.open(turned.preview).width > Image.open(turned.preview).height
    assert pixels(photos["IMG_5195.HEIC"], 32).std() > 10
    assert photos["IMG_5195.HEIC"].preview.exists()
    assert not photos["landscape_1.jpg"].preview.exists()


def test_a_tag_that_makes_no_sense_costs_no_other():
    def tagged(name, **tags):
        exif, angle = Image.Exif(), (10.0, 30.0, 0.0)
        sound = {"GPSLatitude": angle, "GPSLatitudeRef": "S", "GPSLongitude": angle}
        tags = {**sound, "GPSLongitudeRef": "W", "GPSImgDirection": 360.0, **tags}
        exif.get_ifd(IFD.GPSInfo).update({GPS[k]: v for k, v in tags.items() if v})
        photo(f"p/{name}.jpg", exif=exif)

    nothing = IFDRational(0, 0)
    tagged("no seconds", GPSLatitude=(10.0, 30.0, nothing))
    tagged("no fix", GPSLatitude=(nothing,) * 3)
    tagged("zero", GPSLatitude=(0.0,) * 3, GPSLongitude=(0.0,) * 3)
    tagged("beyond the pole", GPSLatitude=(91.0, 0.0, 0.0))
    tagged("no side", GPSLongitudeRef=None)
    tagged("void", GPSStatus="V")
    tagged("active", GPSStatus="A")
    photo("p/unset clock.jpg", place=(1, 2), taken="0000-00-00")
    photos = found()
    assert photos.pop("active.jpg").place == (-10.5, -10.5)
    assert (photos.pop("unset clock.jpg").taken, photos.pop("no seconds.jpg").place) == (
        None,
        (-10.5, -10.5),
    )
    assert [(one.place, one.heading, one.used) for one in photos.values()] == [(None, 0, True)] * 5


def test_every_kind_of_picture_gives_the_same_grey():
    Path("p").mkdir()
    grey = Image.new("L", (900, 700), 100)
    for mode, name in (
        ("L", "a.jpg"),
        ("CMYK", "b.jpg"),
        ("P", "c.png"),
        ("RGBA", "d.webp"),
        ("RGB", "e.tif"),
    ):
        grey.convert(mode).save(f"p/{name}")
    Image.fromarray(np.full((70, 90), 25700, np.uint16)).save("p/f.png")
    shutil.copy("p/a.jpg", "p/no ending")
    assert [round(pixels(one, 16).mean() / 5) for one in found().values()] == [20] * 7


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pipes in folders")
def test_links_hidden_folders_and_pipes_are_listed_and_never_hang():
    photo("p/a/1.jpg"), photo("p/.thumbnails/1.jpg"), photo("elsewhere/2.jpg")
    Path("p/a/loop").symlink_to(Path("p").absolute())
    Path("p/linked").symlink_to(Path("elsewhere").absolute())
    Path("p/gone.jpg").symlink_to("nowhere")
    os.mkfifo("p/pipe")
    assert {name: one.status.split(",")[0] for name, one in found().items()} == {
        ".thumbnails": "a hidden folder",
        "a/1.jpg": "used",
        "a/loop": "a link to a folder that is read already",
        "gone.jpg": "cannot be opened",
        "linked/2.jpg": "used",
        "pipe": "not a JPEG",
    }


def test_too_many_files_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(finding, "MAX_FILES", 2)
    for name in "abc":
        photo(f"p/{name}.jpg")
    with pytest.raises(LandweaveError, match="more than 2 files"):
        found()


@pytest.mark.parametrize(
    "rows",
    [
        "file,latitude,longitude,date,heading\nx/a.jpg,52.5,-4.25,2018-09-25,90",
        "Survey\n\nPHOTO;Lat;Lon;Date;Bearing\n\nA.JPG;52,5;−4,25;25.09.2018;90,0",
        "path\tY\tX\ttaken\tdirection\nC:\\p\\x\\a.jpg\t52°30'N\t4° 15' 00\" W\t9/25/2018\teast",
        "File name,lat,lng,date,azimuth\na,N52.5,4.25W,25 Sep 2018,E",
        "file,lat,long,date,heading\n./x/a.jpg,5.25E+01,-4.25,43368,90°",
    ],
)
def test_a_table_reads_alike_however_it_is_written_and_overrules_the_exif(rows):
    photo("p/x/a.jpg", place=(1, 2), taken="2001-01-01", heading=5)
    one = found(rows=rows)["x/a.jpg"]
    assert (one.place, one.taken, one.heading) == ((-4.25, 52.5), "2018-09-25", 90)


def test_an_accent_matches_however_macos_stores_it():
    photo("p/pre\u0301.jpg")
    (one,) = found(rows="file,lat,lon\npr\u00e9.jpg,1,2").values()
    assert one.place == (2, 1)


def test_gaps_in_a_table_come_from_the_exif_and_its_lost_files_are_listed():
    photo("p/x/a.jpg", place=(1, 2), taken="2001-01-01"), photo("p/b.jpg"), photo("p/c.jpg")
    rows = "x/a.jpg,,,NA\nb.jpg,0,0,03/04/2018\nc.jpg,5,6,13/04/2018\ny/a.jpg,7,8,"
    photos = found(rows=f"file,lat,lon,date\n{rows}")
    assert [(one.place, one.taken[:10]) for one in photos.values() if one.used] == [
        (None, "2018-04-03"),
        ((6, 5), "2018-04-13"),
        ((1, 2), "2001-01-01"),
    ]
    assert photos["y/a.jpg"].status == "in the table, but not found"


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("file,lat,lon,date\nb.jpg,1,2,03/04/2018", "Row 2.*either way round"),
        ("file,lat,lon,date\nb.jpg,1,2,22/05/06", "Row 2.*22/05/06"),
        ("file,y,x\nb.jpg,5000000,500000", "Row 2.*as points"),
        ("file,lat,lon\nb.jpg,1,", "only one of"),
        ("file,lat,lon\nb.jpg,1E,2", "as its latitude"),
        ("file,lat,lon\na.jpg,1,2", "may mean “x/a.jpg” or “y/a.jpg”"),
        ("file,lat,lon\nb.jpg,1,2\nB.jpg,1,3", "Row 3.*row 2"),
        ("file,lat,lon\nz.jpg,1,2", "No file.*z.jpg"),
        ("file,north,east\nb.jpg,1,2", "lacks the columns latitude"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(rows, words):
    photo("p/x/a.jpg"), photo("p/y/a.jpg"), photo("p/b.jpg")
    with pytest.raises(LandweaveError, match=words):
        found(rows=rows)


def test_a_layer_in_any_crs_gives_positions():
    photo("p/a.jpg")
    layer = vector("l.gpkg", [shapely.Point(500_005, 4_999_995)], Photo=["a.jpg"], date=["2018"])
    photos = list(found().values())
    table.apply_rows(table.table_rows(Layer.at(layer)), photos, Feedback())
    assert (photos[0].place, photos[0].taken) == (pytest.approx(at(0, 0)), "2018")


@given(st.dates(date(1950, 1, 1), date(2060, 1, 1)))
def test_no_spelling_of_a_date_is_misread(day):
    for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y:%m:%d 10:30:00", "%Y%m%d", "%d.%m.%Y", "%b %d, %Y"):
        assert {one[:10] for one in dates.readings(f"{day:{form}}") if one} == {str(day)}
    assert dates.readings(f"{day:%d/%m/%Y}")[0] == dates.readings(f"{day:%m/%d/%Y}")[1] == str(day)


def test_a_period_includes_all_of_its_last_year_or_month():
    assert filters.period("2017", "2018-05") == ("2017-01-01", "2018-05-31")
    assert filters.period(None, "2018") == ("", "2018-12-31")
    for start, end in (("2019", "2018"), ("soon", None), ("03/04/2018", None)):
        with pytest.raises(LandweaveError, match="FROM"):
            filters.period(start, end)


def test_photos_along_a_road_do_not_chain_into_one_spot_even_over_the_date_line():
    road = moved(np.tile([179.9996, 60], (6, 1)), np.full(6, 90), np.arange(6) * 20.0)
    assert spots(road, 25).tolist() == [0, 0, 2, 2, 4, 4]
    assert spots(road[[0, 0, 1]], 0).tolist() == [0, 0, 2]


def test_lookalikes_outvote_a_slip_but_not_a_photo_that_is_like_no_other():
    vectors = np.random.default_rng(0).normal([9] + [0] * 7, 1, (200, 8))
    vectors[0], vectors[1] = -vectors[0], [9] + [0] * 7
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    values = np.eye(2)[(np.arange(200) < 2).astype(int)]
    assert among_lookalikes(values, vectors, 10).argmax(axis=1).nonzero()[0].tolist() == [0]
    assert among_lookalikes(values, vectors, 0) is values


def test_the_fitted_line_and_its_band_equal_scipys():
    from scipy import stats

    x, y = np.array([1, 2, 2, 4, 7.0]), np.array([0.5, 1, 0.5, 0.75, 1])
    line, peer, reach = fitted_line(x, y), stats.linregress(x, y), stats.t.ppf(0.975, 3)
    assert line["slope_interval"] == pytest.approx(
        peer.slope + np.array([-1, 1]) * reach * peer.stderr
    )
    first = stats.linregress(x - 1, y)
    assert line["band"][0, 3] == pytest.approx(first.intercept + reach * first.intercept_stderr)
    assert fitted_line(np.ones(5), y) is None


def test_classes_come_from_text_or_a_table_and_known_names_bring_descriptions():
    described = Descriptions.from_text(
        "forest; Vines: rows of vines, a terrace; Pier; VINES: a cellar"
    )
    assert described.legend.names == ["forest", "Vines", "Pier"]
    assert described.of_class["Vines"] == ["rows of vines", "a terrace", "a cellar"]
    assert (described.of_class["forest"][0], described.of_class["Pier"]) == ("a forest", ["pier"])
    with Path("c.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(described.rows())
    assert Descriptions.from_table(Layer.at("c.csv")) == described
    for text in ("Forest", "Forest: trees, Water: a lake", ": trees; Water"):
        with pytest.raises(LandweaveError, match="CLASSES"):
            Descriptions.from_text(text)
