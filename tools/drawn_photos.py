"""Drawings that stand in for photos in the manual, geotagged on the North Carolina map."""

import sys
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image, ImageDraw
from PIL.ExifTags import GPS, IFD, Base
from pyproj import Transformer

WIDTH, HEIGHT = 640, 480
KIND_OF = {1: "town", 3: "forest", 4: "forest", 5: "forest", 6: "lake"}


def drawing(kind: str, random: np.random.Generator) -> Image.Image:
    sky = np.linspace((95, 155, 220), (235, 240, 245), HEIGHT)[:, None].repeat(WIDTH, axis=1)
    image = Image.fromarray(sky.astype("u1"))
    horizon = int(random.integers(170, 230))
    pen = ImageDraw.Draw(image)

    def shade(*colour: int) -> tuple[int, ...]:
        return tuple(int(part) for part in np.multiply(colour, random.uniform(0.7, 1.2)))

    def trees(count: int, lowest: int, size: float) -> None:
        for y in np.sort(random.uniform(horizon, lowest, count)):
            x = random.uniform(0, WIDTH)
            tall = size * (1 + (y - horizon) / 90)
            colour = shade(40, 105, 55)
            pen.line((x, y, x, y - tall / 2), (80, 55, 35), int(tall / 16) + 1)
            for top, half in ((0.6, 0.26), (0.8, 0.2), (1, 0.13)):
                foot = y - tall * (top - 0.42)
                corners = x - tall * half, foot, x + tall * half, foot, x, y - tall * top
                pen.polygon(corners, colour)

    ground = {"forest": (95, 140, 60), "lake": (45, 105, 160), "town": (105, 105, 110)}[kind]
    pen.rectangle((0, horizon, WIDTH, HEIGHT), ground)
    if kind == "forest":
        trees(170, HEIGHT, 45)
    elif kind == "lake":
        for x, y in random.uniform((-40, horizon), (WIDTH, HEIGHT), (1500, 2)):
            pen.line((x, y, x + 6 + (y - horizon) / 6, y), shade(75, 135, 185), 2)
        trees(120, horizon + 2, 14)
    else:
        for left in range(-20, WIDTH, 95):
            top = int(random.integers(50, 220))
            pen.rectangle((left, top, left + 88, 370), shade(190, 150, 125))
            for x, y in np.mgrid[left + 10 : left + 75 : 26, top + 14 : 345 : 34].reshape(2, -1).T:
                pen.rectangle((x, y, x + 15, y + 20), shade(60, 80, 105))
        for x in range(0, WIDTH, 90):
            pen.rectangle((x, 425, x + 45, 431), "white")
    return image


def main(strata: Path, folder: Path) -> None:
    """One in eight shows something else than the map does."""
    random = np.random.default_rng(0)
    with rasterio.open(strata) as file:
        codes = file.read(1)
        to_degrees = Transformer.from_crs(file.crs, 4326, always_xy=True)
        places = [random.permutation(np.argwhere(codes == code))[:12] for code in KIND_OF]
        for number, (row, col) in enumerate(np.concatenate(places)):
            kind = KIND_OF[codes[row, col]] if number % 8 else random.choice(["town", "lake"])
            west, north = np.abs(to_degrees.transform(*file.xy(row, col))).tolist()
            exif = Image.Exif()
            exif[Base.DateTime] = "2000:06:01 12:00:00"
            exif.get_ifd(IFD.GPSInfo).update(
                {
                    **{GPS.GPSLongitude: (west, 0, 0), GPS.GPSLongitudeRef: "W"},
                    **{GPS.GPSLatitude: (north, 0, 0), GPS.GPSLatitudeRef: "N"},
                }
            )
            drawing(kind, random).save(folder / f"drawing_{number:02}.jpg", exif=exif)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
