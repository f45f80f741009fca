"""Who and what was in a run: the tables with which a paper's results begin. None names a sample."""

import pandas as pd

from gnnrai.analysis.number_formats import column_formats
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_title
from gnnrai.data.columns import as_text, is_number
from gnnrai.data.layer_kinds import layer_title
from gnnrai.names import ALL

_MOST_LEVELS = 12


def cohort_table(run: Run) -> pd.DataFrame:
    """The declared sample columns, in all samples and in each group of the outcome."""
    samples = run.samples
    design = run.manifest.design
    parts = [("All", samples), *samples.groupby(run.task.groups(samples), observed=True)]
    if design.split:
        parts += [(f"{side} rows", rows) for side, rows in samples.groupby(design.split)]
    outcome = [name for name in run.task.columns if name != run.task.group_column]
    columns = [name for name in (*outcome, *design.possible_confounders) if name not in run.identifying]
    cells = []
    for _, part in parts:
        rows = {"Samples": f"{len(part):,}"}
        if design.group:
            rows["Donors"] = f"{part[design.group].nunique():,}"
        for name in columns:
            rows |= _described(part[name], samples[name], column_title(name, run.spec.cohort))
        cells.append(rows)
    table = pd.DataFrame(cells, [str(title) for title, _ in parts]).T
    return table.rename_axis("Characteristic").reset_index(allow_duplicates=True)


def _described(part: pd.Series, whole: pd.Series, name: str) -> dict[str, str]:
    """The `whole` column decides the rows, so that every part has the same."""
    known = part.dropna()
    rows = {}
    if is_number(whole) and whole.nunique() > 2:
        form = column_formats(whole.astype(float).to_frame(name), {name: "%.3g"})[name]
        low, median, high = (form % value for value in known.quantile([0.25, 0.5, 0.75]))
        rows[f"{name}, median (quartiles)"] = f"{median} ({low} to {high})" if len(known) else ""
    elif whole.nunique() > _MOST_LEVELS:
        rows[f"{name}, different values"] = f"{known.nunique():,}"
    else:
        for level in as_text(whole.dropna().sort_values()).unique():
            count = (as_text(known) == level).sum()
            rows[f"{name}: {level}"] = f"{count:,} ({count / max(1, len(known)):.0%})"
    if whole.isna().any():
        rows[f"{name}, missing"] = f"{part.isna().sum():,}"
    return rows


def sample_flow(run: Run) -> pd.DataFrame:
    """How many samples remained after each step, and how many were scored."""
    flow = run.manifest.flow
    rows = [(step.what, step.count) for step in flow.samples] if flow else []
    rows.append(("Analysed", len(run.samples)))
    table = pd.DataFrame(rows, columns=["Step", "Samples"])
    table["Left out"] = (-table["Samples"].diff()).fillna(0).astype(int)
    table = table[(table["Left out"] > 0) | table.index.isin([0, len(rows) - 1])]
    scored = {"Step": "Scored by a model that never trained on them", "Samples": (run.folds[0] >= 0).sum()}
    return pd.concat([table, pd.DataFrame([scored | {"Left out": 0}])], ignore_index=True)


def feature_flow(run: Run) -> pd.DataFrame:
    """By layer, the features at each step from the cohort to the model."""
    flow = run.manifest.flow
    chosen = run.features(ALL)
    columns = {}
    for layer in run.spec.layers:
        counts = {}
        if flow:
            counts["In the cohort"] = flow.layers[layer].features
        if run.manifest.outcome_copies:
            counts["Left out as copies of the outcome"] = len(run.manifest.outcome_copies.get(layer, []))
        counts["Offered to the model"] = len(chosen.get(layer, []))
        treatment = run.manifest.treatments.get(layer)
        if treatment:
            counts["Offered to the model"] = treatment.chosen
            counts["Left out as too often missing"] = treatment.too_sparse
            counts["Left out as constant"] = treatment.constant
            counts["Usable by the model"] = treatment.used
        if treatment and run.method.is_locked:
            counts["In the panel"] = len(chosen.get(layer, []))
        columns[layer_title(layer)] = counts
    return pd.DataFrame(columns, dtype="Int64").rename_axis("Features").reset_index(allow_duplicates=True)


def missing_values(run: Run) -> pd.DataFrame:
    flow = run.manifest.flow
    rows = []
    for layer, facts in flow.layers.items() if flow else ():
        lacking = len(run.samples) - facts.samples
        rows.append((layer_title(layer), lacking, f"{facts.missing_share:.1%}", facts.complete_features))
    return pd.DataFrame(rows, columns=["Layer", "Samples without it", "Values missing", "Features without a gap"])


def import_changes(run: Run) -> pd.DataFrame:
    flow = run.manifest.flow
    layers = flow.layers.items() if flow else ()
    rows = [(layer_title(name), step.what, step.count) for name, facts in layers for step in facts.changes]
    return pd.DataFrame(rows, columns=["Layer", "At import", "Count"])
