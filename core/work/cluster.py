"""Run a tile function on Dask's workers. They read the inputs themselves, and only we write."""

import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import cloudpickle

from ..errors import CancelledError, LandweaveError
from ..feedback import Feedback
from ..parallel import single_threaded
from ..raster.source import gdal_settings
from .identity import release
from .packing import packed

_CONNECT_SECONDS, _IDLE_SECONDS = 5, 60
_RECOUNT = 50


class Cluster:
    def __init__(self, address: str, feedback: Feedback) -> None:
        try:
            import distributed
        except ImportError:
            raise LandweaveError(
                "SCHEDULER needs the Python package distributed: install it."
            ) from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we say what went wrong
        self._address = address
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError):
            check = (
                "the address and Dask's setting distributed.comm.tls"
                if address.startswith("tls")
                else "the address (such as tcp://host:8786)"
            )
            raise LandweaveError(
                f"No Dask scheduler answers at “{address}”: start one with “landweave scheduler”, "
                f"check {check}, or leave SCHEDULER empty."
            ) from None
        try:
            threads = self._check_workers()
        except BaseException:
            self.close()
            raise
        feedback.info(f"Tiles go to {len(threads)} workers with {sum(threads.values())} threads.")

    def close(self) -> None:
        self._client.close(timeout=_CONNECT_SECONDS)

    def map[T, R](
        self, function: Callable[[T], R], items: Sequence[T], feedback: Feedback
    ) -> Generator[R]:
        """Yield each item's result, in order. Dask gives a lost worker's work to the others."""
        ours, client, waiting = release(), self._client, iter(items)

        def task(payload: bytes, item: T) -> R:  # nested, so that a scheduler needs no Landweave
            from landweave.core.work import cluster

            return cluster.run_packed(ours, payload, item)

        payload = client.submit(bytes, packed(function), pure=False)
        running: deque[Any] = deque()
        for done in range(len(items)):
            if not done % _RECOUNT:  # workers come and go
                ahead = 2 * sum(self._threads().values()) + 2
            running += (
                client.submit(task, payload, item, pure=False)
                for item in islice(waiting, max(ahead - len(running), 0))
            )
            yield self._result(running.popleft(), feedback)

    def _threads(self) -> dict[str, int]:
        try:
            return dict(self._client.nthreads())
        except (OSError, AttributeError):  # without a scheduler, the client's link to it is None
            raise self._lost() from None

    def _check_workers(self) -> dict[str, int]:
        def their_release() -> str:
            try:
                from landweave.core.work import identity
            except ImportError:
                return "no Landweave, or an earlier one"
            return identity.release()

        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise self._without_workers() from None
        for worker, theirs in self._client.run(their_release, on_error="return").items():
            _require_release(
                release(), theirs if isinstance(theirs, str) else "another Python", worker
            )
        return self._threads()

    def _result(self, future: Any, feedback: Feedback) -> Any:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        seen = time.monotonic()
        while not feedback.cancelled():
            try:
                return future.result(timeout=None if future.done() else 0.5)
            except TimeoutError:
                seen = time.monotonic() if self._threads() else seen
                if time.monotonic() - seen > _IDLE_SECONDS:
                    raise self._without_workers() from None
            except KilledWorker:
                raise LandweaveError(
                    "One tile ended several workers: give each more memory, or fewer threads."
                ) from None
            except (FutureCancelledError, OSError):
                raise self._lost() from None
        raise CancelledError

    def _lost(self) -> LandweaveError:
        return LandweaveError(
            f"The scheduler at “{self._address}” was lost: start it, and run the same job again to "
            "go on."
        )

    def _without_workers(self) -> LandweaveError:
        return LandweaveError(
            f"The scheduler at “{self._address}” has no workers: start some with “landweave "
            f"worker {self._address}”."
        )


def run_packed(theirs: str, payload: bytes, item: Any) -> Any:
    """Run a packed function on a worker, which may have joined since the others were checked."""
    _require_release(theirs, release(), "that joined late")
    try:
        with gdal_settings():
            single_threaded()
            return _unpacked(payload)(item)
    except LandweaveError as error:
        raise LandweaveError(
            "On a worker, which needs the inputs and the outputs' folder under the same paths: "
            f"{error}"
        ) from None


@lru_cache(maxsize=1)
def _unpacked(payload: bytes) -> Any:
    return cloudpickle.loads(payload)


def _require_release(client: str, worker: str, which: str) -> None:
    if client != worker:
        raise LandweaveError(
            f"The worker {which} has {worker}, and this computer has {client}: install the same "
            "release and engine on all."
        )
