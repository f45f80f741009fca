import json
import subprocess
import sys
from pathlib import Path

import pytest
from oidc_provider_mock import User, run_server_in_thread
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


def test_only_listed_people_see_any_page_or_file(released, serve, port, visitor, tmp_path):
    people = [
        User(sub=name, claims={"email": f"{name}@lab.test", "email_verified": True}) for name in ("member", "guest")
    ]
    here = f"http://127.0.0.1:{port}"
    with run_server_in_thread(user_claims=people) as provider:
        there = f"http://127.0.0.1:{provider.server_port}"
        metadata = f"{there}/.well-known/openid-configuration"
        file = written(tmp_path, redirect_uri=f"{here}/oauth2callback", server_metadata_url=metadata)
        serve(("gnnrai", "--host", "0.0.0.0", "--sign-in", str(file), "--port"), no_proxy="127.0.0.1")
        guest, member, received = visitor(), visitor(), []
        guest.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame)))

        def sign_in(person, name):
            # The mock's own form would load its styles from another host, so its answer is posted without showing it.
            def answer(route):
                login = person.page.request.get(route.request.url, max_redirects=0).headers["location"]
                back = person.page.request.post(login, form={"sub": name}, max_redirects=0).headers["location"]
                route.fulfill(status=302, headers={"location": back})

            person.page.route("**/auth/login*", answer)
            person.page.get_by_role("button", name="Sign in").click()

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
        member.see("Sign in to use it")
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
        member.page.goto(f"{here}/biomarkers?run=classes")
        member.see("Sign in to use it")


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
