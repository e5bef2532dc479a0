"""Find the scenes in files, folders and archives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..catalogue import Layer
from ..catalogue.values import holds_scenes
from ..errors import LandweaveError
from ..feedback import Feedback
from ..raster.source import Raster
from .plain import plain_scenes
from .products import DAMAGE, METADATA, Package
from .scene import Scene

MAX_FILES = 5000
_RASTERS = (".tif", ".tiff", ".jp2", ".img", ".vrt")


def find_scenes(
    given: Sequence[Layer],
    masks: Sequence[Layer],
    roles: str | None,
    open_raster: Callable[[Layer], Raster],
    feedback: Feedback,
) -> list[Scene]:
    """What cannot be read is named, and costs no other scene."""
    products: dict[str, Scene] = {}  # by name, as an archive often lies beside its unpacked copy
    rasters = []
    for count, item in enumerate(item for layer in given for item in _walk(layer)):
        if count == MAX_FILES:
            raise LandweaveError(f"There are over {MAX_FILES:,} scenes: choose a smaller folder.")
        try:
            if isinstance(item, Layer):
                rasters.append(open_raster(item))
            elif not (scenes := list(Package.open(item).scenes())):
                raise LandweaveError("it holds no Sentinel-2 or Landsat product")
            else:
                products = {scene.name: scene for scene in scenes} | products
        except (LandweaveError, *DAMAGE) as error:
            cause = error if isinstance(error, LandweaveError) else "it is damaged or incomplete"
            feedback.warn(f"“{item.name}” is left out: {str(cause).rstrip('.')}.")
    if products and rasters:
        names = ", ".join(raster.name for raster in rasters[:5])
        feedback.warn(
            f"{len(rasters)} plain rasters are left out, as their scale may differ from the "
            f"products': {names}."
        )
    if products:
        return sorted(products.values(), key=lambda scene: scene.name)
    return plain_scenes(rasters, list(map(open_raster, masks)), roles, feedback)


def _walk(layer: Layer) -> Iterator[Layer | Path]:
    """Plain rasters as layers, and products as paths."""
    path = Path(layer.path)
    if not holds_scenes(layer.path):
        yield path.absolute().parent if METADATA.search(path.name) else layer
    elif not path.is_dir() or any(path.glob("MTD_MSIL*.xml")):
        yield path.absolute()
    else:
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
        unpacked = tuple(e.name[: -len("_MTL.txt")] for e in entries if METADATA.search(e.name))
        if unpacked:
            yield path.absolute()
        for entry in entries:
            raster = entry.suffix.lower() in _RASTERS and not entry.name.startswith(unpacked)
            if raster or holds_scenes(str(entry)):
                yield from _walk(Layer(str(entry), entry.name))
