"""A run's table of biomarkers: its gene list, joined with what its models lean on."""

from functools import lru_cache

import numpy as np
import pandas as pd

from gnnrai.analysis import connectors
from gnnrai.names import ALL
from gnnrai.store.layout import RunFolder

PATTERN = "from_pattern"
NETWORK = "from_network"
LAYERS = "from_layers"
EVIDENCE = "from_evidence"
NORMALISATION = "from_normalisation"
SHARES = (PATTERN, NETWORK, LAYERS, EVIDENCE, NORMALISATION)
"""A gene's `priority` is the size of its own z plus these."""
_KEYS = ["gene", "layer"]
_OF_MODEL = ["score", "model_rank", "stability", "z_score"]
_COLUMNS = [
    *("gene", "layer", "gene_set", "score", "rank", "q_value", "direction", "class", "difference", "stability"),
    *("effect", "effect_low", "effect_high", "standard_error", "z", "plain_p", "plain_q"),
    *("priority", *SHARES, "q_weight", "model_rank", "z_score", "permutation_q"),
]


def biomarker_rows(run: RunFolder, gene_set: str) -> pd.DataFrame:
    """In the order of `rank`. The model's columns are empty until the gene set is trained."""
    files = (run.table_file("gene_list"), run.table_file("biomarkers", gene_set))
    stamps = tuple(file.stat().st_mtime_ns if file.exists() else None for file in files)
    return _joined(run, gene_set, (run.manifest.created, stamps, run.permutations())).copy()


@lru_cache(maxsize=8)
def _joined(run: RunFolder, gene_set: str, _state: object) -> pd.DataFrame:
    """A page asks for the same table many times, so the latest few are kept until the run has more results."""
    is_trained = run.results(gene_set).exists()
    of_model = run.table("biomarkers", gene_set) if is_trained else None
    if of_model is not None and "rank" in of_model and not run.has_gene_list:
        table = _with_permutations(run, of_model.assign(model_rank=of_model["rank"]))
        table["q_value"] = table.get("permutation_q", np.nan)
    else:
        table = _listed(run, gene_set)
        if of_model is not None:
            of_model = of_model.rename(columns={"rank": "model_rank"})
            table = _with_permutations(run, table.merge(of_model[[*_KEYS, *_OF_MODEL]], "left", _KEYS))
    table = connectors.marked(run, table, gene_set)
    columns = [name for name in _COLUMNS if name != "class" or name in table]
    return table.reindex(columns=[*columns, *table.columns.difference(columns)])


def _listed(run: RunFolder, gene_set: str) -> pd.DataFrame:
    """A gene set's rows are ranked among themselves, but keep the q-values of the whole list."""
    table = run.table("gene_list").assign(gene_set=gene_set)
    if gene_set == ALL:
        return table
    features = run.table("features")
    members = features[features["gene_set"] == gene_set].rename(columns={"feature": "gene"})
    table = table.merge(members[_KEYS].drop_duplicates(), "inner", _KEYS)
    return table.assign(rank=np.arange(1, len(table) + 1))


def _with_permutations(run: RunFolder, table: pd.DataFrame) -> pd.DataFrame:
    permutations = run.permutations()
    if not permutations or table.empty:
        return table
    tests = run.stored(run.significance(permutations) / "genes.parquet")
    return table.merge(tests.rename(columns={"q_value": "permutation_q"}), "left", [*_KEYS, "gene_set"])
