"""A model's assessment, as an object to read, show and save."""

from __future__ import annotations

import copy
import html
import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..assess import schema, views
from ..assess.assessment import ScoredSamples
from ..errors import LandweaveError
from .frames import as_frame
from .session import FilePath, write_whole

if TYPE_CHECKING:
    from geopandas import GeoDataFrame


class Assessment:
    """How well a model agrees with samples that it did not learn from."""

    def __init__(self, record: schema.Assessment, scored: ScoredSamples) -> None:
        self._record, self._scored = record, scored

    @property
    def overall_accuracy(self) -> float:
        """The share of the tested samples that were given their own class."""
        return self._record["overall_accuracy"]

    @property
    def overall_interval(self) -> tuple[float | None, float | None]:
        """Its 95% interval, for which whole polygons and clusters are resampled."""
        estimate = views.headline(self._record).estimate
        return estimate.low, estimate.high

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa."""
        return views.kappa(self._record)

    @property
    def classes(self) -> list[str]:
        """The names of the classes, in the order of the matrix."""
        return self._scored.legend.names

    @property
    def matrix(self) -> NDArray[np.int64]:
        """The confusion matrix. Rows are the map, and columns the reference."""
        return np.array(self._record["matrix"], np.int64)

    @property
    def users_accuracy(self) -> dict[str, float | None]:
        """Precision by class name, or None for a class that was never predicted."""
        return dict(zip(self.classes, self._record["users_accuracy"], strict=True))

    @property
    def producers_accuracy(self) -> dict[str, float | None]:
        """Recall by class name, or None for a class without tested samples."""
        return dict(zip(self.classes, self._record["producers_accuracy"], strict=True))

    @property
    def basis(self) -> str:
        """What the figures were measured on, in words."""
        return self._record["basis"]

    @property
    def notes(self) -> list[str]:
        """What a reader must know besides, such as classes that could not be tested."""
        return list(self._record["notes"])

    @property
    def samples(self) -> GeoDataFrame:
        """A point for each tested sample, with its own class and the one predicted without it."""
        return as_frame(self._scored)

    def to_dict(self) -> schema.Assessment:
        """Copy everything, under the keys of an ASSESSMENT file."""
        return copy.deepcopy(self._record)

    def save(self, path: FilePath) -> None:
        """Write the report (.html), or the assessment that the docks open (.json)."""
        target = Path(path).expanduser().absolute()
        if target.suffix.lower() == ".html":
            name, text = "REPORT", self._report()
        elif target.suffix.lower() == ".json":
            name, text = "ASSESSMENT", json.dumps(self._record, ensure_ascii=False, allow_nan=False)
        else:
            raise LandweaveError(f"“{target.name}” must end in .html or .json: rename it.")
        write_whole(name, target, lambda draft: draft.write_text(text, encoding="utf-8"))

    def __repr__(self) -> str:
        return f"<{views.headline(self._record).text}>"

    def _repr_html_(self) -> str:
        """Show the report in a frame, which runs no script and keeps its styles to itself."""
        return (
            '<iframe sandbox="" title="Landweave assessment" width="100%" height="640" '
            f'style="border: 0; background: white" srcdoc="{html.escape(self._report())}"></iframe>'
        )

    def _report(self) -> str:
        from ..assess.report import render_report

        return render_report(self._record, None)
