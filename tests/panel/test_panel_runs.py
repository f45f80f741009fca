"""A panel is a run of its own."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import gnnrai
from gnnrai.analysis import artefacts, findings
from gnnrai.analysis.panel_findings import NO_PANEL
from gnnrai.exports.command import command as command_of
from gnnrai.models.spec import RunSpec
from gnnrai.pipeline.panel import inherited_notes
from gnnrai.pipeline.panel_matching import panel_notes

NOISE = "GFAP, ALB, TTR, APOE, CST3, NEFL"


@pytest.mark.parametrize("outcome", ["classes", "number", "survival"])
def test_it_finds_the_planted_markers_on_the_folds_of_its_source(outcome, panel_of):
    panel = panel_of(outcome)
    source = panel.source()
    assert {"MAPT", "lactate, total"} < set(panel.markers()["gene"])
    np.testing.assert_array_equal(panel.folds, source.folds)
    whole = panel.predictions().query("model == 'linear'").set_index("sample_id")["score"]
    pd.testing.assert_series_equal(whole, source.risk())
    sizes = panel.sizes().query(f"model == 'panel' and metric == '{panel.task.main_metric}'").set_index("size")
    assert list(sizes.index) == list(range(1, 14))
    assert sizes.at[4, "value"] == pytest.approx(findings.headline(panel)[panel.task.main_metric]["value"])


def test_a_networks_panel_stands_beside_one_whole_model(run):
    panel = gnnrai.panel(run, size=3)
    assert set(panel.predictions()["model"]) == {"panel", "gnnrai", "ridge", "clinical"}
    assert findings.verdict(panel).count("than the whole model") == 1


def test_each_of_three_classes_gets_its_marker(panel_of):
    markers = panel_of("subtypes").markers().set_index("gene")
    assert markers.at["SNCA", "class"] == "c"
    assert markers.at["SNCA", "weight_c"] > 0
    assert markers.at["SNCA", "selected_share"] > 0.9


def test_noise_gives_no_panel(panel_of, tmp_path):
    panel = gnnrai.panel(panel_of("number").source(), size=2, candidates=NOISE)
    assert NO_PANEL in findings.findings(panel)
    assert (panel.sizes().query("metric == @panel.task.main_metric")["ci_low"] < 0).all()
    assert NO_PANEL in panel_notes(panel, {})[0]
    gnnrai.export(panel, tmp_path, figures=False)
    assert pd.read_csv(tmp_path / "panel.csv").empty
    assert not (tmp_path / "panel.xlsx").exists()


def test_its_notes_do_not_claim_that_loading_is_removed():
    cohort = gnnrai.simulate_genes(60, 400, planted=0).cohort
    loading = 10 + 2 * (cohort.samples["diagnosis"] == "case")
    cohort = replace(cohort, layers={"mrna": cohort.layers["mrna"].add(loading, axis=0)})
    spec = RunSpec(cohort=cohort.name, model="linear", layers=["mrna"])
    (note,) = inherited_notes(artefacts.of_cohort(cohort), spec, ["mrna"])
    assert "follows the outcome" in note
    assert "is removed" not in note


def test_wishes_are_kept_in_every_fold(panel_of, command):
    source = panel_of("number").source()
    Path("assay.txt").write_text("app\nCLU\nMAPT\nGFAP\nTTR\nUNMEASURED1\n")
    output = command("panel number --name own --size 2 --candidates assay.txt --force urea --without MAPT,TTR")
    panel = gnnrai.PanelRun.of(gnnrai.load_run("own"))
    assert "not measured: UNMEASURED1" in output
    assert list(panel.markers()["gene"]) == ["APP", "urea"]
    assert list(panel.stand_ins()["stand_in"]) == ["CLU"]
    for fit in panel.stored_fits():
        features = panel.stored_model(fit).labels["features"]
        assert features["metabolite"] == ["urea"]
        assert set(features["protein"]) < {"APP", "CLU", "GFAP"}
    again = command_of(panel).split(" && ")[1].removeprefix("gnnrai ").replace("'number again'", "number")
    command(again)
    assert gnnrai.load_run("own again").spec == panel.spec
    assert gnnrai.panel(source, "number panel", size=4).manifest.created == panel_of("number").manifest.created


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"size": 31}, "1 to 30"),
        ({"size": 4, "layers": ["metabolite"]}, "3 candidates"),
        ({"force": ["APPP"]}, "no marker called APPP"),
        ({"size": 1, "force": "APP, CLU"}, "do not fit"),
        ({"force": "APP", "without": "protein:app"}, "both forced in and left out"),
        ({"candidates": ["NONE1"]}, "None of the candidates"),
        ({"name": "number panel"}, "exists with other settings"),
    ],
)
def test_a_wish_that_cannot_be_met_is_refused(wishes, message, panel_of):
    source = panel_of("number").source()
    before = gnnrai.list_runs()
    with pytest.raises(gnnrai.UserError, match=message):
        gnnrai.panel(source, **wishes)
    assert gnnrai.list_runs() == before


@pytest.mark.parametrize("renamed", [False, True])
def test_its_own_samples_get_their_held_out_scores(renamed, panel_of, study, imported):
    panel = panel_of("number")
    layers, sheet = study(0, "other" if renamed else "S")
    scores = gnnrai.predict(panel, imported("again", layers, sheet[["age"]]))
    held_out = panel.risk()[panel.samples.index]
    assert scores["score"].to_numpy() == pytest.approx(held_out.to_numpy(), abs=1e-4)


def test_they_get_no_score_where_their_folds_markers_are_lacking(panel_of, study, imported):
    layers, sheet = study(0, "S")
    layers["protein"] = layers["protein"].drop(columns="MAPT")
    scores = gnnrai.predict(panel_of("number"), imported("again", layers, sheet[["age"]]))
    assert scores["score"].isna().all()
    (note,) = panel_notes(panel_of("number"), layers)
    assert "lacks protein:MAPT," in note


def test_it_outlives_its_source_and_travels_as_a_checkpoint(panel_of, study, imported, tmp_path):
    panel = panel_of("survival")
    new = imported("new", *study(1, "N", 20))
    expected = gnnrai.predict(panel, new)
    gnnrai.rename_run(panel.source(), "renamed")
    assert panel.source().name == "renamed"
    gnnrai.delete_run(panel.source())
    gnnrai.save_checkpoint(gnnrai.rename_run(panel, "moved"), tmp_path / "panel.gnnrai")
    gnnrai.delete_cohort("study", with_runs=True)
    loaded = gnnrai.load_checkpoint(tmp_path / "panel.gnnrai", "loaded")
    pd.testing.assert_frame_equal(gnnrai.predict(loaded, new), expected)
    assert gnnrai.damaged() == []
    gnnrai.save_report(loaded, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "The locked formula" in report
    assert "Concordance by panel size" in report
    with pytest.raises(gnnrai.UserError, match="panel"):
        gnnrai.permute(loaded, 2)


def test_making_and_applying_it_loads_no_torch(panel_of):
    panel_of("number")
    program = (
        "import sys, gnnrai;"
        "panel = gnnrai.panel(gnnrai.load_run('number'), size=2, layers=['metabolite']);"
        "gnnrai.predict(panel, 'study');"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def panel_page(name):
    import runpy

    import streamlit as st

    import gnnrai
    from gnnrai.paths import APP_ROOT
    from gnnrai.ui import actions, choice

    actions.follow_up()
    name = st.session_state.get("wishes", {}).get("run") or name
    st.session_state["choice"] = choice.Choice("study", gnnrai.load_run(name), "all")
    runpy.run_path(str(APP_ROOT / "pages" / "panel.py"))


def test_the_page_makes_a_panel_and_says_when_there_is_none(panel_of):
    panel_of("number")
    page = AppTest.from_function(panel_page, args=["number"], default_timeout=180).run()
    page.slider[0].set_value(2).run()
    page.text_area[0].set_value(NOISE).run()
    page.button[0].click().run()
    assert gnnrai.load_run("number panel of 2").spec.settings.size == 2
    assert page.warning[0].value == NO_PANEL
    assert [tab.label for tab in page.tabs] == ["Accuracy", "Another panel"]
