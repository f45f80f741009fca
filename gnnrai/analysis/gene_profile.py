"""All that a workspace holds about one gene, as tables."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gnnrai.analysis import annotation, gene_elsewhere, gene_tests, survival
from gnnrai.analysis.gene_elsewhere import rows_of_gene
from gnnrai.analysis.gene_list import SHARES
from gnnrai.analysis.gene_search import search_genes
from gnnrai.analysis.run import Run
from gnnrai.data import genes
from gnnrai.data.cohort import Cohort
from gnnrai.data.feature_names import genes_of, of_genes
from gnnrai.data.priors import GeneSets, Network
from gnnrai.errors import UserError, some
from gnnrai.names import ALL, LEARNED_NETWORKS, NO_GENE_SETS, SAMPLE_ID
from gnnrai.sources import library
from gnnrai.sources.built_in import REACTOME

_KEYS = ["gene", "layer"]
_SET_COLUMNS = ["pathway", "collection", "layer", "direction", "q_value"]


def ranked(run: Run) -> pd.DataFrame:
    """The run's gene list, which is empty in the first seconds of training."""
    return run.biomarkers() if ALL in run.listed_gene_sets() else pd.DataFrame(columns=_KEYS)


def measured(run: Run) -> pd.DataFrame:
    """The `gene` and `layer` of every feature of the run, and then of any other that its cohort has."""
    parts = [ranked(run)[_KEYS]]
    with suppress(UserError):
        parts += [pd.DataFrame({"gene": values.columns, "layer": name}) for name, values in run.cohort().layers.items()]
    return pd.concat(parts).drop_duplicates(ignore_index=True)


def genes_meant(features: pd.Series, text: str) -> list[str]:
    """The genes that a text names, whether or not they are among the features. A feature stands for its first gene."""
    if (features == text).any():
        return [genes_of(text)[0]]
    search = search_genes(features, text)
    found = []
    for name in search.names:
        found += [_gene_named(feature, (name.typed, *name.symbols)) for feature in name.features]
        found += name.absent
    return list(dict.fromkeys(found))


def _gene_named(feature: str, names: tuple[str, ...]) -> str:
    own = genes_of(feature)
    return next((gene for gene in own if gene.upper() in map(str.upper, names)), own[0])


