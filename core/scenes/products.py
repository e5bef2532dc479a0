"""Sentinel-2 Level-2A and Landsat Collection 2 Level-2 products, packed or unpacked."""

from __future__ import annotations

import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

from ..catalogue import Layer
from ..errors import LandweaveError
from ..features.bands import LANDSAT_7, LANDSAT_8, SENTINEL_2
from .scene import Channel, Clouds, Scene

METADATA = re.compile(r"MTD_MSIL\w\w\.xml$|_MTL\.txt$", re.IGNORECASE)
DAMAGE = (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError, zlib.error)
_SENTINEL_IDS = "01 02 03 04 05 06 07 08 8A 09 10 11 12".split()  # noqa: SIM905


@dataclass(frozen=True)
class Package:
    """A folder or an archive. GDAL reads a member at `root` + its name."""

    root: str
    members: list[str]
    read: Callable[[str], bytes]

    @classmethod
    def open(cls, path: Path) -> Package:
        if path.is_dir():
            members = [file.relative_to(path).as_posix() for file in path.rglob("*")]
            return cls(f"{path}/", members, lambda member: (path / member).read_bytes())
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                members = archive.namelist()
                texts = {name: archive.read(name) for name in members if METADATA.search(name)}
            return cls(f"/vsizip/{{{path}}}/", members, texts.__getitem__)
        members, texts = [], {}
        with tarfile.open(path) as tar:
            for entry in tar:
                members.append(entry.name.removeprefix("./"))
                if METADATA.search(entry.name) and (file := tar.extractfile(entry)):
                    texts[members[-1]] = file.read()
        return cls(f"/vsitar/{path}/", members, texts.__getitem__)

    def layer(self, under: str, pattern: str, *, zero_is_nodata: bool = True) -> Layer | None:
        """The first member, by name, that matches. So 10 m comes before 20 m."""
        found = sorted(
            m for m in self.members if m.startswith(under) and re.search(pattern, m, re.I)
        )
        nodata = ((1, 0.0, 0.0),) if zero_is_nodata else ()
        return Layer(self.root + found[0], Path(found[0]).name, nodata=nodata) if found else None

    def scenes(self) -> Iterator[Scene]:
        for member in sorted(filter(METADATA.search, self.members)):
            reader = _landsat if member.lower().endswith(".txt") else _sentinel
            try:
                yield reader(self, member)
            except (ElementTree.ParseError, KeyError, ValueError, TypeError):
                raise LandweaveError(f"its metadata, {Path(member).name}, is damaged") from None


def _sentinel(package: Package, member: str) -> Scene:
    if "MSIL2A" not in member.rpartition("/")[2].upper():
        raise LandweaveError("it is Level-1C, which has no surface reflectance: get Level-2A")
    root = ElementTree.fromstring(package.read(member))  # noqa: S314  # nosec B314
    # Products before 2018 put L2A_ before these names.
    tags = {element.tag.removeprefix("L2A_"): element.text or "" for element in root.iter()}
    quantum = float(tags["BOA_QUANTIFICATION_VALUE"])
    offsets = {int(e.attrib["band_id"]): float(e.text or "") for e in root.iter("BOA_ADD_OFFSET")}
    under, bands = member[: member.rfind("/") + 1], {}
    for number, role in SENTINEL_2.items():
        if role != "coastal" and (
            layer := package.layer(under, rf"IMG_DATA/.*_B{number:02}_\d0m\.jp2$")
        ):
            offset = offsets.get(_SENTINEL_IDS.index(f"{number:02}"), 0)
            bands[role] = Channel(layer, 1, 1 / quantum, offset / quantum)
    mask = package.layer(under, r"IMG_DATA/.*_SCL_\d0m\.jp2$")
    if not mask or not {"blue", "green", "red", "nir"} <= set(bands):
        raise LandweaveError("some of its band files are missing: download it again")
    name = tags.get("PRODUCT_URI", "").removesuffix(".SAFE") or mask.name
    taken = date.fromisoformat(tags["PRODUCT_START_TIME"][:10])
    return Scene(name, taken, bands, (Channel(mask), Clouds.SCL), tags.get("SPACECRAFT_NAME", "S2"))


def _landsat(package: Package, member: str) -> Scene:
    # The Level-1 groups repeat the keys of the Level-2 ones, with other values.
    text = re.sub(
        r"\bGROUP = (LEVEL1\w+).*?END_GROUP = \1", "", package.read(member).decode(), flags=re.S
    )
    values = {key: value.strip('" \r') for key, value in re.findall(r"(\w+) = (.*)", text)}
    stem, platform = member[: -len("_MTL.txt")], values["SPACECRAFT_ID"]
    if not values.get("PROCESSING_LEVEL", "").startswith("L2"):
        raise LandweaveError("it has no surface reflectance: get Collection 2 Level-2")
    bands = {}
    for number, role in (LANDSAT_8 if int(platform[-1]) >= 8 else LANDSAT_7).items():
        kind, key = (
            ("ST", f"TEMPERATURE_{{}}_BAND_ST_B{number}")
            if role == "thermal"
            else ("SR", f"REFLECTANCE_{{}}_BAND_{number}")
        )
        if role != "coastal" and (layer := package.layer(stem, rf"_{kind}_B{number}\.TIF$")):
            bands[role] = Channel(
                layer, 1, float(values[key.format("MULT")]), float(values[key.format("ADD")])
            )
    mask = package.layer(stem, r"_QA_PIXEL\.TIF$", zero_is_nodata=False)
    if not (mask and bands):
        raise LandweaveError("its bands or its QA_PIXEL file are missing: download it again")
    taken = date.fromisoformat(values["DATE_ACQUIRED"])
    return Scene(Path(stem).name, taken, bands, (Channel(mask), Clouds.QA_PIXEL), platform)
