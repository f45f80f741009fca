import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from PIL import Image
from pypdf import PdfReader
from sklearn.metrics import auc

import gnnrai
from gnnrai.exports import images
from gnnrai.plots.by_name import OF_COHORTS, OF_RUNS, usual


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on the PATH.")
def test_a_figure_has_the_journals_width_in_each_format(released, tmp_path):
    assert images.write_figures({"km": gnnrai.plots.kaplan_meier(released("survival"))}, tmp_path, "single") == []
    assert ElementTree.parse(tmp_path / "km.svg").getroot().get("width") == "89mm"
    (page,) = PdfReader(tmp_path / "km.pdf").pages
    assert page.mediabox.width / 72 * 25.4 == pytest.approx(89, abs=0.01)
    assert "Simulated data" in page.extract_text()
    with Image.open(tmp_path / "km.png") as picture:
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert picture.width == round(89 / 25.4 * 300)
        assert (np.array(picture)[..., :3] == (0xD5, 0x5E, 0)).all(2).any()


def test_without_chrome_a_figure_becomes_html_and_says_why(released, command, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-chrome"))
    assert "need a working Chrome" in command("figure classes roc roc.pdf")
    assert [path.name for path in tmp_path.glob("roc.*")] == ["roc.html"]


@pytest.mark.parametrize(
    "inner", ['<image href="picture.png"/>', '<image xmlns:x="http://www.w3.org/1999/xlink" x:href="a"/>']
)
def test_a_drawing_from_a_browser_can_read_no_file(inner):
    with pytest.raises(gnnrai.UserError):
        images.convert(f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{inner}</svg>', "single", "png")


NEED_OTHER_RUNS = ("experiments", "pairwise_auc", "predicted_observed", "panel_sizes", "panel_selections")
NEED_A_CURRENT_RUN = ("gene_sources", "changed_pair")


@pytest.mark.parametrize("name", [name for name in (*OF_RUNS, *OF_COHORTS) if name not in NEED_OTHER_RUNS])
def test_every_figure_gives_its_data_and_warns_if_that_names_samples(released, command, request, name):
    run = "survival" if name == "kaplan_meier" else "classes"
    if name in NEED_A_CURRENT_RUN:
        run = request.getfixturevalue("run").name
    output = command(f"figure {run} {name} data.csv --column age")
    table = pd.read_csv("data.csv")
    assert set(table["data"]) == {"simulated"}
    assert ("individual samples" in output) == table.isin(list(released(run).samples.index)).any(axis=None)


def test_the_figures_data_are_what_they_show(released):
    run = released("survival")
    figures, high = usual(run), run.samples[run.risk().reindex(run.samples.index) > run.risk().median()]
    curve = figures["kaplan_meier"].table.query("group == 'high'")
    expected = KaplanMeierFitter().fit(high["time_months"], high["event"]).predict(curve["months"].to_numpy())
    np.testing.assert_allclose(curve["survival"], expected)
    points = figures["roc"].table.query("model == 'multilevel'")
    assert auc(points["false_positive_rate"], points["true_positive_rate"]) == pytest.approx(0.713158, abs=1e-6)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("nope x.svg", "kaplan_meier"),
        ("roc x.jpg", "must end in"),
        ("kaplan_meier x.svg", "survival times"),
        ("gene_values x.svg --gene nope", "no gene called nope"),
        ("roc x.svg --layer nope", "no layer"),
        ("metric_by_group x.svg", "--column"),
        ("experiments x.svg", "no finished experiment"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(released, command, line, words):
    assert words in command(f"figure classes {line}", 2)
