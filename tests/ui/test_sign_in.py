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
from PIL import Image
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
TENANT = "11111111-2222-3333-4444-555555555555"
ENTRA_ISSUER = f"https://login.microsoftonline.com/{TENANT}/v2.0"
ENTRA_MEMBER = {"iss": ENTRA_ISSUER, "tid": TENANT, "sub": "1", "preferred_username": "member@lab.test"}
PERSONAL = "9188040d-6c67-4c5b-b112-36a304b66dad"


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
    "changes",
    [{"allow": []}, {"cookie_secret": "short"}, {"redirect_uri": "http://lab.test/oauth2callback"}, {"prompt": "none"}],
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


@pytest.mark.parametrize(
    ("tenant_in_file", "changes", "admitted"),
    [
        (TENANT, {}, True),
        (TENANT, {"idp": ENTRA_ISSUER, "acct": 0}, True),
        (TENANT, {"idp": "live.com"}, False),
        (TENANT, {"acct": 1}, False),
        (TENANT, {"iss": "https://provider.test"}, False),
        (TENANT, {"preferred_username": "other@lab.test", "email": "member@lab.test"}, False),
        (PERSONAL, {"tid": PERSONAL, "iss": ENTRA_ISSUER.replace(TENANT, PERSONAL)}, False),
        ("common", {}, False),
        ("common", {"email": "member@lab.test"}, False),
        ("common", {"email": "member@lab.test", "xms_edov": False}, False),
        ("common", {"email": "member@lab.test", "xms_edov": True}, True),
        ("common", {"email": "member@lab.test", "xms_edov": True, "email_verified": False}, False),
    ],
)
def test_which_entra_addresses_count(tenant_in_file, changes, admitted):
    metadata_url = f"https://provider.test/{tenant_in_file}/v2.0/.well-known/openid-configuration"
    settings = access.SignIn(**(SETTINGS | {"server_metadata_url": metadata_url}))
    assert settings.admits(ENTRA_MEMBER | changes) == admitted


