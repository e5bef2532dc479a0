"""Geotagged photos: where they were taken, and what land cover they show."""

from importlib.util import find_spec

from ...errors import LandweaveError

_NEEDED = ("torch", "timm", "open_clip", "tokenizers", "PIL", "platformdirs", "dateutil")

if not all(map(find_spec, _NEEDED)):
    raise LandweaveError(
        "Photos need PyTorch, which this engine lacks. Run “Set up the engine” with “Add PyTorch” "
        "ticked, or: qgis_process run landweave:setup --PHOTOS=true"
    )
