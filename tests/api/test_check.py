"""Every address here is a server that the test starts."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from streamlit.testing.v1 import AppTest

import gnnrai
from gnnrai.exports import drawing
from gnnrai.jobs import devices
from gnnrai.sources import addresses, catalogue

SIZE = 5_000_000_000
REPLIES = {
    "/good": (206, {"Content-Range": f"bytes 0-0/{SIZE}", "Content-Length": 1}),
    "/ignores-range": (200, {"Content-Length": SIZE}),
    "/moved": (302, {"Location": "/good", "Content-Length": 0}),
    "/gone": (404, {}),
    "/busy": (503, {}),
    "/changed": (206, {"Content-Range": "bytes 0-0/12"}),
    "/sign-in": (200, {"Content-Type": "text/html; charset=utf-8"}),
}


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    """A function that fills the catalogue with an entry for each path of a local server. No reply has a body."""
    finished = threading.Event()
    together = threading.Barrier(3)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/stalls":
                finished.wait()
            if self.path in ("/stalls", "/hangs-up"):
                return
            if self.path.startswith("/together"):
                together.wait(addresses.WAIT_SECONDS)
            status, headers = REPLIES.get(self.path, REPLIES["/good"])
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setattr(ThreadingHTTPServer, "request_queue_size", 20)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    entries = {}
    words = dict.fromkeys(("title", "description", "source", "terms", "citation"), "")

    def add(*paths, scheme="http"):
        for path in paths:
            source = catalogue.Source(url=f"{scheme}://127.0.0.1:{server.server_port}/{path}", size=SIZE)
            entries[path] = catalogue.Entry(name=path, kind="cohort", files=[source], **words)

    monkeypatch.setattr(catalogue, "entries", lambda: entries)
    monkeypatch.setattr(devices, "_probe", devices._Gpu)
    monkeypatch.delenv("GNNRAI_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield add
    finished.set()
    server.shutdown()
    server.server_close()


def test_all_is_well_without_a_gpu_and_addresses_are_asked_at_once(listed, command):
    listed("good", "ignores-range", "moved", "together-1", "together-2", "together-3")
    lines = command("check").splitlines()
    assert [line.split(":")[0].split(None, 1) for line in lines] == [
        ["absent", "GPU"],
        ["works", "Figures"],
        ["works", "Downloads from 127.0.0.1"],
    ]


def test_each_fault_of_an_address_has_its_reason_and_advice(listed, monkeypatch):
    monkeypatch.setattr(addresses, "WAIT_SECONDS", 3)
    listed("good", "gone", "busy", "changed", "sign-in", "stalls", "hangs-up")
    listed("insecure", scheme="https")
    failed = gnnrai.check().query("status == 'fails'")
    assert list(failed["finding"]) == [
        "Cannot fetch gone: a file is no longer there.",
        "Cannot fetch busy: the server answered 503 Service Unavailable.",
        "Cannot fetch changed, sign-in: the server sent something other than the file.",
        "Cannot fetch stalls: the server did not answer in time.",
        "Cannot fetch hangs-up: the server could not be reached.",
        "Cannot fetch insecure: the server's certificate is not trusted.",
    ]
    assert all(failed["advice"])


def test_a_fault_gives_status_1_and_offline_asks_no_server(listed, command):
    listed("gone")
    assert "newer release" in command("check", 1)
    assert "Downloads" not in command("check --offline")


def test_a_mirror_is_checked_in_place_of_the_servers(listed, monkeypatch, tmp_path):
    listed("good")
    entries = catalogue.entries()
    entries["kept"] = entries["good"].model_copy(update={"name": "kept", "files": [catalogue.Source(url="a/file")]})
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / "file").write_text("whole")
    monkeypatch.setenv("GNNRAI_MIRROR", str(tmp_path))
    assert list(gnnrai.check()["finding"][2:]) == ["Cannot fetch good: a file is missing or incomplete."]


def test_the_page_shows_a_gpu_and_a_drawing_that_fail(listed, monkeypatch):
    def broken(_):
        raise OSError("The library is missing.\nA long trace")

    listed("good")
    monkeypatch.setattr(devices, "_probe", lambda: devices._Gpu(problem="It has no kernels."))
    monkeypatch.setattr(drawing, "svg", broken)
    page = AppTest.from_string("from gnnrai.ui import check_panel\ncheck_panel.show()", default_timeout=60).run()
    assert not page.error
    page.button[0].click().run()
    gpu, figures = (box.value for box in page.error)
    assert "no kernels" in gpu and "driver" in gpu
    assert "library is missing" in figures and "trace" not in figures
    assert len(page.success) == 1
