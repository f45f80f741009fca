"""Held-out accuracy of the default settings beside the peers, as the Markdown tables of docs/benchmarks.md.

Finished runs in the workspace are reused, so give it an empty one with GNNRAI_HOME.
"""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from markdown_table import header, row
from scipy import stats

import gnnrai
from gnnrai.analysis.findings import headline
from gnnrai.analysis.validation import Prediction
from gnnrai.models.spec import GraphUse
from gnnrai.models.table import CLINICAL, MODEL_TITLES, PEERS, RIDGE
from gnnrai.names import ALL, CORRELATION, LINEAR, NO_GENE_SETS, SAMPLE_ID
from gnnrai.sources import library
from gnnrai.sources.simulate_modules import simulate_modules

GLIOMA_ARRAYS = ["glioma-freije", "glioma-phillips"]
CANCERS = ["tcga-lgg", "tcga-kirc", "tcga-gbm", *GLIOMA_ARRAYS]
COHORTS = ["uw-brain", "bader-csf", "rosmap-mogonet", "allen-aging", *CANCERS]
"""Those that make up the mean."""
OTHER_OUTCOMES = {"labor-onset": ["protein"], "breast-subtypes": []}
"""A number and three classes, each with the layers to use, or none for all. No setting may be chosen on these."""
IMPORT_OPTIONS: dict[str, dict[str, Any]] = {
    "allen-aging": {"label": "diagnosis", "case": "AD", "group": "donor_id"},
    "labor-onset": {"value": "days_to_labor", "group": "donor_id", "split": "split"},
    "breast-subtypes": {"label": "subtype", "split": "split"},
    **{name: {"time": "os_months", "event": "os_event", "covariates": ["age"]} for name in CANCERS},
}
"""The cohorts that are not named here come from the catalogue."""
BIODOMAINS = "ad-biodomains"
PATHWAY_COMMONS = "pathway-commons-9"
SIMULATIONS = 12
SIMULATED_GENES = 500
GRAPH_USES: list[GraphUse] = ["given", "shuffled"]


@dataclass(frozen=True)
class Benchmark:
    data: Path
    peers: tuple[str, ...]
    workers: int | None

    @property
    def rivals(self) -> list[str]:
        return [LINEAR, RIDGE, *self.peers]

    def cohort(self, name: str) -> gnnrai.Cohort | str:
        if name not in IMPORT_OPTIONS:
            return name
        folder = self.data / "cohorts" / name
        files = sorted(folder.glob("*.csv.gz"), reverse=True)
        omics = {file.name.removesuffix(".csv.gz"): file for file in files}
        return gnnrai.import_cohort(name, omics, folder / "samples.csv", **IMPORT_OPTIONS[name])

    def choices(self, cohort: str) -> dict[str, Any]:
        """The priors are always named, because the default ones depend on what the workspace has fetched."""
        if cohort in CANCERS:
            priors = self.data / "priors"
            return {"gene_sets": priors / "kegg_146.gmt", "network": priors / "tf_targets.csv.gz"}
        if cohort in OTHER_OUTCOMES:
            return {"gene_sets": NO_GENE_SETS, "network": CORRELATION, "layers": OTHER_OUTCOMES[cohort]}
        if cohort == "rosmap-mogonet":
            return {"gene_sets": NO_GENE_SETS, "network": PATHWAY_COMMONS, "ensemble": 5}
        return {"gene_sets": BIODOMAINS, "network": PATHWAY_COMMONS}

    def train(self, cohort: str, name: str | None = None, **options: Any) -> gnnrai.Run:
        choices = self.choices(cohort) | options
        return gnnrai.train(self.cohort(cohort), name or cohort, workers=self.workers, **choices)


def interval(value: float, low: float, high: float, sign: str = "") -> str:
    return f"{value:{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"


def cell(figure: pd.Series, sign: str = "") -> str:
    return interval(figure["value"], figure["ci_low"], figure["ci_high"], sign)


