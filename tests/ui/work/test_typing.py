"""What was typed, picked or uploaded stays, and each form saves once."""

import io
import tarfile
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd

import gnnrai
from gnnrai.data.cohort import Cohort
from gnnrai.data.priors import GeneSets, Network
from gnnrai.sources import library
from gnnrai.sources.examples import example_files

MEASUREMENTS = "Measurements: one file for each layer"
SHEET = "Sample sheet: one row for each sample"


def as_csv(table):
    return table.to_csv(index=False).encode()


def test_the_import_form_keeps_its_files_and_choices_through_every_correction(released, dashboard, hands, serve):
    files = example_files()
    sheet = pd.read_excel(io.BytesIO(files["samples.xlsx"]))
    sheet["seen for"] = np.arange(1, 61)
    sheet["enrolled"] = np.arange(60, 0, -1) * 2
    sheet["relapsed"] = [0, 1] * 30
    dashboard.open(serve(), "data")
    dashboard.click("Your own files", "tab")
    hands.upload(MEASUREMENTS, dict.fromkeys(["proteins.csv", "spare.csv", "wrong.csv"], files["proteins.csv"]))
    dashboard.see("Two files are both the layer")
    dashboard.page.get_by_role("button", name="Remove").last.click()
    hands.expect_absent("wrong.csv")
    dashboard.page.get_by_role("button", name="Remove").last.click()
    hands.expect_absent("spare.csv")

    hands.upload(SHEET, {"sheet.csv": as_csv(sheet.head(50))})
    dashboard.pick("Covariates", "age")
    dashboard.pick("Batch column", "(None)")
    dashboard.page.get_by_text("Survival", exact=True).last.click()
    dashboard.pick("Time column", "enrolled")
    dashboard.pick("Event column", "relapsed")
    dashboard.type("Name of the cohort", "my patients")
    dashboard.pick("Time unit", "years")
    dashboard.see("would reach 120 years")
    dashboard.pick("Time column", "seen for")
    dashboard.pick("Time unit", "months")
    dashboard.pick("Layer", "metabolite")

    dashboard.click("Cancer", "tab")
    dashboard.visit("Home")
    dashboard.visit("Data")
    dashboard.click("Your own files", "tab")
    # The wrong sheet lacks the chosen columns, and the right one brings them back.
    hands.upload(SHEET, {"other.csv": as_csv(sheet[["sample_id", "diagnosis"]])})
    dashboard.see("Choose the time and event columns")
    hands.upload(SHEET, {"sheet corrected.csv": as_csv(sheet)})
    dashboard.see("Survival is known for 60 samples")
    hands.expect_value("Name of the cohort", "my patients")
    hands.double_click("Save the cohort")
    dashboard.see("Train on this cohort")
    assert library.imported(Cohort) == ["classes", "my patients", "survival"]
    cohort = gnnrai.load_cohort("my patients")
    assert list(cohort.layers) == ["metabolite"]
    assert (cohort.design.covariates, cohort.design.batch) == (("age",), None)
    assert list(cohort.samples["time_months"]) == list(range(1, 61))

    dashboard.click("Your own files", "tab")
    hands.expect_absent("proteins.csv")
    hands.upload(MEASUREMENTS, dict.fromkeys(["first.csv", "second.csv"], files["proteins.csv"]))
    # The second file's Remove takes the place of the first.
    hands.double_click("Remove", gap=400)
    hands.expect_absent("first.csv")
    dashboard.type("Name of the cohort", "my patients")
    hands.double_click("Save the cohort")
    hands.expect_on_top("The name 'my patients' is taken")
    hands.double_click("Start again")
    hands.double_click("Clear the form")
    hands.expect_absent("second.csv")


def study_files():
    patients = [f"TCGA-00-Z{number:03}" for number in range(12)]
    samples = [f"{patient}-01" for patient in patients]
    outcome = {"PATIENT_ID": patients, "OS_STATUS": ["0:LIVING", "1:DECEASED"] * 6, "OS_MONTHS": range(5, 65, 5)}
    values = pd.DataFrame(np.random.default_rng(0).normal(8, size=(3, 12)), columns=samples)
    values.insert(0, "Hugo_Symbol", ["TP53", "APP", "MAPT"])
    tables = {
        "data_clinical_patient.txt": pd.DataFrame(outcome),
        "data_clinical_sample.txt": pd.DataFrame({"PATIENT_ID": patients, "SAMPLE_ID": samples}),
        "data_mrna_seq.txt": values,
    }
    return {name: table.to_csv(sep="\t", index=False).encode() for name, table in tables.items()}


