"""Catalogues and file stores on the loopback address, and a guard against any other connection."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import shapely
from shapely.geometry import shape

HOST = "127.0.0.1"
API, TOKENS = "/api/stac/v1", "/api/sas/v1/token"
OWN_PORTS = set()


@contextmanager
def guarded(monkeypatch):
    """Stop each look-up and connection that is not for one of our own ports, and fail after it."""
    strays, look_up, connect = [], socket.getaddrinfo, socket.socket.connect

    def require_own(host, port):
        if host != HOST or port not in OWN_PORTS:
            strays.append((host, port))
            raise OSError("tests may reach only their own servers")

    def own_look_up(host, port, *rest, **named):
        require_own(host, port)
        return look_up(host, port, *rest, **named)

    def own_connect(self, address):
        require_own(*address[:2])
        return connect(self, address)

    with monkeypatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", own_look_up)
        patch.setattr(socket.socket, "connect", own_connect)
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            patch.delenv(name, raising=False)
            patch.delenv(name.upper(), raising=False)
        yield
    assert not strays, f"connections to other servers were tried: {strays}"


@contextmanager
def closed_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind((HOST, 0))
        port = held.getsockname()[1]
        OWN_PORTS.add(port)
        yield port


@contextmanager
def rustac(items, folder):
    """A real STAC API."""
    listing = Path(folder, "items.json")
    listing.write_text(json.dumps({"type": "FeatureCollection", "features": items}))
    with closed_port() as port:
        pass
    program = Path(sys.executable).with_name("rustac")
    command = [program, "serve", "-a", f"{HOST}:{port}", "--create-collections", listing]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(300):
                assert server.poll() is None
                with suppress(OSError), socket.create_connection((HOST, port)):
                    break
                time.sleep(0.1)
            yield f"http://{HOST}:{port}"
        finally:
            server.kill()


@dataclass
class Fault:
    """Answers the next requests whose path fits: with a status, "cut" or "hang up"."""

    pattern: str
    answer: object
    times: float = float("inf")
    after: int = 0
    """How many such requests go well first."""


class Service(ThreadingHTTPServer):
    """A folder's files with ranges, a STAC API that pages as the real ones do, and tokens for the
    files under /signed. It also serves as a proxy that forwards nothing and answers for anyone."""

    request_queue_size = 256

    def __init__(self, folder):
        super().__init__((HOST, 0), _Handler)
        OWN_PORTS.add(self.server_port)
        self.folder, self.url = Path(folder), f"http://{HOST}:{self.server_port}"
        self.catalogue = self.url + API
        self.items, self.faults, self.log, self.searches = [], [], [], []
        self.sent, self.delay, self.page, self.ranges = 0, 0, 100, True
        self.tokens, self.uses, self.token_life = 0, 0, float("inf")
        self.retry_after, self.lock = 0, threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client may hang up."""

    def asked(self, pattern):
        return [path for path in self.log if re.search(pattern, path)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        service, address = self.server, urlsplit(self.path)
        path, body = address.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(service.delay)
        self.fault = None
        with service.lock:
            service.log.append(self.path)
            for fault in (f for f in service.faults if re.search(f.pattern, path)):
                fault.after -= 1
                if fault.after < 0 < fault.times:
                    fault.times -= 1
                    self.fault = fault.answer
        if self.fault == "hang up":
            self.close_connection = True
        elif isinstance(self.fault, int):
            self._answer(b"", self.fault)
        elif path == API:
            link = {"rel": "search", "method": "POST", "href": f"{API}/search"}
            self._json({"type": "Catalog", "links": [link]})
        elif path == f"{API}/search":
            self._search(json.loads(body))
        elif path.startswith(f"{API}/collections/"):
            known = any(path.endswith(f"/{item['collection']}") for item in service.items)
            self._answer(b"{}", 200 if known else 404)
        elif path.startswith(TOKENS):
            service.tokens, service.uses = service.tokens + 1, 0
            self._json({"msft:expiry": "2100-01-01T00:00:00Z", "token": f"sig=key{service.tokens}"})
        elif path.startswith("/signed/"):
            is_valid = address.query == f"sig=key{service.tokens}"
            service.uses += is_valid
            if is_valid and service.uses <= service.token_life:
                self._file(path.split("/", 4)[4])
            else:
                self._answer(b"", 403)
        else:
            self._file(path[1:])

    do_POST = do_HEAD = do_CONNECT = do_GET  # noqa: N815

    def _search(self, query):
        """Each page repeats the last item of the one before, and the last page is empty."""
        service = self.server
        service.searches.append(query)
        first, _, last = query.get("datetime", "0/9").partition("/")
        found = [
            item
            for item in service.items
            if item["collection"] in query["collections"]
            and first[:10] <= (item["properties"].get("datetime") or first)[:10] <= last[:10]
            and shape(item["geometry"]).intersects(shapely.box(*query["bbox"]))
        ]
        start, size = query.get("token", 0), min(query["limit"], service.page)
        page = found[max(start - 1, 0) : start + size] if start < len(found) else []
        link = {"rel": "next", "method": "POST", "href": f"{service.catalogue}/search"}
        links = [link | {"body": {"token": start + size}, "merge": True}]
        self._json({"type": "FeatureCollection", "features": page, "links": links})

    def _file(self, name):
        path = self.server.folder / name
        if not path.is_file():
            return self._answer(b"", 404)
        size = path.stat().st_size
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not (asked and self.server.ranges):
            return self._answer(b"" if self.command == "HEAD" else path.read_bytes(), length=size)
        start, end = int(asked[1]), min(int(asked[2]), size - 1)
        if start >= size:
            return self._answer(b"", 416)
        with path.open("rb") as file:
            file.seek(start)
            content = file.read(end - start + 1)
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {start}-{end}/{size}")
        return self._answer(content, None)

    def _json(self, value):
        self._answer(json.dumps(value).encode())

    def _answer(self, content, status=200, length=None):
        if status:
            self.send_response(status)
        self.send_header("Content-Length", str(length or len(content)))
        self.send_header("Accept-Ranges", "bytes")
        if status == 429:
            self.send_header("Retry-After", str(self.server.retry_after))
        self.end_headers()
        if self.fault == "cut":
            content, self.close_connection = content[: len(content) // 2], True
        with self.server.lock:
            self.server.sent += len(content)
        self.wfile.write(content)
