"""What the dock and the engine say to each other. Each message is one line: `{kind: value}`.

The dock states facts. A newer one replaces an older one, even if that is being worked on:

- `images`: IMAGES, DEM and BANDS, as `mapregion` takes them. Other images need a new process.
- `samples`: a `SamplesFact`.
- `view`: a `View`, or null while no map is wanted.

It also sends `ask`, a `Question`, to which the engine says `answer` or `refusal`, each with the
question's `id` and a `value`. Unasked, the engine says:

- `opened`: the `crs`, `transform` and `shape` of the images' grid, and a `summary`.
- `frame`: a `Frame`.
- `changes`: after each label, the share of the map that the last few labels changed.
- `problem`: why these samples give no map. `error`: why the process ends.
- `info`, `warn`, `progress` and `scratch`, as for a job.
"""

from collections.abc import Callable
from typing import Any, TypedDict

type Say = Callable[[str, object], None]


class SamplesFact(TypedDict):
    revision: int
    inputs: dict[str, Any] | None
    """SAMPLES and CLASS_FIELD, or None while nothing is labelled."""


class View(TypedDict):
    number: int
    crs: str
    """Empty in a project that has none."""
    bounds: list[float]
    """West, south, east, north."""
    shape: list[int]
    """Of the canvas, in screen pixels."""


class Question(TypedDict):
    id: int
    question: str
    about: dict[str, Any]


class Frame(TypedDict):
    revision: int
    view: int
    final: bool
    """Whether it is whole, and from the full model and not from a draft."""
    step: int
    """The image's pixels along the side of one of its own. Above 1, the map is approximate."""
    on_nodata: int
    """How many labels teach nothing, as the images have no data there."""
    crs: str
    transform: list[float]
    shape: list[int]
    classes: list[dict[str, Any]]
    labels: str
    """Positions in `classes`, with 255 for none. A byte for each pixel, deflated, in base64."""
    margins: str
    """Likewise, the lead of the likeliest class over the next, from 0 to 254."""
