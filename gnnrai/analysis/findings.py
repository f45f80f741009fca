"""A run's results in plain words. The sentences are plain text, never markup."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from gnnrai.analysis import gene_findings, pair_findings, panel_findings, set_findings, set_nouns, titles
from gnnrai.analysis.clinical.of_run import added_value_sentence, adds_to_clinic
from gnnrai.analysis.metrics import evaluate
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.analysis.sites import scores_by_site
from gnnrai.data.column_titles import column_title, column_titles
from gnnrai.errors import counted, listed, some
from gnnrai.models.table import CLINICAL, MAIN_METHODS, MODEL_TITLES, RIDGE
from gnnrai.names import ALL, CORRELATION, INFERRED, LINEAR, NO_GENE_SETS
from gnnrai.stats.false_discoveries import significant

SIMULATED = "Simulated data: the genes and people are invented."
NO_SIGNAL = "The genes add nothing certain to the prediction, so their ranking may be noise."
_TOO_FEW = "Too few held-out samples were scored to judge this model."
_NETWORK_TITLES = {CORRELATION: "training-fold correlations", INFERRED: "regulation inferred in each training fold"}
_MOST_LISTED = 5
_GRAPH_USES = {"shuffled": "edges shuffled", "none": "edges left out"}
_STANDINGS = {"better": "clearly ahead of", "no better": "not clearly different from", "worse": "clearly behind"}


def number(value: float) -> str:
    """Two decimals or, for an error in small or large units, three significant figures."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.2g}" if 0 < abs(value) < 0.005 else f"{value:z.2f}"


def interval(row: pd.Series, value: str = "value") -> str:
    return f"{number(row[value])} (95% interval {number(row['ci_low'])} to {number(row['ci_high'])})"


def headline(run: Run, gene_set: str = ALL, layer: str = ALL) -> dict[str, pd.Series]:
    """The metrics of the run's own model by name, and the other models' as "ridge auc" and so on."""
    figures = {}
    for _, row in run.metrics(gene_set, layer).iterrows():
        figures[row["metric"] if row["model"] == run.spec.model else f"{row['model']} {row['metric']}"] = row
    return figures


def standing(gain: pd.Series) -> str:
    if gain["ci_low"] > 0:
        return "better"
    return "worse" if gain["ci_high"] < 0 else "no better"


def beats_chance(run: Run, figures: dict[str, pd.Series]) -> bool:
    if run.method.is_locked:
        return PanelRun.of(run).is_found
    metric = run.task.main_metric
    return metric in figures and bool(figures[metric]["ci_low"] > run.task.metrics[metric].chance)


def peer_verdict(run: Run) -> str:
    """In one sentence, how the model over all gene sets stands against every other method that was trained."""
    figures = headline(run)
    metric = run.task.comparison_metric
    rivals: dict[str, list[str]] = {place: [] for place in _STANDINGS}
    for model, title in MODEL_TITLES.items():
        if f"{metric}_minus_{model}" in figures:
            rivals[standing(figures[f"{metric}_minus_{model}"])].append(title)
    parts = [f"{_STANDINGS[place]} {some(titles, 10)}" for place, titles in rivals.items() if titles]
    if not parts:
        return "Too few held-out samples were scored to compare the methods."
    return f"By held-out {run.task.metrics[metric].title}, {run.method.title} is {'; '.join(parts)}."


def _main_result(run: Run, figures: dict[str, pd.Series]) -> str:
    task = run.task
    model = run.method.words.noun
    score = f"{task.metrics[task.main_metric].phrase} of {interval(figures[task.main_metric])}"
    if run.manifest.not_held_out:
        return f"{run.manifest.not_held_out} In these samples, the {model} has {score}."
    if beats_chance(run, figures):
        return f"In samples that it never trained on, the {model} {task.words.achievement} with {score}."
    return f"The {model} cannot reliably {task.words.aim}: {score} could be chance."


def short_verdict(run: Run, gene_set: str = ALL) -> str:
    """The main metric with its interval, and how it stands beside the baselines."""
    figures = headline(run, gene_set)
    if run.task.main_metric not in figures:
        return _TOO_FEW
    result = _main_result(run, figures)
    rivals: dict[str, list[str]] = {}
    for rival in _rivals(run, figures):
        rivals.setdefault(standing(rival.gain), []).append(f"{rival.title} ({number(rival.score)})")
    if run.manifest.not_held_out or not rivals:
        return result
    comparison = ", and ".join(f"{place} than {' or '.join(names)}" for place, names in rivals.items())
    metric = run.task.comparison_metric
    if metric == run.task.main_metric:
        return f"{result} That is {comparison}."
    own = f"{run.task.metrics[metric].phrase} of {number(figures[metric]['value'])}"
    return f"{result} With {own}, it does {comparison}."


