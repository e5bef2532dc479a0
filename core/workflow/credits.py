"""What a report says of its inputs: their credit, and the scenes that were downloaded."""

from collections.abc import Iterable, Mapping

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ..assess.schema import Record
from ..assess.sections import Section, section
from ..catalogue import Layer
from ..raster.source import Raster
from ..scenes.provenance import Provenance


def credited(role: str, name: str, tags: Mapping[str, str]) -> Record:
    """Make an input's row among a report's sources, from its file's metadata."""
    if download := Provenance.from_tags(tags):
        return {"role": role, "name": name, "dates": download.period, "credit": download.notice}
    return {"role": role, "name": name, "dates": "", "credit": tags.get("TIFFTAG_COPYRIGHT", "")}


def downloaded_scenes(rasters: Iterable[Raster], samples: Layer | None = None) -> list[Section]:
    """List the scenes of each input that records them."""
    tags = {raster.name: raster.dataset.tags() for raster in rasters}
    if samples:
        tags[samples.name] = layer_tags(samples)
    rows = [
        {
            "Input": name,
            "Product": f"{download.product}, from {download.catalogue}",
            "Date": day,
            "Scene or tile": scene,
        }
        for name, own in tags.items()
        if (download := Provenance.from_tags(own))
        for scene, day in download.scenes.items()
    ]
    if not rows:
        return []
    columns = {heading: (heading, "text") for heading in rows[0]}
    return [section("scenes", "Downloaded scenes", "By their ids in the catalogue.", columns, rows)]


def layer_tags(layer: Layer) -> dict[str, str]:
    """Read a GeoPackage's metadata, where samples from a downloaded map keep that map's record."""
    if not layer.path.lower().endswith(".gpkg"):
        return {}
    try:
        return (
            pyogrio.read_info(layer.path, layer.options.get("layername", 0))["layer_metadata"] or {}
        )
    except (DataSourceError, DataLayerError):
        return {}
