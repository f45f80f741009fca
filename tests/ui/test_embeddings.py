"""The Embeddings page: before any run, off the page's thread, and leaving samples out."""

import threading

import pytest
from streamlit.testing.v1 import AppTest

import gnnrai
from gnnrai.analysis import left_out
from gnnrai.jobs.choices import build_spec
from gnnrai.paths import APP_ROOT
from gnnrai.pipeline.plan import write_plan
from gnnrai.sources import library
from gnnrai.ui import background, embedding_views


def draw_page(path):
    import runpy

    import streamlit as st

    from gnnrai.ui import choice, navigation

    st.navigation(navigation.menu())
    with st.sidebar:
        choice.sidebar()
    runpy.run_path(path)


@pytest.fixture
def cohort():
    cohort = gnnrai.simulate_genes().cohort
    library.store(cohort)
    return cohort


@pytest.fixture
def page(cohort):
    page = AppTest.from_function(draw_page, args=(str(APP_ROOT / "pages" / "embeddings.py"),), default_timeout=60)
    page.query_params["cohort"] = cohort.name
    return page


def test_the_page_answers_before_its_plot_and_selected_samples_reach_the_train_form(page, cohort, monkeypatch):
    may_go_on = threading.Event()
    placed = embedding_views._placed
    monkeypatch.setattr(embedding_views, "_placed", lambda *arguments: may_go_on.wait(60) and placed(*arguments))
    monkeypatch.setattr(background, "_works", type(background._works)())
    page.run()
    assert any("Placing the samples" in caption.value for caption in page.caption)
    assert not page.get("plotly_chart")

    may_go_on.set()
    monkeypatch.setattr(background, "_PATIENCE_SECONDS", 60)
    page.run()
    assert "% of the variance" in page.get("plotly_chart")[0].proto.spec

    ids = list(cohort.samples.index[:3])
    next(box for box in page.multiselect if box.label == "Selected samples").set_value(ids).run()
    assert page.subheader[0].value == "3 samples selected"
    assert any(f"3 samples against the other {len(cohort.samples) - 3}" in text.value for text in page.markdown)
    monkeypatch.setattr("streamlit.switch_page", lambda page: None)
    next(button for button in page.button if button.label.startswith("Leave them out")).click().run()
    assert not page.exception
    assert page.session_state["forms"]["train", cohort.name, "template"].drop == {"sample_id": tuple(ids)}


def test_samples_that_are_left_out_by_name_are_counted(cohort, tmp_path):
    ids = list(cohort.samples.index[:3])
    folder = tmp_path / "planned"
    folder.mkdir()
    write_plan(
        build_spec(cohort.name, model="linear", gene_sets="none", network="correlation", drop={"sample_id": ids}),
        folder,
    )
    sentence = left_out.samples(gnnrai.Run(folder))
    assert sentence.startswith("Left out of the cohort's 240 samples: 3 by your choice.")
    assert "can flatter the results" in sentence
