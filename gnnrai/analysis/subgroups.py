"""Whether a gene's effect differs by a sample column, such as sex."""

import numpy as np
import pandas as pd

from gnnrai.analysis import gene_tests
from gnnrai.analysis.run import Run
from gnnrai.data.columns import find_columns
from gnnrai.data.selection import MAX_GROUPS, groups_by
from gnnrai.errors import UserError, counted, some
from gnnrai.stats.associations import benjamini_hochberg, heterogeneity
from gnnrai.stats.false_discoveries import SIGNIFICANT

_LEAST_DONORS = 4
"""A smaller subgroup is left out."""


def subgroup_effects(run: Run, column: str) -> pd.DataFrame:
    """Each gene's effect within each value of a sample column, and a test of whether those effects differ.

    Each subgroup is tested as the whole run is, so the same columns are held fixed.

    Args:
        run: A run whose cohort is in the workspace. Its models need not be trained.
        column: A sample column. One with many different numbers is cut into thirds.

    Returns:
        A row for each gene and subgroup, with the clearest differences first. `effect`, `effect_low` and `effect_high`
        are the subgroup's. `p_value` and `q_value` test the gene's difference between the subgroups. A subgroup in
        which a gene cannot be tested, such as one with a single class, has no row.

    Example:
        >>> gnnrai.subgroup_effects(run, "sex").query("q_value <= 0.05")
    """
    (column,) = find_columns(run.samples, [column])
    if column in run.manifest.design.outcome_names:
        raise UserError(f"'{column}' is the outcome. Choose another column, such as sex.")
    groups = groups_by(run.samples, column)
    listed = run.biomarkers()
    parts = [_layer_rows(run, str(layer), rows, groups) for layer, rows in listed.groupby("layer", sort=False)]
    table = pd.concat(parts, ignore_index=True).dropna(subset=["effect", "p_value"])
    if table.empty:
        raise UserError(
            f"The outcome can be tested within fewer than two values of '{column}'. Each needs {_LEAST_DONORS} people "
            "at least, among whom the outcome varies."
        )
    tests = table.drop_duplicates(["gene", "layer"])[["gene", "layer", "p_value"]]
    tests["q_value"] = benjamini_hochberg(tests.pop("p_value"))
    return table.merge(tests).sort_values(["p_value", "rank"], kind="stable", ignore_index=True)


def _layer_rows(run: Run, layer: str, listed: pd.DataFrame, groups: dict[str, pd.Index]) -> pd.DataFrame:
    """With more than two classes, each gene's effects are those of the class that it marks."""
    design = run.manifest.design
    values = gene_tests.values_of_run(run, run.cohort(), layer)
    listed = listed[listed["gene"].isin(values.columns)].reset_index(drop=True)
    values = values[listed["gene"]]
    about = listed[listed.columns.intersection(["gene", "layer", "class", "rank"])]
    contrasts = np.zeros(len(listed), int)
    if run.marked_classes:
        contrasts = pd.Index(run.marked_classes).get_indexer(listed["class"]).clip(0)
    chosen = (contrasts, np.arange(len(listed)))
    # A hazard ratio is per standard deviation, which must be the same one in every subgroup.
    units = np.ones(len(listed))
    if run.task.outcome(run.samples).effects_are_per_spread:
        units = values.std().to_numpy()

    tables = []
    estimates = []
    for name, ids in groups.items():
        sheet = run.samples.loc[ids[ids.isin(values.index)]]
        if len(set(design.donors(sheet))) < _LEAST_DONORS:
            continue
        tests = gene_tests.feature_tests(values, sheet, design)
        scales = units / tests.units
        effects = scales * tests.effects[chosen]
        margins = scales * tests.margins()[chosen]
        estimates.append((effects, scales * tests.errors[chosen], tests.freedom))
        interval = {"effect": effects, "effect_low": effects - margins, "effect_high": effects + margins}
        tables.append(about.assign(subgroup=name, samples=len(sheet), **interval))
    if not tables:
        return pd.DataFrame({"effect": [], "p_value": []})
    p_values = heterogeneity(*np.swapaxes(estimates, 0, 1))
    return pd.concat(table.assign(p_value=p_values) for table in tables)


def subgroup_summary(effects: pd.DataFrame, column: str) -> str:
    """A sentence on rows of `subgroup_effects`."""
    genes = effects.drop_duplicates(["gene", "layer"])
    differing = genes["gene"][genes["q_value"] <= SIGNIFICANT].unique()
    compared = f"Compared: {some(effects['subgroup'].unique(), MAX_GROUPS)}."
    if not len(differing):
        return (
            f"No gene's effect differs by {column} at a false-discovery rate of 5%. Showing such a difference takes "
            f"about four times the samples that an effect of its size does. {compared}"
        )
    count = counted(len(differing), "gene")
    return f"The effect of {count} differs by {column} at a false-discovery rate of 5%: {some(differing)}. {compared}"
