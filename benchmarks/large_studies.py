"""Invented studies of any size, written as the files that a user would import."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gnnrai.sources.simulate import invented_genes, invented_ids, random_graph, unweighted_edges

VALUES = "values.csv"
SAMPLES = "samples.csv"
GENE_SETS = "sets.gmt"
NETWORK = "network.csv"
_EDGE_DENSITY = 0.008
"""The share of the pairs of biodomain genes that Pathway Commons links."""
_FACTORS = 20
_PLANTED_SHARE = 0.02
_GAP_SHARE = 0.02
_ROWS_PER_PASS = 1000


@dataclass(frozen=True)
class Study:
    """The gene sets have these `set_sizes`, and are drawn from the first `annotated` features."""

    layer: str
    samples: int
    features: int
    annotated: int
    set_sizes: tuple[int, ...]

    def write(self, folder: Path) -> None:
        rng = np.random.default_rng(0)
        genes = np.array(invented_genes(self.features, rng))
        severity = pd.Series(rng.normal(size=self.samples), invented_ids(self.samples))
        _sheet(severity, rng).to_csv(folder / SAMPLES)
        self._write_values(folder / VALUES, genes, severity, rng)

        lines = []
        for number, size in enumerate(self.set_sizes, 1):
            members = rng.choice(genes[: self.annotated], size, replace=False)
            lines.append("\t".join([f"Set {number}", "invented", *members]))
        (folder / GENE_SETS).write_text("\n".join(lines) + "\n")
        pairs = random_graph(self.annotated, int(_EDGE_DENSITY * self.annotated**2 / 2), rng)
        unweighted_edges(genes[pairs]).to_csv(folder / NETWORK, index=False)

    def _write_values(self, path: Path, genes: np.ndarray, severity: pd.Series, rng: np.random.Generator) -> None:
        """Log values with gaps. Half of their variance is shared, and a few genes follow the severity."""
        levels = rng.normal(10, 2, self.features)
        loadings = rng.normal(size=(_FACTORS, self.features)) / np.arange(1, _FACTORS + 1)[:, None]
        loadings /= np.linalg.norm(loadings, axis=0)
        effects = rng.normal(0, 0.3, self.features) * (rng.random(self.features) < _PLANTED_SHARE)
        with path.open("wb") as file:
            for start in range(0, self.samples, _ROWS_PER_PASS):
                rows = severity.iloc[start : start + _ROWS_PER_PASS]
                shared = rng.normal(size=(len(rows), _FACTORS)) @ loadings
                values = levels + shared + rng.normal(size=shared.shape) + np.outer(rows, effects)
                values[rng.random(values.shape) < _GAP_SHARE] = np.nan
                table = pd.DataFrame(values.round(3), rows.index, genes).reset_index()
                options = pyarrow.csv.WriteOptions(include_header=start == 0)
                pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), file, options)


def _sheet(severity: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """A diagnosis, a survival time and a number, which all follow the severity."""
    count = len(severity)
    death = rng.exponential(150 / np.exp(severity))
    follow_up = rng.uniform(60, 180, count)
    columns = {
        "diagnosis": np.where(severity + rng.normal(size=count) > 0.5, "case", "control"),
        "months": np.minimum(death, follow_up).round(1) + 0.1,
        "died": (death <= follow_up).astype(int),
        "score": (severity + rng.normal(size=count)).round(2),
        "age": rng.normal(60 + severity, 8).round(),
        "sex": rng.choice(["female", "male"], count),
    }
    return pd.DataFrame(columns, severity.index)
