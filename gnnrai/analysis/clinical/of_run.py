"""The added value of a run's held-out scores, for its own outcome or any other in its sheet."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from gnnrai.analysis.clinical.added_value import AddedValue
from gnnrai.analysis.run import Run
from gnnrai.data.design import Design
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.errors import UserError, listed, some
from gnnrai.names import ALL
from gnnrai.spelling import spelled

_RELATED = 0.3
"""The correlation from which another endpoint shares the run's own outcome's direction."""


def against_the_rest(samples: pd.DataFrame, design: Design, target: str) -> tuple[pd.DataFrame, Design]:
    """With more than two classes, the sheet and design of one against all others. Any other outcome stays as it is."""
    if len(design.task.words.targets) == 1:
        return samples, design
    rest = f"not {target}"
    names = dict.fromkeys(design.classes, rest) | {target: target}
    labels = samples[design.label].map(names)
    return samples.assign(**{design.label: labels}), design.model_copy(update={"classes": (rest, target)})


def usual_columns(run: Run, design: Design) -> list[str]:
    """The declared clinical columns and any that is held out, since its sites' scores come from different models."""
    held_out = run.spec.hold_out
    if design.clinical and held_out and held_out not in design.outcome_names:
        return list(dict.fromkeys([*design.clinical, held_out]))
    return design.clinical


def of_run(
    run: Run,
    columns: Sequence[str] | None = None,
    endpoint: OutcomeChoice | None = None,
    gene_set: str = ALL,
    of_class: str | None = None,
) -> AddedValue:
    """By default, for the run's own outcome beside its declared clinical columns, and for its first class of many."""
    if run.manifest.not_held_out:
        raise UserError(f"{run.manifest.not_held_out} So its added value can only be judged in another cohort.")
    trained = run.manifest.design
    targets = run.task.words.targets
    if of_class is not None and not run.marked_classes:
        raise UserError(f"Run '{run.name}' has no more than two classes, so it has one score and no class to choose.")
    (target,) = spelled([of_class or targets[0]], targets, "class")
    predictions = run.own_predictions(gene_set)
    linear = run.task.regression(trained).linear_scores(predictions)
    scores = pd.Series(linear[:, targets.index(target)], predictions.index)

    samples, design = against_the_rest(run.samples, trained, target)
    notes: list[str] = []
    direction = 1
    if endpoint is not None and not trained.is_read_from(endpoint):
        own_responses = design.task.outcome(samples).responses()[:, 0]
        samples, design = trained.with_outcome(run.samples, endpoint, [])
        if len(design.task.words.targets) > 1:
            raise UserError(f"'{design.label}' has the classes {some(design.classes)}. Name a case and a control.")
        direction = _direction(samples, design, own_responses)
    if columns is None:
        columns = usual_columns(run, design)
    result = AddedValue(
        samples,
        design,
        scores,
        columns,
        folds=run.manifest.folds,
        direction=direction,
        tries=len(targets),
        cohort=run.spec.cohort,
    )

    fed = result.titles([name for name in run.spec.covariates if name not in result.columns])
    if fed:
        notes.append(f"The model was fed {listed(fed)}, so what its score adds may come from that, and not from genes.")
    if run.marked_classes:
        notes.append(f"The score is that of {target}, and p allows for the {len(targets)} classes.")
    result.notes = tuple(notes)
    result.simulated = run.manifest.about.simulated
    return result


def _direction(samples: pd.DataFrame, design: Design, own_responses: np.ndarray) -> int:
    """An endpoint that goes with the run's own outcome inherits the tendency of noise to run backwards."""
    known = design.task.is_known(samples)
    responses = design.task.outcome(samples[known]).responses()[:, 0]
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = np.corrcoef(responses, own_responses[known])[0, 1]
    return int(np.sign(correlation)) if abs(correlation) > _RELATED else 0


def usual(run: Run, columns: Sequence[str] | None = None, gene_set: str = ALL) -> dict[str, AddedValue]:
    """By the subject of its sentence: one result, or one for each of many classes. None without enough data."""
    results = {}
    for name in run.marked_classes or [None]:
        with suppress(UserError):
            results[f"The score for {name}" if name else "The score"] = of_run(run, columns, None, gene_set, name)
    return results


def adds_to_clinic(run: Run, columns: Sequence[str] | None = None, gene_set: str = ALL) -> bool | None:
    """Whether the held-out score adds to these columns, or to the declared ones. None if that cannot be tested."""
    results = usual(run, columns, gene_set)
    return any(result.adds for result in results.values()) if results else None


def added_value_sentence(run: Run, gene_set: str = ALL) -> str:
    """For a run's verdict. Empty if it has no clinical columns, or too few samples."""
    return " ".join(result.verdict(subject) for subject, result in usual(run, None, gene_set).items())
