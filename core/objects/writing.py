"""Cut an image into objects, and write their numbers."""

from pathlib import Path

from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..feedback import Feedback
from ..raster.region import Region
from ..raster.writer import Bands
from ..text import plural
from ..work.tiles import write_tiles
from ..work.workspace import Workspace
from .colours import Colours
from .merging import Criterion
from .scale import try_out
from .segmentation import Segmentation

_MOST_OBJECTS = 2**31 - 2


def write_segments(
    workspace: Workspace,
    criterion: Criterion,
    colours: Colours,
    pixel_sample: PixelSample,
    region: Region,
    path: Path,
    feedback: Feedback,
    voters: float | None = None,
) -> tuple[int, float]:
    """Write the objects, and give their number and scale. A scale of 0 is chosen here.

    `voters` is the size of coarser pixels that will vote in the objects.
    """
    scale = criterion.scale
    trial = try_out(
        colours, pixel_sample, criterion, voters, workspace.threads, feedback.stage(0, 0.05)
    )
    criterion = criterion._replace(scale=trial.scale)
    folder = workspace.scratch()
    objects = Segmentation.run(
        colours,
        region,
        criterion,
        trial.reach,
        folder,
        workspace.workers,
        feedback.stage(0.05, 0.9),
    )
    if not 0 < objects.count <= _MOST_OBJECTS:
        raise LandweaveError(
            f"“{colours.stack.bands[0].file}” gives {objects.count:,} objects here: change EXTENT, "
            "MASK or SCALE."
        )
    outputs = {
        "OUTPUT": (path, Bands(["segment"], tags={"SCALE": f"{trial.scale:g}"}, numbered=True))
    }
    write_tiles(
        region,
        outputs,
        lambda window: {"OUTPUT": objects.read(window)},
        40,
        workspace.workers,
        feedback.stage(0.9, 1),
    )
    feedback.info(
        f"The {'given' if scale else 'chosen'} scale of {trial.scale:g} gives "
        f"{plural(objects.count, 'object')}."
    )
    return objects.count, trial.scale
