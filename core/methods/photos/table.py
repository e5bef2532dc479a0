"""Positions, dates and headings from a table or a layer. They overrule the EXIF."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import shapely
from rasterio.crs import CRS

from ...catalogue import Layer
from ...dates import column_order, readings
from ...errors import LandweaveError
from ...feedback import Feedback
from ...legends.legend import name_key
from ...tables.reading import BLANKS, Columns, Row, heading_key, read_table
from ...text import plural
from ...vector.layer import Vectors, texts_of
from .photo import Photo, place_at

WGS84 = CRS.from_epsg(4326)
SURVEYED = "class field"
_COLUMNS = {
    "file": ("file name", "file path", "path", "photo", "image", "picture", "source file"),
    "latitude": ("lat", "gps latitude", "gps lat", "decimal latitude", "y"),
    "longitude": ("lon", "long", "lng", "gps longitude", "gps long", "decimal longitude", "x"),
    "date": ("taken", "date taken", "date time", "date time original", "survey date", "timestamp"),
    "heading": ("bearing", "azimuth", "gps img direction"),
    "direction": (),
    "source": (),
}
_COMPASS = {
    word: 45.0 * turn
    for turn, name in enumerate(
        ("north", "north east", "east", "south east", "south", "south west", "west", "north west")
    )
    for word in (name.replace(" ", ""), "".join(part[0] for part in name.split()))
}
_NUMBER = r"\d+(?:\.\d*)?(?:E[+-]?\d\d?)?|\.\d+"
_ANGLE = re.compile(
    rf"([NSEW+-]?) ?({_NUMBER})(?:[°º: ] ?(?:({_NUMBER})(?:['′’: ] ?(?:({_NUMBER})[\"″”']*)?)?)?)?"
    r" ?([NSEW]?)"
)


def table_rows(file: Layer, class_field: str | None = None) -> list[Row]:
    if Path(file.path).suffix.lower() in (".gpkg", ".shp", ".geojson"):
        return layer_rows(file, class_field)
    rows = read_table(file, _columns(class_field), ["file"])
    held = {key for row in rows for key in row.cells}
    if held == {"file"} or ("latitude" in held) != ("longitude" in held):
        raise LandweaveError(
            f"“{file.name}” lacks the columns latitude and longitude: name them so, or add the "
            "table to QGIS as points and give that layer."
        )
    return rows


def layer_rows(layer: Layer, class_field: str | None = None) -> list[Row]:
    """Read a row for each feature, numbered by its id."""
    vectors = Vectors.read(layer)
    named = {heading_key(field): field for field in vectors.fields}
    columns = {
        key: texts_of(vectors.fields[named[heading]])
        for key, others in _columns(class_field).items()
        for spelling in reversed((key, *others))
        if (heading := heading_key(spelling)) in named
    }
    if "file" not in columns:
        raise LandweaveError(
            f"“{layer.name}” has no field called file, path or photo: add one with file names."
        )
    centres = shapely.centroid(vectors.projected(WGS84))
    columns |= {
        "longitude": texts_of(shapely.get_x(centres)),
        "latitude": texts_of(shapely.get_y(centres)),
    }
    return [
        Row(layer.name, number, {key: column[at].strip() for key, column in columns.items()})
        for at, number in enumerate(vectors.ids.tolist())
    ]


def _columns(class_field: str | None) -> Columns:
    return {**_COLUMNS, SURVEYED: (class_field,)} if class_field else _COLUMNS


def apply_rows(rows: Sequence[Row], photos: Sequence[Photo], feedback: Feedback) -> list[Photo]:
    """Fill in the photos, and give those that the rows name and the folder lacks, as left out."""
    by_ending = defaultdict(list)
    for photo in photos:
        parts = _parts(photo.path.as_posix())
        by_ending[parts[-1]].append((parts, photo))
        if photo.used and (stem := PurePosixPath(parts[-1]).stem) != parts[-1]:
            by_ending[stem].append(((*parts[:-1], stem), photo))
    order = column_order(row["date"] for row in rows)
    done: dict[Path, tuple[Row, object]] = {}
    lacking = {}
    for row in rows:
        if not (parts := _parts(row["file"])):
            continue
        facts = _place(row), _date(row, order), _heading(row), row[SURVEYED]
        if not (matched := _best_match(row, parts, by_ending[parts[-1]])):
            lacking[parts] = Photo(Path(row["file"]), row["file"], "in the table, but not found")
            continue
        first, before = done.setdefault(matched.path, (row, facts))
        if before != facts:
            raise row.error(
                f"gives “{matched.name}” other values than row {first.number}: keep one"
            )
        matched.place, matched.taken = facts[0] or matched.place, facts[1] or matched.taken
        matched.heading = matched.heading if facts[2] is None else facts[2]
        matched.source, matched.surveyed = row["source"] or matched.source, row[SURVEYED]
    if not done:
        raise LandweaveError(
            f"No file that “{rows[0].table}” names, such as “{rows[0]['file']}”, is in the folder: "
            "check its column of file names, and PHOTOS."
        )
    if blank := sum(not _parts(row["file"]) for row in rows):
        feedback.warn(f"“{rows[0].table}” names no file in {plural(blank, 'row')}.")
    if absent := sum(photo.used and photo.path not in done for photo in photos):
        missing = plural(absent, "photo is", "photos are")
        feedback.warn(f"{missing} not in “{rows[0].table}”, so the EXIF is used.")
    if "latitude" not in rows[0].cells:
        feedback.warn(f"“{rows[0].table}” has no latitude and longitude, so the EXIF gives them.")
    return list(lacking.values())


def _parts(path: str) -> tuple[str, ...]:
    parts = re.split(r"[\\/]", name_key(path))
    return tuple(part for part in parts if part.strip("."))


def _best_match(
    row: Row, wanted: tuple[str, ...], candidates: list[tuple[tuple[str, ...], Photo]]
) -> Photo | None:
    """Find the photo whose path ends most like the row's, which may be from another disk."""

    def likeness(parts: tuple[str, ...], photo: Photo) -> tuple[int, bool]:
        pairs = enumerate(zip(reversed(wanted), reversed(parts), strict=False))
        shared = next((n for n, (a, b) in pairs if a != b), min(len(wanted), len(parts)))
        return shared, shared > photo.name.count("/")

    scores = [likeness(*candidate) for candidate in candidates]
    best = [photo for (_, photo), s in zip(candidates, scores, strict=True) if s == max(scores)]
    if len(best) > 1:
        raise row.error(f"may mean “{best[0].name}” or “{best[1].name}”: write the whole of one")
    # The same name in another subfolder is another photo: cameras count from 1 again and again.
    return best[0] if best and (max(scores)[1] or max(scores)[0] == len(wanted)) else None


