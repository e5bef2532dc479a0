"""What a land-use model stores, to describe the parcels of another city or year."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...arrays import Floats
from ...catalogue.parcels import MAX_POINTS, RECIPES
from ...learn.predictor import require, require_floats
from ...learn.stored import stored
from .contents import LabelledForms
from .kinds import KindVote


@stored("parcels")
@dataclass(frozen=True)
class ParcelSetup:
    recipe: str
    points: int
    """In each parcel."""
    seed: int
    grey_ranges: Floats
    """For the texture of each band."""
    layers: Sequence[str]
    wider: Sequence[tuple[int, int, str]]
    """Each class's code, with the code and name of its class on the legend's first level."""
    kinds: KindVote | None = None
    forms: LabelledForms | None = None

    def check(self) -> None:
        require(self.recipe in RECIPES and isinstance(self.seed, int) and self.seed >= 0)
        require(isinstance(self.points, int) and 0 < self.points <= MAX_POINTS)
        require(all(list(map(type, row)) == [int, int, str] for row in self.wider))
        require_floats(self.grey_ranges, len(self.grey_ranges), 2)
        if self.kinds and self.forms:
            self.kinds.check(len(self.kinds.chances))
            self.forms.check(len(self.kinds.chances))
        else:
            require(self.kinds is None and self.forms is None)
