"""How long a user waits on a page, on the command line and in Python. Every command starts cold.

`answers` fetches `uw-brain` and its priors, so it needs the internet or GNNRAI_MIRROR.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import page_latency
from costs import Cost, measured
from markdown_table import header, row

import gnnrai
from gnnrai.sources import library
from gnnrai.store import workspace

FEATURE_SIZES = [(100, 1000), (1000, 1000), (100, 10_000)]
"""Samples and genes: a small cohort, and ten times each."""
_WATCH_SECONDS = 0.02


def _started(line: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "gnnrai", *shlex.split(line)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=workspace.home())


def _require_success(process: subprocess.Popen[bytes]) -> None:
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, process.args)


def command_cost(line: str) -> Cost:
    with measured() as cost:
        _require_success(_started(line))
    return cost


def answers() -> None:
    for name in ("uw-brain", "ad-biodomains", "pathway-commons-9"):
        gnnrai.fetch(name)
    on_page = page_latency.first_click()
    gene_list = workspace.location("runs", "brain") / "gene_list.parquet"
    with measured() as cost:
        start = time.perf_counter()
        process = _started("train uw-brain --name brain")
        while process.poll() is None and not gene_list.exists():
            time.sleep(_WATCH_SECONDS)
        first_genes = time.perf_counter() - start
        _require_success(process)
    header("`uw-brain`, 16 biodomains", "Page, s", "Command line, s", "Target, s", "CPU seconds")
    row("First genes with q-values", on_page[0], first_genes, 5, "")
    row("The whole run", on_page[1], cost.seconds, 15, cost.cpu_seconds)


def projection() -> None:
    cohort = library.store(gnnrai.simulate_genes(5000, 1000, confounding=0).cohort)
    header("t-SNE of 5,000 samples and 1,000 genes", "Seconds", "Target")
    answer, plot = page_latency.projection(cohort)
    row("The page answers", answer, "at once")
    row("The plot shows", plot, 5)


def _write_simulated(name: str, samples: int, genes: int, seed: int) -> None:
    """A matrix and a sample sheet. A `seed` other than 0 adds noise, which gives other people with the same effects."""
    cohort = gnnrai.simulate_genes(samples, genes, planted=10, effect=1, confounding=0.3).cohort
    if seed:
        noise = gnnrai.simulate_genes(samples, genes, planted=0, seed=seed).cohort.layers["mrna"].to_numpy()
        cohort = replace(cohort, layers={"mrna": cohort.layers["mrna"] + noise - noise.mean(0)})
    cohort.layers["mrna"].rename(index=f"{name}-{{}}".format).to_csv(workspace.home() / f"{name}.csv")
    cohort.samples.rename(index=f"{name}-{{}}".format).to_csv(workspace.home() / f"{name}-samples.csv")


def _import_line(name: str) -> str:
    return f"import {name} --omics mrna={name}.csv --samples {name}-samples.csv --label diagnosis"


def tiny() -> None:
    _write_simulated("tiny", 40, 30, seed=0)
    _write_simulated("new", 40, 30, seed=1)
    command_cost(_import_line("tiny"))
    command_cost(_import_line("new"))
    one_sample = f"--keep sample_id={gnnrai.load_cohort('new').samples.index[0]} --out scores.csv"
    header("40 samples of 30 genes", "CPU seconds", "Target", "Seconds")
    for title, line, target in (
        ("`train`", "train tiny --name tiny", 4),
        ("`predict`, one sample", f"predict tiny new {one_sample}", 2),
        ("`panel`", "panel tiny --name few --size 3", ""),
        ("`predict` by the panel", f"predict few new {one_sample}", 2),
    ):
        cost = command_cost(line)
        row(title, cost.cpu_seconds, target, cost.seconds)


def _features(name: str) -> dict[str, tuple[str, Callable[[], object] | None]]:
    """Each one's command line, and the same as a call. The calls use what the commands have stored."""
    other = f"{name}-other"
    home = workspace.home()

    def run() -> gnnrai.Run:
        return gnnrai.load_run(name)

    return {
        "Import": (_import_line(name), None),
        "Train": (f"train {name} --name {name}", lambda: gnnrai.train(name, f"{name} again")),
        "Subgroups": (f"subgroups {name} site --out out.csv", lambda: gnnrai.subgroup_effects(run(), "site")),
        "Added value": (f"added-value {name} --clinical age", lambda: gnnrai.added_value(run(), ["age"])),
        "Panel": (f"panel {name} --name {name}-panel", lambda: gnnrai.panel(run())),
        "Replicate": (f"replicate {name} {other} --out out.csv", lambda: gnnrai.replicate(run(), other)),
        "Predict and validate": (f"predict {name} {other} --out out.csv", lambda: gnnrai.validate(run(), other)),
        "Report": (f"report {name} {name}.html", lambda: gnnrai.save_report(run(), home / "report.html")),
        "Zip with figures": (f"bundle {name} {name}.zip", lambda: gnnrai.save_bundle(run(), home / "bundle.zip")),
    }


def features() -> None:
    cells: dict[str, list[str]] = {}
    for samples, genes in FEATURE_SIZES:
        name = f"n{samples}-p{genes}"
        _write_simulated(name, samples, genes, seed=0)
        _write_simulated(f"{name}-other", samples, genes, seed=1)
        command_cost(_import_line(f"{name}-other"))
        for title, (line, call) in _features(name).items():
            cell = f"{command_cost(line).seconds:.1f}"
            if call:
                with measured() as cost:
                    call()
                cell += f" / {cost.seconds:.1f}"
            cells.setdefault(title, []).append(cell)
    header("Seconds: command line / Python", *(f"{samples:,} by {genes:,}" for samples, genes in FEATURE_SIZES))
    for title, of_feature in cells.items():
        row(title, *of_feature)


PARTS = {part.__name__: part for part in (answers, projection, tiny, features)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the tables to write")
    for part in parser.parse_args().only:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["GNNRAI_HOME"] = str(Path(folder).resolve())
            PARTS[part]()


if __name__ == "__main__":
    main()