def lead_over(run: gnnrai.Run, model: str, metric: str) -> pd.Series:
    return headline(run)[f"{metric}_minus_{model}"]


def cohorts(benchmark: Benchmark) -> None:
    runs = [benchmark.train(name, peers=benchmark.peers) for name in COHORTS]
    print_scores(runs, benchmark.rivals)
    print_leads(runs, benchmark.rivals)

    header("Other figures", "gnnrai", MODEL_TITLES[RIDGE], "Lead")
    print_main_metric(benchmark.train("uw-brain", "uw-brain unadjusted", adjust_for=[]))
    for run in runs:
        if run.task.main_metric != run.task.summary_metric:
            print_main_metric(run)


def print_scores(runs: list[gnnrai.Run], rivals: list[str]) -> None:
    """The runs must share their summary metric, or its mean would have no meaning."""
    (title,) = {run.task.metrics[run.task.summary_metric].title for run in runs}
    header(title, "gnnrai", *(MODEL_TITLES[model] for model in [*rivals, CLINICAL]))
    values = []
    for run in runs:
        metric = run.task.summary_metric
        figures = headline(run)
        of_rivals = [figures[f"{model} {metric}"]["value"] for model in rivals]
        clinical = figures.get(f"{CLINICAL} {metric}")
        clinical_cell = "" if clinical is None else f"{clinical['value']:.3f}"
        row(f"`{run.name}`", cell(figures[metric]), *(f"{value:.3f}" for value in of_rivals), clinical_cell)
        values.append([figures[metric]["value"], *of_rivals])
    row("**Mean**", *(f"{mean:.3f}" for mean in np.mean(values, axis=0)), "")


def print_leads(runs: list[gnnrai.Run], rivals: list[str]) -> None:
    header("gnnrai's lead", *(MODEL_TITLES[model] for model in rivals))
    leads: dict[str, list[pd.Series]] = {model: [] for model in rivals}
    for run in runs:
        for model in rivals:
            leads[model].append(lead_over(run, model, run.task.summary_metric))
        row(f"`{run.name}`", *(cell(leads[model][-1], "+") for model in rivals))
    row("**Mean**", *(mean_lead(pd.DataFrame(leads[model])) for model in rivals))


def mean_lead(leads: pd.DataFrame) -> str:
    """The interval joins the cohorts' own, as independent normal errors."""
    mean = leads["value"].mean()
    margins = (leads["ci_high"] - leads["ci_low"]) / 2
    margin = np.linalg.norm(margins) / len(leads)
    return interval(mean, mean - margin, mean + margin, "+")


def print_main_metric(run: gnnrai.Run) -> None:
    metric = run.task.main_metric
    figures = headline(run)
    ridge = figures[f"{RIDGE} {metric}"]["value"]
    title = f"`{run.name}`, {run.task.metrics[metric].title}"
    row(title, cell(figures[metric]), f"{ridge:.3f}", cell(lead_over(run, RIDGE, metric), "+"))


def outcomes(benchmark: Benchmark) -> None:
    """Every metric of the task, on the cohorts' fixed test rows."""
    header("Cohort", "Measure", "gnnrai", MODEL_TITLES[RIDGE], "Lead")
    for name in OTHER_OUTCOMES:
        run = benchmark.train(name)
        figures = headline(run)
        for key, metric in run.task.metrics.items():
            lead = "" if metric.chance is None else cell(lead_over(run, RIDGE, key), "+")
            row(f"`{name}`", metric.title, cell(figures[key]), cell(figures[f"{RIDGE} {key}"]), lead)
        own_errors = errors(run, run.spec.model)
        if own_errors:
            row(f"`{name}`", "Errors", own_errors, errors(run, RIDGE), "")


def errors(run: gnnrai.Run, model: str) -> str | None:
    """How many held-out samples are put in a wrong class, such as "3 of 70". None if there are no classes."""
    predictions = run.predictions(ALL).set_index(SAMPLE_ID)
    called = run.task.calls(predictions[predictions["model"] == model])
    if called is None:
        return None
    observed = run.task.groups(run.samples).loc[called.index].astype(object)
    return f"{(called != observed).sum()} of {len(called)}"