def verdict(run: Run, gene_set: str = ALL, layer: str = ALL) -> str:
    """Whether the model finds anything, and whether it beats the simple baselines."""
    return " ".join(verdict_sentences(run, gene_set, layer))


def verdict_sentences(run: Run, gene_set: str = ALL, layer: str = ALL) -> list[str]:
    """The parts of the verdict. The first gives the main metric."""
    figures = headline(run, gene_set, layer)
    task = run.task
    if task.main_metric not in figures:
        return [_TOO_FEW]
    sentences = [_main_result(run, figures)]
    if run.manifest.not_held_out:
        return sentences
    for name in task.spoken_metrics:
        if name in figures:
            when = task.words.when if task.metrics[name].of_groups else ""
            sentences.append(f"It has {task.metrics[name].phrase}{when} of {interval(figures[name])}.")
    if run.spec.hold_out:
        sentences.append(_held_out_verdict(run, run.spec.hold_out, gene_set, layer))
    for rival in _rivals(run, figures):
        theirs = number(rival.score)
        if task.comparison_metric != task.main_metric:
            theirs = f"{task.metrics[task.comparison_metric].phrase} of {theirs}"
        comparison = f"It does {standing(rival.gain)} than {rival.title}, at {theirs}"
        sentences.append(f"{comparison}: a difference of {difference(rival.gain)}.")
    if beats_chance(run, figures) and not run.method.is_locked:
        sentences.append(_what_earned_it(run, figures))
    if gene_set == ALL and layer == ALL:
        sentences.append(added_value_sentence(run))
    return [sentence for sentence in sentences if sentence]


def _what_earned_it(run: Run, figures: dict[str, pd.Series]) -> str:
    metric = run.task.comparison_metric
    gain = figures.get(f"{metric}_minus_{LINEAR}")
    if gain is None:
        return ""
    linear = f"{run.task.metrics[metric].phrase} of {number(figures[f'{LINEAR} {metric}']['value'])}"
    if standing(gain) == "better":
        return f"The GNN earns its place: a linear model gives {linear}, and it adds {difference(gain)}."
    return f"A linear model does this work: it alone gives {linear}, and the GNN adds {difference(gain)}."


def difference(gain: pd.Series) -> str:
    return f"{gain['value']:+z.3f} (95% interval {gain['ci_low']:+z.3f} to {gain['ci_high']:+z.3f})"


def _held_out_verdict(run: Run, column: str, gene_set: str, layer: str) -> str:
    metric = run.task.main_metric
    sites = scores_by_site(run, [run.spec.model], gene_set, layer)
    values = {}
    for site, scores in sites.items():
        table = evaluate(scores.assign(repeat=0), run.samples, run.manifest.design).set_index("metric")
        if metric in table.index:
            values[site] = table.at[metric, "value"]
    column = column_title(column, run.spec.cohort)
    if not values:
        return f"No {column} has outcomes varied enough for a score of its own."
    each = some((f"{name} {number(value)}" for name, value in values.items()), 6)
    sentence = f"With each {column} held out in turn, the {run.task.metrics[metric].title} is: {each}."
    unscored = [site for site in sites if site not in values]
    return f"{sentence} The outcomes in {some(unscored)} are too alike for a score." if unscored else sentence


class _Rival(NamedTuple):
    """A baseline, its score by the metric of comparisons, and the lead of the run's own model over it."""

    title: str
    score: float
    gain: pd.Series


def _rivals(run: Run, figures: dict[str, pd.Series]) -> list[_Rival]:
    task = run.task
    metric = task.comparison_metric
    clinical = columns_in_words(run, run.manifest.design.clinical)
    baselines = {RIDGE: f"a simple {task.words.ridge}", CLINICAL: f"{clinical} alone"}
    if run.method.is_locked:
        baselines = dict.fromkeys(MAIN_METHODS, "the whole model") | baselines
    rivals = []
    for baseline, title in baselines.items():
        gain = figures.get(f"{metric}_minus_{baseline}")
        if gain is not None:
            rivals.append(_Rival(title, figures[f"{baseline} {metric}"]["value"], gain))
    return rivals


def columns_in_words(run: Run, names: Iterable[str]) -> str:
    """Sample columns as they stand in a sentence."""
    shown = column_titles(names, run.spec.cohort)
    return listed(shown) if len(shown) <= _MOST_LISTED else some(shown, _MOST_LISTED)


def has_signal(run: Run, gene_set: str = ALL) -> bool:
    """Whether the genes can matter: the model beats chance and, if it was given covariates, adds to them."""
    figures = headline(run, gene_set)
    if not beats_chance(run, figures):
        return False
    if not run.spec.covariates:
        return True
    gain = figures.get(f"{run.task.comparison_metric}_minus_{CLINICAL}")
    trails_the_clinic = gain is not None and standing(gain) == "worse"
    return not trails_the_clinic and bool(adds_to_clinic(run, run.spec.covariates, gene_set))


