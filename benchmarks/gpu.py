"""Checks CUDA against the CPU, and times a stack of `paper` models beside the baseline. It needs no network.

It exits with status 1 if the devices disagree. `--device cpu` rehearses it on a machine without a GPU.
"""

import argparse
import os
import sys
import tempfile
import time
from typing import Any

import numpy as np
import per_model
import torch
from costs import measured
from markdown_table import header, row

import gnnrai
from gnnrai.jobs import devices
from gnnrai.models.networks.loop import train_stack
from gnnrai.sources.simulate import Simulation

PAPER_EPOCHS = 200
GOAL_SECONDS = 5
SCORE_TOLERANCE = 0.02
"""In standard deviations of the CPU's scores. Adam magnifies rounding, and top-k pooling can then keep another node."""
LEAST_CORRELATION = 0.99
_NO_RANDOM_DRAWS: dict[str, Any] = {"input_noise": 0, "epochs": 3, "ensemble": 2, "folds": 2}
"""Each device has its own random numbers."""
_NO_DROPOUT = {"pool_dropout": 0, "head_dropout": 0}


def _trained(simulation: Simulation, name: str, device: Any, **choices: Any) -> gnnrai.Run:
    priors: dict[str, Any] = {"gene_sets": simulation.gene_sets, "network": simulation.network}
    return gnnrai.train(simulation.cohort, name, device=device, **priors, **choices)


def _cases() -> dict[str, tuple[Simulation, dict[str, Any]]]:
    alzheimers = gnnrai.simulate_alzheimers(90, name="two layers")
    large_graph = gnnrai.simulate_genes(80, 400, sets=1, name="large graph")
    cancer = gnnrai.simulate_cancer(name="cancer")
    two_sets = {"domains": ["APP Metabolism", "Synapse"]}
    return {
        "GNNRAI with missing layers": (alzheimers, two_sets),
        "GNNRAI as published": (alzheimers, two_sets | {"preset": "paper"}),
        "GNNRAI with top-k pooling": (large_graph, {}),
        "GNNRAI with GAT layers": (large_graph, {"convolution": "gat"}),
        "Multilevel-GNN": (cancer, _NO_DROPOUT),
    }


def agreement(device: str) -> bool:
    """Whole runs on both devices: their held-out scores, and their genes' attributions."""
    header("Run", "Largest gap in scores, SD", "Correlation of attributions", "Agrees")
    all_agree = True
    for title, (simulation, choices) in _cases().items():
        scores = []
        attributions = []
        for number, side in enumerate(("cpu", device)):
            run = _trained(simulation, f"{title} {number}", side, **_NO_RANDOM_DRAWS, **choices)
            predictions = run.predictions()
            scores.append(predictions.loc[predictions["model"] == run.spec.model, "score"].to_numpy())
            attributions.append(run.biomarkers().set_index(["gene", "layer"])["score"])
        gap = float(np.abs(scores[1] - scores[0]).max() / scores[0].std())
        correlation = float(attributions[0].corr(attributions[1]))
        agrees = gap < SCORE_TOLERANCE and correlation > LEAST_CORRELATION
        row(title, gap, correlation, "yes" if agrees else "NO")
        all_agree = all_agree and agrees
    return all_agree


def stacks(script: str, device: str, seconds: float) -> None:
    """A stack trains for its 200 epochs, or for `seconds` if that comes first. The baseline runs on one core."""
    header("`paper` preset", "Stack", "Epochs run", "200 epochs per model, s", "Goal, s", "Baseline, s", "Ratio")
    for domain in ("tau", "endolysosome", "proteostasis"):
        count = per_model.fits_per_stack(script, domain, device)
        fits, _ = per_model.paper_fits(script, domain, count, device, PAPER_EPOCHS)
        # Each epoch ends by reading its losses, which waits for the device. The first one also loads the kernels.
        epoch_ends = []
        for _ in train_stack(fits):
            epoch_ends.append(time.perf_counter())
            if epoch_ends[-1] > epoch_ends[0] + seconds:
                break
        ours = PAPER_EPOCHS * float(np.mean(np.diff(epoch_ends))) / count
        theirs = PAPER_EPOCHS * per_model.their_epoch(script, domain)
        row(domain, count, len(epoch_ends), ours, GOAL_SECONDS, theirs, theirs / ours)


def whole_run(device: str) -> None:
    """A GPU must not make a default run slower."""
    header("A default run of the demo cohort", "Seconds", "CPU seconds")
    simulation = gnnrai.simulate_alzheimers(name="whole run")
    for number, side in enumerate(("cpu", device)):
        with measured() as cost:
            _trained(simulation, f"whole run {number}", side)
        row(side, cost.seconds, cost.cpu_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", help="the path of pyg_baseline.py")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--seconds", type=float, default=40, help="the most that each stack trains for")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["GNNRAI_HOME"] = workspace
        try:
            print(f"{devices.describe(arguments.device)}, torch {torch.__version__}")
        except gnnrai.UserError as error:
            sys.exit(str(error))
        agrees = agreement(arguments.device)
        stacks(arguments.baseline, arguments.device, arguments.seconds)
        whole_run(arguments.device)
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main()
