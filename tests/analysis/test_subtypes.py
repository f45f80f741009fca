"""Who is in a cohort: its principal components, its subtypes, and a comparison of chosen samples."""

import numpy as np
import pandas as pd
import pytest
import scipy
from lifelines.statistics import logrank_test
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score

import gnnrai
from gnnrai import plots
from gnnrai.analysis import sample_space as spaces
from gnnrai.analysis import subtype_survival, subtyping
from gnnrai.analysis.sample_space import sample_space
from gnnrai.data import selection
from gnnrai.errors import UserError
from gnnrai.plots.samples import samples_at
from gnnrai.sources import library
from gnnrai.stats import consensus, flattening

GENES = 120
MARKERS = 20


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(consensus, "NULL_CLOUDS", 19)
    monkeypatch.setattr(consensus, "RESAMPLES", 10)


def cloud(size, draw="standard_normal"):
    """Genes that go together through three gradients, which are stronger than any subtype planted here."""
    random = np.random.default_rng(size)
    loadings = np.array([[0.9], [0.6], [0.4]]) * random.normal(size=(3, GENES))
    return getattr(random, draw)((size, 3)) @ loadings + random.normal(size=(size, GENES))


def planted(truth):
    values = cloud(len(truth))
    for group in np.unique(truth):
        values[truth == group, group * MARKERS : (group + 1) * MARKERS] += 2
    return values


def cohort_of(values, design=None, **columns):
    ids = pd.Index([f"S{number}" for number in range(len(values))], name="sample_id")
    layer = pd.DataFrame(values, ids, [f"G{number}" for number in range(values.shape[1])])
    return gnnrai.Cohort("made", {"mrna": layer}, pd.DataFrame(columns, ids), design or gnnrai.Design())


def test_the_axes_and_their_variance_match_scikit_learn():
    values = cloud(60)
    expected = PCA(2).fit(scipy.stats.zscore(values))
    figure = plots.cohort_embedding(cohort_of(values))
    assert figure.labels["x"] == f"PC1 ({expected.explained_variance_ratio_[0]:.0%} of the variance)"
    assert figure.labels["y"] == f"PC2 ({expected.explained_variance_ratio_[1]:.0%} of the variance)"
    scores = expected.transform(scipy.stats.zscore(values))
    assert np.abs(figure.table[["x", "y"]].to_numpy()) == pytest.approx(np.abs(scores), abs=0.01)


def test_a_large_cohort_is_placed_on_axes_from_a_part_of_it(monkeypatch):
    cohort = cohort_of(cloud(300))
    whole = sample_space(cohort)
    monkeypatch.setattr(spaces, "_MOST_LEARNED_FROM", 100)
    monkeypatch.setattr(spaces, "_BLOCK_SAMPLES", 70)
    in_parts = sample_space(cohort)
    assert abs(in_parts.scores["PC1"].corr(whole.scores["PC1"])) > 0.98
    assert in_parts.shares[0] == pytest.approx(whole.shares[0], abs=0.03)


def test_adjusting_removes_numbered_batches_as_names():
    batch = np.arange(90) % 3
    cohort = cohort_of(planted(batch), gnnrai.Design(batch="plate"), plate=batch)
    assert sample_space(cohort).scores.groupby(batch).mean().abs().max().max() > 2
    assert sample_space(cohort, adjust_for=["plate"]).scores.groupby(batch).mean().abs().max().max() < 1e-3


def test_samples_that_lack_a_layer_are_counted():
    cohort = cohort_of(cloud(40))
    cohort.layers["protein"] = cohort.layers["mrna"].iloc[:25]
    assert sample_space(cohort).layers == ("mrna",)
    assert sample_space(cohort, ["mrna", "protein"]).note == "Left out for lack of one of these layers: 15 samples."


def test_tsne_keeps_neighbours_also_beyond_its_landmarks(monkeypatch):
    monkeypatch.setattr(flattening, "MOST_TSNE_POINTS", 100)
    scores = sample_space(cohort_of(cloud(200))).scores.to_numpy()[:, :3]
    assert trustworthiness(scores, flattening.tsne(scores)) > 0.9


