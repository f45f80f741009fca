"""Prior knowledge: gene sets and networks."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gnnrai.errors import counted

PAPER_BIODOMAINS = {
    "APP Metabolism": (147, 316, 87),
    "Apoptosis": (958, 10_963, 451),
    "Autophagy": (505, 2_665, 304),
    "Cell Cycle": (728, 6_561, 337),
    "Endolysosome": (1_096, 8_909, 665),
    "Immune Response": (1_507, 16_354, 688),
    "Lipid Metabolism": (1_671, 13_515, 891),
    "Metal Binding and Homeostasis": (801, 4_822, 441),
    "Mitochondrial Metabolism": (1_273, 7_092, 858),
    "Myelination": (189, 348, 120),
    "Oxidative Stress": (346, 2_080, 185),
    "Proteostasis": (2_675, 29_812, 1_477),
    "Structural Stabilization": (2_245, 23_850, 1_297),
    "Synapse": (2_067, 21_056, 1_234),
    "Tau Homeostasis": (45, 90, 41),
    "Vasculature": (756, 7_098, 356),
}
"""Genes, edges and measured proteins of each biodomain in the GNNRAI paper (its table 3)."""


@dataclass(frozen=True)
class GeneSets:
    """Named lists of genes.

    Args:
        name: What the workspace calls the collection.
        sets: Each set's gene symbols, by its name.
        defaults: The sets that are trained when the user picks none. Empty means all.
        scores: Genes' published risk scores, if the sets came with any.
        notes: How their file was read.

    Example:
        >>> GeneSets("mine", {"Amyloid": ["APP", "PSEN1", "BACE1"]})
    """

    name: str
    sets: dict[str, list[str]]
    defaults: tuple[str, ...] = ()
    scores: dict[str, float] = field(default_factory=dict, repr=False)
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def table(self) -> pd.DataFrame:
        """A row for each set and gene."""
        rows = [(name, gene) for name, genes in self.sets.items() for gene in genes]
        return pd.DataFrame(rows, columns=["set", "gene"])


@dataclass(frozen=True, eq=False)
class Network:
    """Links between genes.

    Args:
        name: What the workspace calls it.
        edges: A row per link, with the columns source, target and weight.
        notes: How its file was read.

    Example:
        >>> Network("mine", pd.DataFrame({"source": ["APP"], "target": ["BACE1"], "weight": [1.0]}))
    """

    name: str
    edges: pd.DataFrame
    notes: tuple[str, ...] = ()

    def nodes(self) -> list[str]:
        """Each gene that has an edge, once."""
        return list(dict.fromkeys([*self.edges["source"].unique(), *self.edges["target"].unique()]))

    def size(self) -> str:
        """As a sentence."""
        return f"{counted(len(self.edges), 'edge')} between {counted(len(self.nodes()), 'gene')}."

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and self.name == other.name and np.array_equal(self.edges, other.edges)


def locate(genes: pd.Series | list[str], features: pd.Index | list[str]) -> np.ndarray:
    """Each name's position among the features, in any letter case, or -1.

    Whole names are compared. `feature_names.reach` also finds a gene's antibodies and sites.
    """
    positions = {feature.upper(): position for position, feature in enumerate(features)}
    if isinstance(genes, list):
        return np.array([positions.get(name.upper(), -1) for name in genes], dtype=int)
    # A network names each gene many times, so each distinct name is looked up once.
    names = pd.Categorical(genes)
    distinct_positions = np.array([positions.get(name.upper(), -1) for name in names.categories], dtype=int)
    return distinct_positions[names.codes]
