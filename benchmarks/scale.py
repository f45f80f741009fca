"""Large inputs with the default settings, each beside its target.

Every stage runs in a new process, as a command would, in a workspace of its own that is deleted afterwards.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from costs import Cost, measured
from large_studies import GENE_SETS, NETWORK, SAMPLES, VALUES, Study
from markdown_table import header, row

import gnnrai
from gnnrai.data.priors import PAPER_BIODOMAINS

NAME = "large"
OUTCOMES: dict[str, dict[str, Any]] = {
    "classes": {"label": "diagnosis"},
    "survival": {"time": "months", "event": "died"},
    "number": {"value": "score"},
}
_PAGE_SECONDS = 600


def genome(share: float) -> Study:
    sizes = tuple(round(share * genes) for genes, _, _ in PAPER_BIODOMAINS.values())
    return Study("mrna", 200, round(share * 20_000), round(share * 6500), sizes)


def biobank(share: float) -> Study:
    """The biodomains' proteins were counted in a study that measured about twice as many."""
    sizes = tuple(proteins // 2 for _, _, proteins in PAPER_BIODOMAINS.values())
    return Study("protein", round(share * 50_000), 3000, 3000, sizes)


def pathways(share: float) -> Study:
    sizes = np.random.default_rng(0).lognormal(np.log(35), 0.9, round(share * 2000)).clip(10, 500)
    return Study("mrna", 300, 10_000, 8000, tuple(sizes.astype(int)))


class Case(NamedTuple):
    """`study` takes the share of the full size."""

    study: Callable[[float], Study]
    stages: tuple[str, ...]
    target: str


CASES = {
    "genome": Case(genome, ("import", "train"), "60 CPU s"),
    "biobank": Case(biobank, ("import", "train", "browse"), "900 s and 8 GiB"),
    "pathways": Case(pathways, ("import", "train", "browse"), "600 s"),
}


def import_files(folder: Path, layer: str, outcome: str) -> None:
    omics = {layer: folder / VALUES}
    gnnrai.import_cohort(NAME, omics, folder / SAMPLES, check=["age", "sex"], **OUTCOMES[outcome])


def train(folder: Path) -> None:
    gnnrai.train(NAME, NAME, gene_sets=folder / GENE_SETS, network=folder / NETWORK)


def _draw_page(title: str) -> None:
    """Streamlit runs this as a script, so it imports what it needs."""
    import runpy

    from gnnrai.paths import APP_ROOT
    from gnnrai.ui import choice

    choice.sidebar()
    runpy.run_path(str(APP_ROOT / "pages" / f"{title.lower()}.py"))


def browse() -> None:
    """The server's work for a first visit to every page."""
    from streamlit.testing.v1 import AppTest

    from gnnrai.ui.navigation import ICONS

    # Without a server, Streamlit warns of a missing context on every page.
    logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True
    for title in ICONS:
        page = AppTest.from_function(_draw_page, args=(title,), default_timeout=_PAGE_SECONDS)
        page.query_params["run"] = NAME
        page.run()
        if page.exception:
            print(f"The page {title} failed: {page.exception[0].message}", file=sys.stderr)


def run_stage(stage: str, folder: Path, layer: str, outcome: str) -> None:
    """In this process. The cost is left in a file."""
    stages = {"import": lambda: import_files(folder, layer, outcome), "train": lambda: train(folder), "browse": browse}
    with measured() as cost:
        stages[stage]()
    (folder / "cost.json").write_text(json.dumps(asdict(cost)))


def stage_cost(stage: str, folder: Path, layer: str, outcome: str) -> Cost:
    command = [sys.executable, __file__, "--outcome", outcome, "--stage", stage, str(folder), layer]
    environment = os.environ | {"GNNRAI_HOME": str(folder / "workspace")}
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return Cost(**json.loads((folder / "cost.json").read_text()))


def report(case: Case, share: float, outcome: str) -> None:
    study = case.study(share)
    title = f"{study.features:,} features, {study.samples:,} samples, {len(study.set_sizes):,} sets"
    costs = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        study.write(Path(folder))
        for stage in case.stages:
            cost = stage_cost(stage, Path(folder), study.layer, outcome)
            costs.append(cost)
            row(title, stage, round(cost.seconds), round(cost.cpu_seconds), cost.gib, "")
    seconds = round(sum(cost.seconds for cost in costs))
    cpu_seconds = round(sum(cost.cpu_seconds for cost in costs))
    row(title, "together", seconds, cpu_seconds, max(cost.gib for cost in costs), case.target if share == 1 else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), help="the studies to run")
    parser.add_argument("--sizes", nargs="+", type=float, default=[0.1, 1], help="shares of the full size")
    parser.add_argument("--outcome", choices=OUTCOMES, default="classes", help="what is predicted")
    parser.add_argument("--stage", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.stage:
        stage, folder, layer = arguments.stage
        run_stage(stage, Path(folder), layer, arguments.outcome)
        return
    header("Study", "Stage", "Seconds", "CPU seconds", "Peak GiB", "Target")
    for name in arguments.only:
        for share in arguments.sizes:
            report(CASES[name], share, arguments.outcome)


if __name__ == "__main__":
    main()
