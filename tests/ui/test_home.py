"""The first minute: from an empty workspace to real genes, and what Home leads with."""

import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

import gnnrai
from gnnrai.analysis import confounding, findings, lead, set_nouns
from gnnrai.data.cohort import About
from gnnrai.jobs import usual_run
from gnnrai.jobs.choices import proposed_spec
from gnnrai.models.table import MAIN_METHODS
from gnnrai.paths import APP_ROOT
from gnnrai.pipeline import worker
from gnnrai.sources import catalogue, library, tcga
from gnnrai.sources.studies import STUDY_ID
from gnnrai.store import workspace
from gnnrai.store.status import Job

LAPTOP = {"width": 1280, "height": 800}


def test_three_clicks_lead_from_an_empty_workspace_to_a_real_gene_even_after_a_failed_download(dashboard, serve):
    page = dashboard.page
    page.set_viewport_size(LAPTOP)
    dashboard.open(serve())
    expect(page.get_by_role("button", name="Find survival genes")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Simulated data")).to_have_count(0)
    assert gnnrai.list_runs() == []

    dashboard.click("Find Alzheimer's genes")
    dashboard.see("could not be downloaded")
    dashboard.click("Use the built-in cancer cohort")
    dashboard.see("Follow these up first")
    (run,) = gnnrai.list_runs()
    assert (run.spec.cohort, run.manifest.about.simulated) == ("tcga-acc", False)
    genes = list(run.biomarkers()["gene"].drop_duplicates()[:6])
    links = page.locator(".st-key-first-genes a")
    expect(links.locator("strong")).to_have_text(genes)
    expect(links.last).to_be_in_viewport(ratio=1)

    links.first.click()
    expect(page).to_have_url(re.compile(f"/gene.*gene={genes[0]}"))
    dashboard.settle()


def test_the_genes_are_shown_before_any_model_is_trained_and_a_second_click_trains_nothing_more():
    run, warning = usual_run.start_usual("tcga-acc")
    assert (run.spec.model, run.spec.gene_sets, warning) == ("multilevel", "reactome", "")
    worker.list_genes(run.path)
    assert run.gene_sets() == []
    assert list(lead.lead(run, "all").genes) == list(run.biomarkers()["gene"].drop_duplicates()[:6])
    assert confounding.confounding_warning(run) is None
    assert usual_run.start_usual("tcga-acc").run.name == run.name
    assert len(gnnrai.list_runs()) == 1


def test_a_study_of_one_biodomain_leads_with_that_biodomains_genes():
    run, _ = usual_run.start_usual("demo-alzheimers", "Synapse")
    assert (run.name, run.separate_sets) == ("demo-alzheimers Synapse", ["Synapse"])
    worker.list_genes(run.path)
    members = {gene for genes in run.features("Synapse").values() for gene in genes}
    assert set() < set(lead.lead(run, "Synapse").genes) <= members


def test_real_genes_default_to_pathway_commons_and_a_run_says_when_it_goes_without(tiny):
    cohort, _ = tiny
    real = list(gnnrai.load_cohort("tcga-acc").layers["mrna"].columns[:24])
    layers = {"mrna": cohort.layers["mrna"].set_axis(real, axis=1)}
    library.store(replace(cohort, name="real", layers=layers, about=About()))
    library.store(replace(cohort, about=About()))
    assert proposed_spec("tiny").network == "correlation"
    assert proposed_spec("real", "multilevel").network == "dorothea"
    spec = proposed_spec("real")
    assert spec.network == "pathway-commons-9"

    run, warning = usual_run.start(spec, "offline", Job())
    assert run.spec.network == "correlation"
    assert "'Pathway Commons, version 9' could not be downloaded" in warning
    with pytest.raises(catalogue.DownloadFailed, match="STRING"):
        usual_run.start(spec.model_copy(update={"network": "string-12"}), "chosen", Job())
    assert workspace.names("runs") == ["offline"]


def test_a_tcga_cancer_is_fetched_by_its_name_and_trained_for_survival(tmp_path):
    assert len(tcga.CANCERS) == 32
    assert all(STUDY_ID.fullmatch(study) for study in tcga.CANCERS)
    assert catalogue.study("brca_tcga").title == "Breast cancer (TCGA)"
    shutil.make_archive(str(tmp_path / "mirror" / "acc_tcga" / "acc_tcga"), "gztar", APP_ROOT / "data", "tcga-acc")
    run, warning = usual_run.start_usual("acc_tcga")
    assert (run.spec.model, run.spec.gene_sets, len(run.samples)) == ("multilevel", "reactome", 92)
    assert "'DoRothEA' could not be downloaded" in warning


def test_the_short_verdict_has_the_interval_and_each_baseline(run):
    figures = findings.headline(run)
    verdict = findings.short_verdict(run)
    assert findings.interval(figures["auc"]) in verdict
    assert f"ridge regression ({figures['ridge auc']['value']:.2f})" in verdict
    assert f"alone ({figures['clinical auc']['value']:.2f})" in verdict
    assert "difference" not in verdict


def test_the_warning_names_what_a_confounder_can_mislead(run):
    assert "The model and the genes may reflect age rather than diagnosis." in confounding.confounding_warning(run)
    table = pd.read_parquet(run.table_file("confounders"))
    table.assign(confounded=table["column"] == "site").to_parquet(run.table_file("confounders"))
    # The genes' tests hold the batch fixed.
    assert confounding.confounding_warning(gnnrai.load_run("first")).endswith(
        "The model may reflect site rather than diagnosis."
    )


@pytest.mark.parametrize(
    ("prior", "names", "noun"),
    [
        ("ad-biodomains", ["DNA Repair"], "biodomain"),
        ("mine", ["Synapse", "Myelination", "My genes"], "biodomain"),
        ("reactome", ["Apoptosis"], "pathway"),
        ("hallmarks", ["Apoptosis", "Hypoxia"], "gene set"),
    ],
)
def test_only_biodomains_are_called_so(prior, names, noun):
    assert set_nouns.of_sets(prior, names, MAIN_METHODS["gnnrai"]) == noun
