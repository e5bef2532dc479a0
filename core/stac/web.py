"""HTTP requests that are tried again, can be cancelled, and fail in plain words."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from http.client import responses
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from ... import __version__
from ..errors import CancelledError
from ..feedback import Feedback

CONNECTIONS = 32
PAUSES = (0.5, 1.0, 2.0, 4.0)
"""Seconds before each new try."""
_LONGEST_PAUSE = 60
_BUSY = (408, 429, 500, 502, 503, 504)
_CONNECT_SECONDS, _READ_SECONDS = 4, 60
_CHUNK = 2**18


class FetchError(Exception):
    """Something could not be had. The message is a clause that gives the cause."""

    def __init__(self, cause: str, status: int | None = None, *, passing: bool = False) -> None:
        super().__init__(cause)
        self.status = status
        self.passing = passing
        """Whether a later run may well succeed."""


class Web:
    """One job's connections. The proxy is that of the environment, where QGIS puts its own."""

    def __init__(self, feedback: Feedback) -> None:
        self._feedback, self._closed = feedback, threading.Event()
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"Landweave/{__version__}"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=CONNECTIONS))
        self._pool = ThreadPoolExecutor(CONNECTIONS)
        self._reached: set[str | None] = set()
        self._lock = threading.Lock()
        self.received = 0
        """Bytes so far."""

    def close(self) -> None:
        self._closed.set()
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._session.close()

    def each[T, R](
        self, function: Callable[[T], R], items: Sequence[T]
    ) -> Iterator[R | FetchError]:
        """Call a function for many items at once. Give each result, or its failure, in order."""
        for future in [self._pool.submit(function, item) for item in items]:
            while not wait([future], 0.1).done:
                self._check()
            self._check()
            try:
                yield future.result()
            except FetchError as error:
                yield error

    def read(
        self,
        address: str,
        span: range | None = None,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        patience: float = _READ_SECONDS,
        **request: Any,
    ) -> bytes:
        """Get a whole answer, or a `span` of a file's bytes, which is shorter at the file's end."""
        host, headers = urlsplit(address).hostname, dict(headers or {})
        if span:
            headers |= {"Range": f"bytes={span[0]}-{span[-1]}", "Accept-Encoding": "identity"}
        request |= {"headers": headers, "timeout": (_CONNECT_SECONDS, patience), "stream": True}
        for attempt, pause in enumerate((*PAUSES, 0)):
            self._check()
            asked = 0
            try:
                with self._session.request(method, address, **request) as response:
                    self._reached.add(host)
                    if response.ok:
                        return self._body(response, span)
                    status, after = response.status_code, response.headers.get("Retry-After", "")
                cause = f"{host} answered {status} {responses.get(status, '')}".strip()
                failure = FetchError(cause, status, passing=status in _BUSY)
                asked = min(int(after), _LONGEST_PAUSE) if after.isdecimal() else 0
            except requests.RequestException as error:
                failure = FetchError(_cause(error, host), passing=True)
            is_absent = attempt > 0 and host not in self._reached
            if not failure.passing or is_absent or attempt == len(PAUSES):
                break
            self._sleep(max(pause, asked))
        raise failure

    def _body(self, response: requests.Response, span: range | None) -> bytes:
        # A server that knows no ranges sends the file from its start.
        unwanted = span.start if span and response.status_code != 206 else 0
        body = bytearray()
        for chunk in response.iter_content(_CHUNK):
            self._check()
            with self._lock:
                self.received += len(chunk)
            body += chunk[unwanted:]
            unwanted = max(unwanted - len(chunk), 0)
            if span and len(body) > len(span):
                return bytes(body[: len(span)])
        return bytes(body)

    def _check(self) -> None:
        if self._closed.is_set():
            raise CancelledError
        self._feedback.check()

    def _sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._closed.wait(min(left, 0.1))
            self._check()


def _cause(error: requests.RequestException, host: str | None) -> str:
    if isinstance(error, requests.exceptions.ProxyError):
        return f"the proxy gave no connection to {host}"
    if isinstance(error, requests.exceptions.SSLError):
        return f"{host} has no certificate that this computer trusts"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return f"the answer of {host} was cut short"
    if isinstance(error, requests.Timeout):
        return f"{host} did not answer in time"
    return f"there is no connection to {host}"
