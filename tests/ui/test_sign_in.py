import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey
from playwright.sync_api import expect

from gnnrai.ui import access

SETTINGS = {
    "redirect_uri": "https://lab.test/oauth2callback",
    "server_metadata_url": "https://provider.test/.well-known/openid-configuration",
    "client_id": "gnnrai",
    "client_secret": "secret",
    "cookie_secret": "c" * 32,
    "allow": ["Member@lab.test", "*@partner.test", "sub:42"],
}
PEOPLE = ("member", "guest")


def written(folder, **changes):
    path = folder / "sign-in.toml"
    path.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in (SETTINGS | changes).items()))
    return path


@pytest.mark.parametrize(
    "line",
    [
        "gnnrai app --host 0.0.0.0 --port",
        f"streamlit run {Path(__file__).parents[2]}/app.py --server.address 0.0.0.0 --server.port",
    ],
)
def test_serving_other_machines_without_sign_in_is_refused(line, port):
    result = subprocess.run(
        [sys.executable, "-m", *line.split(), str(port)], capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 2
    assert "ssh -L" in result.stderr


@pytest.mark.parametrize(
    "changes", [{"allow": []}, {"cookie_secret": "short"}, {"redirect_uri": "http://lab.test/oauth2callback"}]
)
def test_an_unsafe_sign_in_file_is_refused(changes, command, tmp_path, monkeypatch):
    monkeypatch.setenv(access.VARIABLE, str(written(tmp_path, **changes)))
    assert "cannot be used" in command("app", 2)


@pytest.mark.parametrize(
    ("email", "verified", "sub", "admitted"),
    [
        ("member@LAB.test", True, "1", True),
        ("anyone@partner.test", True, "1", True),
        ("", None, "42", True),
        ("member@lab.test", False, "1", False),
        ("member@lab.test", None, "1", False),
        ("other@lab.test", True, "1", False),
        ("anyone@notpartner.test", True, "1", False),
        ("sub:42", True, "1", False),
    ],
)
def test_the_allow_list(email, verified, sub, admitted):
    assert access.SignIn(**SETTINGS).admits({"email": email, "email_verified": verified, "sub": sub}) == admitted


class Provider(BaseHTTPRequestHandler):
    """An OpenID provider whose page has a link for each person. Its code is their name and the nonce."""

    def do_GET(self):
        here, (_, _, path, query, _) = self.server.url, urlsplit(self.path)
        if path == "/authorize":
            asked = dict(parse_qsl(query))
            answers = {name: {"code": f"{name} {asked['nonce']}", "state": asked["state"]} for name in PEOPLE}
            links = [f'<a href="{asked["redirect_uri"]}?{urlencode(it)}">{name}</a>' for name, it in answers.items()]
            self.answer(" ".join(links), "text/html")
        elif path == "/keys":
            self.answer(json.dumps({"keys": [self.server.key.as_dict(private=False)]}))
        else:
            endpoints = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
            self.answer(json.dumps({"issuer": here} | {name: here + end for name, end in endpoints.items()}))

    def do_POST(self):
        name, nonce = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))["code"].split()
        now = int(time.time())
        claims = {"iss": self.server.url, "aud": SETTINGS["client_id"], "iat": now, "exp": now + 600, "nonce": nonce}
        claims |= {"sub": name, "email": f"{name}@lab.test", "email_verified": True}
        token = jwt.encode({"alg": "RS256", "kid": "only"}, claims, self.server.key)
        self.answer(json.dumps({"id_token": token, "access_token": "unused", "token_type": "Bearer"}))

    def answer(self, text, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.key = RSAKey.generate_key(2048, {"kid": "only"})
        threading.Thread(target=server.serve_forever).start()
        yield f"{server.url}/.well-known/openid-configuration"
        server.shutdown()


def sign_in(person, name):
    person.page.get_by_role("button", name="Sign in").click()
    person.page.get_by_role("link", name=name).click()


def test_only_listed_people_see_any_page_or_file(released, serve, port, visitor, provider, tmp_path, capfd):
    here = f"http://127.0.0.1:{port}"
    file = written(tmp_path, redirect_uri=f"{here}/oauth2callback", server_metadata_url=provider)
    serve(("gnnrai", "--host", "0.0.0.0", "--sign-in", str(file), "--port"), no_proxy="127.0.0.1")
    guest, member, received = visitor(), visitor(), []
    guest.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame)))

    for page in ("biomarkers?run=classes", "report?run=classes", ""):
        guest.page.goto(f"{here}/{page}")
        guest.see("Sign in to use it")
    sign_in(guest, "guest")
    guest.see("may not use this server")
    guest.page.goto(f"{here}/biomarkers?run=classes")
    guest.see("may not use this server")
    assert received
    assert not any(b"SIM-" in frame or b"48 samples" in frame for frame in received)

    member.page.goto(here)
    sign_in(member, "member")
    member.see("Findings of")
    member.open(port, "biomarkers?run=classes")
    with member.page.expect_download() as download:
        member.page.get_by_role("button", name="Download CSV").click()
    assert "SIM-68013" in download.value.path().read_text()
    assert guest.page.request.get(download.value.url).status == 403
    assert guest.page.request.put(f"{here}/_stcore/upload_file/a/b").status == 403

    member.visit("Train")
    member.page.get_by_text("Advanced settings").click()
    member.see("Random seed")
    expect(member.page.get_by_label("Or a cluster")).to_have_count(0, timeout=1)
    member.click("Sign out")
    member.see("Sign in to use it")
    member.page.goto(f"{here}/biomarkers?run=classes")
    member.see("Sign in to use it")
    # Streamlit prints this just before it would ask a public service for the external address.
    assert "Network URL" not in capfd.readouterr().out


def test_a_path_that_a_visitor_types_is_never_read(released, serve, dashboard, tmp_path):
    (tmp_path / "private.txt").write_text("PRIVATE1\nPRIVATE2\n")
    path = str(tmp_path / "private.txt")
    dashboard.open(serve(), f"data?cohort={path}&run={path}&biodomain={path}")
    dashboard.click("Cancer", "tab")
    dashboard.type("Study id", path)
    dashboard.click("Download the study")
    dashboard.see("The catalogue has no")
    dashboard.click("Prior knowledge", "tab")
    dashboard.page.get_by_role("textbox", name="Genes").fill(path)
    dashboard.click("Save the biodomain")
    dashboard.see("kept as typed")
    assert "PRIVATE1" not in dashboard.page.content()
