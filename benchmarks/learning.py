"""The SVM and stacking, against their peers."""

from pathlib import Path

import numpy as np
from mapping import prepare
from sklearn.svm import SVC
from timing import best_of

from landweave.core.learn.learners import Learner
from landweave.core.learn.predictor import TrainingSet, look_up
from landweave.core.learn.svm import Svm


def learners(out: Path) -> None:
    model, rows, labels, pixels = prepare(out)
    bins = model.bins.apply(pixels)
    every = np.arange(len(model.legend))
    training = TrainingSet(rows.T.astype(np.uint8), labels, np.arange(len(labels)), len(every), 0)
    levels, gamma = training.levels(), 1 / len(bins)
    for count in (1500, len(labels)):
        machine = SVC(C=3, gamma=gamma).fit(
            look_up(levels, training.bins).T[:count], labels[:count]
        )
        svm = Svm.export(machine, gamma, levels, machine.classes_, len(every))
        scores = np.ascontiguousarray(look_up(levels, bins[:, :8192]).T)
        theirs = best_of(lambda: machine.predict(scores)) / len(scores)  # noqa: B023
        ours = best_of(lambda: svm.predict_proba(model.bins.apply(pixels[:, :65536]))) / 65536  # noqa: B023
        same = np.mean(svm.predict_proba(bins[:, :8192]).argmax(axis=0) == machine.predict(scores))
        print(
            f"SVM, {len(svm.vectors)} vectors: {1e-3 / ours:.0f} kpx/s, {theirs / ours:.1f}x; "
            f"equal labels {same:.1%}"
        )
    stack = Learner("Stacking").fit(training)
    opinions = np.random.default_rng(0).integers(
        64, size=(2 * len(every), bins.shape[1]), dtype=np.uint8
    )
    parts = [(stack.members[0], bins), (stack.members[1], bins), (stack.top, opinions)]
    alone = sum(best_of(lambda: trees.predict_proba(given), 7) for trees, given in parts)  # noqa: B023
    print(
        f"Stacking: {best_of(lambda: stack.predict_proba(bins), 7) / alone:.3f} of the sum of its "
        "trees"
    )
