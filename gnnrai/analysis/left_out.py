"""What a run did to each layer's values, and which features it left out, in plain text."""

from gnnrai.data.treatment import Treatment
from gnnrai.errors import counted
from gnnrai.store.layout import RunFolder


def sentences(run: RunFolder) -> list[str]:
    """One for each layer in which the models could not use every feature. An old run has no such counts."""
    return [
        f"Of {treatment.chosen:,} {layer} features, the models could use {treatment.used:,}: {_reasons(treatment)}."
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
            result.append(f"The {layer} values were {verdict.transform}.")
        if treatment.references:
            result.append(
                f"Each sample's {layer} values were centred on their median deviation in about {treatment.references} "
                "reference features, the steadiest of the well-measured ones."
            )
        if treatment.undetected:
            result.append(
                f"In {counted(treatment.undetected, f'{layer} feature')} with more gaps than chance explains, a gap "
                "was taken as undetected, and given the mean of a fitted normal distribution's missing lower tail."
            )
        if treatment.chosen < treatment.measured:
            result.append(
                f"The models were offered {treatment.chosen:,} of the {treatment.measured:,} {layer} features."
            )
    return [*result, *sentences(run)]
