"""A run, as pages and programs see it: ask it for tables."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd

from gnnrai import atomic
from gnnrai.analysis import metrics, set_nouns
from gnnrai.analysis.connectors import listed_features
from gnnrai.analysis.gene_list import biomarker_rows
from gnnrai.data.cohort import Cohort
from gnnrai.data.layer_kinds import layer_title
from gnnrai.data.selection import grouping_columns, groups_by
from gnnrai.errors import UserError, some
from gnnrai.names import ALL, NO_GENE_SETS, SAMPLE_ID
from gnnrai.sources import library
from gnnrai.spelling import spelled
from gnnrai.store import workspace
from gnnrai.store.layout import PEER_TABLES, REGULATORS, Fit, RunFolder
from gnnrai.store.status import Status, read_status

_PAIR_COLUMNS = ["gene_a", "gene_b", "layer", "rank", "q_value", "p_value", "layer_a", "layer_b", "edges_tested"]


class Run(RunFolder):
    """A stored run. `train` and `load_run` give one.

    In every method, `gene_set` is a gene set's name, or "all" for the model over all of them. `layer` is "all" for
    the result from all of a sample's layers, or a layer's name for that layer's own. Where either can be None, that
    means every one.

    Example:
        >>> run = gnnrai.load_run("demo")
        >>> run.biomarkers().head(20)
        >>> run.metrics("Synapse")
    """

    @property
    def name(self) -> str:
        """What the workspace calls it."""
        return workspace.name_of(self.path)

    @property
    def identifying(self) -> set[str]:
        """The sample columns whose values name people: the ids, the donors, and any other column of unique text."""
        text = self.samples.select_dtypes(exclude="number")
        unique = text.columns[text.nunique() > len(text) / 2]
        return {SAMPLE_ID, *filter(None, [self.manifest.design.group]), *unique}

    def title(self, gene_set: str) -> str:
        if gene_set != ALL:
            return gene_set
        if self.method.is_locked:
            return self.method.title
        if self.spec.gene_sets == NO_GENE_SETS:
            return "All features"
        return f"All {set_nouns.of_run(self)}s"

    def status(self) -> Status:
        """Its `state`, whether it is `active`, and as `extra` the state of a permutation test or other methods."""
        return read_status(self.path)

    def gene_sets(self) -> list[str]:
        """The gene sets whose models are finished: "all" and the others by name or, until then, in training order."""
        if self.results(ALL).exists():
            return [ALL, *sorted(self.separate_sets)]
        return [name for name in self.separate_sets if self.results(name).exists()]

    def listed_gene_sets(self) -> list[str]:
        """Those that have a table of biomarkers. That of "all" is there before any model is trained."""
        finished = self.gene_sets()
        return [ALL, *finished] if self.has_gene_list and ALL not in finished else finished

    def cohort(self) -> Cohort:
        """The data that the run was trained on, which a checkpoint does not carry."""
        if self.spec.cohort in library.available(Cohort):
            cohort = library.load_cohort(self.spec.cohort)
            if cohort.checksum == self.manifest.cohort_checksum:
                return cohort
        raise UserError(f"The cohort '{self.spec.cohort}' is not here as it was for this run. Fetch or import it.")

    def predictions(self, gene_set: str | None = None, layer: str | None = ALL) -> pd.DataFrame:
        """Each model's `score` for each held-out sample: a probability, a log hazard ratio, or the predicted number."""
        return self._rows("predictions", gene_set, layer, [SAMPLE_ID, "model", "gene_set", "layer", "repeat", "fold"])

    def own_predictions(self, gene_set: str = ALL, layer: str = ALL) -> pd.DataFrame:
        """The scores of the run's own model, by sample and averaged over repeats."""
        rows = self.predictions(gene_set, layer)
        own = rows[rows["model"] == self.spec.model]
        scores = [column for column in own if column.startswith("score")]
        return own.groupby(SAMPLE_ID, sort=False)[scores].mean()

    def risk(self, gene_set: str = ALL) -> pd.Series:
        """The held-out `score` of each sample from the run's own model, averaged over repeats."""
        return self.own_predictions(gene_set)["score"]

    def metrics(self, gene_set: str | None = None, layer: str | None = ALL) -> pd.DataFrame:
        """Each model's metrics, and the lead of the run's own over each other, with 95% intervals."""
        return self._rows("metrics", gene_set, layer, ["model", "gene_set", "layer"])

    def pairwise_aucs(self, gene_set: str = ALL, layer: str = ALL) -> pd.DataFrame:
        """Each model's AUC for each pair of classes, with 95% intervals. Empty unless there are more than two."""
        return metrics.evaluate_pairs(self.predictions(gene_set, layer), self.samples, self.manifest.design)

    def metrics_by(self, column: str, gene_set: str = ALL, layer: str = ALL) -> pd.DataFrame:
        """The metrics within each value of a sample column, or within each third of a numeric one."""
        predictions = self.predictions(gene_set, layer)
        tables = {}
        for name, ids in groups_by(self.samples, column).items():
            rows = predictions[predictions[SAMPLE_ID].isin(ids)]
            if len(rows):
                tables[name] = metrics.evaluate(rows, self.samples, self.manifest.design)
        if not tables:
            raise UserError(f"'{column}' is empty for all held-out samples.")
        return pd.concat(tables, names=["group"]).reset_index(level=0).reset_index(drop=True)

    def grouping_columns(self) -> list[str]:
        """The sample columns that `metrics_by` can use, with the declared ones first."""
        held_out = self.samples[self.folds[0] >= 0]
        return [name for name in grouping_columns(self.samples, self.manifest.design) if held_out[name].nunique() > 1]

    def sets_of(self, gene: str, layer: str) -> list[str]:
        """The gene sets that list it, which leaves out those that it only connects."""
        table = listed_features(self)
        rows = table[(table["feature"] == gene) & (table["layer"] == layer)]
        return sorted(set(rows["gene_set"]) - {REGULATORS})

    @property
    def marked_classes(self) -> tuple[str, ...]:
        """The classes that have markers of their own: all of them if there are more than two, and else none."""
        targets = self.task.words.targets
        return targets if len(targets) > 1 else ()

    def biomarkers(self, gene_set: str | None = ALL, layer: str = ALL, of_class: str | None = None) -> pd.DataFrame:
        """Genes in the order in which to follow them up, with their effects and q-values, in all layers or one.

        Under "all" is every measured feature. `score` and `model_rank` tell what the trained model leans on.
        With more than two classes, `class` is the one that a gene marks, and `of_class` keeps one class's markers.
        """
        listed = dict.fromkeys(self.listed_gene_sets())
        names = (list(listed) or [ALL]) if gene_set is None else [gene_set]
        parts = [biomarker_rows(self, name if name in listed else self.finished(name)) for name in names]
        table = pd.concat(parts, ignore_index=True)
        if layer != ALL:
            table = table[table["layer"] == layer]
        if of_class is not None:
            if not self.marked_classes:
                raise UserError(f"Run '{self.name}' has no more than two classes, so none has markers of its own.")
            (of_class,) = spelled([of_class], self.marked_classes, "class")
            table = table[table["class"] == of_class]
        return table.reset_index(drop=True)

    def interactions(self) -> pd.DataFrame:
        """Pairs of biodomains, ranked by their interaction's `score`. Empty unless GNNRAI had 2 to 40 gene sets."""
        self.finished(ALL)
        table = self.table("interactions").assign(q_value=np.nan)
        permutations = self.permutations()
        if not permutations or table.empty:
            return table
        tests = self.stored(self.significance(permutations) / "interactions.parquet")
        keys = ["set_a", "set_b"]
        return table.assign(**table[keys].merge(tests, "left", keys).drop(columns=keys))

    def pairs(self) -> pd.DataFrame:
        """Edges whose coupling changes with the outcome, the most changed first.

        Empty for a panel, and for a run from an earlier release.
        """
        if self.table_file("pairs").exists():
            return self.table("pairs")
        return pd.DataFrame(columns=_PAIR_COLUMNS)

    def pathways(self, layer: str = ALL) -> pd.DataFrame:
        """The gene sets in each layer, ranked by a test that allows for size and co-expression.

        `driving_genes` are those behind the test. `score` and `model_rank` are the set's importance to the model.
        """
        return self._rows("pathways", ALL, None if layer == ALL else layer, [])

    def pathway_genes(self, pathway: str, layer: str) -> pd.DataFrame:
        """The rows of the overall ranking that belong to a gene set."""
        table = self.biomarkers(ALL, layer)
        return table[table["gene"].isin(self.features(pathway).get(layer, []))]

    def confounders(self) -> pd.DataFrame:
        """How well each declared sample column predicts the outcome alone, and whether it is confounded with it."""
        return self.table("confounders")

    def attributions(self, gene: str, layer: str, gene_set: str = ALL) -> pd.DataFrame:
        """By held-out sample, how far the gene moved the prediction or, for Multilevel-GNN, its mask.

        With more than two classes, there is a column for each.
        """
        features = self.features(self.finished(gene_set)).get(layer, [])
        if gene not in features:
            raise UserError(f"{gene} is not among the {layer_title(layer)} features of {gene_set}.")
        with workspace.open_arrays(self.arrays_file("attributions", gene_set)) as file:
            values = file.get_slice(f"values/{layer}")[:, features.index(gene)]
        return pd.DataFrame(values.T, self.samples.index, self.task.words.targets).dropna()

    def edges(self, gene_set: str, layer: str) -> pd.DataFrame:
        """The layer's graph in the first fold."""
        return self._rows("edges", gene_set, layer, [])

    def neighbours(self, gene: str, layer: str, gene_set: str = ALL) -> pd.DataFrame:
        """The biomarker rows of the genes linked to this one in the first fold's graph."""
        edges = self.edges(gene_set, layer)
        linked = {*edges.loc[edges["source"] == gene, "target"], *edges.loc[edges["target"] == gene, "source"]}
        table = self.biomarkers(gene_set, layer)
        return table[table["gene"].isin(linked)]

    def embeddings(self, gene_set: str = ALL, fold: int = 0) -> dict[str, pd.DataFrame]:
        """By layer, with "all" for the integrated one, the embeddings from one fit of that fold.

        They cover its training samples too. Where "all" is the mean of the gene sets' models, their dimensions stand
        side by side.
        """
        self.require_fold(fold)
        stored = self.arrays("embeddings", self.finished(gene_set))
        embeddings = {}
        for layer in (ALL, *self.spec.layers):
            values = stored.get(f"{fold}/{layer}")
            if values is not None and not np.isnan(values).all():
                embeddings[layer] = pd.DataFrame(values, self.samples.index).dropna(how="all").fillna(0)
        return embeddings

    def require_fold(self, fold: int) -> None:
        if not 0 <= fold < self.manifest.folds:
            raise UserError(f"The run has {self.manifest.folds} folds. In Python they are numbered from 0.")

    def report_losses(self, worker: int, fit: Fit, losses: list[float]) -> None:
        report = json.dumps(fit._asdict() | {"losses": losses})
        atomic.write(self.path / "live" / f"{worker}.json", report, durable=False)

    def live_losses(self) -> list[tuple[Fit, list[float]]]:
        """The latest loss curve of each worker."""
        curves = []
        for path in sorted((self.path / "live").glob("*.json")):
            with suppress(OSError):
                report = json.loads(path.read_bytes())
                losses = report.pop("losses")
                curves.append((Fit(**report), losses))
        return curves

    def losses(self, gene_set: str | None = None) -> pd.DataFrame:
        """Each fit's training loss by epoch. None means the fits that are training now."""
        if gene_set is None:
            fits = pd.DataFrame([(*fit, curve) for fit, curve in self.live_losses()], columns=[*Fit._fields, "losses"])
        else:
            fits = self._rows("training", gene_set, None, [])
        rows = fits[[*Fit._fields[1:], "losses"]].explode("losses").dropna().rename(columns={"losses": "loss"})
        rows["epoch"] = rows.groupby(level=0).cumcount() + 1
        return rows.astype({"loss": float}).reset_index(drop=True)

    def finished(self, gene_set: str) -> str:
        """The name, if that gene set has results."""
        is_known = gene_set == ALL or (self.method.models_each_gene_set and gene_set in self.manifest.gene_sets)
        if not (is_known and (self.results(ALL).exists() or self.results(gene_set).exists())):
            finished = some(self.gene_sets()) or "none"
            raise UserError(f"Run '{self.name}' has no results for '{gene_set}'. It has: {finished}.")
        return gene_set

    def _rows(self, table: str, gene_set: str | None, layer: str | None, first_columns: list[str]) -> pd.DataFrame:
        names = (self.gene_sets() or [ALL]) if gene_set is None else [gene_set]
        parts = [self.table(table, self.finished(name)) for name in names]
        if table in PEER_TABLES and ALL in names:
            parts += [self.stored(self.peer_results(peer) / f"{table}.parquet") for peer in self.peers()]
        rows = pd.concat(parts)
        if layer is not None:
            rows = rows[rows["layer"] == layer]
        return rows[[*first_columns, *rows.columns.drop(first_columns)]].reset_index(drop=True)
