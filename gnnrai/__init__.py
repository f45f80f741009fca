"""Biomarkers from multi-omics cohorts, with graph neural networks that know biology. See docs/usage.md."""

import importlib
from types import ModuleType

from gnnrai.api import apply, compare, experiment, explain, permute, predict, train
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.importing import LayerFile, import_cohort, import_study
from gnnrai.data.library import fetch, load_cohort
from gnnrai.data.priors import GeneSets, Network
from gnnrai.data.simulate import simulate_alzheimers
from gnnrai.data.simulate_cancer import simulate_cancer
from gnnrai.data.simulate_genes import simulate_genes
from gnnrai.errors import UserError
from gnnrai.exports.annotated import to_mudata
from gnnrai.exports.bundle import save_bundle
from gnnrai.exports.folder import export
from gnnrai.exports.images import save_figure
from gnnrai.exports.methods import methods
from gnnrai.exports.report import save_report
from gnnrai.results.annotation import enrichment, rank_across
from gnnrai.runs.checkpoint import load_checkpoint, save_checkpoint
from gnnrai.runs.manage import delete_cohort, delete_run, rename_run
from gnnrai.runs.run import Run, list_runs, load_run

__all__ = [
    "Cohort",
    "Design",
    "GeneSets",
    "LayerFile",
    "Network",
    "Run",
    "UserError",
    "apply",
    "compare",
    "delete_cohort",
    "delete_run",
    "enrichment",
    "experiment",
    "explain",
    "export",
    "fetch",
    "import_cohort",
    "import_study",
    "list_runs",
    "load_checkpoint",
    "load_cohort",
    "load_run",
    "methods",
    "permute",
    "predict",
    "rank_across",
    "rename_run",
    "save_bundle",
    "save_checkpoint",
    "save_figure",
    "save_report",
    "simulate_alzheimers",
    "simulate_cancer",
    "simulate_genes",
    "to_mudata",
    "train",
]


def __getattr__(name: str) -> ModuleType:
    """`gnnrai.plots` loads on first use, so that programs without figures start faster."""
    if name == "plots":
        return importlib.import_module("gnnrai.plots")
    raise AttributeError(f"module 'gnnrai' has no attribute '{name}'")
