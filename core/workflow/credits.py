"""A report's tables of the downloaded data that a result was made from."""

from collections.abc import Iterable

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ..assess.sections import Section, section
from ..catalogue import Layer
from ..raster.source import Raster
from ..scenes.provenance import Provenance


def data_sources(rasters: Iterable[Raster], samples: Layer | None = None) -> list[Section]:
    """Show the licence, credit and scenes of each input that records them."""
    tags = [(raster.name, raster.dataset.tags()) for raster in rasters]
    if samples:
        tags.append(("the samples", _metadata(samples)))
    sources: list[tuple[str, Provenance]] = []
    for name, own in tags:
        if (source := Provenance.from_tags(own)) and (name, source) not in sources:
            sources.append((name, source))
    if not sources:
        return []
    listed = [
        {
            "Input": name,
            "Product": f"{source.product}, from {source.catalogue}",
            "Dates": source.period,
            "Licence": source.licence,
            "Credit": source.credit,
        }
        for name, source in sources
    ]
    scenes = [
        {"Input": name, "Date": day, "Scene or tile": scene}
        for name, source in sources
        for scene, day in source.scenes.items()
    ]
    return [
        _table("sources", "Data sources", "Give this credit wherever you publish.", listed),
        _table("scenes", "Downloaded scenes", "By their ids in the catalogue.", scenes),
    ]


def _metadata(layer: Layer) -> dict[str, str]:
    """Read a GeoPackage's, in which samples from a downloaded map keep that map's record."""
    if not layer.path.lower().endswith(".gpkg"):
        return {}
    try:
        return (
            pyogrio.read_info(layer.path, layer.options.get("layername", 0))["layer_metadata"] or {}
        )
    except (DataSourceError, DataLayerError):
        return {}


def _table(key: str, title: str, text: str, rows: list[dict[str, str]]) -> Section:
    return section(key, title, text, {heading: (heading, "text") for heading in rows[0]}, rows)
