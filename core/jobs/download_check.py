"""Try each product of some catalogues on a small area, and check its values."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..catalogue import Extent, Layer
from ..catalogue.download import DOWNLOAD
from ..catalogue.parsing import as_list
from ..errors import LandweaveError
from ..feedback import Feedback
from ..raster.source import Raster
from ..stac.catalogues import Catalogue
from ..stac.datasets import DATASETS, Dataset
from ..stac.searching import NoCollectionError
from ..stac.web import Web
from .job import Job, run
from .parameters import CheckdownloadParameters

_WOOD = Extent((12.345, 51.300, 12.360, 51.309), "EPSG:4326")
# The band that is checked, and the range of its lowest tenth. Vegetation reflects little red, so an
# offset that is wrongly taken off or left in puts it outside.
_PLAUSIBLE = {
    "optical": ("red", 0.0, 0.1),
    "radar": ("vv", 0.001, 1.0),
    "heights": ("elevation", -430.0, 8850.0),
    "classes": ("class", 1.0, 100.0),
}


def checkdownload(job: Job[CheckdownloadParameters]) -> dict[str, int]:
    trials = []
    for text in as_list(job.params.CATALOGUES):
        with closing(Web(job.feedback)) as web:
            catalogue = Catalogue(text, web)
            trials += [(catalogue, DATASETS[name]) for name in catalogue.products]
    working, failures = 0, []
    for number, (catalogue, dataset) in enumerate(trials, 1):
        called = f"{dataset.name} from “{catalogue.name}”"
        try:
            job.feedback.info(f"{called} works: {_try(job, catalogue, dataset)}.")
            working += 1
        except NoCollectionError:
            job.feedback.info(f"{called} is not offered.")
        except LandweaveError as error:
            job.feedback.warn(f"{called} fails. {error}")
            failures.append(f"{called}: {error}")
        job.feedback.progress(number / len(trials))
    if failures:
        raise LandweaveError(f"{len(failures)} of {len(trials)} checks failed, first {failures[0]}")
    if not working:
        raise LandweaveError("None of the products is offered there: check CATALOGUES.")
    return {"WORKING": working}


def _try(job: Job[CheckdownloadParameters], catalogue: Catalogue, dataset: Dataset) -> str:
    band, low, high = _PLAUSIBLE[dataset.kind]
    extent = job.params.EXTENT or _WOOD
    west, south, east, north = extent.bounds
    inputs = {
        "PRODUCT": dataset.name,
        "CATALOGUE": catalogue.address,
        "EXTENT": {"west": west, "south": south, "east": east, "north": north, "crs": extent.crs},
        "FROM": job.params.FROM if dataset.has_scenes else None,
        "SEASONS": "year",
        "VIEWS": 1,
        "BANDS": band,
    }
    quiet = Feedback(lambda _: None, job.feedback.warn, cancelled=job.feedback.cancelled)
    with TemporaryDirectory() as folder:
        path = run(DOWNLOAD, inputs | {"OUTPUT": Path(folder, "check.tif")}, quiet)["OUTPUT"]
        with closing(Raster(Layer.at(path))) as raster:
            value = float(np.quantile(raster.sample(1), 0.1))
    found = f"a tenth of the {band} values are at most {value:.3g}"
    if not low <= value <= high:
        raise LandweaveError(
            f"Its values are implausible, as {found}, where {low:g} to {high:g} is usual: do not "
            "use it, and please report this."
        )
    return found