def put_study_in_mirror(folder, study):
    (folder / study).mkdir(parents=True)
    with tarfile.open(folder / study / f"{study}.tar.gz", "w:gz") as archive:
        for name, content in study_files().items():
            member = tarfile.TarInfo(f"{study}/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def test_priors_and_studies_are_saved_once_and_replace_nothing(released, dashboard, hands, serve, tmp_path):
    files = example_files()
    dashboard.open(serve(), "data")
    dashboard.click("Prior knowledge", "tab")
    hands.upload("A GMT file", {"lists.gmt": files["gene-sets.gmt"]})
    hands.upload("An edge list", {"edges.csv": files["network.csv"]})
    dashboard.pick("Beside the sets of", "classes-sets")
    genes = dashboard.page.get_by_role("textbox", name="Genes")
    genes.fill("APP MAPT")
    dashboard.click("Cancer", "tab")
    dashboard.click("Prior knowledge", "tab")
    hands.double_click("Save the gene sets")
    hands.expect_on_top("Saved as 'lists'")
    hands.double_click("Save the network")
    dashboard.see("edges as 'edges'")
    hands.double_click("Save the list")
    dashboard.see("Saved as 'classes-sets and My genes'")

    dashboard.type("Name of the set", "Set 1")
    genes.fill("APOE")
    hands.double_click("Save the list")
    hands.expect_on_top("'classes-sets' already has a set called 'Set 1'")
    dashboard.type("Name of the set", "Lipids")
    hands.double_click("Save the list")
    dashboard.see("Saved as 'classes-sets and Lipids'")
    base = library.load(GeneSets, "classes-sets").sets
    assert library.load(GeneSets, "classes-sets and My genes").sets == base | {"My genes": ["APP", "MAPT"]}
    assert library.load(GeneSets, "classes-sets and Lipids").sets == base | {"Lipids": ["APOE"]}
    assert len(library.imported(GeneSets)) == 5
    assert library.imported(Network) == ["classes-network", "edges", "survival-network"]

    hands.button("Save the list").evaluate("button => button.scrollIntoView({block: 'end'})")
    dashboard.click("Save the list")
    hands.expect_on_top("holds no gene")

    hands.double_click("Download DoRothEA")
    hands.expect_on_top("To supply it by hand")
    put_study_in_mirror(tmp_path / "mirror", "small_study")
    dashboard.click("Cancer", "tab")
    dashboard.type("Study id", "small_study")
    hands.double_click("Download the study")
    dashboard.see("Train on this cohort")
    dashboard.click("Cancer", "tab")
    hands.upload("its data files", study_files())
    hands.double_click("Import the study")
    dashboard.see("Train on this cohort")
    assert library.imported(Cohort) == ["classes", "small_study", "study", "survival"]
    dashboard.click("Cancer", "tab")
    hands.double_click("Use demo-cancer")
    hands.expect_value("Cohort", "demo-cancer")


def in_url(page):
    return {key: values[0] for key, values in parse_qs(urlsplit(page.url).query).items()}


def test_the_picked_gene_survives_a_reload_and_each_page_keeps_its_choices(released, dashboard, hands, serve):
    ranked = list(released("classes").biomarkers()["gene"])
    port = serve()
    dashboard.open(port, "biomarkers?run=classes")
    dashboard.see("Click a gene to open it")
    # A table's header and rows are 35 pixels high, and its genes stand beside their ranks.
    dashboard.page.get_by_test_id("stDataFrame").first.click(position={"x": 90, "y": 35 * 3 + 17})
    dashboard.see(f"Gene: {ranked[2]}")
    assert in_url(dashboard.page)["gene"] == ranked[2]
    dashboard.page.reload()
    dashboard.see(f"Gene: {ranked[2]}")
    dashboard.type("Find a gene", ranked[20].lower())
    dashboard.see(f"Gene: {ranked[20]}")
    dashboard.visit("Embeddings")
    dashboard.pick("Colour by", "age")
    dashboard.visit("Predict")
    dashboard.page.get_by_text("Rescale them").click()
    dashboard.visit("Gene")
    dashboard.see(f"Gene: {ranked[20]}")
    dashboard.visit("Embeddings")
    hands.expect_value("Colour by", "age")
    dashboard.visit("Predict")
    assert dashboard.page.get_by_label("Rescale them").and_(dashboard.page.locator("input")).is_checked()
    dashboard.visit("Gene")
    dashboard.page.reload()
    dashboard.see(f"Gene: {ranked[20]}")

    dashboard.open(port, "survival?run=survival")
    dashboard.pick("Adjust the hazard ratio for", "age")
    dashboard.pick("Split patients by", "A gene")
    dashboard.type("Search genes", ranked[5])
    dashboard.see(f"by {ranked[5]}")
    dashboard.visit("Home")
    dashboard.visit("Survival")
    hands.expect_chosen("Adjust the hazard ratio for", "age")
    dashboard.page.reload()
    dashboard.see(f"by {ranked[5]}")