def test_tsne_starts_with_each_group_in_one_place_though_the_first_components_hide_them():
    random = np.random.default_rng(0)
    groups = np.arange(600) % 3
    scores = np.column_stack([random.normal(0, 4, (600, 2)), 8 * np.eye(3)[groups]])
    layout = pd.DataFrame(flattening._broad_layout(scores))
    assert layout.groupby(groups).std().max().max() < 0.2


def test_a_null_cloud_has_the_points_own_covariance():
    points = cloud(50)[:, :6]
    null = consensus.null_cloud(points, np.random.default_rng(0))
    assert np.linalg.eigvalsh(np.cov(null.T)) == pytest.approx(np.linalg.eigvalsh(np.cov(points.T)))


@pytest.mark.parametrize("draw", ["standard_normal", "standard_exponential"])
def test_one_correlated_cloud_has_no_subtypes(draw):
    found = gnnrai.subtypes(cohort_of(cloud(120, draw)))
    assert found.count == 0
    assert found.verdict().startswith("No distinct subtypes were found.")
    assert list(found.tables()) == ["samples", "candidates"]
    with pytest.raises(UserError, match="No subtypes"):
        _ = found.markers


def test_a_cut_that_was_asked_for_is_not_called_subtypes():
    found = gnnrai.subtypes(cohort_of(cloud(60)), count=3)
    assert found.groups.nunique() == 3
    assert "are not distinct subtypes" in found.verdict()


