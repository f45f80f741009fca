"""The gene list, which needs no trained model. benchmarks/calibration.py and replication.py measure it at length."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gnnrai
from gnnrai import UserError
from gnnrai.analysis import gene_findings
from gnnrai.analysis.gene_list import SHARES
from gnnrai.analysis.subgroups import subgroup_effects
from gnnrai.data.evidence import Evidence
from gnnrai.jobs.choices import build_spec
from gnnrai.pipeline.gene_list import gene_list, write_gene_list
from gnnrai.pipeline.gene_study import Study
from gnnrai.pipeline.plan import write_plan
from gnnrai.plots.biomarkers import gene_values
from gnnrai.plots.gene_effects import gene_sources, volcano
from gnnrai.plots.gene_heat_map import heat_map
from gnnrai.readers.evidence import read_evidence
from gnnrai.sources.simulate_coexpression import simulate_coexpression
from gnnrai.stats.associations import heterogeneity
from gnnrai.store import workspace


def modules(**design):
    return simulate_coexpression(**{"genes": 600, "planted": 60, "effect": 0.7} | design)


def listed(made, layers=None, **choices):
    cohort = made.cohort
    study = Study((layers or cohort.layers).items(), cohort.samples, cohort.design, made.network)
    table, sources = gene_list(replace(study, **choices))
    return table.assign(planted=table["gene"].isin(made.planted["gene"])), sources


def listed_run(cohort, name="listed", **choices):
    """A run that has done its first step."""
    run = gnnrai.Run(workspace.location("runs", name))
    spec = build_spec(cohort, **{"gene_sets": "none", "network": "correlation"} | choices)
    run.path.mkdir(parents=True)
    write_plan(spec, run.path)
    write_gene_list(run, run.cohort())
    return run


def test_the_graph_finds_more_genes_in_modules_at_the_same_error_rate():
    table = pd.concat(listed(modules(seed=seed))[0] for seed in range(8))
    hits = table[table["q_value"] <= 0.05]
    assert hits["planted"].sum() > 1.3 * table.query("plain_q <= 0.05")["planted"].sum()
    assert hits["planted"].mean() > 0.92
    assert table.query("rank <= 60")["planted"].mean() > table.nsmallest(8 * 60, "plain_p")["planted"].mean() + 0.05
    np.testing.assert_allclose(table["priority"], table["z"].abs() + table[list(SHARES)].sum(axis=1), atol=1e-6)


def test_co_expressed_modules_without_an_effect_mislead_no_more_often_than_they_do_limma():
    tables = [listed(modules(planted=0, correlation=0.6, seed=seed))[0] for seed in range(10)]
    misled = sum((table[["q_value", "plain_q"]] <= 0.05).any().astype(int) for table in tables)
    assert misled["q_value"] <= misled["plain_q"] <= 2


def test_a_gene_that_holds_with_or_without_the_samples_loading_comes_first():
    made = modules(planted=40, correlation=0, scattered=True)
    values = made.cohort.layers["mrna"]
    loaded = values.add(0.5 * (made.cohort.samples["diagnosis"] == "case"), axis=0)
    table, _ = listed(made, as_imported=lambda _: loaded)
    doubts = table.query("planted").groupby("direction")["from_normalisation"].mean()
    assert doubts["down in case"] < -0.3 < -0.05 < doubts["up in case"] <= 0


def test_a_lone_strong_gene_stays_first():
    made = modules(correlation=0.7)
    values = made.cohort.layers["mrna"].copy()
    values["LONE"] = np.random.default_rng(0).normal(2.2 * (made.cohort.samples["diagnosis"] == "case"))
    top = listed(made, {"mrna": values})[0].iloc[0]
    assert (top["gene"], top["direction"]) == ("LONE", "up in case")


def test_sources_are_trusted_as_far_as_they_help():
    made = modules(scattered=True)
    rng = np.random.default_rng(0)
    mrna = made.cohort.layers["mrna"]
    truth = made.planted.set_index("gene")["effect"].reindex(mrna.columns, fill_value=0)
    is_case = made.cohort.samples["diagnosis"] == "case"
    methylation = pd.DataFrame(rng.normal(-np.outer(is_case, truth)), mrna.index, mrna.columns).iloc[::-1][5:]
    study = pd.DataFrame({"true": rng.normal(4 * truth), "noise": rng.normal(0 * truth)}, mrna.columns)
    layers = {"mrna": mrna, "methylation": methylation}
    table, sources = listed(made, layers, evidence=[Evidence("study", study)])
    trust = sources.query("layer == 'mrna'").set_index("source")["trust"]
    assert trust["study (true)"] > 0 > trust["The same gene's methylation"]
    assert trust["study (noise)"] == trust[f"Neighbours in {made.network.name}"] == 0
    assert table.head(120)["planted"].mean() > table.nsmallest(120, "plain_p")["planted"].mean() + 0.1


@pytest.mark.parametrize("column", ["z", "effect", "rank"])
def test_a_table_of_these_samples_own_results_is_not_used(column):
    made = modules(planted=0)
    alone, _ = listed(made)
    own = alone.set_index("gene")[[column]] if column != "rank" else pd.DataFrame({"": 1.0}, alone["gene"][:50])
    table, sources = listed(made, evidence=[Evidence("mine", own)])
    assert list(sources.query("is_own_result")["share"]) == ["from_evidence"]
    pd.testing.assert_frame_equal(table, alone)


def test_a_list_of_the_true_genes_is_used():
    made = modules(scattered=True, effect=0.8)
    table, _ = listed(made, evidence=[Evidence("true", pd.DataFrame({"": 1.0}, made.planted["gene"]))])
    assert table.query("q_value <= 0.05")["planted"].sum() > 1.3 * table.query("plain_q <= 0.05")["planted"].sum()


def test_a_run_is_evidence_only_for_other_people():
    cohort = modules(samples=120).cohort
    ids = cohort.samples.index
    first = listed_run(cohort, "first", keep={"sample_id": ids[:60]})
    second = listed_run(cohort, "second", keep={"sample_id": ids[60:]}, evidence="first")
    assert second.biomarkers()["from_evidence"].abs().max() > 0
    with pytest.raises(UserError, match="people of 10 of these 70 samples"):
        listed_run(cohort, "overlapping", keep={"sample_id": ids[50:]}, evidence=[first])
    layers = {"mrna": cohort.layers["mrna"].rename(index="x{}".format)}
    renamed = replace(cohort, name="again", layers=layers, samples=cohort.samples.rename(index="x{}".format))
    with pytest.raises(UserError, match="people of 60 of these 120 samples"):
        listed_run(renamed, "renamed", evidence="first")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("logFC\tAveExpr\tt\tP.Value\nAPP\t1.5\t8\t4.0\t0.001\nMAPT\t-1\t7\t-2.5\t0.02\n", [4, -2.5]),
        ("Symbol,logFC,PValue\nAPP,1.5,0.05\nMAPT,-1,0.05\n", [1.96, -1.96]),
        ("gene;Hazard ratio\nENSG00000142192;2\nMAPT;0,5\n", [0.693, -0.693]),
        ("gene,risk\nAPP,4.5\nMAPT,2\n", [4.5, 2]),
        ("Gene\nAPP\nMAPT\n", [1, 1]),
    ],
)
def test_evidence_is_read_from_common_tables(text, expected, tmp_path):
    (tmp_path / "study.txt").write_text(text)
    values = read_evidence(tmp_path / "study.txt").values
    np.testing.assert_allclose(values.loc[["APP", "MAPT"], ""], expected, atol=1e-3)


def test_unclear_evidence_is_refused(tmp_path):
    (tmp_path / "study.csv").write_text("gene,a,b\nAPP,1,2\nMAPT,3,4\n")
    with pytest.raises(UserError, match="several columns of numbers"):
        read_evidence(tmp_path / "study.csv")
    (tmp_path / "study.csv").write_text("gene,effect\nAPP,1\nMAPT,-3\n")
    with pytest.raises(UserError, match="shares no gene"):
        listed_run(modules().cohort, evidence=tmp_path / "study.csv")


def test_every_feature_is_listed_and_drawn_before_any_model_is_trained():
    made = gnnrai.simulate_genes(100, 60, planted=10, effect=1.5, confounding=0.5)
    values = made.cohort.layers["mrna"].assign(CONSTANT=1.0)
    few = gnnrai.GeneSets("few", {"Few": list(values.columns[:5])})
    run = listed_run(replace(made.cohort, layers={"mrna": values}), gene_sets=few)
    table = run.biomarkers()
    assert set(table["gene"]) == set(values.columns)
    assert list(table["rank"]) == list(range(1, 62))
    assert table.iloc[-1][["gene", "q_value"]].tolist() == ["CONSTANT", 1]
    assert table["score"].isna().all()
    assert set(gene_findings.hits(run)["gene"]) == set(made.planted["gene"])
    for row in table.head(5).itertuples():
        means = gene_values(run, row.gene, "mrna", as_tested=True).table.groupby("class")["value"].mean()
        assert means["case"] - means["control"] == pytest.approx(row.effect, abs=1e-4)
        assert row.direction == ("up in case" if row.effect > 0 else "down in case")
    assert gene_sources(run, table["gene"][0], "mrna").table["share"].iloc[-1] == table["priority"][0]
    assert sum(len(trace.x) for trace in volcano(run).data) == 60
    in_order = heat_map(run, top=10).table["diagnosis"]
    assert (in_order != in_order.shift()).sum() < 10


def test_a_batch_that_is_the_outcome_is_reported():
    cohort = modules(genes=60).cohort
    samples = cohort.samples.assign(site=cohort.samples["diagnosis"].map({"case": "north", "control": "south"}))
    run = listed_run(replace(cohort, samples=samples, design=cohort.design.model_copy(update={"batch": "site"})))
    assert gene_findings.hits(run).empty
    assert "nothing tells the outcome apart from site" in next(gene_findings.warnings(run))


def test_an_effect_in_one_sex_only_is_found_to_differ():
    cohort = modules(samples=160, genes=200, planted=20, effect=1.5, correlation=0).cohort
    samples = cohort.samples.assign(sex=np.resize(["F", "M"], 160))
    values = cohort.layers["mrna"].copy()
    gene = values.columns[-1]
    values[gene] += 2 * ((samples["sex"] == "F") & (samples["diagnosis"] == "case"))
    run = listed_run(replace(cohort, layers={"mrna": values}, samples=samples))
    differing = subgroup_effects(run, "SEX").query("q_value <= 0.05").set_index(["gene", "subgroup"])
    assert list(differing.index) == [(gene, "F"), (gene, "M")]
    np.testing.assert_allclose(differing["effect"], [2, 0], atol=0.5)
    with pytest.raises(UserError, match="is the outcome"):
        subgroup_effects(run, "diagnosis")


def test_the_test_between_subgroups_is_welchs():
    groups = [np.random.default_rng(size).normal(size / 10, size, size) for size in (5, 8, 12)]
    summaries = np.array([[group.mean(), stats.sem(group), len(group) - 1] for group in groups])
    assert heterogeneity(*summaries.T[:, :, None]) == pytest.approx(stats.f_oneway(*groups, equal_var=False).pvalue)
