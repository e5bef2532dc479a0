"""What a model of two sensors stores, to make its objects and coarse layers again."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...features.recipe import Recipe
from ...learn.predictor import require
from ...learn.stored import stored


@stored("two levels")
@dataclass(frozen=True)
class TwoLevelSetup:
    scale: float
    shape: float
    compactness: float
    align: bool
    soft_vote: bool
    recipes: Sequence[Recipe]
    """From each sensor's bands to its components and its wavelet energies."""
    spectral: Sequence[Sequence[str]]
    """For each sensor, the names of its bands or components."""
    energies: Sequence[Sequence[str]]

    @property
    def layers(self) -> Sequence[str]:
        return [name for names in (*self.spectral, *self.energies) for name in names]

    def check(self) -> None:
        require(self.scale > 0 and 0 <= self.shape <= 0.9 and 0 <= self.compactness <= 1)
        require(len(self.spectral) == len(self.energies) == 2)
        require(all(isinstance(recipe, Recipe) and recipe.halo < 9 for recipe in self.recipes))
