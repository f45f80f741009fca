"""What a run did to each layer's values, and which samples and features it left out, in plain text."""

from itertools import pairwise

from gnnrai.analysis import sampling
from gnnrai.data.layer_kinds import layer_title
from gnnrai.data.treatment import Treatment
from gnnrai.errors import counted, listed
from gnnrai.names import SAMPLE_ID
from gnnrai.store.layout import RunFolder


def samples(run: RunFolder) -> str:
    """How many of the cohort's samples are not in the run, and why. It is empty if all are, and for an old run."""
    steps = run.manifest.flow.samples if run.manifest.flow else ()
    if len(steps) < 2 or steps[0].count == steps[-1].count:
        return ""
    is_by_name = SAMPLE_ID in run.spec.drop
    reasons = ("for lack of a layer", "by your choice", "for lack of an outcome")
    losses = [before.count - after.count for before, after in pairwise(steps)]
    parts = [f"{loss:,} {reason}" for loss, reason in zip(losses, reasons, strict=False) if loss]
    sentence = f"Left out of the cohort's {steps[0].count:,} samples: {listed(parts)}."
    if is_by_name:
        sentence += " Samples that were picked out after a look at the data can flatter the results."
    return sentence


def sentences(run: RunFolder) -> list[str]:
    """For the findings."""
    return [*_unused_features(run), *sampling.sentences(run)]


def _unused_features(run: RunFolder) -> list[str]:
    """One for each layer in which the models could not use every feature. An old run has no such counts."""
    return [
        f"Of {treatment.chosen:,} {layer_title(layer)} features, the models could use {treatment.used:,}: "
        f"{_reasons(treatment)}."
        for layer, treatment in run.manifest.treatments.items()
        if treatment.used < treatment.chosen
    ]


def _reasons(treatment: Treatment) -> str:
    counts = {"too often missing": treatment.too_sparse, "constant": treatment.constant}
    return ", ".join(f"{count:,} {'was' if count == 1 else 'were'} {why}" for why, count in counts.items() if count)


def method_sentences(run: RunFolder) -> list[str]:
    """For the methods paragraph: each layer's scale, loading and gaps, and then what was left out."""
    result = []
    for layer, treatment in run.manifest.treatments.items():
        verdict = run.manifest.about.scales.get(layer)
        if verdict and verdict.scale != "logged":
            result.append(f"The {layer_title(layer)} values were {verdict.transform}.")
        if treatment.references:
            result.append(
                f"Each sample's {layer_title(layer)} values were centred on their median deviation in about "
                f"{treatment.references} reference features, the steadiest of the well-measured ones."
            )
        if treatment.undetected:
            result.append(
                f"In {counted(treatment.undetected, f'{layer_title(layer)} feature')} with more gaps than chance "
                "explains, a gap was taken as undetected, and given the mean of a fitted normal distribution's missing "
                "lower tail."
            )
        if treatment.chosen < treatment.measured:
            result.append(
                f"The models were offered {treatment.chosen:,} of the {treatment.measured:,} "
                f"{layer_title(layer)} features."
            )
    return [*result, *_unused_features(run), *sampling.method_sentences(run)]
