import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pooch
import pytest

from graphhaar.datasets import cifar, mnist


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    """An empty GRAPHHAAR_DATA and cache, and no mirror: no test can reach the network."""
    monkeypatch.setenv("GRAPHHAAR_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / "cache")
    monkeypatch.setattr(mnist, "MIRRORS", ())
    monkeypatch.setattr(cifar, "MIRRORS", ())
    return tmp_path / "data"


class Mirror(BaseHTTPRequestHandler):
    """Serves /BEHAVIOUR/NAME from ``server.files``, well or in a way that mirrors fail."""

    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        self.server.requests.append(behaviour)
        content = self.server.files[name]
        if behaviour == "silent":
            self.server.closing.wait()
        elif behaviour.isdigit():
            self.send_error(int(behaviour))
        else:
            body = {"html": b"<html>Sign in</html>", "corrupt": content[::-1]}.get(
                behaviour, content
            )
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if behaviour == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.requests, server.closing = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