def significant_genes(run: Run, gene_set: str = ALL) -> str:
    count = significant(run.biomarkers(gene_set))["gene"].nunique()
    subject = "One gene is" if count == 1 else f"{count:,} genes are"
    return f"{subject} significant at a false-discovery rate of 5%."


def significant_interactions(run: Run) -> str:
    rows = significant(run.interactions()).itertuples()
    pairs = [f"{row.set_a} with {row.set_b} ({row.direction})" for row in rows]
    return f"Significant interactions: {some(pairs, 3)}." if pairs else "No interaction is significant."


def findings(run: Run, gene_set: str = ALL) -> list[str]:
    if run.method.is_locked:
        return [verdict(run), *panel_findings.findings(PanelRun.of(run))]
    if run.has_gene_list:
        return _tested_findings(run, gene_set)
    tests = []
    if run.permutations():
        tests.append(significant_genes(run, gene_set))
        if run.has_interactions and gene_set == ALL:
            tests.append(significant_interactions(run))
    if not has_signal(run, gene_set):
        return [verdict(run, gene_set), *tests, NO_SIGNAL]
    sentences = [verdict(run, gene_set)]
    if gene_set == ALL:
        sentences += set_findings.leading_sets(run)
    return [*sentences, _leading_genes(run, gene_set), " ".join(tests) or "This is a ranking, not a test."]


def _tested_findings(run: Run, gene_set: str) -> list[str]:
    """The gene list does not rest on the model, so it is given first, whatever the model's verdict."""
    genes = f"{gene_findings.count(run, gene_set)} {gene_findings.leading(run, gene_set)}"
    return [genes, verdict(run, gene_set), *beyond_genes(run, gene_set), *gene_findings.warnings(run)]


def beyond_genes(run: Run, gene_set: str = ALL) -> list[str]:
    """What a finished run found among its gene sets and edges."""
    if gene_set != ALL or run.method.is_locked or not run.has_gene_list:
        return []
    sentences = set_findings.leading_sets(run)
    if len(pair_findings.changed(run)):
        sentences.append(pair_findings.summary(run))
    if run.has_interactions and run.permutations():
        sentences.append(significant_interactions(run))
    return sentences


def _leading_genes(run: Run, gene_set: str) -> str:
    ranked = run.biomarkers(gene_set).drop_duplicates("gene")
    model = run.method.words.noun

    def named(rows: pd.DataFrame) -> str:
        return ", ".join(rows["gene"] + " (" + gene_findings.directions(run, rows) + ")")

    if not run.marked_classes:
        return f"The genes that the {model} leans on most are {named(ranked.head(5))}."
    by_class = [named(ranked[ranked["class"] == name].head(3)) for name in run.marked_classes]
    return f"For each class, the genes that the {model} leans on most are {'; '.join(filter(None, by_class))}."


def description(run: Run) -> str:
    """What was trained, on what."""
    manifest = run.manifest
    spec = run.spec
    parts = [
        f"{run.method.title} on {len(run.samples)} samples of {spec.cohort} ({run.task.counts(run.samples)})",
        titles.layers(manifest.layers),
    ]
    if run.method.is_locked:
        parts.append(panel_findings.description(PanelRun.of(run)))
    elif spec.gene_sets == NO_GENE_SETS:
        parts.append("all features")
    else:
        parts.append(f"{counted(len(manifest.gene_sets), set_nouns.of_run(run))} from {titles.prior(spec.gene_sets)}")
    sources = dict.fromkeys(_NETWORK_TITLES.get(name) or titles.prior(name) for name in manifest.networks.values())
    if sources:
        parts.append(f"network from {' and '.join(sources)}")
    if spec.graph in _GRAPH_USES:
        parts.append(_GRAPH_USES[spec.graph])
    if spec.complete_only:
        parts.append("only samples with every layer")
    if spec.search:
        parts.append("settings searched inside each training fold")
    if manifest.design.split:
        parts.append("scored on the test rows")
    elif spec.hold_out:
        parts.append(f"each {columns_in_words(run, [spec.hold_out])} held out in turn")
    else:
        repeats = f", repeated {spec.repeats} times" if spec.repeats > 1 else ""
        parts.append(f"{manifest.folds}-fold cross-validation{repeats}")
    parts.append(f"adjusted for {columns_in_words(run, spec.adjust_for)}" if spec.adjust_for else "not adjusted")
    if spec.covariates:
        parts.append(f"with {columns_in_words(run, spec.covariates)} fed to the model")
    return "; ".join(parts) + "."
