import re
import zipfile

import numpy as np
import pandas as pd

import gnnrai
from gnnrai.models.table import MAIN_METHODS, PEERS
from gnnrai.sources.examples import example_files


def upload(dashboard, place, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    dashboard.page.locator("input[type=file]").nth(place).set_input_files(file)
    dashboard.settle()


def test_from_upload_to_ranked_biomarkers_and_a_new_sample(dashboard, serve):
    files = example_files()
    dashboard.open(serve(), "data")
    dashboard.click("Prior knowledge", "tab")
    upload(dashboard, 0, "my sets.gmt", files["gene-sets.gmt"])
    dashboard.click("Save the gene sets")
    dashboard.see("Saved as 'my-sets'")
    dashboard.page.get_by_role("textbox", name="Genes").fill("app, SEPT2 nonsense")
    dashboard.click("Save the list")
    dashboard.see("kept as typed: nonsense")

    dashboard.click("Your own files", "tab")
    assert zipfile.ZipFile(dashboard.download("Example files")).namelist() == list(files)
    upload(dashboard, 1, "samples.xlsx", files["samples.xlsx"])
    upload(dashboard, 0, "proteins.csv", files["proteins.csv"])
    dashboard.see("60 samples and 80 features")
    dashboard.see("PCA of protein")
    dashboard.pick("Samples are in", "rows")
    dashboard.see("shares no sample id")
    dashboard.pick("Samples are in", "columns")
    dashboard.type("Name of the cohort", "mine")
    dashboard.click("Save the cohort")
    dashboard.click("Download its tables")
    saved = pd.read_csv(dashboard.download("Values of protein"), index_col=0)
    pd.testing.assert_frame_equal(
        saved, gnnrai.load_cohort("mine").layers["protein"], check_dtype=False, check_names=False
    )
    dashboard.click("Train on this cohort", "link")
    design = gnnrai.load_cohort("mine").design
    assert design.classes == ("control", "case")
    assert "age" in design.adjust_for
    dashboard.pick("Gene sets", "my-sets")
    dashboard.pick("Gene sets to study", "Set 1")
    dashboard.page.get_by_text("Advanced settings").click()
    for setting, value in {"Folds": "2", "Seeds per fold": "1", "Epochs": "2"}.items():
        dashboard.type(setting, value)
    dashboard.click("Start training")
    dashboard.see("Run 'mine run' is finished")
    dashboard.visit("Biomarkers")
    dashboard.see("Click a gene to open it")
    planted = gnnrai.simulate_genes(60, 80, planted=8, effect=1.2, sets=4).planted["gene"]
    assert pd.read_csv(dashboard.download("Download CSV"))["gene"][0] in set(planted)

    dashboard.visit("Performance")
    dashboard.click("Other methods", "tab")
    dashboard.click("Train these methods")
    dashboard.see(re.compile("GNNRAI is .*MiNet"))
    assert gnnrai.load_run("mine run").peers() == list(PEERS)
    dashboard.click("Experiments", "tab")
    dashboard.page.get_by_role("button", name="Train 1 run").first.click()
    dashboard.see("With shuffled graph the model is")

    dashboard.visit("Data")
    dashboard.click("Your own files", "tab")
    one = b"\n".join(b",".join(line.split(b",")[:2]) for line in files["proteins.csv"].splitlines())
    upload(dashboard, 0, "new proteins.csv", one.replace(b"SIM-person-0001", b"newcomer"))
    upload(dashboard, 1, "new samples.csv", b"sample,age,sex\nnewcomer,70,F\n")
    dashboard.click("Save the cohort")
    dashboard.see("It has no outcome")
    dashboard.pick("Cohort", "mine")
    dashboard.visit("Predict")
    dashboard.pick("Cohorts to predict", "new-proteins")
    dashboard.see("What moves newcomer")
    dashboard.pick("Cohorts to predict", "mine")
    dashboard.see(re.compile("samples of mine, the model has an AUC|AUC in mine"))


def test_a_number_is_imported_and_another_is_chosen_for_training(dashboard, serve, tiny):
    cohort, _ = tiny
    (values,) = cohort.layers.values()
    sheet = pd.DataFrame({"sex": ["F", "M"] * 24, "MMSE": (22 + 3 * values.iloc[:, 0]).round()})
    sheet["ptau"] = 900 + 200 * values.iloc[:, 1] + np.random.default_rng(0).normal(0, 60, 48)
    dashboard.open(serve(), "data")
    dashboard.click("Your own files", "tab")
    upload(dashboard, 1, "samples.csv", sheet.to_csv().encode())
    upload(dashboard, 0, "plasma.csv", values.to_csv().encode())
    dashboard.see("The outcome is a number, known for 48 samples: MMSE from")
    dashboard.pick("Measures", "protein")
    dashboard.click("Save the cohort")
    dashboard.click("Train on this cohort", "link")
    imported = gnnrai.load_cohort("plasma")
    assert [imported.kind_of(layer) for layer in imported.layers] == ["protein"]

    dashboard.pick("Model", MAIN_METHODS["linear"].words.summary)
    dashboard.pick("Outcome", "A number")
    dashboard.pick("Column of numbers", "sex")
    dashboard.see("must hold only numbers")
    dashboard.pick("Column of numbers", "ptau")
    dashboard.click("Start training")
    dashboard.click("See its findings", "link")
    dashboard.see("the linear model predicts ptau with a correlation of")
    dashboard.see("Observed ptau")
    assert gnnrai.load_run("plasma run").biomarkers()["gene"][0] == values.columns[1]
