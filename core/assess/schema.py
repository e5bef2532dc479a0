"""The keys of an assessment, as it is stored. Standard library only, so that the docks share it.

A value typed `Values` is a NumPy array while the engine builds it, and a list once it is stored.
"""

from __future__ import annotations

from typing import Any, Literal, TypedDict

Values = Any
HoldsFor = Literal["map", "samples"]
Record = dict[str, Any]
"""What one method adds, and only its own part of the report reads."""


class _Mapped(TypedDict, total=False):
    mapped_ha: float
    """What the map itself shows, beside the estimate for a zone or of change."""


class Bounded(_Mapped):
    """An estimate with its standard error and its 95% interval."""

    value: float
    se: float
    low: float
    high: float


class _OfMatrix(TypedDict, total=False):
    matrix: Values
    average_accuracy: float
    kappa: float
    quantity_disagreement: float
    allocation_disagreement: float
    f1: Values
    iou: Values
    users_kappa: Values
    producers_kappa: Values


class Weighted(_OfMatrix, total=False):
    """Estimates for an area. Their matrix holds shares of it."""

    overall_accuracy: Bounded
    users_accuracy: list[Bounded]
    producers_accuracy: list[Bounded]
    area_ha: list[Bounded]
    design: str
    method: str
    share: float
    """Of the map, if the estimates are for a part of it."""


class Pair(TypedDict, total=False):
    """Two maps, and how much more often the first is right on the same samples."""

    first: str
    second: str
    agreement: float | None
    only_first_right: int
    only_second_right: int
    difference: float
    low: float
    high: float
    p_value: float


class Comparison(TypedDict):
    maps: list[Assessment]
    pairs: list[Pair]


class Balance(TypedDict):
    """The hectares that a class lost and gained, and its gain less its loss."""

    name: str
    loss: Bounded
    gain: Bounded
    net: Bounded


class Change(TypedDict):
    all: Bounded
    """The hectares whose class changed."""
    classes: list[Balance]


class Zone(TypedDict, total=False):
    """Estimates for the part of the map that lies in one zone."""

    name: str
    total_ha: float
    points: int
    too_few: bool
    area_ha: list[Bounded]
    change: Change


class Located(TypedDict):
    """The samples' places, for the docks."""

    crs: str
    layer: dict[str, str | None]
    id: Values
    x: Values
    y: Values
    map: Values
    reference: Values


class Assessment(_OfMatrix, total=False):
    """Any part of one is also an Assessment, so that parts can be joined with `|`."""

    format: int
    title: str
    heading: str
    author: str
    credit: str
    sources: list[Record]
    basis: str
    holds_for: HoldsFor
    measure: Literal["agreement", "model"]
    """Set where the reference is no truth, or where a model is assessed and there is no map."""
    classes: list[Record]
    axes: dict[str, str]
    count: int
    overall_accuracy: float
    users_accuracy: Values
    producers_accuracy: Values
    overall_interval: Values
    users_interval: Values
    producers_interval: Values
    weighted: Weighted
    weighted_part: Weighted
    unsampled: list[int]
    untested: list[int]
    """The codes of classes that cross-validation could not test."""
    lost: list[int]
    """The codes of trained classes that the map does not show."""
    dropped: dict[str, int]
    training_dropped: dict[str, int]
    notes: list[str]
    samples: Located
    mapped_pixels: list[int] | None
    mapped_area_ha: list[float]
    nodata_pixels: int
    comparison: Comparison
    sections: list[Record]
    zones: list[Zone]
    change: Change
    unsure: Record
    interpreters: Record

    model: Record
    importance: list[Record]
    importance_of: str
    learners: list[Record]
    offsets: Record
    regions: list[Record]
    calibration: Record
    suspects: Record
    photos: Record
    photo_fields: str
    uncorrected: Assessment

    algorithm: str
    created: str
    settings: dict[str, str]
    versions: dict[str, str]
