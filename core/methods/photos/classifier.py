"""A trained photo model, and its file."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array, Floats
from ...catalogue import Layer
from ...learn.calibration import Calibration
from ...learn.modelfile import read_model, write_model
from ...learn.networks import forward
from ...learn.predictor import require, require_floats
from ...legends.legend import MAX_CLASSES, MAX_CODE, Legend
from .applicability import Prototypes

FORMAT = 2
"""Format 1 had no prototypes, and its classes were numbered from 1."""

type Layers = Sequence[tuple[Floats, Floats]]
"""The weights and biases of dense layers, with ReLU between them."""


@dataclass(frozen=True)
class Tuned:
    """A whole timm network."""

    architecture: str
    side: int
    mean: Sequence[float]
    deviation: Sequence[float]
    weights: Mapping[str, Array]

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(f"{self.side} {[*self.mean, *self.deviation]}".encode())
        for array in self.weights.values():
            digest.update(array.tobytes())
        return digest.hexdigest()[:32]


@dataclass(frozen=True)
class Classifier:
    """A probe only names its backbone. A fine-tuned model holds its own, as `tuned`."""

    legend: Legend
    backbone: str
    fingerprint: str
    layers: Layers
    calibration: Calibration
    tuned: Tuned | None = None
    prototypes: Prototypes | None = None
    shortcuts: bool = False
    """Those of a probe's backbone, which must run as it did in training."""

    def label(self, vectors: Floats) -> tuple[Array, Floats]:
        """Give positions in the legend, and the chance that each is right."""
        probabilities = predict_proba(self.layers, vectors)
        return probabilities.argmax(axis=0), self.calibration.confidence(probabilities.max(axis=0))

    def save(self, path: Path) -> None:
        manifest = vars(self) | {
            "format": FORMAT,
            "for": "photos",
            "classes": self.legend.to_json(),
            "tuned": self.tuned and vars(self.tuned),
            "prototypes": self.prototypes and vars(self.prototypes),
        }
        del manifest["legend"]
        write_model(manifest, path)

    @classmethod
    def load(cls, file: Layer) -> Classifier:
        return read_model(file, "photos", FORMAT, cls._assemble)

    @classmethod
    def _assemble(cls, manifest: dict[str, Any]) -> Classifier:
        model = cls(
            Legend.from_json(manifest["classes"]),
            str(manifest["backbone"]),
            str(manifest["fingerprint"]),
            [(weights, biases) for weights, biases in manifest["layers"]],
            manifest["calibration"],
            manifest["tuned"] and Tuned(**manifest["tuned"]),
            Prototypes(**manifest["prototypes"]) if manifest.get("prototypes") else None,
            bool(manifest.get("shortcuts")),
        )
        require(2 <= len(model.legend) <= MAX_CLASSES)
        require(
            (np.diff(model.legend.codes) > 0).all() and abs(model.legend.codes).max() <= MAX_CODE
        )
        # A name, never a path: one on a network share would make Windows call its server.
        require(not re.search(r"^/|//|[\\:]", model.backbone))
        require(not model.tuned or 16 <= model.tuned.side <= 2048)
        inputs = width = model.layers[0][0].shape[1]
        for weights, biases in model.layers:
            require_floats(weights, len(biases), width)
            require_floats(biases, width := len(biases))
        require(width == len(model.legend))
        if model.prototypes:
            model.prototypes.check(inputs, width)
        require(np.isfinite(model.label(np.zeros((1, inputs), np.float32))[1]).all())
        return model


def predict_proba(layers: Layers, vectors: Floats) -> Floats:
    """Give probabilities of shape (classes, photos), from a row for each photo."""
    return forward(layers, vectors.T)
