"""One way to compute many tiles: on threads or a cluster, from where an earlier run stopped."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array
from ..feedback import Feedback, duration
from ..parallel import thread_map
from .journal import Journal, any_journal, remove_old_journals

if TYPE_CHECKING:
    from .cluster import Cluster
    from .identity import JobIdentity

_FEWEST_ITEMS = 8  # fewer are not worth a key
_SETTLED_SECONDS, _LONG_SECONDS = 1.5, 8
_CHEAP = 200e6  # bytes of results in a thread's second: they are as soon made again as kept

type Arrays = Mapping[str, Array]


class Workers:
    def __init__(
        self, threads: int, cluster: Cluster | None = None, identity: JobIdentity | None = None
    ) -> None:
        """Set up the workers. Without the job's `identity`, no tile is kept."""
        self.threads, self._cluster, self._identity = threads, cluster, identity
        self._journals: list[Journal] = []
        self._steps = 0

    def map[T](
        self,
        function: Callable[[T], Arrays],
        items: Sequence[T],
        threads: int,
        doing: str,
        feedback: Feedback,
    ) -> Generator[Arrays]:
        """Yield each item's result, in order.

        `function` must change nothing, and `threads` is what memory allows here.
        """
        self._steps += 1
        # A key takes some time, which a short step need not spend.
        own_journal = cache(partial(self._journal, self._steps, doing, items))
        journal = own_journal() if any_journal() else None
        finished = _reusable(journal, function, items) if journal else set()
        left = [item for number, item in enumerate(items) if number not in finished]
        if finished:
            feedback.info(
                f"Going on from an earlier run, which finished {len(finished):,} of "
                f"{len(items):,} tiles."
            )
        quiet = feedback.silent()
        results = (
            self._cluster.map(function, left, quiet)
            if self._cluster
            else thread_map(function, left, threads, quiet)
        )
        spent, computed, size, told, keeps = 0.0, 0, 0, False, bool(finished)
        with closing(results):
            for number, item in enumerate(items):
                feedback.check()
                if journal and number in finished:
                    yield journal.read(number) or function(item)
                else:
                    start, result = time.monotonic(), next(results)
                    if keeps and (journal := own_journal()):
                        journal.write(number, result)
                    yield result
                    spent, computed = spent + time.monotonic() - start, computed + 1
                    size += sum(array.nbytes for array in result.values())
                    if spent > _SETTLED_SECONDS and (
                        computed > 2 * threads or spent > _LONG_SECONDS
                    ):
                        expected = spent / computed * len(left)
                        keeps |= expected > _LONG_SECONDS and size < _CHEAP * spent * threads
                        if not told:
                            feedback.info(f"{doing}: about {duration(expected - spent)} to go.")
                        told = True
                feedback.progress((number + 1) / len(items))

    def forget(self) -> None:
        """Remove the kept tiles, once the outputs are in place."""
        for journal in self._journals:
            journal.remove()
        remove_old_journals()

    def _journal(self, step: int, doing: str, items: Sequence[object]) -> Journal | None:
        if not self._identity or len(items) < _FEWEST_ITEMS:
            return None
        if not (key := self._identity.key(step, doing, list(items))):
            return None
        self._journals.append(Journal(key))
        return self._journals[-1]


def _reusable[T](journal: Journal, function: Callable[[T], Arrays], items: Sequence[T]) -> set[int]:
    """Give the finished items, if the fullest of them comes out the same again.

    The key holds all that should decide a tile. This catches what should not, such as a model
    that was trained on another processor.
    """
    finished = journal.finished()
    for number in sorted(finished, key=journal.size, reverse=True):
        if kept := journal.read(number):
            again = function(items[number])
            if kept.keys() == again.keys() and all(
                np.array_equal(kept[name], again[name], equal_nan=True) for name in kept
            ):
                return finished
            break
    journal.remove()
    return set()