@pytest.mark.parametrize("is_declared", [True, False])
def test_the_samples_of_one_person_are_no_subtype(is_declared):
    values = np.repeat(cloud(30), 4, axis=0) + np.random.default_rng(1).normal(0, 0.05, (120, GENES))
    design = gnnrai.Design(group="donor" if is_declared else None)
    found = gnnrai.subtypes(cohort_of(values, design, donor=np.arange(120) // 4))
    assert found.samples["clustered"].sum() == 30
    assert found.count == 0


def test_subtypes_beneath_stronger_gradients_are_found_with_their_markers_and_survival(monkeypatch):
    monkeypatch.setattr(subtyping, "MOST_CLUSTERED", 110)
    truth = np.repeat([0, 1, 2], [60, 45, 30])
    values = planted(truth)
    values[0] += np.random.default_rng(2).normal(0, 12, GENES)
    times = np.random.default_rng(3).exponential(np.where(truth == 2, 10, 50))
    design = gnnrai.Design(kind="survival", label="time_months", horizon=24)
    found = gnnrai.subtypes(cohort_of(values, design, time_months=times, event=1, survivor="long"))

    assert found.count == 3
    assert list(found.samples.index[found.samples["outlier"]]) == ["S0"]
    assert adjusted_rand_score(truth[1:], found.groups.cat.codes) == 1
    assert found.warnings() == []
    top = found.markers[found.markers["subtype"] == "Subtype 3"].head(10)
    assert set(top["gene"]) <= {f"G{number}" for number in range(40, 60)}
    assert not {"p_value", "q_value"} & set(found.markers)
    row = found.survival.set_index("subtype").loc["Subtype 3"]
    assert row["ci_low"] < 5 < row["ci_high"]
    assert "Their survival differs" in found.verdict()
    two = subtype_survival.patients(found.cohort, found.groups[truth[1:] > 0])
    expected = logrank_test(times[truth == 1], times[truth == 2]).p_value
    assert subtype_survival.log_rank_p(two) == pytest.approx(expected)


@pytest.mark.parametrize(("column", "names"), [("site", ["Oslo", "Rome"]), ("g", ["F", "M"])])
def test_groups_that_follow_a_site_or_sex_are_not_called_subtypes(column, names):
    truth = np.arange(60) % 2
    cohort = cohort_of(planted(truth), **{column: np.array(names)[truth]})
    found = gnnrai.subtypes(cohort)
    assert f"but these follow {column}" in found.verdict()
    assert "Adjust for it" in found.warnings()[0]


def test_a_declared_batch_is_removed_first():
    truth = np.arange(60) % 2
    found = gnnrai.subtypes(cohort_of(planted(truth), gnnrai.Design(batch="lab"), lab=truth))
    assert found.count == 0
    assert "adjusted for lab" in found.notes()[0]


def test_groups_that_follow_missing_values_are_not_called_subtypes():
    truth = np.arange(60) % 2
    values = planted(truth)
    values[truth == 1, 80:] = np.nan
    assert "but these follow missing mRNA values" in gnnrai.subtypes(cohort_of(values)).verdict()


def test_too_few_people_or_features_are_refused():
    with pytest.raises(UserError, match="20 people or more"):
        gnnrai.subtypes(cohort_of(cloud(12)))
    with pytest.raises(UserError, match="10 features or more"):
        gnnrai.subtypes(cohort_of(cloud(40)[:, :3]))


def test_chosen_samples_are_compared_with_the_rest():
    values = cloud(50)
    values[:10, 7] += 9
    age = np.r_[np.arange(80, 90), np.arange(40, 80)]
    cohort = cohort_of(values, age=age)
    comparison = gnnrai.compare_samples(cohort, [f"S{number}" for number in range(10)])
    first = comparison.genes.iloc[0]
    assert first["gene"] == "G7"
    assert first["effect"] == pytest.approx(values[:10, 7].mean() - values[10:, 7].mean(), abs=1e-4)
    t = scipy.stats.ttest_ind(values[:10, 7], values[10:, 7]).statistic
    assert first["standardised"] == pytest.approx(t * np.sqrt(1 / 10 + 1 / 40), rel=1e-4)
    assert list(comparison.genes) == ["gene", "layer", "effect", "standardised"]
    row = comparison.columns.iloc[0]
    assert (row["Selected"], row["The rest"]) == ("median 84.5", "median 59.5")
    assert row["p_value"] == pytest.approx(scipy.stats.kruskal(age[:10], age[10:]).pvalue)
    assert gnnrai.compare_samples(cohort, {"age": "80.."}).genes.equals(comparison.genes)
    with pytest.raises(UserError, match="but not all"):
        gnnrai.compare_samples(cohort, {"age": "0.."})


def test_a_point_on_the_plot_leads_back_to_its_sample():
    cohort = cohort_of(cloud(30), site=["a", "b", "c"] * 10)
    assert list(samples_at(plots.cohort_embedding(cohort, colour="site"), [(1, 0), (2, 3)])) == ["S1", "S11"]


def test_samples_are_dropped_by_their_exact_names():
    sheet = pd.DataFrame(index=["a", "A", "1..3", "b"])
    assert list(selection.choose(sheet, {}, {"sample_id": ["A", "1..3", "B"]}).index) == ["a"]


def test_the_command_line_writes_the_tables_and_leaves_no_earlier_ones(command, tmp_path):
    truth = np.arange(48) % 2
    library.store(cohort_of(planted(truth), kind=truth))
    assert "2 distinct subtypes, of 24 and 24" in command("subtypes made --out found")
    samples = pd.read_csv(tmp_path / "found" / "subtype_samples.csv")
    assert adjusted_rand_score(truth, samples["subtype"]) == 1
    assert (tmp_path / "found" / "subtype_figures" / "subtype_consensus.pdf").exists()
    assert "Left out by your choice: 24 samples" in command("subtypes made --out found --keep kind=1 --no-figures")
    assert not list((tmp_path / "found").rglob("subtype_markers*"))
    assert not list((tmp_path / "found").rglob("subtype_consensus*"))
    assert "They differ in kind" in command("compare-samples made --select kind=1 --out found")
    command("embedding made places.csv --adjust-for kind")
    assert pd.read_csv(tmp_path / "places.csv")["x"].groupby(truth).mean().abs().max() < 1e-3


def test_gliomas_fall_into_their_three_known_subtypes(public_data):
    folder = public_data / "cohorts" / "tcga-lgg"
    sheet = pd.read_csv(folder / "samples.csv", index_col="sample_id")
    layers = {name: pd.read_csv(folder / f"{name}.csv.gz", index_col=0) for name in ("mrna", "methylation", "cnv")}
    groups = gnnrai.subtypes(gnnrai.Cohort("lgg", layers, sheet, gnnrai.Design())).groups
    known = (sheet["idh_status"] + sheet["codel_1p19q"]).reindex(groups.index).dropna()
    assert groups.nunique() == 3
    assert adjusted_rand_score(known, groups[known.index]) > 0.7
