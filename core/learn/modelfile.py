"""The `.lwmodel` file: a ZIP of JSON and arrays. Opening one never runs code."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import asdict, fields
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from shapely.errors import ShapelyError

from ..catalogue import Layer
from ..catalogue.learners import LEARNERS
from ..catalogue.mapping import MAX_RADIUS
from ..errors import LandweaveError
from ..features.bands import Band
from ..features.profiles import Attributes, Morphology
from ..features.radar import Decibels, Difference
from ..features.recipe import Features, Recipe
from ..features.season import Season
from ..features.spatial import Deviation, Mean, Texture
from ..features.spectral import Components, Index
from ..features.stack import Block
from ..features.terrain import Terrain
from ..features.wavelets import Wavelets
from ..legends.legend import MAX_CLASSES, MAX_CODE, Legend
from .bins import CELLS
from .details import Details
from .drift import STEPS
from .kernel import BINS
from .model import Model
from .predictor import require, require_floats
from .stored import KINDS

FORMAT = 3
"""Format 2 adds the models of the other methods, and more of what a band is. Format 3 adds the
kernel regression's discounts."""
MAX_BYTES = 2**30
_MAX_HALO = 256
# These names are part of the format.
_RECIPES: dict[str, type] = {
    "index": Index,
    "components": Components,
    "mean": Mean,
    "texture": Texture,
    "terrain": Terrain,
    "morphology": Morphology,
    "attributes": Attributes,
    "wavelets": Wavelets,
    "deviation": Deviation,
    "decibels": Decibels,
    "difference": Difference,
    "season": Season,
}
_OPTIONAL = ("setup", "offsets", "regions", "applicability", "profile", "details")
_BAND_TYPES = get_type_hints(Band)
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, OSError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, ShapelyError),
)


def save_model(model: Model, path: Path) -> None:
    manifest = {
        "format": FORMAT,
        "about": model.about,
        "classes": model.legend.to_json(),
        "bands": [asdict(band) for band in model.bands],
        "pixel_metres": model.metres,
        "features": model.features.names,
        "recipes": model.features.recipes,
        "bins": model.bins,
        "predictor": model.predictor,
        "smoothing": model.radius,
        "calibration": model.calibration,
        **{name: getattr(model, name) for name in _OPTIONAL},
    }
    write_model(manifest, path)


def write_model(manifest: dict[str, Any], path: Path) -> None:
    kinds = {part: kind for kind, part in _kinds().items()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:

        def encode(value: Any) -> dict[str, Any]:
            if not isinstance(value, np.ndarray):
                own = {field.name: getattr(value, field.name) for field in fields(value)}
                return {"kind": kinds[type(value)], **own}
            name = f"{len(archive.namelist())}.npy"
            with archive.open(name, "w") as member:
                np.save(member, value, allow_pickle=False)
            return {"kind": "array", "file": name}

        text = json.dumps(manifest, default=encode, indent=1, ensure_ascii=False)
        archive.writestr(zipfile.ZipInfo("model.json"), text, zipfile.ZIP_DEFLATED)


def load_model(file: Layer) -> Model:
    return read_model(file, "images", FORMAT, _assemble)


def read_model[M](file: Layer, use: str, latest: int, assemble: Callable[[dict[str, Any]], M]) -> M:
    """`use` is "images" or "photos". `assemble` raises ValueError on a model that is not sound."""
    if not Path(file.source).is_file():
        raise LandweaveError(f"The model “{file.name}” was not found: check its path.")
    try:
        with zipfile.ZipFile(file.source) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise LandweaveError(
                    f"The model “{file.name}” unpacks to more than 1 GB: train a smaller one."
                )
            text = archive.read("model.json")
            head = json.loads(text)
            if head.get("for", "images") != use:
                raise LandweaveError(
                    f"The model “{file.name}” was not trained on {use}: choose one that was."
                )
            if head["format"] > latest:
                raise LandweaveError(
                    f"The model “{file.name}” comes from a later Landweave: update the plugin."
                )
            return assemble(json.loads(text, object_hook=lambda part: _decode(part, archive)))
    except _DAMAGE:
        raise LandweaveError(
            f"“{file.name}” is damaged or is not a Landweave model: copy it again, or train anew."
        ) from None


def _decode(part: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    kind = part.pop("kind", None)
    if kind == "array":
        with archive.open(part["file"]) as member:
            return np.ascontiguousarray(np.lib.format.read_array(member, allow_pickle=False))
    if kind is None:
        return part
    return _kinds()[kind](**{k: tuple(v) if isinstance(v, list) else v for k, v in part.items()})


def _kinds() -> dict[str, type]:
    """List what a file may hold. A learner's predictor is known once its module is loaded."""
    for module in ("ensemble", *(spec.fit.partition(".")[0] for spec in LEARNERS.values())):
        import_module(f".{module}", __package__)
    return _RECIPES | KINDS


def _assemble(manifest: dict[str, Any]) -> Model:
    model = Model(
        Legend.from_json(manifest["classes"]),
        Features(tuple(manifest["features"]), tuple(manifest["recipes"])),
        manifest["bins"],
        manifest["predictor"],
        manifest["smoothing"],
        manifest["calibration"],
        dict(manifest["about"]),
        float(manifest["pixel_metres"]),
        tuple(Band(**band) for band in manifest["bands"]),
        *map(manifest.get, _OPTIONAL),
    )
    _check(model)
    return model


def _is_sound(band: Band) -> bool:
    if band.series:
        date.fromisoformat(f"{band.date}-01"[:10])
    return all(isinstance(getattr(band, name), kind) for name, kind in _BAND_TYPES.items())


def _check(model: Model) -> None:
    """The kernels trust their arrays, so nothing inconsistent may reach them."""
    count = len(model.features.names)
    codes = model.legend.codes
    bins = model.bins
    if not (
        2 <= len(codes) <= MAX_CLASSES
        and (np.diff(codes) > 0).all()
        and abs(codes).max() <= MAX_CODE
        and isinstance(model.radius, int)
        and 0 <= model.radius <= MAX_RADIUS
        and 0 < model.metres < np.inf
        and all(isinstance(recipe, Recipe) for recipe in model.features.recipes)
        and all(map(_is_sound, model.bands))
        and model.features.halo <= _MAX_HALO
        and (bins.scales.shape, bins.scales.dtype.name) == ((count, 2), "float32")
        and (bins.tables.shape, bins.tables.dtype.name) == ((count, CELLS), "uint8")
        and bins.tables.max() < BINS
        and np.isfinite(model.calibration.confidence(np.array([0.5]))).all()
    ):
        raise ValueError("the model is not consistent")
    model.predictor.check(count, len(codes))
    if model.offsets is not None:
        require_floats(model.offsets, len(codes))
    if model.regions is not None:
        model.regions.check(count, len(codes), model.predictor.halo)
    if model.applicability is not None:
        model.applicability.check(count)
    if model.details is not None:
        require(isinstance(model.details, Details) and model.radius)
        model.details.check(count, len(codes))
    require(model.profile is None or model.profile.shape == (len(model.bands), STEPS))
    ones = np.ones((3, 3), np.float32)
    layers = [band.label for band in model.bands]
    if model.setup is not None:
        model.setup.check()
        layers = list(model.setup.layers)
    trial = Block(dict.fromkeys(layers, ones), np.ones((2, 3)), ones > 0)
    if sorted(position for position, _ in model.features.compute(trial)) != list(range(count)):
        raise ValueError("the recipes do not give the features")
