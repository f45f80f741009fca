"""Multilevel-GNN's cost, and the accuracy of its paper preset.

cost PATH/TO/pyg_baseline.py: one five-fold run with explanations at the paper's size, in baseline Proteostasis epochs.
paper DATA: the paper preset beside the paper's table 1 and ridge. Give it an empty workspace with GNNRAI_HOME.
"""

import argparse
import os
import runpy
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import torch
from accuracy import Benchmark, cell
from markdown_table import header, row

import gnnrai
from gnnrai.analysis.findings import headline
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.models.table import RIDGE
from gnnrai.names import LINEAR
from gnnrai.sources import catalogue
from gnnrai.store.status import Job

PUBLISHED_AUC = {"tcga-lgg": 0.885, "tcga-kirc": 0.723}
COVARIATES = {"tcga-lgg": ["age"], "tcga-kirc": []}
STUDIES = {"tcga-lgg": "lgg_tcga", "tcga-kirc": "kirc_tcga"}
"""The catalogue's entries that hold the paper's settings for each cancer."""
BRIEF_EXPLANATIONS = {"mask_steps": 1, "attribution_steps": 2}
"""They change no prediction."""


def paper(args: argparse.Namespace) -> None:
    benchmark = Benchmark(args.data, (), args.workers)
    header("AUC", "The paper", "`paper` preset", "Linear model", "Ridge regression", "Lead over ridge")
    for name in args.cohorts:
        settings = catalogue.study(STUDIES[name]).paper_settings | BRIEF_EXPLANATIONS
        run = benchmark.train(
            name, preset="paper", covariates=COVARIATES[name], repeats=args.repeats, settings=settings
        )
        figures = headline(run)
        rivals = [figures[f"{model} auc"]["value"] for model in (LINEAR, RIDGE)]
        row(f"`{name}`", PUBLISHED_AUC[name], cell(figures["auc"]), *rivals, cell(figures[f"auc_minus_{RIDGE}"], "+"))


def cost(args: argparse.Namespace) -> None:
    torch.set_num_threads(1)
    baseline = runpy.run_path(args.baseline)
    epoch = baseline["epoch_seconds"]("proteostasis", 2)
    simulation = gnnrai.simulate_cancer(full_size=True)
    worker_seconds: dict[int, float] = {}
    worker_bytes: list[int] = []

    def watch_workers(_status: object) -> None:
        for worker in psutil.Process().children():
            with suppress(psutil.Error):
                times = worker.cpu_times()
                worker_seconds[worker.pid] = times.user + times.system
                worker_bytes.append(worker.memory_info().rss)

    with tempfile.TemporaryDirectory() as home:
        os.environ["GNNRAI_HOME"] = home
        start = time.process_time()
        network = args.network or simulation.network
        spec = build_spec(simulation.cohort, gene_sets=simulation.gene_sets, network=network)
        run = queue.submit(spec, "benchmark", Job(device="cpu"))
        run = queue.finish(run, watch_workers)
        total = sum(worker_seconds.values()) + time.process_time() - start
        top_three = set(run.pathways()["pathway"][:3])
    found = len(top_three & set(simulation.planted["gene_set"]))
    print(f"{total:.0f} CPU s = {total / epoch:.1f} baseline epochs of {epoch:.2f} s")
    print(f"Largest worker: {max(worker_bytes) / 2**30:.2f} GiB. Planted pathways in the top three: {found}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = parser.add_subparsers(required=True)
    of_cost = parts.add_parser("cost")
    of_cost.add_argument("baseline")
    of_cost.add_argument("--network")
    of_cost.set_defaults(part=cost)
    of_paper = parts.add_parser("paper")
    of_paper.add_argument("data", type=Path, help="holds cohorts/ and priors/")
    of_paper.add_argument("--cohorts", nargs="+", choices=STUDIES, default=list(STUDIES))
    of_paper.add_argument("--repeats", type=int, default=1, help="the paper has 30")
    of_paper.add_argument("--workers", type=int, help="by default, one per core")
    of_paper.set_defaults(part=paper)
    args = parser.parse_args()
    args.part(args)


if __name__ == "__main__":
    main()
