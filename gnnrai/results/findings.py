"""A run's results in plain words. The sentences are plain text, never markup."""

import re

import pandas as pd

from gnnrai.errors import some
from gnnrai.results.metrics import AUC_GAIN, RIDGE
from gnnrai.runs.run import Run
from gnnrai.spec import ALL, CORRELATION, NO_GENE_SETS, RunSpec

SIMULATED = "Simulated data: the genes and people are invented."


def set_title(gene_set: str) -> str:
    return "All biodomains" if gene_set == ALL else gene_set


def interval(row: pd.Series, value: str = "value", form: str = ".2f") -> str:
    return f"{row[value]:{form}} (95% interval {row['ci_low']:{form}} to {row['ci_high']:{form}})"


def headline(run: Run, gene_set: str = ALL, layer: str = ALL) -> dict[str, pd.Series]:
    """The model's metrics by name, and ridge's as "ridge auc" and so on."""
    rows = (row for _, row in run.metrics(gene_set, layer).iterrows())
    return {f"{RIDGE} {row['metric']}" if row["model"] == RIDGE else row["metric"]: row for row in rows}


def verdict(run: Run, gene_set: str = ALL, layer: str = ALL) -> str:
    """Whether the network finds anything, and whether it beats the simple baseline."""
    figures, (reference, *others) = headline(run, gene_set, layer), run.manifest.design.classes
    if AUC_GAIN not in figures:
        return "Too few held-out samples of each class were scored to judge this model."
    auc, gain, task = figures["auc"], figures[AUC_GAIN], f"{some(others, 20)} from {reference}"
    if auc["ci_low"] > 0.5:
        skill = f"In samples that it never trained on, the network tells {task} with an AUC of {interval(auc)}."
    else:
        skill = f"The network cannot reliably tell {task}: its AUC of {interval(auc)} could be chance."
    standing = "better than" if gain["ci_low"] > 0 else "worse than" if gain["ci_high"] < 0 else "no better than"
    return (
        f"{skill} It does {standing} a simple ridge regression, which scores {figures['ridge auc']['value']:.2f} "
        f"on the same folds: the difference is {interval(gain, form='+.2f')}."
    )


def has_signal(run: Run, gene_set: str = ALL) -> bool:
    figures = headline(run, gene_set)
    return "auc" in figures and figures["auc"]["ci_low"] > 0.5


def findings(run: Run, gene_set: str = ALL) -> list[str]:
    sentences = [verdict(run, gene_set)]
    if not has_signal(run, gene_set):
        return [*sentences, "A model at chance level points to no biomarkers: treat its gene ranking as noise."]
    aucs = run.metrics().query("metric == 'auc' and model != @RIDGE and gene_set != @ALL").nlargest(3, "value")
    if gene_set == ALL and len(aucs) > 1:
        best = ", ".join(f"{row.gene_set} ({row.value:.2f})" for row in aucs.itertuples())
        sentences.append(f"The biodomains with the highest AUC on their own are {best}.")
    top = run.biomarkers(gene_set).drop_duplicates("gene").head(5)
    genes = ", ".join(f"{row.gene} ({row.direction})" for row in top.itertuples())
    return [*sentences, f"The genes that the network leans on most are {genes}. This is a ranking, not a test."]


def search(biomarkers: pd.DataFrame, words: str) -> pd.DataFrame:
    """The rows whose gene holds any of the words, in any letter case, with exact matches first."""
    wanted, genes = words.upper().replace(",", " ").split(), biomarkers["gene"].str.upper()
    holds = genes.str.contains("|".join(map(re.escape, wanted)))
    return pd.concat([biomarkers[genes.isin(wanted)], biomarkers[holds & ~genes.isin(wanted)]])


def unadjusted_confounders(run: Run) -> pd.DataFrame:
    table = run.confounders()
    return table.loc[(table["confounded"] & ~table["adjusted"]).astype(bool)]


def confounding_warning(run: Run) -> str | None:
    columns = unadjusted_confounders(run)
    if columns.empty:
        return None
    label = run.manifest.design.label
    each = (
        f"{row['column']} is confounded with {label}: alone it gives an AUC of {interval(row, 'auc')}."
        for _, row in columns.iterrows()
    )
    return f"{' '.join(each)} The network and its genes may reflect {some(columns['column'])} rather than {label}."


def adjusted_spec(run: Run) -> RunSpec:
    """The same run with its confounders regressed out, and no longer fed to the model."""
    columns = (*run.spec.adjust_for, *unadjusted_confounders(run)["column"])
    covariates = tuple(name for name in run.spec.covariates if name not in columns)
    return run.spec.model_copy(update={"adjust_for": columns, "covariates": covariates})


def description(run: Run) -> str:
    """What was trained, on what."""
    manifest, spec = run.manifest, run.spec
    counts = run.samples[manifest.design.label].value_counts()
    classes = ", ".join(f"{counts[name]} {name}" for name in reversed(manifest.design.classes))
    sets = f"{len(manifest.gene_sets)} of the gene sets in {spec.gene_sets}"
    sources = dict.fromkeys(
        name.replace(CORRELATION, "training-fold correlations") for name in manifest.networks.values()
    )
    repeats = f", repeated {spec.repeats} times" * (spec.repeats > 1)
    parts = [
        f"{len(run.samples)} samples of {spec.cohort} ({classes})",
        " and ".join(manifest.networks),
        "all features" if spec.gene_sets == NO_GENE_SETS else sets,
        f"graphs from {' and '.join(sources)}",
        "scored on the test rows" if manifest.design.split else f"{manifest.folds}-fold cross-validation{repeats}",
        f"adjusted for {some(spec.adjust_for)}" if spec.adjust_for else "not adjusted",
        *([f"with {some(spec.covariates)} fed to the model"] if spec.covariates else []),
    ]
    return "; ".join(parts) + "."
