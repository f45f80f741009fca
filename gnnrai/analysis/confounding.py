"""The columns that may mislead a run's model or its genes, and the run that adjusts for them."""

import pandas as pd

from gnnrai.analysis import gene_tests
from gnnrai.analysis.findings import columns_in_words, interval
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_title
from gnnrai.models.spec import RunSpec


def unadjusted_confounders(run: Run) -> pd.DataFrame:
    table = run.confounders()
    table = table.loc[table["confounded"].astype(bool) & ~table["adjusted"].astype(bool)]
    table = table.loc[table["column"] != run.spec.hold_out]
    return table if run.task.covariates_confound else table.loc[~table["column"].isin(run.spec.covariates)]


def confounding_warning(run: Run) -> str | None:
    """Which columns may mislead the model, the genes or both. The genes' tests hold a batch and covariates fixed."""
    if not run.table_file("confounders").exists():
        return None
    table = run.confounders()
    of_model = list(unadjusted_confounders(run)["column"])
    of_genes = of_model
    if run.has_gene_list:
        is_free = ~table["column"].isin(gene_tests.held_fixed(run.manifest.design))
        of_genes = list(table["column"][table["confounded"].astype(bool) & is_free])
    outcome = run.task.words.outcome
    metric = run.task.summary_metric
    sentences: list[str] = []
    for _, row in table[table["column"].isin([*of_model, *of_genes])].iterrows():
        alone = f"{run.task.metrics[metric].phrase} of {interval(row, metric)}"
        column = column_title(row["column"], run.spec.cohort)
        claim = f"So is {column}" if sentences else f"Here, {column} is confounded with {outcome}"
        sentences.append(f"{claim}: alone it gives {alone}.")
    model = f"The {run.method.words.noun}"
    misled = {f"{model} and the genes": of_model} if of_model == of_genes else {model: of_model, "The genes": of_genes}
    for subject, columns in misled.items():
        if columns:
            sentences.append(f"{subject} may reflect {columns_in_words(run, columns)} rather than {outcome}.")
    return " ".join(sentences) or None


def adjusted_spec(run: Run) -> RunSpec:
    """The same run with its confounders regressed out, and no longer fed to the model."""
    columns = (*run.spec.adjust_for, *unadjusted_confounders(run)["column"])
    covariates = tuple(name for name in run.spec.covariates if name not in columns)
    return run.spec.model_copy(update={"adjust_for": columns, "covariates": covariates})