class Provider(BaseHTTPRequestHandler):
    """An OpenID provider whose page has a link for each person. Its code is their name and the nonce."""

    def do_GET(self):
        address = urlsplit(self.path)
        if not self.server.available:
            self.send_error(503)
        elif address.path == "/authorize":
            self.offer_people(dict(parse_qsl(address.query, keep_blank_values=True)))
        elif address.path == "/keys":
            self.answer(json.dumps({"keys": [self.server.key.as_dict(private=False)]}))
        elif address.path == "/userinfo":
            name = self.headers["Authorization"].removeprefix("Bearer ")
            if name in self.server.userinfo:
                self.answer(json.dumps({"sub": name} | self.server.userinfo[name]))
            else:
                self.send_error(500)
        else:
            paths = {
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "userinfo_endpoint": "/userinfo",
                "jwks_uri": "/keys",
            }
            endpoints = {name: self.server.url + path for name, path in paths.items()}
            self.answer(json.dumps({"issuer": self.server.issuer} | endpoints))

    def offer_people(self, asked):
        self.server.prompts.append(asked.get("prompt"))
        answers = {name: {"code": f"{name} {asked['nonce']}"} for name in self.server.people}
        answers["Cancel"] = {"error": "access_denied"}
        links = []
        for name, answer in answers.items():
            query = urlencode(answer | {"state": asked["state"]})
            links.append(f'<a href="{asked["redirect_uri"]}?{query}">{name}</a>')
        self.answer(" ".join(links), "text/html")

    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        name, nonce = dict(parse_qsl(form))["code"].split()
        now = int(time.time())
        claims = {"iss": self.server.issuer, "aud": SETTINGS["client_id"], "iat": now, "exp": now + 600, "nonce": nonce}
        claims |= {"sub": name} | self.server.people[name]
        token = jwt.encode({"alg": "RS256", "kid": "only"}, claims, self.server.key)
        self.answer(json.dumps({"id_token": token, "access_token": name, "token_type": "Bearer"}))

    def answer(self, text, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


@pytest.fixture
def provider():
    """A running provider that verifies addresses in its ID tokens. A test may change what it says of each person."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.issuer = server.url
        server.key = RSAKey.generate_key(2048, {"kid": "only"})
        server.people = {name: {"email": f"{name}@lab.test", "email_verified": True} for name in ("member", "guest")}
        server.userinfo = {}
        server.prompts = []
        server.available = True
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def serve_lab(released, serve, port, provider, tmp_path):
    """Starts a dashboard that signs in with the provider, and returns the address that visitors use."""

    def start(*options, address=f"http://127.0.0.1:{port}", **changes):
        addresses = {
            "redirect_uri": f"{address}/oauth2callback",
            "server_metadata_url": f"{provider.url}/.well-known/openid-configuration",
        }
        file = written(tmp_path, **(addresses | changes))
        serve(("gnnrai", *options, "--sign-in", str(file), "--port"), no_proxy="127.0.0.1")
        return address

    return start


def sign_in(person, name):
    person.page.get_by_role("button", name="Sign in").click()
    person.page.get_by_role("link", name=name).click()


def test_only_listed_people_see_any_page_or_file(serve_lab, port, visitor, provider, capfd):
    here = serve_lab("--host", "0.0.0.0", prompt="select_account")
    guest = visitor(stranger=True)
    member = visitor(stranger=True)
    received = []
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
    assert provider.prompts == ["select_account"] * 2


def assert_refused_as_unverified(person, here, names):
    for name in names:
        person.page.context.clear_cookies()
        person.page.goto(here)
        sign_in(person, name)
        person.see("has not verified")
        person.see(f"sub:{name}")


def test_okta_says_only_at_its_userinfo_endpoint_that_an_address_is_verified(serve_lab, provider, dashboard):
    listed = {"email": "member@lab.test"}
    provider.userinfo = {
        "member": listed | {"email_verified": True},
        "unverified": listed | {"email_verified": False},
        "mistaken": listed | {"email_verified": True, "sub": "member"},
    }
    thin_token = listed | {"preferred_username": "member@lab.test"}
    provider.people = dict.fromkeys([*provider.userinfo, "unanswered"], thin_token)
    here = serve_lab()
    assert_refused_as_unverified(dashboard, here, ["unverified", "mistaken", "unanswered"])

    dashboard.click("Sign out")
    sign_in(dashboard, "member")
    dashboard.see("Findings of")
    assert set(provider.prompts) == {None}


def test_entra_admits_a_member_by_sign_in_name_and_returns_to_the_deep_link(serve_lab, provider, dashboard):
    provider.issuer = ENTRA_ISSUER
    member = {"tid": TENANT, "preferred_username": "member@lab.test"}
    provider.people = {"member": member, "guest": member | {"idp": "live.com", "email": "member@lab.test"}}
    # Under /.well-known/, the issuer would have to be the mock's own address.
    here = serve_lab(server_metadata_url=f"{provider.url}/{TENANT}/v2.0/metadata")
    assert_refused_as_unverified(dashboard, here, ["guest"])

    dashboard.click("Sign out")
    provider.available = False
    dashboard.page.get_by_role("button", name="Sign in").click()
    expect(dashboard.page.get_by_text("The sign-in provider could not be reached")).to_be_visible()
    provider.available = True
    dashboard.page.goto(here)
    sign_in(dashboard, "Cancel")
    expect(dashboard.page.get_by_text("The sign-in provider answered: access_denied.")).to_be_visible()

    dashboard.page.goto(f"{here}/report?run=survival")
    sign_in(dashboard, "member")
    dashboard.see("Download the report")
    assert "run=survival" in dashboard.page.url
    # An invisible word joiner keeps the address from becoming a link.
    dashboard.see("Sign out member@\u2060lab.test")


CADDYFILE = """{{
    admin off
    auto_https disable_redirects
    skip_install_trust
    storage file_system {folder}
    servers {{
        protocols h1 h2
    }}
}}
https://127.0.0.1:{proxy_port} {{
    bind 127.0.0.1
    tls internal
    reverse_proxy 127.0.0.1:{port}
}}
"""


def test_downloads_and_uploads_pass_a_signed_in_https_proxy(
    program, serve_lab, listen, port, free_port, visitor, tmp_path
):
    caddy = program("caddy")
    proxy_port = free_port()
    (tmp_path / "Caddyfile").write_text(CADDYFILE.format(folder=tmp_path / "caddy", proxy_port=proxy_port, port=port))
    listen([caddy, "run"], proxy_port, XDG_CONFIG_HOME=str(tmp_path), XDG_DATA_HOME=str(tmp_path))
    here = serve_lab(address=f"https://127.0.0.1:{proxy_port}")

    member = visitor(stranger=True, ignore_https_errors=True)
    member.page.goto(f"{here}/biomarkers?run=classes")
    sign_in(member, "member")
    member.see("Top 20")
    assert "SIM-68013" in member.download("Download CSV").read_text()
    member.page.get_by_text("Top 20").click()
    member.see("Top genes")
    member.click("Save figure")
    with member.page.expect_download() as download:
        member.page.get_by_role("button", name="PNG").click()
    assert Image.open(download.value.path()).width == round(183 / 25.4 * 300)
    stranger = visitor(stranger=True, ignore_https_errors=True)
    assert stranger.page.request.get(download.value.url).status == 403
    assert member.page.request.get(download.value.url).status == 200

    member.page.keyboard.press("Escape")
    member.visit("Train")
    member.click("Upload a checkpoint", "tab")
    with member.page.expect_response("**/upload_file/**") as upload:
        file = {"name": "run.gnnrai", "mimeType": "application/zip", "buffer": b"any content"}
        member.page.locator("input[type=file]").last.set_input_files(file)
    assert upload.value.ok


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
    dashboard.click("Save the list")
    dashboard.see("kept as typed")
    assert "PRIVATE1" not in dashboard.page.content()
