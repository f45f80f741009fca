"""Every figure, as it is saved at each width and as a phone shows it, has text that can be read."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

import gnnrai
from gnnrai import plots
from gnnrai.analysis import experiments, kept_validations
from gnnrai.api import predicting
from gnnrai.data.design import Design
from gnnrai.plots import theme
from gnnrai.plots.by_name import OF_COHORTS, OF_RUNS, View, draw

NOT_FIGURES = {"comparable", "direction_legend", "graph_page"}
SETS = [
    "Regulation of Insulin-like Growth Factor transport and uptake by Insulin-like Growth Factor Binding Proteins",
    "KEGG_GLYCOSPHINGOLIPID_BIOSYNTHESIS_LACTO_AND_NEOLACTO_SERIES",
    "Wnt",
]
CLASSES = ("cognitively normal control", "mild cognitive impairment", "Alzheimer's disease with Lewy bodies")
SITE = "Hospital at which the sample was taken"
NUMBER = "Change in the mini-mental state examination score over two years"
FOR_EACH_OUTCOME = ("calibration", "metric_by_model", "top_biomarkers", "gene_values")


def long_named(outcome, seed):
    """A cohort in which every name is long, with the choices of a run on it."""
    made = gnnrai.simulate_genes(90, 36, planted=12, effect=1.5, survival=True, confounding=0.3, sets=3, seed=seed)
    genes = {gene: f"Discoidin.domain.receptor.{place}" for place, gene in enumerate(made.cohort.layers["mrna"])}
    values = made.cohort.layers["mrna"].rename(columns=genes)
    samples = made.cohort.samples.rename(columns={"site": SITE})
    samples[SITE] = "University Hospital of the " + samples[SITE]
    design = made.cohort.design.model_copy(update={"batch": None, "check": (SITE,)})
    if outcome == "classes":
        samples["diagnosis"] = pd.qcut(samples["time_months"], 3, CLASSES).astype(str)
        design = Design(label="diagnosis", classes=CLASSES, check=("age", SITE))
    if outcome == "number":
        samples[NUMBER] = 1000 * np.log(samples["time_months"])
        design = Design(kind="number", label=NUMBER, check=("age", SITE))
    if outcome == "survival":
        design = design.model_copy(update={"read_from": ("DMFS_months", "DMFS_event")})
    samples.index = values.index = samples.index + f"-{seed}"
    noise = np.random.default_rng(seed).normal(size=values.shape).astype("float32")
    name = f"{outcome} in the regional study of ageing {seed}"
    layers = {"mrna": values, "protein": values + noise}
    cohort = replace(made.cohort, name=name, layers=layers, samples=samples, design=design)
    members = ([genes[gene] for gene in names] for names in made.gene_sets.sets.values())
    sets = dict(zip(SETS, members, strict=True))
    edges = made.network.edges.replace({"source": genes, "target": genes})
    priors = {"gene_sets": replace(made.gene_sets, sets=sets), "network": replace(made.network, edges=edges)}
    return cohort, priors


def trained(outcome, seed, **choices):
    cohort, priors = long_named(outcome, seed)
    return gnnrai.train(cohort, outcome, model="linear", folds=2, workers=1, **priors, **choices)


def by_name(source, names, view):
    """Those that it has."""
    figures = {}
    for name in names:
        with suppress(gnnrai.UserError):
            figures[name] = draw(source, name, view)
    return figures


def in_another_cohort(run):
    cohort, _ = long_named("survival", seed=3)
    prediction = predicting.apply(run, cohort)
    sample = cohort.samples.index[0]
    replication = gnnrai.replicate(run, cohort)
    figures = plots.validation_figures(kept_validations.validation_of(run, prediction, None))
    return {f"validation {name}": figure for name, figure in figures.items()} | {
        "validation_grid": plots.validation_grid(run, prediction.validation()),
        "validation_grid by site": plots.validation_grid(run, prediction.validation(SITE)),
        "survival_curve": plots.survival_curve(prediction, sample),
        "explanation": plots.explanation(run, gnnrai.explain(run, cohort, [sample])),
        "replicated_effects": plots.replicated_effects(replication),
        "pooled_effects": plots.pooled_effects(replication),
    }


def every_figure(with_a_gnn):
    classes = trained("classes", 0, domains=SETS)
    survival = trained("survival", 1)
    number = trained("number", 2)
    panel = gnnrai.panel(number, size=3)
    view = View(column=SITE)
    figures = by_name(classes, OF_RUNS, view) | by_name(classes.cohort(), OF_COHORTS, view)
    for source in (survival, number, panel, with_a_gnn):
        figures |= by_name(source, OF_RUNS.keys() - figures.keys(), View(column="age"))
    for run in (survival, number):
        found = by_name(run, FOR_EACH_OUTCOME, view)
        figures |= {f"{name} of {run.name}": figure for name, figure in found.items()}
    figures["roc of a set"] = draw(classes, "roc", View(SETS[0], "protein"))
    figures["kaplan_meier of a pathway"] = draw(survival, "kaplan_meier", View(pathway=SETS[0], basis="importance"))
    figures["retitled"] = figures["kaplan_meier"].retitled("", x="", y=NUMBER)
    variant = ["graph", SETS[0], "variant", "auc", 0.8, 0.7, 0.9, 0.8, -0.01, -0.05, 0.03, 90]
    figures["experiments"] = plots.experiment_changes(classes, pd.DataFrame([variant], columns=experiments.COLUMNS))
    figures |= plots.added_value_figures(gnnrai.added_value(survival))
    subtypes = gnnrai.subtypes(survival.cohort(), count=4)
    for name in ("subtype_map", "subtype_consensus", "subtype_curves"):
        figures[name] = getattr(plots, name)(subtypes)
    figures["cohort_embedding"] = plots.cohort_embedding(survival.cohort(), colour=SITE)
    return figures | in_another_cohort(survival)


def test_no_text_overlaps_is_cut_off_or_is_too_small(run, legibility, faults, monkeypatch):
    called = set()

    def recorded(name, function):
        return lambda *arguments, **options: called.add(name) or function(*arguments, **options)

    for name in plots.__all__:
        monkeypatch.setattr(plots, name, recorded(name, getattr(plots, name)))
    figures = every_figure(run)
    assert {*OF_RUNS, *OF_COHORTS} - figures.keys() == set()
    assert set(plots.__all__) - called == NOT_FIGURES - called
    assert faults(legibility.in_print(figures) | legibility.on_a_phone(figures)) == []


def test_the_check_finds_each_kind_of_fault(legibility, faults):
    figure = theme.new_figure("Faults", False, pd.DataFrame(), "", xaxis_range=[0, 1], yaxis_range=[0, 1])
    figure.update_xaxes(dtick=2)
    figure.add_scatter(x=[0.5, 0], y=[0.9, 0.1], text=["fine", "over the edge"], mode="text")
    for text, x, y, look in [
        ("lying across", 0.5, 0.5, {}),
        ("standing across", 0.5, 0.55, {"textangle": 80}),
        ("slanted, and near", 0.2, 0.7, {"textangle": 45}),
        ("slanted, but apart", 0.27, 0.7, {"textangle": 45}),
        ("tiny", 0.8, 0.2, {"font_size": 8}),
        ("a note", 0.8, 0.8, {"name": theme.NOTE}),
    ]:
        figure.add_annotation(text=text, x=x, y=y, showarrow=False, **look)
    assert sorted(faults(legibility.in_print({"figure": figure}, ["single"]))) == [
        'figure, single: "a note" covers the plot',
        'figure, single: "over the edge" is cut off',
        'figure, single: "standing across" overlaps "lying across"',
        'figure, single: "tiny" has 4.3 points',
        "figure, single: the x axis has one number",
    ]
