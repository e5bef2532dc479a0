"""Run one function over many items, on threads."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from .feedback import Feedback


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded() -> AbstractContextManager[object]:
    """Stop matrix products from starting threads of their own, which would change their rounding.

    It takes effect at once. OpenMP keeps this setting for each thread, so every worker asks.
    """
    return _libraries().limit(limits=1)


def _reuse_memory() -> None:
    """Keep a tile's arrays for the next. Getting them from Linux anew can take half of the time.

    Its allocator gives freed memory back at once, unless it has seen a larger block freed.
    """
    np.empty(31 * 2**20, np.uint8)


def thread_map[T, R](
    function: Callable[[T], R], items: Sequence[T], threads: int, feedback: Feedback
) -> Generator[R]:
    """The results in order. Only a few are ever held, and one thread means this thread."""
    _reuse_memory()
    with ThreadPoolExecutor(threads, initializer=single_threaded) as pool:
        ahead = threads + 2 if threads > 1 else 0
        running: deque[Future[R]] = deque(pool.submit(function, item) for item in items[:ahead])
        try:
            for done, item in enumerate(items):
                feedback.check()
                result = running.popleft().result() if ahead else function(item)
                if 0 < ahead < len(items) - done:
                    running.append(pool.submit(function, items[done + ahead]))
                yield result
                feedback.progress((done + 1) / len(items))
        finally:
            pool.shutdown(cancel_futures=True)
