"""Downloads arrive, or say why not."""

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

# Streamlit starts a download by clicking a link. This holds the click back, as a busy browser or a slow line does.
HOLD_LINKS = """() => {
    const click = HTMLAnchorElement.prototype.click;
    window.held = [];
    HTMLAnchorElement.prototype.click = function () { window.held.push(() => click.call(this)) };
}"""


def test_downloads_arrive_with_three_tabs_open(released, serve, dashboard):
    port = serve()
    others = [dashboard.new_tab(), dashboard.new_tab()]
    for tab in others:
        tab.open(port, "report?run=classes")
    dashboard.open(port, "biomarkers?run=classes")
    dashboard.page.get_by_text("Top 20").click()
    dashboard.see("Top genes")
    dashboard.click("Save figure")

    buttons = ("SVG", "PDF", "PNG", "Its data")
    dashboard.page.evaluate(HOLD_LINKS)
    for count, name in enumerate(buttons, 1):
        dashboard.page.get_by_role("button", name=name).click()
        dashboard.page.wait_for_function("count => window.held.length === count", arg=count)
    for tab in others:
        tab.visit("Predict")
    files = {}
    for name in buttons:
        with dashboard.page.expect_download() as download:
            dashboard.page.evaluate("window.held.shift()()")
        assert download.value.failure() is None
        files[name] = download.value.path()

    genes = list(released("classes").biomarkers()["gene"][:20])
    assert genes[0] in files["SVG"].read_text()
    assert genes[0] in PdfReader(files["PDF"]).pages[0].extract_text()
    assert Image.open(files["PNG"]).width == round(183 / 25.4 * 300)
    assert list(pd.read_csv(files["Its data"])["gene"]) == genes


def test_a_graph_is_saved_whole_with_a_new_title_and_its_genes_open(released, serve, dashboard):
    page = dashboard.page
    page.set_viewport_size({"width": 1280, "height": 800})
    dashboard.open(serve(), "interactions?run=classes")
    page.get_by_text("Genes", exact=True).click()
    dashboard.see("Click a dot to open its gene")
    dashboard.click("As a figure", "tab")
    page.get_by_role("button", name="Save figure").evaluate("button => button.scrollIntoView({block: 'end'})")
    dashboard.click("Save figure")
    expect(page.get_by_role("button", name="Its data")).to_be_in_viewport(ratio=1)

    page.get_by_role("textbox", name="Title").fill("Typed just before the click")
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    assert download.value.suggested_filename == "classes-Top-genes-and-their-neighbours-mRNA.svg"
    assert "Typed just before the click" in download.value.path().read_text()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)

    dashboard.click("Explore", "tab")
    gene = released("classes").biomarkers("all", "mrna")["gene"].iloc[0]
    canvas = page.frame_locator("iframe").locator("canvas")
    canvas.click(position=canvas.evaluate("(_, gene) => network.canvasToDOM(network.getPosition(gene))", gene))
    page.wait_for_url(f"**/gene?*gene={gene}*")


FAILING_APP = """
import errno

import streamlit as st

from gnnrai.errors import UserError
from gnnrai.ui import downloads, server

FAULTS = {"refused": UserError("Take the *PDF*."), "full": OSError(errno.ENOSPC, ""), "bug": KeyError("internal")}


def page():
    for name, fault in FAULTS.items():

        def content(fault=fault):
            raise fault

        downloads.button(name, content, name, ".txt")


app = st.App(page, **server.settings())
"""


def test_a_download_that_fails_says_why(released, serve, dashboard, tmp_path, capfd):
    (tmp_path / "failing.py").write_text(FAILING_APP)
    options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--server.fileWatcherType=none"]
    port = serve(("streamlit", "run", "failing.py", *options, "--server.port"))
    dashboard.page.goto(f"http://127.0.0.1:{port}")
    reasons = {"refused": "Take the *PDF*.", "full": "The disk is full.", "bug": "The terminal that started gnnrai"}
    for name, reason in reasons.items():
        dashboard.page.get_by_role("button", name=name).click()
        expect(dashboard.page.get_by_text(reason)).to_be_visible()
    assert "KeyError: 'internal'" in capfd.readouterr().err


def test_files_and_replaced_buttons_linger_and_are_then_freed(monkeypatch):
    from streamlit.runtime.media_file_storage import MediaFileStorageError
    from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

    from gnnrai.ui import download_files

    files = download_files.LingeringFiles(MemoryMediaFileStorage("/media"))

    def sweep_at(grace_periods):
        monkeypatch.setattr(download_files, "monotonic", lambda: grace_periods * download_files.GRACE_SECONDS)
        for _ in range(3):
            files.remove_orphaned_files()

    replaced = files.add_deferred(lambda: b"old", "text/plain", "one place")
    shown = files.add_deferred(lambda: b"new", "text/plain", "one place")
    file_id = files.execute_deferred(shown).removeprefix("/media/").removesuffix(".txt")
    sweep_at(0)
    sweep_at(0.9)
    assert files.read_file(file_id).content == b"new"
    assert files.execute_deferred(replaced)

    files.execute_deferred(shown)  # A second click starts the file's time again.
    sweep_at(1.1)
    assert files.read_file(file_id).content == b"new"
    with pytest.raises(MediaFileStorageError):
        files.execute_deferred(replaced)
    sweep_at(2.2)
    assert files.read_file(file_id) is None
    assert files.execute_deferred(shown)
