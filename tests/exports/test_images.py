import asyncio
import io
import zipfile
from pathlib import Path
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
from gnnrai.plots import theme
from gnnrai.plots.by_name import OF_COHORTS, OF_RUNS, usual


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


def texts(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_the_zip_has_every_format_where_no_program_can_be_found(released, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert gnnrai.save_bundle(released("classes"), tmp_path / "all.zip", "single") == []
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        stems = [name.removesuffix(".data.csv") for name in archive.namelist() if name.endswith(".data.csv")]
        assert {"figures/roc", "figures/interaction_heat_map"} < set(stems)
        captions = archive.read("figures/captions.txt").decode()
        for stem in stems:
            assert "Simulated data" in texts(archive.read(f"{stem}.svg"))
            assert archive.read(f"{stem}.pdf").startswith(b"%PDF")
            assert archive.read(f"{stem}.png").startswith(b"\x89PNG")
            assert f"{stem.removeprefix('figures/')}: " in captions


def test_titles_can_be_changed_or_removed_and_stay_text(released, command, tmp_path):
    command("""figure classes roc roc.svg --title '' --x-label '<b>a</b> &amp; $x$ "β" \x0b<!'""")
    found = texts((tmp_path / "roc.svg").read_text("utf-8"))
    assert '<b>a</b> &amp; $x$ "β" <!' in found
    usual_labels = gnnrai.plots.roc(released("classes")).labels
    assert usual_labels["y"] in found
    assert usual_labels["title"] not in found
    assert "Simulated data" in found


def test_a_heat_maps_cells_are_shapes_of_their_own_colours():
    figure = theme.new_figure("Cells", False, pd.DataFrame(), "")
    figure.add_heatmap(z=[[0, 1, None]], colorscale=[[0, "#FF0000"], [1, "#0000FF"]], showscale=False)
    assert b"<image" not in images.image(figure, "single", "svg")
    picture = Image.open(io.BytesIO(images.image(figure, "single", "png"))).convert("RGB")
    colours = [picture.getpixel((round(share * picture.width), picture.height // 2)) for share in (0.25, 0.55, 0.85)]
    assert colours == [(255, 0, 0), (0, 0, 255), (255, 255, 255)]


def test_points_that_a_page_draws_with_webgl_are_saved_too():
    figure = theme.new_figure("Points", False, pd.DataFrame(), "").add_scattergl(y=[1, 3, 2], mode="markers")
    assert images.image(figure, "single", "svg").count(b'class="point"') == 3


def test_a_figure_is_saved_inside_a_notebooks_event_loop_and_says_if_it_is_too_tall(tmp_path):
    async def cell():
        figure = theme.new_figure("Tall", False, pd.DataFrame(), "", height=1600)
        return gnnrai.save_figure(figure, tmp_path / "tall.svg", "single")

    (note,) = asyncio.run(cell())
    assert "mm tall" in note
    assert "Tall" in texts((tmp_path / "tall.svg").read_text())


NEED_OTHER_RUNS = ("experiments", "pairwise_auc", "predicted_observed", "panel_sizes", "panel_selections")
NEED_A_CURRENT_RUN = ("gene_sources", "changed_pair")


@pytest.mark.parametrize("name", [name for name in (*OF_RUNS, *OF_COHORTS) if name not in NEED_OTHER_RUNS])
def test_every_figure_is_drawn_and_gives_its_data_with_a_warning_if_that_names_samples(
    released, command, request, name
):
    run = "survival" if name == "kaplan_meier" else "classes"
    if name in NEED_A_CURRENT_RUN:
        run = request.getfixturevalue("run").name
    output = command(f"figure {run} {name} data.csv --column age")
    table = pd.read_csv("data.csv")
    command(f"figure {run} {name} drawn.svg --column age")
    assert "Simulated data" in texts(Path("drawn.svg").read_bytes())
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
