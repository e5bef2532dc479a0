"""Fetch the files of items, so that one that fails is named and costs no other."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Mapping, Sequence

from ..errors import LandweaveError
from ..feedback import Feedback
from ..raster.grid import Grid
from .catalogues import NETWORK_REMEDY, Catalogue
from .copies import Copier, Copy, Remote
from .datasets import Dataset
from .items import Item
from .searching import none_usable
from .web import CONNECTIONS, FetchError

MOST_BYTES = 30 * 10**9
SMALLER = "choose a smaller EXTENT, a shorter period, or fewer SEASONS, VIEWS or BANDS"
_OUTAGE = 3  # failures for a passing cause, if they are half of all that were tried

type Plan = dict[Item, dict[str, Copy]]
"""The copy of each band of each item."""


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 1e7 else f"{max(size / 1e6, 0.1):.1f} MB"


def size_of(plan: Plan) -> int:
    """Count the bytes that are still to be fetched."""
    return sum(c.size for copies in plan.values() for c in copies.values() if not c.path.exists())


class Fetcher:
    def __init__(
        self, catalogue: Catalogue, copier: Copier, dataset: Dataset, feedback: Feedback
    ) -> None:
        self._catalogue, self._copier, self._dataset = catalogue, copier, dataset
        self._feedback = feedback
        self.failed: dict[Item, FetchError] = {}

    def leave_out(self, item: Item, cause: FetchError) -> None:
        if item not in self.failed:
            self.failed[item] = cause
            self._feedback.warn(f"“{item.id}” is left out: {cause}.")

    def failure(self) -> LandweaveError:
        """Say why nothing is left."""
        item, cause = next(iter(self.failed.items()))
        return none_usable(self._dataset, item.id, cause)

    def example(self, items: Sequence[Item], bands: Sequence[str]) -> list[Remote]:
        """Give the bands of the first readable item, of those in the most usual CRS."""
        usual = Counter(item.crs for item in items)
        ordered = sorted(items, key=lambda item: -usual[item.crs])
        start, count = 0, 1
        while batch := ordered[start : start + count]:
            if readable := self._inspect(dict.fromkeys(batch, bands)):
                return list(next(iter(readable.values())).values())
            start, count = start + count, max(CONNECTIONS // len(bands), _OUTAGE)
        raise self.failure()

    def plan(self, wanted: Mapping[Item, Sequence[str]], area: Grid) -> Plan:
        """Work out the copies of some bands of each item."""
        return {
            item: {band: self._copier.plan(remote, area) for band, remote in remotes.items()}
            for item, remotes in self._inspect(wanted).items()
        }

    def require_room(self, plan: Plan) -> None:
        """Refuse what is too much for a desktop, or for this one's disk."""
        size, folder = size_of(plan), self._copier.folder
        if size > MOST_BYTES:
            raise LandweaveError(
                f"The download would be {megabytes(size)}, and the limit is "
                f"{megabytes(MOST_BYTES)}: {SMALLER}."
            )
        free = shutil.disk_usage(folder).free
        if size > free:
            raise LandweaveError(
                f"The download would be {megabytes(size)}, and “{folder.parent}” has room for "
                f"{megabytes(free)}: free some disk space, or {SMALLER}."
            )

    def fetch(self, plan: Plan, feedback: Feedback) -> Plan:
        """Make the copies, and give the items that are whole."""
        item_of = {copy: item for item, copies in plan.items() for copy in copies.values()}
        failed = self._copier.fetch(list(item_of), feedback)
        self._note({item_of[copy]: cause for copy, cause in failed.items()}, len(plan))
        return {item: copies for item, copies in plan.items() if item not in self.failed}

    def _inspect(self, wanted: Mapping[Item, Sequence[str]]) -> dict[Item, dict[str, Remote]]:
        files = [
            (item, band) for item, bands in wanted.items() for band in bands if band in item.files
        ]
        found = self._copier.inspect(item.files[band] for item, band in files)
        remotes: dict[Item, dict[str, Remote]] = {item: {} for item in wanted}
        failed = {}
        for item, band in files:
            remote = found[item.files[band]]
            if isinstance(remote, FetchError):
                failed[item] = remote
            else:
                remotes[item][band] = remote
        self._note(failed, len(wanted))
        return {item: own for item, own in remotes.items() if item not in self.failed}

    def _note(self, failed: Mapping[Item, FetchError], tried: int) -> None:
        """Leave out what failed. If the network or the service is down, stop instead, since the
        result would be poor for no lasting reason."""
        if passing := [cause for cause in failed.values() if cause.passing]:
            try:
                self._catalogue.connect()
                is_down = len(passing) >= max(tried / 2, _OUTAGE)
            except LandweaveError:
                is_down = True
            if is_down:
                remedy = "wait a while" if passing[0].status else NETWORK_REMEDY
                raise LandweaveError(
                    f"The download stopped, as {passing[0]}: {remedy}, and run it again to go on "
                    "from here."
                )
        for item, cause in failed.items():
            self.leave_out(item, cause)
