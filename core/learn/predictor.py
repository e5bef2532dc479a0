"""What every trained learner is."""

from typing import Protocol

from ..arrays import Bytes, Floats


class Predictor(Protocol):
    """A dataclass of arrays and numbers, so that the model file can hold it."""

    def probabilities(self, bins: Bytes) -> Floats:
        """Of shape (classes, pixels), for bins of shape (features, pixels)."""

    def check(self, features: int, classes: int) -> None:
        """Raise ValueError unless it is safe to run on that many features and classes."""