def _place(row: Row) -> tuple[float, float] | None:
    longitude, latitude = _angle(row, "longitude", "EW", 180), _angle(row, "latitude", "NS", 90)
    if longitude is None and latitude is None:
        return None
    if longitude is None or latitude is None:
        raise row.error("has only one of latitude and longitude: give both, or neither")
    return place_at(longitude, latitude)


def _angle(row: Row, column: str, sides: str, most: float) -> float | None:
    """Such as -4.05, 4,05 W or 4°03'00"W."""
    if row[column].casefold() in BLANKS:
        return None
    text = row[column].upper().replace("−", "-").replace(",", ".").replace(" DEG", "°")
    if match := _ANGLE.fullmatch(text.removeprefix("'")):
        before, degrees, minutes, seconds, after = match.groups("0")
        size = float(degrees) + float(minutes) / 60 + float(seconds) / 3600
        side = before + after
        sound = max(float(minutes), float(seconds)) < 60 and side in ("", "+", "-", *sides)
        if sound and size <= most:
            return -size if side in ("-", "S", "W") else size
    projected = ", or add the table to QGIS as points and give that layer" if sides else ""
    raise row.error(f"has “{row[column]}” as its {column}: write degrees up to {most}{projected}")


def _heading(row: Row) -> float | None:
    """Read a row's heading. Words such as LUCAS's “point” and “cover” give none."""
    for column in ("heading", "direction"):
        word = re.sub(r"[\s-]", "", row[column].casefold())
        if word in _COMPASS:
            return _COMPASS[word]
        numeric = column == "heading" or re.fullmatch(r"[\d.,]+°?", word)
        if numeric and (angle := _angle(row, column, "", 360)) is not None:
            return angle % 360
    return None


def _date(row: Row, order: int | None) -> str | None:
    if row["date"].casefold() in BLANKS:
        return None
    both = readings(row["date"])
    dates = set(filter(None, both if order is None else [both[order]]))
    if len(dates) != 1:
        cause = ", whose day and month may be either way round" if dates else ""
        raise row.error(f"has the date “{row['date']}”{cause}: write it as 2018-09-25")
    return dates.pop()
