"""A raster behind a login, on a server of the test's own."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from driving import TRUTH, Task, raster, read
from qgis.core import QgsApplication, QgsAuthMethodConfig, QgsProject, QgsRasterLayer

# In a process of its own, as QGIS holds Python's lock while it opens a layer.
SERVER = """
import base64, http.server, pathlib

class Guarded(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        login = self.headers.get("Authorization", "")
        if login != "Basic " + base64.b64encode(b"me:SECRET").decode():
            status, body = 401, b""
        elif self.path.endswith("/dem.tif"):
            status, body = 200, pathlib.Path("dem.tif").read_bytes()
        else:
            status, body = 404, b""
        self.send_response(status)
        self.send_header("WWW-Authenticate", 'Basic realm="maps"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Guarded)
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.fixture
def server(monkeypatch):
    raster("dem", TRUTH)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    python = Path(sys.prefix, "bin", "python3")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([python, "-I", "-c", SERVER], text=True, **pipes) as process:
        yield f"127.0.0.1:{process.stdout.readline().strip()}"
        process.kill()


def heights(source):
    layer = QgsProject.instance().addMapLayer(QgsRasterLayer(source, "remote"))
    task = Task("terrain", {"DEM": layer, "OUTPUT": "TEMPORARY_OUTPUT"})
    written = task.results()["OUTPUT"]
    assert "SECRET" not in task.feedback.textLog()
    return read(written)[0]


def test_a_raster_with_a_stored_login_is_read(server):
    manager = QgsApplication.authManager()
    manager.setPasswordHelperEnabled(False)
    assert manager.setMasterPassword("for this test's profile", True)
    login = QgsAuthMethodConfig("Basic")
    login.setName("maps")
    login.setConfigMap({"username": "me", "password": "SECRET"})
    assert manager.storeAuthenticationConfig(login)[0]
    source = f"/vsicurl/http://{server}/dem.tif authcfg='{login.id()}'"
    assert np.array_equal(heights(source), TRUTH)
