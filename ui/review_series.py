"""Which of the project's images are dates of one series, and what they hold. It has no widgets."""

from __future__ import annotations

import re
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import QgsProject, QgsRasterLayer

from ..core.scenes import names as naming  # QGIS unloads only packages imported by name
from .review_canvas import shows_classes, value_under

NDVI = "NDVI"


class Step(NamedTuple):
    """One point of a series: a band of a layer, or the NDVI of two."""

    name: str
    layer_id: str
    bands: tuple[int, ...]

    @property
    def day(self) -> int | None:
        """Give its date as a number of days, if its name is a date."""
        if self.name != naming.date_in(self.name):
            return None
        return date.fromisoformat(f"{self.name}-01-01"[:10]).toordinal()

    def read(self, samples: Any, feature: int) -> float | None:
        raster = QgsProject.instance().mapLayer(self.layer_id)
        values = [value_under(raster, samples, feature, band) for band in self.bands]
        if len(values) == 1:
            return values[0]
        red, nir = values
        return None if red is None or nir is None or not nir + red else (nir - red) / (nir + red)


def images(mapped: Any) -> list[Any]:
    """List the project's rasters that show no classes, in the order of time or of their names."""
    found = (
        layer
        for layer in QgsProject.instance().mapLayers().values()
        if isinstance(layer, QgsRasterLayer) and layer.isValid() and layer != mapped
    )
    return sorted((layer for layer in found if not shows_classes(layer)), key=_order)


def dates_of(image: Any, among: list[Any]) -> list[Any]:
    """List the images that are like this one: with the same bands, and if one, the same name."""
    alike = {other.source(): other for other in among if _kind(other) == _kind(image)}
    return list((alike | {image.source(): image}).values())  # a file in two styles is one date


def first_views(among: list[Any]) -> list[Any]:
    """Choose the first and last date of the main series, or else two images that are not masks."""
    series = [dates_of(image, among) for image in among]
    main = max(series, key=lambda s: (len(s) > 1, s[0].bandCount() > 1, len(s)), default=[])
    if len(main) > 1:
        return [main[0], main[-1]]
    return [image for image in among if image.bandCount() > 1 or _is_web_map(image)][:2] or among[
        :1
    ]


def quantities(dates: list[Any]) -> dict[str, list[Step]]:
    """Give each series that can be drawn. A single image has one, which runs along its bands."""
    if not dates or _is_web_map(dates[0]):
        return {}
    names = _band_names(dates[0])
    if len(dates) == 1:
        steps = [
            Step(naming.date_in(n) or n, dates[0].id(), (at,)) for at, n in enumerate(names, 1)
        ]
        return {dates[0].name(): steps}
    bands: dict[str, tuple[int, ...]] = {name: (at,) for at, name in enumerate(names, 1)}
    roles = {naming.role_in(name) or name: at for at, name in enumerate(names, 1)}
    for red, nir in (("B04", "B08"), ("red", "nir")):
        if red in roles and nir in roles:
            bands = {NDVI: (roles[red], roles[nir]), **bands}
    return {
        quantity: [Step(_date(image) or image.name(), image.id(), used) for image in dates]
        for quantity, used in bands.items()
    }


def is_stack_of_dates(image: Any) -> bool:
    """Tell whether an image's bands are dates."""
    return image.bandCount() > 1 and all(map(naming.date_in, _band_names(image)))


def _band_names(image: Any) -> list[str]:
    provider, bands = image.dataProvider(), range(1, image.bandCount() + 1)
    return [provider.bandDescription(band) or provider.generateBandName(band) for band in bands]


def _is_web_map(image: Any) -> bool:
    return bool(image.providerType() != "gdal")


def _kind(image: Any) -> tuple[str, ...]:
    if _is_web_map(image):
        return (image.id(),)
    if image.bandCount() > 1:
        return tuple(_band_names(image))
    return (re.sub(r"\d+$", "", naming.without_date(image.name())),)


def _date(image: Any) -> str | None:
    return naming.date_in(image.name()) or naming.date_in(Path(image.source()).name)


def _order(image: Any) -> tuple[str, str]:
    return _date(image) or "", re.sub(r"\d+", lambda digits: digits[0].zfill(9), image.name())
