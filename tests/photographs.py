"""Photos with chosen geotags, and the layer of photos read back."""

import shutil
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from making import NORTH, UTM, WEST
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from pyproj import Transformer

SMALL = "timm/resnet18.a1_in1k"


@pytest.fixture(scope="module", autouse=True)
def store(tmp_path_factory):
    """One for all tests, and not the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LANDWEAVE_PHOTOS", str(folder := tmp_path_factory.getbasetemp() / "store"))
        yield folder


def photo(path, content=None, place=None, taken=None, heading=None, **options):
    """`content` is a photo to copy, or else it is noise."""
    noise = np.random.default_rng(list(str(path).encode())).integers(256, size=(48, 64, 3))
    image = Image.open(content) if content else Image.fromarray(noise.astype("u1"))
    exif = Image.Exif()
    gps = exif.get_ifd(IFD.GPSInfo)
    for value, tag, sides in zip(
        place or (), (GPS.GPSLongitude, GPS.GPSLatitude), ("EW", "NS"), strict=False
    ):
        gps[tag] = (abs(value) // 1, abs(value) * 60 % 60 // 1, abs(value) * 3600 % 60)
        gps[tag - 1] = sides[int(value < 0)]
    if heading is not None:
        gps[GPS.GPSImgDirection] = heading
    if taken:
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{taken.replace('-', ':')} 12:00:00"
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **{"exif": exif, "quality": 95, **options})
    return Path(path)


def at(row, col):
    """The longitude and latitude of a pixel's centre, on the grid of `making`."""
    return Transformer.from_crs(UTM, 4326, always_xy=True).transform(
        WEST + 10 * col + 5, NORTH - 10 * row - 5
    )


def copied(data, folder, kinds, count, skip=0):
    """Scene photos, in a folder for each of their original labels."""
    for kind in kinds:
        Path(folder, kind).mkdir(parents=True, exist_ok=True)
        for file in sorted(data.glob(f"scenes/train/*/{kind}*"))[skip : skip + count]:
            shutil.copyfile(file, Path(folder, kind, file.name))
    return str(folder)


def points(path="o.gpkg"):
    """Each file's fields, and its `place`."""
    meta, ids, shapes, columns = pyogrio.raw.read(path, return_fids=True)
    rows = [dict(zip(meta["fields"], row, strict=True)) for row in zip(*columns, strict=True)]
    return {
        row["file"]: row | {"place": shape and (shape.x, shape.y), "id": feature}
        for row, feature, shape in zip(rows, ids, shapely.from_wkb(shapes), strict=True)
    }
