"""What a pair of survival curves shows, in words."""

import numpy as np

from gnnrai.analysis import hazards, survival
from gnnrai.analysis.run import Run
from gnnrai.names import ALL
from gnnrai.stats.false_discoveries import SIGNIFICANT


def finding(run: Run, split: survival.Split | None = None, gene_set: str = ALL, q_value: float | None = None) -> str:
    """Whether the halves differ. A split that was one of many is judged by its `q_value`."""
    measure = survival.measure_title(split, gene_set)
    ratio = hazards.hazard_ratios(run, split, gene_set).iloc[0]
    low, high = survival.group_table(run, split, gene_set).itertuples()
    if np.isnan(ratio["hazard_ratio"]):
        return (
            f"Split by {measure}, {high.events} of the {high.patients} patients in the high half had the event, and "
            f"{low.events} of the {low.patients} in the low half. That gives no hazard ratio."
        )
    chance = ratio["p_value"] if q_value is None else q_value
    is_sooner = ratio["hazard_ratio"] > 1
    # Cross-validation on noise tends to put the risk groups in the wrong order.
    if chance > SIGNIFICANT or (split is None and not is_sooner):
        return f"Split by {measure}, the two halves of the patients do not clearly differ."
    if split and split.basis == "importance":
        side = "high" if is_sooner else "low"
        return f"At the same predicted risk, patients had the event sooner where {measure} is {side}."
    worse, better = (high, low) if is_sooner else (low, high)
    endpoint = survival.endpoint_title(run.manifest.design)
    sentence = f"{endpoint} was shorter with {worse.group} {measure}"
    if np.isnan(worse.median_months):
        return f"{sentence}."
    sentence += f": a median of {worse.median_months:.1f} months"
    if np.isnan(better.median_months):
        return f"{sentence}. The other half did not reach its median."
    return f"{sentence}, against {better.median_months:.1f}."
