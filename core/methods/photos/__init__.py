"""Verification with photos: where they were taken, and what land cover they show.

The recipes are in `method`, and `jobs.photo_verifying` takes the paper's steps in order:

- Photos and their positions: `finding`, `geotags` and `table`; by year and area: `filters`
- A fine-tuned network: `finetuning`. Beyond the paper: `probe`, and `matching` with no training
- The confident photos as the reference: `method`; one for each spot: `sightings`
- The map in the photos' classes: `maps`
- The grid of photo count, heterogeneity and agreement: `cells`
"""

from importlib.util import find_spec

from ...errors import LandweaveError

_NEEDED = ("torch", "timm", "open_clip", "tokenizers", "PIL", "platformdirs", "dateutil")

if not all(map(find_spec, _NEEDED)):
    raise LandweaveError(
        "Photos need PyTorch, which this engine lacks. Run “Set up the engine” with “Add PyTorch” "
        "ticked, or: qgis_process run landweave:setup --PHOTOS=true"
    )
