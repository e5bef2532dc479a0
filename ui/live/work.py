"""What the dock keeps in the QGIS project, and where it puts its files."""

from __future__ import annotations

import itertools
import json
import re
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QStandardPaths

from ...algorithms.language import tr
from ...algorithms.layers import file_of
from ...core.errors import LandweaveError

IMAGES_PAGE, LABEL_PAGE, MAP_PAGE = range(3)
_ENTRY = "landweave", "live"
MADE_HERE = "landweave/live"
"""A property of the layers whose files the dock made."""


@dataclass
class Work:
    """Layers are kept by their ids, so that they follow a project that is moved."""

    images: list[str] = field(default_factory=list)
    dem: str = ""
    bands: str = ""
    samples: str = ""
    class_field: str = "class"
    name_field: str = "class_name"
    corrections: str = ""
    map: str = ""
    check: str = ""
    outdated: bool = False
    """Whether samples or images have changed since the map was made."""
    uncorrected: bool = False
    """Whether corrections have."""
    checked: bool = False
    """Whether the stored check is of the map as it is."""
    report: str = ""
    """The name of that check's report."""
    page: int = IMAGES_PAGE
    opacity: int = 70
    is_open: bool = False
    begun: bool = False
    """Until it has images, it is not stored, so a look at the dock leaves a project unchanged."""

    @classmethod
    def load(cls) -> Work:
        stored = json.loads(QgsProject.instance().readEntry(*_ENTRY, "{}")[0])
        return cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})

    def save(self) -> None:
        self.begun = self.begun or bool(self.images)
        if self.begun and self != Work.load():
            QgsProject.instance().writeEntry(*_ENTRY, json.dumps(asdict(self)))

    def inputs(self) -> dict[str, Any]:
        """The images, as the parameters of an algorithm."""
        images = list(map(find, self.images))
        given = {"IMAGES": images, "DEM": find(self.dem), "BANDS": self.bands}
        return {name: value for name, value in given.items() if value}

    def folder(self) -> Path:
        """Find the folder of the dock's layers, or else make a new one."""
        for own in map(find, (self.map, self.samples, self.corrections, self.check)):
            if own and own.customProperty(MADE_HERE) and (file := file_of(own)):
                return file.parent
        first = find(self.images[0]) if self.images else None
        name = re.sub(r"[^\w-]+", " ", first.name() if first else "").strip()[:40]
        folder = free_path(home() / f"{name} map".strip())
        make_folder(folder)
        return folder


def find(layer_id: str) -> Any:
    return QgsProject.instance().mapLayer(layer_id)


def home() -> Path:
    """The project's folder, or one among the user's documents while it has none."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(QgsProject.instance().homePath() or Path(documents, "Landweave"))


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LandweaveError(
            tr("“{0}” cannot be made ({1}): save the project in a folder of your own.").format(
                folder, error.strerror
            )
        ) from None


def free_path(path: Path) -> Path:
    """The path, with a number if that is needed to replace nothing."""
    numbered = (path.with_name(f"{path.stem} {n}{path.suffix}") for n in itertools.count(2))
    return next(one for one in itertools.chain([path], numbered) if not one.exists())


def add_layer(new: Any, *, under: Any = None, visible: bool = True, expanded: bool = False) -> Any:
    """Put one of the dock's layers on top of the project's, or just under another."""
    project = QgsProject.instance()
    new.setCustomProperty(MADE_HERE, True)
    project.addMapLayer(new, False)
    above = project.layerTreeRoot().findLayer(under) if under else None
    group = above.parent() if above is not None else project.layerTreeRoot()
    node = group.insertLayer(group.children().index(above) + 1 if above is not None else 0, new)
    node.setItemVisibilityChecked(visible)
    node.setExpanded(expanded)
    return new


def remove_layer(old: Any) -> None:
    if old:
        QgsProject.instance().removeMapLayer(old)


def show_layer(shown: Any, visible: bool) -> None:
    node = QgsProject.instance().layerTreeRoot().findLayer(shown) if shown else None
    if node is not None:
        node.setItemVisibilityChecked(visible)
