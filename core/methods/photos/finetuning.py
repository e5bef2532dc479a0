"""Train every layer of a timm network, with max pooling and two dense layers on top."""

from __future__ import annotations

import time
from collections.abc import Sequence
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from ...arrays import Floats
from ...errors import LandweaveError
from ...feedback import Feedback, duration
from ...parallel import thread_map
from ...process import borrow
from .classifier import Layers, Tuned, predict_proba
from .device import DEVICE, GPU, computing
from .embedding import encode
from .examples import PhotoSet
from .hub import Backbone
from .images import pixels
from .networks import arrays_of, tunable_encoder
from .photo import Photo

_BATCH, _PATIENCE, _HIDDEN = 32, 2, 256
_PIECE = 8 if GPU else 4  # photos whose activations one thread holds
_WARM_UP_STEPS = 300


class FineTuning:
    """Batch normalisation keeps its published statistics, which a few photos could not replace.

    So a batch's gradient is the sum over its pieces, and the same for any number of threads.
    """

    def __init__(self, backbone: Backbone, threads: int, seed: int, feedback: Feedback) -> None:
        self._encoder, self._architecture = tunable_encoder(backbone)
        self._threads = 1 if GPU else min(threads, _BATCH // _PIECE)
        self._feedback = feedback
        self._quiet = Feedback(cancelled=feedback.cancelled)
        self._random = np.random.default_rng(seed)
        borrow(torch.random.fork_rng())
        torch.manual_seed(seed)

    def vectors(self, photos: Sequence[Photo]) -> Floats:
        """Embed photos with the network as it is now."""
        pieces = list(batched(photos, _PIECE))
        batches = thread_map(
            lambda piece: encode(piece, self._encoder), pieces, self._threads, self._quiet
        )
        known = {stamp: vector for piece in batches for stamp, vector in piece.items()}
        if lost := [photo.name for photo in photos if photo.stamp not in known]:
            raise _vanished(lost[0])
        return np.array([known[photo.stamp] for photo in photos])

    @computing()
    def run(
        self, training: PhotoSet, stopping: PhotoSet, classes: int, epochs: int, rate: float
    ) -> tuple[Tuned, Layers, list[dict[str, Any]]]:
        """Train, and give the best epoch on `stopping` and the history. Epoch 0 trains the top."""
        network = self._encoder.network
        history = list[dict[str, Any]]()
        stale = 0
        self._warm_up(training, classes)
        best = (-1.0, 0.0)
        for epoch in range(epochs + 1):
            start = time.monotonic()
            if epoch:
                self._epoch(
                    training, rate, self._feedback.stage((epoch - 1) / epochs, epoch / epochs)
                )
            probabilities = predict_proba(self._layers(), self.vectors(stopping.photos))
            accuracy = float(np.mean(probabilities.argmax(axis=0) == stopping.labels))
            of_truth = probabilities[stopping.labels, np.arange(probabilities.shape[1])]
            loss = float(-np.log(of_truth + 1e-9).mean())
            history.append({"epoch": epoch, "accuracy": accuracy, "loss": loss})
            took = f", after {duration(time.monotonic() - start)}" if epoch else ""
            self._feedback.info(
                f"Epoch {epoch}: {accuracy:.1%} right on the photos that decide when to stop{took}."
            )
            stale = 0 if accuracy > best[0] else stale + 1
            if (accuracy, -loss) > best:
                best = (accuracy, -loss)
                weights = arrays_of(network)
                layers = self._layers()
                kept = epoch
            if stale == _PATIENCE:
                break
        network.load_state_dict({key: torch.from_numpy(array) for key, array in weights.items()})
        encoder = self._encoder
        tuned = Tuned(self._architecture, encoder.side, encoder.mean, encoder.deviation, weights)
        return tuned, layers, [row | {"kept": row["epoch"] == kept} for row in history]

    def _warm_up(self, training: PhotoSet, classes: int) -> None:
        """Train the top first, as the errors of a random one would undo what the network knows."""
        self._feedback.info(f"Fine-tuning on the {'graphics card' if GPU else 'processor'}.")
        vectors = torch.from_numpy(self.vectors(training.photos)).to(DEVICE)
        labels = torch.from_numpy(training.labels).to(DEVICE)
        self._centre = vectors.mean(0)
        self._spread = (vectors - self._centre).square().mean().sqrt().clamp(1e-6)
        self._top = torch.nn.Sequential(
            torch.nn.Linear(vectors.shape[1], _HIDDEN),
            torch.nn.ReLU(),
            torch.nn.Linear(_HIDDEN, classes),
        ).to(DEVICE)
        optimiser = torch.optim.AdamW(self._top.parameters(), 3e-4)
        for _ in range(max(_WARM_UP_STEPS, len(labels) // 8)):
            chosen = self._random.integers(len(labels), size=_BATCH)
            optimiser.zero_grad()
            (self._loss(vectors[chosen], labels[chosen]) / _BATCH).backward()
            optimiser.step()

    def _loss(self, vectors: Any, labels: Any) -> Any:
        scores = self._top((vectors - self._centre) / self._spread)
        return cross_entropy(scores, labels, reduction="sum", label_smoothing=0.1)

    def _epoch(self, training: PhotoSet, rate: float, feedback: Feedback) -> None:
        """Plain gradient descent. Half of the photos are mirrored."""
        weights = [*self._encoder.network.parameters(), *self._top.parameters()]
        optimiser = torch.optim.SGD(weights, rate)
        count = len(training.labels)
        mirrored = self._random.random(count) < 0.5

        def gradients(piece: Sequence[int]) -> Any:
            views = []
            for index in piece:
                if (view := pixels(training.photos[index], self._encoder.side)) is None:
                    raise _vanished(training.photos[index].name)
                views.append(view[:, ::-1] if mirrored[index] else view)
            labels = torch.from_numpy(training.labels[list(piece)]).to(DEVICE)
            loss = self._loss(self._encoder.features(np.stack(views)), labels) / _BATCH
            return torch.autograd.grad(loss, weights, materialize_grads=True)

        for done, batch in enumerate(batched(self._random.permutation(count).tolist(), _BATCH), 1):
            optimiser.zero_grad()
            for parts in thread_map(
                gradients, list(batched(batch, _PIECE)), self._threads, self._quiet
            ):
                for weight, part in zip(weights, parts, strict=True):
                    weight.grad = part if weight.grad is None else weight.grad + part
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimiser.step()
            feedback.progress(min(done * _BATCH / count, 1))

    def _layers(self) -> Layers:
        """Export the top's layers, with the centring folded into the first."""
        with torch.no_grad():
            first, _, last = self._top
            scaled = first.weight / self._spread
            pairs = (scaled, first.bias - scaled @ self._centre), (last.weight, last.bias)
            return [
                (w.detach().cpu().numpy().copy(), b.detach().cpu().numpy().copy()) for w, b in pairs
            ]


def _vanished(name: str) -> LandweaveError:
    return LandweaveError(f"“{name}” was changed or removed during training: run it again.")