def modules(benchmark: Benchmark) -> None:
    """Does the graph help, where the signal lies in its modules?"""
    graphs = biodomain_graphs()
    scores = []
    for seed in range(SIMULATIONS):
        simulation = simulate_modules(graphs[seed % len(graphs)], seed=100 + seed)
        for graph_use in GRAPH_USES:
            run = gnnrai.train(
                simulation.cohort,
                f"{simulation.cohort.name} {graph_use}",
                gene_sets=simulation.gene_sets,
                network=simulation.network,
                graph=graph_use,
                workers=benchmark.workers,
            )
            metric = run.task.main_metric
            figures = headline(run)
            scores.append((graph_use, figures[metric]["value"], figures[f"{RIDGE} {metric}"]["value"]))

    header("Graph", "GNNRAI", MODEL_TITLES[RIDGE], "Lead")
    for graph_use, table in pd.DataFrame(scores, columns=["graph", "network", "ridge"]).groupby("graph"):
        leads = table["network"] - table["ridge"]
        low, high = stats.ttest_1samp(leads, 0).confidence_interval()
        lead = interval(leads.mean(), low, high, "+")
        row(graph_use, f"{table['network'].mean():.3f}", f"{table['ridge'].mean():.3f}", lead)


def biodomain_graphs() -> list[nx.Graph]:
    """The first genes of each large biodomain, with their edges in Pathway Commons."""
    network = nx.from_pandas_edgelist(library.load(gnnrai.Network, PATHWAY_COMMONS).edges)
    graphs = []
    for members in library.load(gnnrai.GeneSets, BIODOMAINS).sets.values():
        genes = [gene for gene in members if gene in network][:SIMULATED_GENES]
        if len(genes) < SIMULATED_GENES:
            continue
        graph = nx.Graph()
        graph.add_nodes_from(genes)
        # A subgraph's order of edges varies between processes, and the simulation must not.
        graph.add_edges_from(sorted(sorted(edge) for edge in network.subgraph(genes).edges))
        graphs.append(graph)
    return graphs


def external(benchmark: Benchmark) -> None:
    """Samples of a site or of a platform that the run never saw."""
    header("Trained on", "Predicted", "Measure", "gnnrai", MODEL_TITLES[RIDGE])
    for site in ("Sweden", "Berlin"):
        run = benchmark.train("bader-csf", f"bader-csf without {site}", drop={"site": site})
        print_validation(run, site, gnnrai.apply(run, "bader-csf", keep={"site": [site]}))
    run = benchmark.train("tcga-lgg")
    for name in GLIOMA_ARRAYS:
        print_validation(run, f"`{name}`", gnnrai.apply(run, benchmark.cohort(name), rescale=True))


def print_validation(run: gnnrai.Run, title: str, prediction: Prediction) -> None:
    figures = prediction.validation(gene_sets=[ALL]).set_index(["model", "metric"])
    for metric in dict.fromkeys([run.task.summary_metric, run.task.main_metric]):
        own = cell(figures.loc[run.spec.model, metric])
        ridge = cell(figures.loc[RIDGE, metric])
        row(f"`{run.name}`", title, run.task.metrics[metric].title, own, ridge)


PARTS = {"cohorts": cohorts, "outcomes": outcomes, "modules": modules, "external": external}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds mirror/ (the catalogue's files), cohorts/ and priors/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the tables to write")
    parser.add_argument("--no-peers", action="store_true", help="train only ridge regression beside gnnrai")
    parser.add_argument("--workers", type=int, help="by default, one per core")
    arguments = parser.parse_args()
    os.environ["GNNRAI_MIRROR"] = str(arguments.data / "mirror")
    peers = () if arguments.no_peers else PEERS
    benchmark = Benchmark(arguments.data, peers, arguments.workers)
    for part in arguments.only:
        PARTS[part](benchmark)


if __name__ == "__main__":
    main()
