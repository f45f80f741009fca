"""Whether a run's score adds to clinical columns, from Python."""

from collections.abc import Sequence

from gnnrai.analysis.clinical.added_value import AddedValue
from gnnrai.analysis.clinical.of_run import of_run
from gnnrai.analysis.run import Run
from gnnrai.data.tasks.choice import OutcomeChoice, TimeUnit
from gnnrai.names import ALL
from gnnrai.spelling import spelled


def added_value(
    run: Run,
    columns: str | Sequence[str] | None = None,
    *,
    label: str | None = None,
    case: str | None = None,
    control: str | None = None,
    value: str | None = None,
    time: str | None = None,
    event: str | None = None,
    time_unit: TimeUnit | None = None,
    event_value: str | None = None,
    gene_set: str = ALL,
    of_class: str | None = None,
) -> AddedValue:
    """Set a run's held-out score beside clinical columns, in one logistic, Cox or linear model.

    Args:
        run: A finished run.
        columns: Any columns of its sample sheet. By default, the declared clinical ones.
        label, case, control, value, time, event, time_unit, event_value: Another endpoint than the run's own, named as
            for `train`.
        gene_set: A biodomain's name, or "all" for the model over all of them.
        of_class: With more than two classes, the one whose score is weighed. By default, the first.

    Returns:
        The result, with `adds`, its `p_value`, a `summary()` in sentences and its `tables()`.

    Example:
        >>> gnnrai.added_value(run, ["age", "sex"]).coefficients()
    """
    endpoint = OutcomeChoice.from_options(
        label=label,
        case=case,
        control=control,
        value=value,
        time=time,
        event=event,
        time_unit=time_unit,
        event_value=event_value,
    )
    (gene_set,) = spelled([gene_set], [ALL, *run.separate_sets], "biodomain")
    return of_run(run, [columns] if isinstance(columns, str) else columns, endpoint, gene_set, of_class)
