import os
import shutil

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import gnnrai

OUTCOMES = {
    "classes": {"adjust_for": ["age", "sex"], "covariates": ["centre", "weight"]},
    "subtypes": {"label": "subtype"},
    "number": {"value": "severity", "covariates": ["age"]},
    "survival": {"time": "months", "event": "died"},
}


def invented_study(seed, prefix, people=90):
    """Unlogged proteins, whose zeros are below the limit, logged metabolites, and a sheet.

    APP, MAPT and "lactate, total" follow the disease, CLU follows APP, and SNCA marks the third subtype.
    """
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"{prefix}{number:03}" for number in range(people)], name="sample_id")
    is_case = rng.permutation(people) % 2
    severity = 2 * is_case + rng.normal(0, 0.5, people)
    subtype = np.where(rng.random(people) < 0.3, "c", np.where(is_case, "b", "a"))
    genes = ["APP", "MAPT", "CLU", "SNCA", "GFAP", "ALB", "TTR", "APOE", "CST3", "NEFL"]
    logged = pd.DataFrame(rng.normal(12, 1, (people, len(genes))), ids, genes)
    logged["APP"] += severity
    logged["CLU"] = logged["APP"] + rng.normal(0, 1, people)
    logged["MAPT"] += severity - 1
    logged["SNCA"] += 3 * (subtype == "c")
    protein = (2**logged).round(1)
    protein["MAPT"] = protein["MAPT"].where(logged["MAPT"] > 11, 0)
    metabolite = pd.DataFrame(rng.normal(0, 1, (people, 3)), ids, ["lactate, total", "=1+1", "urea"]).round(4)
    metabolite["lactate, total"] -= severity
    sheet = {
        "diagnosis": np.where(is_case, "case", "control"),
        "subtype": subtype,
        "severity": 20 + 5 * severity,
        "months": 1 + rng.exponential(100 * np.exp(-severity)),
        "died": (rng.random(people) < 0.8).astype(int),
        "age": rng.normal(70, 8, people).round(),
        "weight": rng.normal(75, 10, people).round(),
        "sex": rng.choice(["F", "M"], people),
        "centre": rng.choice(["north", "south", "west"], people),
    }
    return {"protein": protein, "metabolite": metabolite}, pd.DataFrame(sheet, ids)


@pytest.fixture(scope="session")
def study():
    return invented_study


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """From layers and a sheet to a cohort, by way of files."""

    def through_files(name, layers, sheet, **roles):
        folder = tmp_path_factory.mktemp("files")
        for layer, values in layers.items():
            values.T.rename_axis("gene").to_csv(folder / f"{layer}.csv")
        sheet.to_csv(folder / "samples.csv")
        files = {layer: folder / f"{layer}.csv" for layer in layers}
        return gnnrai.import_cohort(name, files, folder / "samples.csv", **roles)

    return through_files


@pytest.fixture(scope="session")
def panel_home(tmp_path_factory, imported):
    """A run for each of `OUTCOMES`, and its panel of four, called "NAME panel"."""
    folder = tmp_path_factory.getbasetemp()
    folder = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "panels"
    with FileLock(folder.with_suffix(".lock")), pytest.MonkeyPatch.context() as patch:
        patch.setenv("GNNRAI_HOME", str(folder))
        cohort = imported("study", *invented_study(0, "S"), label="diagnosis")
        for name, choices in OUTCOMES.items():
            run = gnnrai.train(cohort, name, model="linear", gene_sets="none", folds=2, workers=1, **choices)
            gnnrai.panel(run, f"{name} panel", size=4)
    return folder


@pytest.fixture
def panel_of(panel_home, home):
    shutil.copytree(panel_home, home, dirs_exist_ok=True)
    return lambda name: gnnrai.PanelRun.of(gnnrai.load_run(f"{name} panel"))
