"""Telling a run's connector genes from the genes that its sets list."""

import pandas as pd

from gnnrai.names import ALL
from gnnrai.store.layout import RunFolder


def listed_features(run: RunFolder) -> pd.DataFrame:
    """The run's table of features, without the connectors."""
    table = run.table("features")
    return table[~table["connector"]] if run.spec.connect_genes else table


def count(run: RunFolder) -> int:
    """How many features are a connector of some set, in some layer."""
    table = run.table("features")
    return table["feature"][table["connector"]].nunique() if run.spec.connect_genes else 0


def marked(run: RunFolder, table: pd.DataFrame, gene_set: str) -> pd.DataFrame:
    """A table of a set's genes, with `connector` if the run has any. Under ALL, those are in no set's own list."""
    if not run.spec.connect_genes:
        return table
    features = run.table("features")
    if gene_set != ALL:
        features = features[features["gene_set"] == gene_set]
    only_connects = features.groupby(["feature", "layer"])["connector"].all()
    genes = pd.MultiIndex.from_frame(table[["gene", "layer"]])
    return table.assign(connector=only_connects.reindex(genes, fill_value=False).to_numpy())
