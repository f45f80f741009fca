"""Cases that the browser tests' small workspaces and open server do not reach."""

import threading

from streamlit.testing.v1 import AppTest

from gnnrai.data import too_good
from gnnrai.store import bin
from gnnrai.ui import background, gate, too_good_panel


def delete_a_run():
    from functools import partial

    import gnnrai
    from gnnrai.ui import deleting

    for run in gnnrai.list_runs()[:1]:
        deleting.confirm(run.name, partial(gnnrai.delete_run, run))


def test_the_bin_records_the_signed_in_person(released, monkeypatch):
    monkeypatch.setattr(gate, "visitor", lambda: "member@lab.test")
    page = AppTest.from_function(delete_a_run, default_timeout=180).run()
    page.button[0].click().run()
    assert [(entry.name, entry.deleted_by) for entry in bin.entries()] == [("survival", "member@lab.test")]


def pick_from_a_long_table():
    import pandas as pd
    import streamlit as st

    from gnnrai.ui import picking
    from gnnrai.ui.fields import Form

    rows = pd.DataFrame({"gene": [f"G{rank}" for rank in range(2000)], "layer": "mrna"})
    st.text(picking.table(Form("test"), rows, "gene", "genes", simulated=True)["gene"])


def test_a_link_opens_a_gene_that_ranks_below_the_rows_shown():
    page = AppTest.from_function(pick_from_a_long_table, default_timeout=180)
    page.query_params["gene"] = "G1500"
    assert page.run().text[0].value == "G1500"


def warn_of_a_duplicate():
    import pandas as pd

    import gnnrai
    from gnnrai.ui import too_good_panel

    cohort = gnnrai.simulate_genes(60, 100).cohort
    values = cohort.layers["mrna"]
    duplicated = pd.DataFrame(values.to_numpy()[[1, *range(1, 60)]], values.index, values.columns)
    too_good_panel.show(gnnrai.Cohort("duplicated", {"mrna": duplicated}, cohort.samples, cohort.design))


def test_a_large_cohort_is_searched_for_replicates_while_its_page_goes_on(monkeypatch):
    may_go_on = threading.Event()
    search = too_good.warnings
    monkeypatch.setattr(too_good, "warnings", lambda cohort: may_go_on.wait(60) and search(cohort))
    monkeypatch.setattr(too_good_panel, "_MANY_VALUES", 100)
    page = AppTest.from_function(warn_of_a_duplicate, default_timeout=180).run()
    assert "Looking for replicates" in page.caption[0].value

    may_go_on.set()
    monkeypatch.setattr(background, "_PATIENCE_SECONDS", 60)
    assert "2 samples come in 1 group" in page.run().warning[0].value
