import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

import gnnrai
from gnnrai.analysis import confounding, findings


def test_planted_genes_lead_with_the_right_direction(run, simulation):
    planted = simulation.planted.set_index("gene")["effect"]
    top = run.biomarkers().head(12)
    hits = top[top["gene"].isin(planted.index)]
    assert len(hits) >= 11
    assert (hits["direction"] == np.where(planted[hits["gene"]] > 0, "up in AD", "down in AD")).all()
    assert findings.has_signal(run, "Synapse")
    assert not findings.has_signal(run, "Myelination")


def test_every_sample_is_predicted_once_per_model_and_metrics_follow(run):
    for (model, gene_set), rows in run.predictions().groupby(["model", "gene_set"]):
        assert list(rows["sample_id"]) == list(run.samples.index)
        assert (rows["fold"] == run.folds[0]).all()
        stored = run.metrics(gene_set).set_index(["model", "metric"]).loc[(model, "auc")]
        assert stored["value"] == pytest.approx(roc_auc_score(run.samples["diagnosis"] == "AD", rows["score"]))
        assert stored["ci_low"] < stored["value"] <= stored["ci_high"]


def test_without_a_joint_model_all_is_the_mean_logit_and_its_attributions_follow(simulation, quick):
    run = gnnrai.train(simulation.cohort, joint_model=False, **quick | {"epochs": 2})
    scores = run.predictions().query("model == 'gnnrai'").pivot(index="sample_id", columns="gene_set", values="score")
    np.testing.assert_allclose(logit(scores.pop("all")), logit(scores).mean(axis=1), atol=1e-6)
    gene = simulation.gene_sets.sets["Synapse"][0]
    own, overall = (run.attributions(gene, "mrna", name) for name in ("Synapse", "all"))
    assert list(own.index) == list(simulation.cohort.layers["mrna"].index)
    np.testing.assert_allclose(overall, own / 3, atol=1e-7)


def test_a_biodomains_importance_is_the_sum_of_its_genes_attributions_to_the_joint_model(run):
    total = sum(run.attributions(gene, "mrna") for gene in run.features("Synapse")["mrna"])
    table = run.pathways("mrna").set_index("pathway")
    assert table.at["Synapse", "score"] == pytest.approx(total["AD"].abs().median(), rel=1e-4)
    assert table.index[-1] == "Myelination"


def test_results_do_not_depend_on_workers_or_on_other_gene_sets(run, simulation, quick):
    alone = gnnrai.train(simulation.cohort, workers=1, **quick | {"domains": ["synapse"]})
    pd.testing.assert_frame_equal(alone.predictions("Synapse"), run.predictions("Synapse"))
    pd.testing.assert_frame_equal(alone.biomarkers("Synapse"), run.biomarkers("Synapse"))


def test_a_confounder_is_reported_and_adjusted_for(run):
    table = run.confounders().set_index("column")
    assert list(table.index[table["confounded"]]) == ["age"]
    direct = roc_auc_score(run.samples["diagnosis"] == "AD", run.samples["age"])
    assert table.at["age", "auc"] == pytest.approx(direct, abs=0.04)
    assert "age is confounded with diagnosis" in confounding.confounding_warning(run)
    assert confounding.adjusted_spec(run).adjust_for == ("age",)


def test_shuffled_outcomes_give_chance_even_with_several_samples_per_donor(simulation):
    cohort, rng = simulation.cohort, np.random.default_rng(0)
    donors = cohort.samples.assign(diagnosis=rng.permutation(cohort.samples["diagnosis"]), donor=cohort.samples.index)

    def twice(table):
        return pd.concat([table, table.rename(index="{}b".format)])

    design = cohort.design.model_copy(update={"group": "donor"})
    twins = gnnrai.Cohort("twins", {"mrna": twice(cohort.layers["mrna"].iloc[:, :80])}, twice(donors), design)
    run = gnnrai.train(twins, ensemble=1)
    aucs = run.metrics("all").query("metric == 'auc'")
    assert ((aucs["ci_low"] < 0.5) & (aucs["value"] < 0.62)).all()
    assert "may be noise" in findings.findings(run)[0]


def test_three_classes_three_layers_a_split_and_lopsided_gene_sets(simulation):
    cohort, rng = simulation.cohort, np.random.default_rng(0)
    labels = pd.Series(np.arange(90) % 3, cohort.samples.index)
    third = pd.DataFrame(rng.normal(size=(90, 3)) + 4 * np.eye(3)[labels], labels.index, ["SIM-a", "SIM-b", "SIM-c"])
    samples = cohort.samples.assign(kind=labels.map("k{}".format), part=np.where(np.arange(90) < 60, "train", "test"))
    design = gnnrai.Design(label="kind", classes=("k0", "k1", "k2"), split="part")
    lone = [cohort.layers["protein"].columns[0]]
    sets = gnnrai.GeneSets(
        "own", {"mixed": [*third, *cohort.layers["protein"].columns[:9]], "all": lone, "none": ["Q"]}
    )
    layers = cohort.layers | {"other": third}
    run = gnnrai.train(
        replace(cohort, layers=layers, samples=samples, design=design),
        gene_sets=sets,
        network="correlation",
        ensemble=1,
        repeats=2,
        epochs=60,
    )
    assert run.gene_sets() == ["all", "all (gene set)", "mixed"]
    rows = run.predictions("mixed").query("model == 'gnnrai'")
    assert sorted(rows["sample_id"]) == sorted([*samples.index[60:]] * 2)
    np.testing.assert_allclose(rows[["score_k0", "score_k1", "score_k2"]].sum(axis=1), 1)
    assert findings.headline(run, "mixed")["auc"]["value"] > 0.9
    assert set(run.biomarkers("mixed")["gene"][:3]) == set(third)
    assert len(gnnrai.plots.roc(run).data) == 6
    assert gnnrai.predict(run, "sim")["score"].notna().tolist() == [False] * 60 + [True] * 30


def test_browsing_never_imports_torch(run):
    program = (
        "import sys, gnnrai, gnnrai.ui.shell, gnnrai.ui.server; run = gnnrai.load_run('first');"
        "gnnrai.plots.embedding(run, method='tsne'); run.metrics_by('age'); run.biomarkers();"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
