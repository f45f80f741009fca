"""Time one training epoch of the `paper` preset against a per-sample PyTorch Geometric baseline, on one thread.

    python benchmarks/epoch.py PATH/TO/pyg_baseline.py [BIODOMAIN]...

The baseline script supplies the graph sizes, the random graphs and the mix of samples, so both sides get the same job.
"""

import argparse
import runpy
import statistics
import time
from typing import Any

import numpy as np
import torch

from gnnrai.data.design import Outcome
from gnnrai.nn.gnnrai import GNNRAI
from gnnrai.nn.objective import Objective
from gnnrai.nn.predictor import Batch
from gnnrai.nn.shared_graph import SharedGraph
from gnnrai.spec import PRESETS, GnnraiSettings
from gnnrai.training.loop import train_epochs


def epoch_seconds(baseline: dict[str, Any], domain: str, epochs: int) -> float:
    """Median CPU seconds of an epoch, after one to warm up."""
    rng, sizes = np.random.default_rng(0), baseline["SIZES"][domain]
    graphs = [
        SharedGraph.normalised(nodes, baseline["random_graph"](nodes, edges, rng)[:, :edges], torch.ones(edges))
        for nodes, edges in sizes
    ]
    patterns = [layers for layers, count in baseline["SUBSETS"].items() for _ in range(count)]
    present = torch.tensor([[layer in layers for layer in range(len(sizes))] for layers in patterns])
    data = Batch([torch.randn(len(present), nodes) for nodes, _ in sizes], present, torch.zeros(len(present), 0))
    settings = GnnraiSettings.checked(**PRESETS["gnnrai"]["paper"].model_dump() | {"epochs": epochs + 1})
    objective = Objective.of(Outcome(rng.integers(2, size=len(present))), 2)
    ends = [time.process_time() for _ in train_epochs(GNNRAI(graphs, 2, 0, settings), data, objective, settings)]
    return statistics.median(np.diff(ends))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("baseline")
    parser.add_argument("domains", nargs="*")
    args = parser.parse_args()
    baseline = runpy.run_path(args.baseline)
    torch.set_num_threads(1)
    print("| Biodomain | Baseline, s | gnnrai, s | Ratio |\n|---|---|---|---|")
    for domain in args.domains or baseline["SIZES"]:
        ours, theirs = epoch_seconds(baseline, domain, 9), baseline["epoch_seconds"](domain, 3)
        print(f"| {domain} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
