"""Train a dense network with Adam, by the rules of scikit-learn's MLPClassifier.

Its steps are so small that in Python nearly all their time goes to the calls.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Indices
from ..jit import kernel

_TOLERANCE, _PATIENCE = 1e-4, 10  # it stops after so many epochs that gain less
_NEGLIGIBLE = 1e-12  # unused weights would else decay into slow subnormal numbers


def fit_perceptron(
    rows: Floats, labels: Indices, options: Mapping[str, Any], seed: int
) -> tuple[list[Floats], list[Floats]]:
    """Give each layer's weights, of shape (inputs, outputs), and its bias. Labels count from 0."""
    hidden = np.atleast_1d(options["hidden_layer_sizes"]).tolist()
    epochs, batch = options["max_iter"], options["batch_size"]
    penalty, rate = float(options["alpha"]), float(options["learning_rate_init"])
    if not all(type(count) is int and count > 0 for count in (*hidden, epochs, batch)):
        raise ValueError("hidden_layer_sizes, max_iter and batch_size are whole numbers above 0")
    if not (penalty >= 0 and rate > 0):
        raise ValueError("alpha is at least 0, and learning_rate_init is above 0")
    classes, random = int(labels.max()) + 1, np.random.RandomState(seed)
    sizes = [rows.shape[1], *hidden, classes if classes > 2 else 1]
    # Each layer's weights, with its bias as one more row; and Adam's two running means of them.
    layers = [
        random.uniform(-1, 1, (inputs + 1, outputs)) * np.sqrt(6 / (inputs + outputs))
        for inputs, outputs in pairwise(sizes)
    ]
    state = np.zeros((3, sum(layer.size for layer in layers)), np.float32)
    state[0] = np.concatenate(layers, axis=None)
    rows, order = np.ascontiguousarray(rows, np.float32), np.arange(len(rows))
    least, idle, steps = np.inf, 0, -(-len(rows) // batch)
    for epoch in range(epochs):
        order = order[random.permutation(len(order))]
        taught = rows[order], labels[order], np.array(sizes), batch
        loss = _epoch(*taught, state, penalty, rate, epoch * steps)
        least, idle = min(least, loss), idle + 1 if loss > least - _TOLERANCE else 0
        if idle > _PATIENCE:
            break
    if not np.isfinite(state[0]).all():
        raise ValueError("the weights grow without bound, so learning_rate_init is too high")
    layers = _layers(state[0], np.array(sizes))
    if classes == 2:  # the one output is the second class's log odds
        layers[-1] = np.c_[np.zeros_like(layers[-1]), layers[-1]]
    return [layer[:-1] for layer in layers], [layer[-1] for layer in layers]


@kernel
def _layers(flat: Floats, sizes: Indices) -> list[Array]:
    layers, start = [], 0
    for depth in range(len(sizes) - 1):
        end = start + (sizes[depth] + 1) * sizes[depth + 1]
        layers.append(flat[start:end].reshape(-1, sizes[depth + 1]))
        start = end
    return layers


@kernel
def _epoch(
    rows: Floats,
    labels: Indices,
    sizes: Indices,
    batch: int,
    state: Floats,
    penalty: float,
    rate: float,
    step: int,
) -> float:
    """Take a step for each batch of the rows, and give their mean loss."""
    gradient, loss = np.empty(state.shape[1], np.float32), 0.0
    layers, slopes = _layers(state[0], sizes), _layers(gradient, sizes)
    for first in range(0, len(rows), batch):
        values = [rows[first : first + batch]]
        for depth, layer in enumerate(layers):
            floor = np.float32(0 if depth < len(layers) - 1 else -np.inf)
            values.append(_forward(values[-1], layer, floor))
        errors = values.pop()
        loss += _to_errors(errors, labels[first : first + batch])
        for depth in range(len(layers) - 1, -1, -1):
            weights = layers[depth][:-1]
            loss += penalty / 2 * np.dot(weights.ravel(), weights.ravel())
            _fill_slopes(values[depth], errors, weights, np.float32(penalty), slopes[depth])
            if depth:
                errors = _backward(errors, weights, values[depth])
        step += 1
        unbiased = rate * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        _adam(state, gradient, np.float32(1 / len(errors)), np.float32(unbiased))
    return loss / len(rows)


@kernel
def _forward(inputs: Floats, layer: Floats, floor: np.float32) -> Floats:
    out, bias = np.dot(inputs, layer[:-1]), layer[-1]
    for row in range(len(out)):
        for col in range(len(bias)):
            value = out[row, col] + bias[col]
            out[row, col] = value if value > floor else floor
    return out


@kernel
def _to_errors(scores: Floats, labels: Indices) -> float:
    """Turn scores into probabilities less the truth, and give the sum of the losses."""
    loss = 0.0
    for row in range(len(scores)):
        if scores.shape[1] == 1:
            chance = 1 / (1 + np.exp(-min(max(scores[row, 0], -30), 30)))
            loss -= np.log(chance if labels[row] else 1 - chance)
            scores[row, 0] = chance - labels[row]
            continue
        highest, total = scores[row, 0], np.float32(0)
        for col in range(scores.shape[1]):
            highest = max(highest, scores[row, col])
        for col in range(scores.shape[1]):
            scores[row, col] = np.exp(max(scores[row, col] - highest, np.float32(-30)))
            total += scores[row, col]
        for col in range(scores.shape[1]):
            scores[row, col] /= total
        loss -= np.log(scores[row, labels[row]])
        scores[row, labels[row]] -= 1
    return loss


@kernel
def _fill_slopes(
    inputs: Floats, errors: Floats, weights: Floats, penalty: np.float32, out: Floats
) -> None:
    slopes, own = np.dot(inputs.T, errors, out[:-1]).ravel(), weights.ravel()
    for at in range(len(own)):
        slopes[at] += penalty * own[at]
    of_bias = out[-1]
    of_bias[:] = 0
    for row in range(len(errors)):
        for col in range(len(of_bias)):
            of_bias[col] += errors[row, col]


@kernel
def _backward(errors: Floats, weights: Floats, inputs: Floats) -> Floats:
    out = np.dot(errors, weights.T)
    flat, active = out.ravel(), inputs.ravel()
    for at in range(len(flat)):
        flat[at] = flat[at] if active[at] > 0 else np.float32(0)
    return out


@kernel
def _adam(state: Floats, gradient: Floats, scale: np.float32, rate: np.float32) -> None:
    weights, means, squares = state[0], state[1], state[2]
    zero, tiny = np.float32(0), np.float32(_NEGLIGIBLE)
    for at in range(len(gradient)):
        slope = gradient[at] * scale
        mean = np.float32(0.9) * means[at] + np.float32(0.1) * slope
        square = np.float32(0.999) * squares[at] + np.float32(0.001) * (slope * slope + tiny * tiny)
        weight = weights[at] - rate * mean / (np.sqrt(square) + np.float32(1e-8))
        means[at], squares[at] = zero if abs(mean) < tiny else mean, square
        weights[at] = zero if abs(weight) < tiny else weight
