"""The dense network and the patch CNN. However they are trained, NumPy alone predicts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Array, Bytes, Floats
from ..catalogue.learners import LEARNERS
from ..errors import LandweaveError
from .forests import Options
from .kernel import BINS
from .predictor import TrainingSet, look_up, require, require_floats
from .stored import stored

CNN_REACH = LEARNERS["CNN"].halo
_CHUNK = 8192
_BATCH = 64


@stored("network")
@dataclass(frozen=True)
class Network:
    """Convolutions with ReLU between them. A dense layer is one of size 1."""

    levels: Floats
    weights: Sequence[Floats]
    """Each of shape (size, size, outputs, inputs)."""
    biases: Sequence[Floats]

    @classmethod
    def export(
        cls, levels: Floats, weights: list[Array], biases: list[Array], training: TrainingSet
    ) -> Network:
        """The last layer gets an output for every class, which is never chosen if it was absent."""
        last = np.zeros((1, 1, training.classes, weights[-1].shape[-1]))
        bias = np.full(training.classes, -1000.0)
        last[:, :, training.present], bias[training.present] = weights[-1], biases[-1]
        weights, biases = (
            [np.ascontiguousarray(array, np.float32) for array in arrays]
            for arrays in ([*weights[:-1], last], [*biases[:-1], bias])
        )
        return cls(levels, weights, biases)

    @property
    def halo(self) -> int:
        return sum(len(weights) // 2 for weights in self.weights)

    def check(self, features: int, classes: int) -> None:
        require_floats(self.levels, features, BINS)
        inputs = features
        for weights, bias in zip(self.weights, self.biases, strict=True):
            require(len(weights) in (1, 3))
            require_floats(weights, len(weights), len(weights), len(bias), inputs)
            require_floats(bias, inputs := len(bias))
        require(self.weights and inputs == classes and self.halo <= CNN_REACH)

    def predict_proba(self, bins: Bytes) -> Floats:
        """Rows are laid end to end, so that a neighbour is a fixed step along."""
        flat = bins.reshape(len(bins), -1)
        width = bins.shape[-1]
        rim = 2 * self.halo
        span = rim * (width + 1)
        out = np.zeros((len(self.biases[-1]), flat.shape[1]), np.float32)
        for first in range(0, flat.shape[1] - span, _CHUNK):
            values = look_up(self.levels, flat[:, first : first + _CHUNK + span])
            shares = forward(zip(self.weights, self.biases, strict=True), values, width)
            out[:, first : first + shares.shape[1]] = shares
        out = out.reshape(len(out), *bins.shape[1:])
        return out[..., :-rim, :-rim] if rim else out


def forward(layers: Iterable[tuple[Floats, Floats]], values: Floats, width: int = 0) -> Floats:
    """Turn values of shape (features, samples) into probabilities of shape (classes, samples).

    A layer is its weights and bias. Convolutions take the samples as rows of `width` pixels.
    """
    for depth, (weights, bias) in enumerate(layers):
        inputs = np.maximum(values, 0, out=values) if depth else values
        kernel = weights[None, None] if weights.ndim == 2 else weights
        length = inputs.shape[1] - (len(kernel) - 1) * (width + 1)
        values = np.repeat(bias[:, None], length, axis=1)
        for down, across in product(range(len(kernel)), repeat=2):
            values += kernel[down, across] @ inputs[:, down * width + across :][:, :length]
    values = np.exp((values - values.max(axis=0)).clip(-50))
    return values / values.sum(axis=0)


def fit_dense(training: TrainingSet, options: Options) -> Network:
    from .perceptron import fit_perceptron

    levels, settings = training.levels(), {"batch_size": _BATCH, **options}
    rows = look_up(levels, training.bins).T
    weights, biases = fit_perceptron(rows, training.compact, settings, training.seed)
    return Network.export(levels, [own.T[None, None] for own in weights], biases, training)


def fit_convolutional(training: TrainingSet, options: Options) -> Network:
    """A 1 by 1 layer, two of 3 by 3, and the classes. Patches are turned and mirrored at random."""
    try:
        import torch
        from torch.nn import functional
    except ImportError:
        raise LandweaveError(
            "Training the CNN needs PyTorch: run “Set up the engine” with “Add PyTorch” ticked, "
            "or: qgis_process run landweave:setup --PHOTOS=true"
        ) from None

    torch.set_num_threads(1)
    # All chance comes from here, because torch's own generator is shared between threads.
    rng = np.random.default_rng(training.seed)
    levels = training.levels()
    width = options["channels"]
    shapes = [
        (width, len(levels), 1, 1),
        *[(width, width, 3, 3)] * CNN_REACH,
        (len(training.present), width, 1, 1),
    ]
    weights = [
        torch.tensor(
            rng.normal(0, np.sqrt(2 / np.prod(s[1:])), s), dtype=torch.float32, requires_grad=True
        )
        for s in shapes
    ]
    biases = [torch.zeros(shape[0], requires_grad=True) for shape in shapes]
    optimiser = torch.optim.AdamW([*weights, *biases], weight_decay=options["weight_decay"])
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, options["lr"], total_steps=options["steps"]
    )
    labels = torch.from_numpy(training.compact)
    for _ in range(options["steps"]):
        batch = rng.integers(len(labels), size=_BATCH)
        patches = np.rot90(training.bins[:, batch], rng.integers(4), (2, 3))[
            ..., :: rng.choice([1, -1])
        ]
        values = torch.from_numpy(look_up(levels, patches)).transpose(0, 1)
        for depth, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            kept = (rng.random((_BATCH, weight.shape[1], 1, 1)) >= options["dropout"]) / (
                1 - options["dropout"]
            )
            inputs = values.relu() * torch.from_numpy(kept.astype(np.float32)) if depth else values
            values = functional.conv2d(inputs, weight, bias)
        optimiser.zero_grad()
        functional.cross_entropy(values[:, :, 0, 0], labels[batch]).backward()
        optimiser.step()
        schedule.step()
    arrays = [weight.detach().numpy().transpose(2, 3, 0, 1) for weight in weights]
    return Network.export(levels, arrays, [bias.detach().numpy() for bias in biases], training)
