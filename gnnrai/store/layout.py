"""What a run's folder holds. docs/architecture.md describes each file."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gnnrai.arrays import Arrays, of_kind, under
from gnnrai.data.cohort import About
from gnnrai.data.design import Design
from gnnrai.data.flow import Flow
from gnnrai.data.tasks.task import Task
from gnnrai.data.treatment import Treatment
from gnnrai.frozen import Frozen
from gnnrai.models.method import MainMethod
from gnnrai.models.results import FitResult, StoredModel
from gnnrai.models.spec import RunSpec
from gnnrai.models.table import CLINICAL, METHODS, PEERS, RIDGE
from gnnrai.names import ALL
from gnnrai.store import migrations, workspace

PLAN_TABLES = ("samples", "folds", "features", "network", "fingerprints")
SET_TABLES = ("predictions", "metrics", "biomarkers", "edges", "training")
SET_ARRAYS = ("logits", "attributions", "embeddings")
GENE_LIST_TABLES = ("gene_sources", "gene_list")
PEER_TABLES = ("predictions", "metrics")
PANEL_TABLES = ("panel_markers", "panel_sizes", "panel_stand_ins", "panel_source_features")
MAX_INTERACTING_SETS = 40
MAX_PERMUTATIONS = 2000
MAX_VALIDATIONS = 50
REGULATORS = ""
"""In the table of features, the gene set of the transcription factors that may be sources of edges."""
_CACHED_BYTES = 2**23
_SMALL_BYTES = 2**13


class Manifest(Frozen):
    spec: RunSpec
    design: Design
    about: About
    cohort_checksum: str
    gene_sets: dict[str, dict[str, int]]
    """Features per layer of each gene set, in training order."""
    layers: tuple[str, ...]
    kinds: dict[str, str]
    """As in `Cohort`."""
    outcome_copies: dict[str, list[str]] = {}
    """By layer, the cohort's features that give the outcome away. Nothing may use them."""
    networks: dict[str, str]
    """Where each layer's edges come from."""
    folds: int
    stored_models: tuple[str, ...]
    """The methods that can predict new samples: the run's own, then any that stand beside it."""
    treatments: dict[str, Treatment] = {}
    """By layer. It is empty where the release that trained the run did not record it."""
    not_held_out: str = ""
    """If its genes were chosen on its own samples, a sentence that says so."""
    flow: Flow | None = None
    """None where the release that trained the run did not record it."""
    notes: tuple[str, ...]
    versions: dict[str, str]
    created: float


class Fit(NamedTuple):
    """Names one fit. A method without a model for each gene set is fitted to the gene set ALL."""

    model: str
    gene_set: str
    repeat: int
    fold: int
    member: int


class HeldOutScores(NamedTuple):
    """One layer's explanations, from all fits of a gene set.

    values: [contrast, feature, sample], NaN for a sample that no fit explained. trend: [contrast, feature].
    by_fit: [fit, feature], the summed size of each fit's values.
    """

    values: np.ndarray
    trend: np.ndarray
    by_fit: np.ndarray

    @property
    def explained(self) -> np.ndarray:
        return ~np.isnan(self.values[0, 0])


def packed_scores(scores: dict[str, HeldOutScores]) -> Arrays:
    arrays: Arrays = {}
    for field in HeldOutScores._fields:
        arrays |= under(field, {layer: getattr(of_layer, field) for layer, of_layer in scores.items()})
    return arrays


def _read(path: Path, _stamp: int) -> pd.DataFrame:
    return workspace.read_table(path)


