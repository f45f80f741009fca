"""Whole runs on a number and on several classes, and with an outcome that is chosen at training time."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import r2_score, roc_auc_score

import gnnrai
from gnnrai.exports.command import command as command_of
from gnnrai.jobs.choices import build_spec
from gnnrai.models.table import MAIN_METHODS, METHODS
from gnnrai.pipeline.fit_inputs import fit_inputs

QUICK = {"folds": 2, "ensemble": 1, "workers": 1}
SETTINGS = {"gnnrai": {"epochs": 4}, "multilevel": {"epochs": 4, "attribution_steps": 4}, "linear": {}}
SUBTYPES = ("A", "B", "C", "D")


@pytest.fixture(scope="module")
def made():
    """Imported for its diagnosis. Tau rises with the first three genes, and falls with the fourth."""
    made = gnnrai.simulate_genes(100, 30, planted=0, sets=2, name="sim")
    genes = made.cohort.layers["mrna"].iloc[:, :4]
    rng = np.random.default_rng(0)
    signal = ((genes - genes.mean()) / genes.std()) @ [1, 1, 1, -1]
    samples = made.cohort.samples.assign(
        tau=500 + 80 * (signal + rng.normal(0, 0.7, 100)),
        noise=np.random.default_rng(1).normal(25, 3, 100),
        os_months=rng.exponential(40 * np.exp(-signal / 2)),
        died=(rng.random(100) < 0.8) * 1.0,
    )
    return replace(made, cohort=replace(made.cohort, samples=samples))


def train(made, model="linear", **choices):
    priors = {"gene_sets": made.gene_sets, "network": made.network}
    return gnnrai.train(made.cohort, model=model, **priors | QUICK | SETTINGS[model] | choices)


def own_metrics(run):
    table = run.metrics("all")
    return table[table["model"] == run.spec.model].set_index("metric")


@pytest.mark.parametrize("model", MAIN_METHODS)
def test_a_number_is_predicted_explained_tested_and_reported_in_its_own_units(made, model, tmp_path, command):
    trained = train(made, model, value="TAU", permutations=3)
    gnnrai.save_checkpoint(trained, packed := io.BytesIO())
    run = gnnrai.load_checkpoint(packed, "copy")
    predicted = run.risk()
    observed = made.cohort.samples["tau"][predicted.index]
    values = own_metrics(run)["value"]
    assert values["r2"] == pytest.approx(r2_score(observed, predicted))
    assert values["correlation"] == pytest.approx(pearsonr(observed, predicted).statistic)
    assert values["r2"] > 0.6

    top = run.biomarkers().head(4).set_index("gene")
    planted = made.cohort.layers["mrna"].columns[:4]
    assert top["direction"].to_dict() == dict(zip(planted, ["rises with tau"] * 3 + ["falls with tau"], strict=True))
    assert top["q_value"].max() < 0.05
    assert set(top["model_rank"]) == {1, 2, 3, 4}
    assert top["permutation_q"].max() < run.biomarkers()["permutation_q"][4:].median()
    np.testing.assert_allclose(gnnrai.predict(run, made.cohort)["score"], predicted, rtol=1e-5)

    highest = predicted.idxmax()
    pushes = gnnrai.explain(run, made.cohort, [highest])["attribution"].sum()
    assert pushes == pytest.approx(predicted[highest] - observed.mean(), rel=0.25)
    gnnrai.save_report(run, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "predicts tau" in report
    assert "RMSE" in report
    assert "individual samples" in command("figure copy predicted_observed points.csv")
    points = pd.read_csv("points.csv", index_col="sample_id")
    np.testing.assert_allclose(points.loc[predicted.index, ["observed", "predicted"]], np.c_[observed, predicted], 1e-5)


def test_a_number_without_signal_is_not_claimed(made, command):
    train(made, value="noise", name="null")
    run = gnnrai.load_run("null")
    assert own_metrics(run).at["r2", "ci_low"] < 0
    assert "cannot reliably predict noise" in command(command_of(run).removeprefix("gnnrai "))


@pytest.mark.parametrize("model", MAIN_METHODS)
def test_held_out_numbers_change_no_prediction(made, model):
    run = train(made, value="tau")
    spec = build_spec(
        made.cohort, outcome=run.spec.outcome, model=model, gene_sets=made.gene_sets, ensemble=1, **SETTINGS[model]
    )
    (fit,) = fit_inputs(run, made.cohort, run.fits("all", "linear")[:1])
    fit = replace(fit, spec=spec)
    changed = replace(fit, samples=fit.samples.assign(tau=fit.samples["tau"].where(fit.training, 1e6)))
    for name in (model, "ridge"):
        first, second = (METHODS[name].load().fit([one])[0].in_units(one.units) for one in (fit, changed))
        np.testing.assert_array_equal(first.logits["all"], second.logits["all"])


def test_one_import_serves_survival_too_and_stays_as_it_was(made):
    run = train(made, time="os_months", event="died")
    assert own_metrics(run).at["concordance", "ci_low"] > 0.55
    assert gnnrai.load_cohort("sim").checksum == made.cohort.checksum
    assert gnnrai.apply(run, made.cohort).validation()["metric"].eq("concordance").any()


def test_a_column_that_is_or_was_the_outcome_reaches_no_model(made):
    cohort = made.cohort
    leaky = cohort.layers["mrna"].assign(Tau=cohort.samples["tau"], diagnosis=cohort.samples["diagnosis"] == "case")
    design = cohort.design.model_copy(update={"covariates": ("tau",), "check": ("noise",)})
    cohort = replace(cohort, layers={"mrna": leaky.astype("float32")}, design=design)
    choices = {"value": "tau", "model": "linear", "gene_sets": "none", "network": "correlation"}
    run = gnnrai.train(cohort, **choices | QUICK)
    assert not {"Tau", "diagnosis"} & set(run.table("features")["feature"])
    assert run.spec.covariates == ()
    assert run.manifest.design.clinical == ["noise"]
    for column in ("tau", "diagnosis"):
        with pytest.raises(gnnrai.UserError, match="outcome"):
            gnnrai.train(cohort, covariates=[column], **choices)


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"value": "diagnosis"}, "only numbers"),
        ({"value": "tau", "label": "diagnosis"}, "Name the outcome"),
        ({"value": "tao"}, "tau"),
        ({"label": "tau", "task": "survival"}, "event column"),
        ({"label": "tau", "task": "number", "case": "1"}, "takes no case"),
        ({"label": "tau", "task": "count"}, "number"),
        ({"value": "tau", "horizon": 12}, "no horizon"),
        ({"value": "tau", "epochs": 3}, "has no setting epochs"),
    ],
)
def test_an_outcome_that_cannot_be_meant_is_refused(made, choice, words):
    with pytest.raises(gnnrai.UserError, match=words):
        train(made, **choice)


def subtypes(classes):
    """Four subtypes, with ten equal markers each."""
    made = gnnrai.simulate_genes(160, 80, planted=0, sets=1, name="".join(classes))
    values = made.cohort.layers["mrna"]
    subtype = np.arange(160) % 4
    marks = subtype[:, None] == np.arange(80) // 10
    layers = {"mrna": (values + 1.5 * values.std().to_numpy() * marks).astype("float32")}
    samples = made.cohort.samples.assign(subtype=np.array(SUBTYPES)[subtype])
    design = gnnrai.Design(label="subtype", classes=classes)
    markers = pd.Series(np.repeat(SUBTYPES, 10), values.columns[:40])
    return replace(made, cohort=replace(made.cohort, layers=layers, samples=samples, design=design)), markers


@pytest.mark.parametrize("model", MAIN_METHODS)
def test_each_of_four_subtypes_has_its_own_markers(model, command):
    made, markers = subtypes(SUBTYPES)
    run = train(made, model)
    for order in ("rank", "model_rank"):
        leading = run.biomarkers().nsmallest(20, order)["gene"]
        assert leading.map(markers).value_counts().reindex(SUBTYPES).min() >= 2
    for name in SUBTYPES:
        top = run.biomarkers(of_class=name).head(10)
        own = top[top["gene"].map(markers) == name]
        assert len(own) >= 8
        assert set(own["direction"]) == {f"up in {name}"}

    scores = run.own_predictions()
    pair = run.samples["subtype"][lambda column: column.isin(["B", "D"])]
    expected = roc_auc_score(pair == "D", (scores["score_D"] / scores["score_B"])[pair.index])
    table = run.pairwise_aucs().query("model == @model")
    assert len(table) == 6
    assert table.set_index(["class_a", "class_b"]).at[("B", "D"), "value"] == pytest.approx(expected)
    assert "individual samples" not in command(f"figure '{run.name}' pairwise_auc pairs.csv")
    assert np.isclose(pd.read_csv("pairs.csv")["value"], expected).any()


def test_a_class_that_is_a_number_is_spoken_with_its_column():
    task = gnnrai.Design(label="relapse", classes=("0", "1")).task
    assert task.words.achievement == "tells relapse = 1 from relapse = 0"
    assert task.counts(pd.DataFrame({"relapse": ["0", "1", "1"]})) == "2 with relapse = 1, 1 with relapse = 0"