@dataclass(frozen=True)
class GeneProfile:
    """One gene, seen from one run. `gene_profile` gives one. A table is empty where there is nothing to tell.

    In its tables, `gene` is a feature: the gene itself, or one of its antibodies or sites.

    Example:
        >>> profile = gnnrai.gene_profile(run, "APP")
        >>> profile.results()
        >>> profile.other_runs()
    """

    run: Run
    gene: str

    @property
    def full_name(self) -> str:
        return genes.full_name(self.gene)

    def function(self) -> pd.DataFrame:
        """Its most telling Gene Ontology terms, by `aspect`: activity, process or location."""
        return genes.functions(self.gene)

    @cached_property
    def features(self) -> list[tuple[str, str]]:
        """The name and layer of each feature that measures it, the best ranked first. Empty if it is not measured."""
        return list(rows_of_gene(measured(self.run), self.gene).itertuples(index=False, name=None))

    def results(self) -> pd.DataFrame:
        """Its rows of `run.biomarkers()`."""
        return self._results.copy()

    @cached_property
    def _results(self) -> pd.DataFrame:
        return rows_of_gene(ranked(self.run), self.gene).reset_index(drop=True)

    def values(self) -> pd.DataFrame:
        """By sample and layer, its `value` as imported and, where it is ranked, the `tested_value` after adjustment."""
        cohort = self.run.cohort()
        parts = [self._values(cohort, feature, layer) for feature, layer in self.features]
        table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
        return table.reindex(columns=[SAMPLE_ID, *_KEYS, "value", "tested_value"])

    def _values(self, cohort: Cohort, feature: str, layer: str) -> pd.DataFrame:
        values = cohort.layers[layer][feature]
        table = values[values.index.isin(self.run.samples.index)].to_frame("value")
        if self.is_tested(feature, layer):
            table["tested_value"] = gene_tests.adjusted_values(self.run, cohort, layer, [feature])[feature]
        return table.assign(gene=feature, layer=layer).rename_axis(SAMPLE_ID).reset_index()

    def is_tested(self, feature: str, layer: str) -> bool:
        return (feature, layer) in self._tested

    @cached_property
    def _tested(self) -> set[tuple[str, str]]:
        if not self.run.has_gene_list:
            return set()
        return set(self.results().dropna(subset="plain_p")[_KEYS].itertuples(index=False, name=None))

    def survival(self) -> pd.DataFrame:
        """The Kaplan-Meier curves of the patients above and below its median, in each layer that can be split so."""
        parts = []
        for feature, layer in self.features if survival.has_curves(self.run) else []:
            with suppress(UserError):
                patients = survival.groups(self.run, survival.Split("gene", feature, layer))
                parts.append(survival.steps(survival.curves(patients)).assign(gene=feature, layer=layer))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_KEYS)

    def rank_sources(self) -> pd.DataFrame:
        """Why it has its `rank`: its `priority` is the size of its own `z`, plus the columns that begin with "from"."""
        return self.results().reindex(columns=[*_KEYS, "rank", "priority", "z", *SHARES])

    def neighbours(self) -> pd.DataFrame:
        """The rows of `run.biomarkers()` that the gene network links with it, within each layer that measures it.

        A network that is learned from the cohort exists only for the genes of a trained model.
        """
        listed = ranked(self.run)
        is_linked = np.zeros(len(listed), bool)
        for feature, layer in self.features:
            is_other = ((listed["layer"] == layer) & (listed["gene"] != feature)).to_numpy()
            is_linked[is_other] |= of_genes(listed["gene"][is_other], self._linked(feature, layer))
        return listed[is_linked].reset_index(drop=True)

    def _linked(self, feature: str, layer: str) -> set[str]:
        name = self.run.spec.network
        gene_set = self.modelled_in(feature, layer)
        if name not in LEARNED_NETWORKS and name in library.available(Network):
            edges = library.load(Network, name).edges
        elif gene_set:
            edges = self.run.edges(gene_set, layer)
        else:
            return set()
        own = {feature, self.gene, self.gene.upper()}
        return {*edges["target"][edges["source"].isin(own)], *edges["source"][edges["target"].isin(own)]}

    def modelled_in(self, feature: str, layer: str, preferred: str | None = None) -> str | None:
        """A finished gene set whose model had this feature: the `preferred` one, or else "all", or else any."""
        table = self.run.table("features")
        holders = set(table["gene_set"][(table["feature"] == feature) & (table["layer"] == layer)])
        finished = [name for name in self.run.gene_sets() if holders and name in (ALL, *holders)]
        return preferred if preferred in finished else next(iter(finished), None)

    def own_sets(self) -> list[str]:
        """The run's gene sets that list it. A run without gene sets has none."""
        if self.run.spec.gene_sets == NO_GENE_SETS:
            return []
        return sorted({name for feature, layer in self.features for name in self.run.sets_of(feature, layer)})

    def gene_sets(self) -> pd.DataFrame:
        """The run's own sets and the Reactome pathways that list it, each with its test once the run is finished."""
        listed = library.load(GeneSets, REACTOME).sets
        own = self.own_sets()
        reactome = [name for name, members in listed.items() if self.gene in members and name not in own]
        own_tests = pd.DataFrame(columns=["pathway"])
        reactome_tests = pd.DataFrame(columns=["pathway"])
        if ALL in self.run.gene_sets():
            own_tests = self.run.pathways()
            reactome_tests = annotation.reactome_tests(self.run)
        parts = [_with_tests(own, self.run.spec.gene_sets, own_tests), _with_tests(reactome, REACTOME, reactome_tests)]
        return pd.DataFrame([row for part in parts for row in part], columns=_SET_COLUMNS).astype({"q_value": float})

    def evidence(self) -> pd.DataFrame:
        """Its `value` in the run's outside evidence and, for Alzheimer's, in the published evidence that is fetched."""
        return gene_elsewhere.outside_evidence(self.run, self.gene)

    def other_runs(self) -> pd.DataFrame:
        """Its rank, effect and q-value in every other run of the workspace. `note` says why a run has none."""
        return gene_elsewhere.in_runs(self.gene, self.run)


def _with_tests(names: list[str], collection: str, tests: pd.DataFrame) -> list[dict[str, object]]:
    """A row for each set, with the test of the layer in which it stands out most."""
    best = tests.reindex(columns=_SET_COLUMNS).sort_values("q_value").drop_duplicates("pathway").set_index("pathway")
    rows = best.reindex(pd.Index(names, name="pathway")).assign(collection=collection).sort_values("q_value")
    return list(rows.reset_index().to_dict("records"))


def gene_profile(run: Run, name: str) -> GeneProfile:
    """All that the Gene page shows, as tables.

    Args:
        run: Any run, finished or not.
        name: A symbol, previous symbol, alias or id, in any letter case. The run need not have measured the gene.

    Returns:
        The gene's `full_name`, and its `function`, `results`, `values`, `survival`, `rank_sources`, `neighbours`,
        `gene_sets`, `evidence` and `other_runs`.

    Example:
        >>> gnnrai.gene_profile(run, "APP").other_runs()
    """
    meant = genes_meant(measured(run)["gene"], name)
    if not meant:
        raise UserError(f"No gene is called '{name}', and run '{run.name}' measured nothing of that name.")
    if len(meant) > 1:
        raise UserError(f"'{name}' can mean {some(meant, 10)}. Name one of them.")
    return GeneProfile(run, meant[0])