_read_recent = lru_cache(maxsize=128)(_read)
_read_small = lru_cache(maxsize=4096)(_read)
"""It has room for the metrics of every gene set of a run."""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @cached_property
    def manifest(self) -> Manifest:
        with workspace.reading(self.path / workspace.MANIFEST):
            return Manifest(**migrations.run_manifest(self.path))

    @cached_property
    def root(self) -> Path:
        """Where its tables and arrays are read. That is `path`, unless they are old and cannot be converted there."""
        return migrations.run_files(self.path)

    @property
    def spec(self) -> RunSpec:
        return self.manifest.spec

    @property
    def method(self) -> MainMethod:
        return self.spec.method

    @property
    def task(self) -> Task:
        return self.manifest.design.task

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The sheet of the samples that take part. Every stored array follows its order."""
        return self.table("samples")

    @cached_property
    def folds(self) -> np.ndarray:
        """[repeat, sample]: the fold in which each sample is held out."""
        return self.table("folds").to_numpy().T

    def held_out(self, fit: Fit) -> np.ndarray:
        return self.folds[fit.repeat] == fit.fold

    def table_file(self, name: str, gene_set: str | None = None) -> Path:
        folder = self.root if gene_set is None else self.results(gene_set)
        return folder / f"{name}.parquet"

    def table(self, name: str, gene_set: str | None = None) -> pd.DataFrame:
        return self.stored(self.table_file(name, gene_set))

    def stored(self, path: Path) -> pd.DataFrame:
        """A copy of a Parquet table. A run's files never change, so the recent ones stay in memory."""
        with workspace.reading(path):
            status = path.stat()
        if status.st_size >= _CACHED_BYTES:
            return workspace.read_table(path)
        read = _read_small if status.st_size < _SMALL_BYTES else _read_recent
        return read(path, status.st_mtime_ns).copy()

    def arrays_file(self, name: str, gene_set: str) -> Path:
        return self.results(gene_set) / f"{name}.safetensors"

    def arrays(self, name: str, gene_set: str) -> Arrays:
        return workspace.read_arrays(self.arrays_file(name, gene_set))[0]

    def held_out_scores(self, gene_set: str) -> dict[str, HeldOutScores]:
        arrays = self.arrays("attributions", gene_set)
        return {
            layer: HeldOutScores(values, arrays[f"trend/{layer}"], arrays[f"by_fit/{layer}"])
            for layer, values in of_kind(arrays, "values").items()
        }

    def features(self, gene_set: str) -> dict[str, list[str]]:
        """The gene set's features in each layer where it has any."""
        table, rows_of_set = self._members
        if gene_set == ALL:
            rows = table.drop_duplicates(["layer", "feature"])
        else:
            rows = table.iloc[rows_of_set.get(gene_set, [])]
        layers = rows["layer"].to_numpy()
        names = rows["feature"].to_numpy()
        found = {layer: names[layers == layer].tolist() for layer in self.manifest.layers}
        return {layer: of_layer for layer, of_layer in found.items() if of_layer}

    @cached_property
    def _members(self) -> tuple[pd.DataFrame, dict[Any, Any]]:
        """The table of features, and the places of each gene set's rows in it."""
        table = self.table("features")
        return table, table.groupby("gene_set").indices

    @property
    def separate_sets(self) -> list[str]:
        """The gene sets that have models and results of their own."""
        return list(self.manifest.gene_sets) if self.method.models_each_gene_set else []

    @property
    def trained_sets(self) -> list[str]:
        """The gene sets with fits of the run's own method. If ALL is not among them, it is their mean."""
        separate = self.separate_sets
        if not separate or (len(separate) > 1 and self.method.has_joint_model(self.spec)):
            return [*separate, ALL]
        return separate

    @property
    def has_interactions(self) -> bool:
        return self.method.finds_interactions and 2 <= len(self.separate_sets) <= MAX_INTERACTING_SETS

    @property
    def has_gene_list(self) -> bool:
        """It is a run's first result. A run from an earlier release has none, and keeps its models' ranking."""
        return self.table_file("gene_list").exists()

    def evidence_files(self) -> list[Path]:
        return [self.root / f"evidence-{number}.safetensors" for number in range(len(self.spec.evidence))]

    def peer_results(self, peer: str) -> Path:
        """A folder that appears, whole, when the peer is trained."""
        return self.root / "peers" / peer

    def peers(self) -> list[str]:
        return [peer for peer in PEERS if self.peer_results(peer).exists()]

    def permutation_file(self, number: int) -> Path:
        return self.root / "permutations" / f"{number}.safetensors"

    def validation_file(self, number: int) -> Path:
        return self.root / "validations" / f"{number}.parquet"

    def significance(self, permutations: int) -> Path:
        """A folder that appears, whole, with the q-values from this many permutations."""
        return self.root / "significance" / str(permutations)

    def informative_file(self, permutations: int) -> Path:
        return self.significance(permutations) / "informative.parquet"

    def permutations(self) -> int:
        """How many permutations the q-values rest on; 0 while there are none."""
        return max((int(folder.name) for folder in (self.root / "significance").glob("[0-9]*")), default=0)

    def models(self, gene_set: str) -> list[str]:
        """The run's own method, then the baselines that it fits. A panel takes its baselines from its source."""
        if self.method.is_locked:
            return [self.spec.model]
        if gene_set == ALL and self.manifest.design.clinical:
            return [self.spec.model, RIDGE, CLINICAL]
        return [self.spec.model, RIDGE]

    def fits(self, gene_set: str, model: str) -> list[Fit]:
        if model == self.spec.model and gene_set not in self.trained_sets:
            return []
        if model != self.spec.model and len(self.manifest.gene_sets) == 1:
            gene_set = ALL  # A lone gene set is all of them, so one fit of a baseline serves both.
        members = METHODS[model].members(self.spec)
        places = product(range(self.spec.repeats), range(self.manifest.folds), range(members))
        return [Fit(model, gene_set, *place) for place in places]

    def locked_fit(self) -> Fit | None:
        """A panel's formula for new samples. It holds nothing out, except for fixed test rows."""
        if not self.method.is_locked:
            return None
        fold = 0 if self.manifest.design.split else self.manifest.folds
        return Fit(self.spec.model, ALL, 0, fold, 0)

    def stored_fits(self) -> list[Fit]:
        """Those whose models are kept. Of a baseline, that is only the model over all gene sets."""
        own = [fit for gene_set in self.trained_sets for fit in self.fits(gene_set, self.spec.model)]
        locked = self.locked_fit()
        if locked and locked not in own:
            own.append(locked)
        return own + [fit for model in self.manifest.stored_models[1:] for fit in self.fits(ALL, model)]

    def results(self, gene_set: str) -> Path:
        """A folder that appears, whole, when the gene set is finished."""
        return self.root / "results" / self.key(gene_set)

    def model_file(self, fit: Fit) -> Path:
        folder = self.key(fit.gene_set) if fit.model == self.spec.model else fit.model
        return self.root / "models" / folder / f"{fit.repeat}-{fit.fold}-{fit.member}.safetensors"

    def stored_model(self, fit: Fit) -> StoredModel:
        return StoredModel(*workspace.read_arrays(self.model_file(fit)))

    def work(self, gene_set: str) -> Path:
        """Holds each finished fit's results until the gene set's are combined."""
        return self.root / "work" / self.key(gene_set)

    def work_file(self, fit: Fit) -> Path:
        return self.work(fit.gene_set) / f"{fit.model}-{fit.repeat}-{fit.fold}-{fit.member}.safetensors"

    def fit_result(self, fit: Fit) -> FitResult:
        return FitResult.unpacked(*workspace.read_arrays(self.work_file(fit)))

    def save_fit(self, fit: Fit, result: FitResult) -> None:
        """The results come last, since they mark the fit as done."""
        is_kept = fit.model == self.spec.model or (fit.model in self.manifest.stored_models and fit.gene_set == ALL)
        if result.model and is_kept:
            self.model_file(fit).parent.mkdir(parents=True, exist_ok=True)
            workspace.write_arrays(self.model_file(fit), *result.model)
        self.work(fit.gene_set).mkdir(parents=True, exist_ok=True)
        workspace.write_arrays(self.work_file(fit), *result.packed())

    def files(self, permutations: int) -> list[Path]:
        """Everything that a finished run consists of, apart from its `optional_files`."""
        files = [self.root / workspace.MANIFEST]
        files += [self.table_file(name) for name in (*PLAN_TABLES, "confounders", "interactions")]
        files += [self.table_file("pathways", ALL), self.arrays_file("pathways", ALL)]
        for gene_set in (*self.separate_sets, ALL):
            files += [self.table_file(name, gene_set) for name in SET_TABLES]
            files += [self.arrays_file(name, gene_set) for name in SET_ARRAYS]
        files += map(self.model_file, self.stored_fits())
        if self.method.is_locked:
            files += map(self.table_file, PANEL_TABLES)
        if permutations:
            files += [self.significance(permutations) / f"{name}.parquet" for name in ("genes", "interactions")]
        return files

    def optional_files(self, permutations: int) -> list[list[Path]]:
        """Groups of files that a run has whole or not at all. A permutation's only spares a larger test its work."""
        peers = [[self.peer_results(peer) / f"{name}.parquet" for name in PEER_TABLES] for peer in PEERS]
        validations = [[self.validation_file(number)] for number in range(MAX_VALIDATIONS)]
        gene_list = [*map(self.table_file, GENE_LIST_TABLES), *self.evidence_files()]
        return [
            gene_list,
            [self.table_file("pairs")],
            [self.informative_file(permutations)],
            [self.table_file("enrichment", ALL)],
            *peers,
            *validations,
            *([self.permutation_file(number)] for number in range(permutations + 1)),
        ]

    def key(self, gene_set: str) -> str:
        return ALL if gene_set == ALL else self._keys[gene_set]

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {name: str(place) for place, name in enumerate(self.manifest.gene_sets)}
