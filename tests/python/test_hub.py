"""The cache is shared with huggingface_hub, and TLS is verified. tests/train has the protocol."""

import contextlib
import hashlib
import http.server
import os
import ssl
import subprocess
import threading
from pathlib import Path

import huggingface_hub.constants
import huggingface_hub.utils
import pytest
from ampkit._core import ffi, lib, own

NAME, COMMIT = "owner/model", "ab" * 20
FILES = {"config.json": b"{}", "tokenizer.json": b"[]", "model.safetensors": bytes(range(256)) * 99}
CERTIFICATE_VARIABLES = ["CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"]


def etag(name):
    data = FILES[name]
    if name.endswith(".safetensors"):
        return hashlib.sha256(data).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        self.server.requests.append((self.command, name))
        if self.server.redirect:
            status, headers = 302, {"Location": self.server.redirect + self.path}
        elif name in FILES:
            status, headers = 200, {"ETag": f'"{etag(name)}"', "Content-Length": len(FILES[name])}
        else:
            status, headers = 404, {"X-Error-Code": "EntryNotFound"}
        self.send_response(status)
        for header in {"X-Repo-Commit": COMMIT, "Content-Length": 0, **headers}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET" and status == 200:
            self.wfile.write(FILES[name])

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(tls=None):
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.redirect = [], None
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING", "TRANSFORMERS_")) or name in CERTIFICATE_VARIABLES:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    with serving() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


def resolve():
    parts = lib.AMP_HUB_CONFIG | lib.AMP_HUB_TOKENIZER | lib.AMP_HUB_WEIGHTS
    text = own(lib.amp_hub_resolve(NAME.encode(), parts, ffi.NULL))
    return Path(os.fsdecode(ffi.string(lib.amp_text_data(text))))


def test_huggingface_hub_reads_our_downloads(hub, tmp_path):
    folder, cache = resolve(), tmp_path / "hub"
    for name, data in FILES.items():
        path = huggingface_hub.hf_hub_download(NAME, name, cache_dir=cache, local_files_only=True)
        assert Path(path) == folder / name and Path(path).read_bytes() == data
    absent = huggingface_hub.try_to_load_from_cache(NAME, "chat_template.jinja", cache_dir=cache)
    assert absent is huggingface_hub._CACHED_NO_EXIST
    scan = huggingface_hub.scan_cache_dir(cache)
    assert not scan.warnings and scan.size_on_disk == sum(map(len, FILES.values()))


@pytest.mark.parametrize("offline", ["0", "1"])
def test_we_read_its_downloads(hub, tmp_path, monkeypatch, offline):
    options = {"cache_dir": tmp_path / "hub", "endpoint": hub.url, "token": False}
    paths = {Path(huggingface_hub.hf_hub_download(NAME, name, **options)) for name in FILES}
    hub.requests.clear()
    monkeypatch.setenv("HF_HUB_OFFLINE", offline)
    assert set(resolve().iterdir()) == paths
    assert {method for method, _ in hub.requests} == (set() if offline == "1" else {"HEAD"})


def test_we_wait_for_its_lock(hub, tmp_path):
    lock = tmp_path / f"hub/.locks/models--owner--model/{etag('config.json')}.lock"
    lock.parent.mkdir(parents=True)
    thread = threading.Thread(target=resolve)
    with huggingface_hub.utils.WeakFileLock(lock):
        thread.start()
        thread.join(0.3)
        assert ("GET", "config.json") not in hub.requests
    thread.join()
    assert ("GET", "config.json") in hub.requests


def test_tls_is_verified_and_not_given_up(hub, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=hub"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(tls) as secure:
        monkeypatch.setenv("HF_ENDPOINT", secure.url)
        with pytest.raises(OSError, match="certificate"):
            resolve()
        for variable in CERTIFICATE_VARIABLES:
            with monkeypatch.context() as changed:
                changed.setenv(variable, str(certificate))
                changed.setenv("HF_HOME", str(tmp_path / variable))
                assert (resolve() / "config.json").read_bytes() == FILES["config.json"]

        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        secure.redirect = hub.url
        with pytest.raises(OSError, match="redirects away from https"):
            resolve()
        assert not hub.requests
