"""A STAC API: its address, its search, and access to the files that it lists."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

from pystac_client import ItemSearch
from pystac_client.stac_api_io import StacApiIO

from ..catalogue.download import EARTH_SEARCH, PLANETARY_COMPUTER, PRODUCT_NAMES
from ..errors import LandweaveError, redacted
from ..raster.globe import Bounds
from .datasets import Dataset
from .web import FetchError, Web

ADDRESSES = {
    PLANETARY_COMPUTER: "https://planetarycomputer.microsoft.com/api/stac/v1",
    EARTH_SEARCH: "https://earth-search.aws.element84.com/v1",
}
# Earth Search also lists Landsat, but whoever reads those files pays for it.
_OFFERS = {EARTH_SEARCH: ("Sentinel-2", "Elevation")}
SIGNED = re.compile(r"https?://(?P<account>\w+)\.blob\.core\.windows\.net/(?P<container>[^/]+)/")
_SEARCH_PATH, _TOKEN_PATH = "/api/stac/v1", "/api/sas/v1/token"
_RENEWALS = 3  # as a token that another thread has renewed may expire in its turn
NETWORK_REMEDY = "check the connection, and the proxy under Settings > Options > Network"
MOST_ITEMS = 3000
_PAGE = 100
_STALE_PAGES = 3  # in a row with nothing new, after which a catalogue is going round in circles
_FIRST_ANSWER_SECONDS = 6

type Json = dict[str, Any]


class _Transport(StacApiIO):
    """Lets pystac-client page through our connections."""

    def __init__(self, web: Web) -> None:
        super().__init__()
        self._web = web

    def request(
        self,
        href: str,
        method: str | None = None,
        headers: dict[str, str] | None = None,
        parameters: Json | None = None,
    ) -> str:
        sent: Json = {"json" if method == "POST" else "params": parameters}
        return self._web.read(href, method=method or "GET", headers=headers, **sent).decode()


class Catalogue:
    """Nothing is contacted until it is searched."""

    def __init__(self, text: str, web: Web) -> None:
        self._web, self.address = web, _address(text)
        names = {address: name for name, address in ADDRESSES.items()}
        self.name = names.get(self.address, redacted(self.address))
        self.products = _OFFERS.get(self.name, PRODUCT_NAMES)
        self._search_link: Json | None = None
        self._tokens: dict[str, str] = {}
        self._lock = threading.Lock()

    def connect(self) -> Json:
        """See that the catalogue answers, and give its link for searches."""
        (page,) = self._web.each(
            lambda address: self._web.read(address, patience=_FIRST_ANSWER_SECONDS), [self.address]
        )
        if isinstance(page, FetchError) and (page.passing or page.status in (401, 403, 407)):
            raise self._unavailable(page)
        try:
            links = [] if isinstance(page, FetchError) else json.loads(page)["links"]
            searches = [link for link in links if link["rel"] == "search" and link["href"]]
            self._search_link = max(searches, key=lambda link: link.get("method") == "POST")
        except (ValueError, KeyError, TypeError):
            raise LandweaveError(
                f"“{self.name}” is not a STAC catalogue that can be searched: give CATALOGUE the "
                f"address of a STAC API's first page, or {' or '.join(ADDRESSES)}."
            ) from None
        return self._search_link

    def search(
        self, dataset: Dataset, boxes: list[Bounds], period: str | None, most: int | None = None
    ) -> list[Json]:
        """Find the items in boxes of longitude and latitude, each once, or the `most` first."""
        if dataset.name not in self.products:
            raise LandweaveError(
                f"{self.name} has no {dataset.name} that is free to read: set CATALOGUE to "
                f"{PLANETARY_COMPUTER}."
            )
        link = self._search_link or self.connect()
        queries = [(collection, box) for collection in dataset.collections for box in boxes]
        found: dict[tuple[str, str], Json] = {}
        for items in self._web.each(lambda q: list(self._items(link, *q, period, most)), queries):
            if isinstance(items, FetchError):
                raise self._unavailable(items)
            found |= {(item["collection"], item["id"]): item for item in items}
        return list(found.values())

    def has(self, collection: str) -> bool:
        """Tell whether it has a collection. If it does not say, it may."""
        try:
            self._web.read(f"{self.address}/collections/{collection}")
        except FetchError as error:
            return error.status != 404
        return True

    def _items(
        self, link: Json, collection: str, box: Bounds, period: str | None, most: int | None
    ) -> Iterator[Json]:
        search = ItemSearch(
            urljoin(f"{self.address}/", link["href"]),
            method=link.get("method", "GET"),
            stac_io=_Transport(self._web),
            collections=[collection],
            bbox=box,
            datetime=period,
            limit=most or _PAGE,
            max_items=most,
        )
        seen: set[str] = set()
        stale = 0
        try:
            for page in search.pages_as_dicts():
                new = {item["id"]: item for item in page["features"] if item["id"] not in seen}
                seen.update(new)
                yield from ({"collection": collection} | item for item in new.values())
                stale = 0 if new else stale + 1
                if stale == _STALE_PAGES:
                    return
                if len(seen) > MOST_ITEMS:
                    raise LandweaveError(
                        f"More than {MOST_ITEMS:,} scenes fit, which is too many for one job: "
                        "choose a shorter period or a smaller extent."
                    )
        except (ValueError, KeyError, TypeError, AttributeError):
            raise FetchError("its answer is not a list of scenes") from None
        except FetchError as error:
            # Some catalogues refuse a search in a collection that they lack.
            if error.passing or self.has(collection):
                raise

    def _unavailable(self, error: FetchError) -> LandweaveError:
        remedy = "try again later, or choose another CATALOGUE"
        if error.passing and not error.status:
            remedy = (
                NETWORK_REMEDY if self.name in ADDRESSES else f"{NETWORK_REMEDY}, and CATALOGUE"
            )
        return LandweaveError(f"The catalogue “{self.name}” cannot be used, as {error}: {remedy}.")

    def read(self, address: str, span: range) -> bytes:
        """Read bytes of a listed file, with a token where it needs one."""
        store = SIGNED.match(address)
        if not (store and self.address.endswith(_SEARCH_PATH)) or urlsplit(address).query:
            return self._web.read(address, span)
        container = f"{store['account']}/{store['container']}"
        token = self._token(container)
        for _ in range(_RENEWALS):
            try:
                return self._web.read(f"{address}?{token}", span)
            except FetchError as error:
                if error.status not in (401, 403):
                    raise
            token = self._token(container, expired=token)
        return self._web.read(f"{address}?{token}", span)

    def _token(self, container: str, expired: str | None = None) -> str:
        """Give a container's token. It is renewed when refused, so no clock has to be right."""
        with self._lock:
            if self._tokens.get(container, expired) == expired:
                service = self.address.removesuffix(_SEARCH_PATH) + _TOKEN_PATH
                try:
                    answer = self._web.read(f"{service}/{container}")
                    self._tokens[container] = json.loads(answer)["token"]
                except (FetchError, ValueError, KeyError, TypeError) as error:
                    cause = error if isinstance(error, FetchError) else "its answer held none"
                    raise LandweaveError(
                        f"“{self.name}” gave no token to read {container}, as {cause}: try again "
                        "later, or choose another CATALOGUE."
                    ) from None
            return self._tokens[container]


def _address(text: str) -> str:
    def key(name: str) -> str:
        return re.sub(r"[\W_]|microsoft", "", name.casefold())

    text = {key(name): address for name, address in ADDRESSES.items()}.get(key(text), text.strip())
    if not re.fullmatch(r"https?://([^\s/]*@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?(/\S*)?", text, re.I):
        raise LandweaveError(
            f"CATALOGUE cannot be “{text}”: give {', '.join(ADDRESSES)}, or an address that starts "
            "with https://."
        )
    return text.rstrip("/")
