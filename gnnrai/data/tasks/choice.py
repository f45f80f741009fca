"""Which columns of a sample sheet a user names as the outcome, at import or at training."""

from typing import Literal, get_args

from gnnrai.errors import UserError
from gnnrai.frozen import Frozen

TimeUnit = Literal["days", "weeks", "months", "years"]
TIME_UNITS: tuple[TimeUnit, ...] = get_args(TimeUnit)
NAME_THE_OUTCOME = "Name the outcome: a label column, a value column, or both a time and an event column."
_OPTIONS = {"classes": "label", "number": "value", "survival": "time"}
"""The kinds whose column has an option of its own. Any kind can be named by `task`, with its column as `label`."""


class OutcomeChoice(Frozen):
    """`kind` names a task. `column` holds the classes, the numbers or the times."""

    kind: str
    column: str
    event: str | None = None
    time_unit: TimeUnit | None = None
    case: str | None = None
    control: str | None = None
    event_value: str | None = None

    @classmethod
    def from_options(
        cls,
        label: str | None = None,
        value: str | None = None,
        time: str | None = None,
        event: str | None = None,
        time_unit: TimeUnit | None = None,
        case: str | None = None,
        control: str | None = None,
        task: str | None = None,
        event_value: str | float | None = None,
    ) -> "OutcomeChoice | None":
        """From the options of the command line and of Python. None if they name no outcome."""
        given = {"label": label, "value": value, "time": time}
        columns = {kind: given[option] for kind, option in _OPTIONS.items()}
        kinds = [kind for kind, column in columns.items() if column]
        if len(kinds) > 1 or bool(time) != bool(event):
            raise UserError(NAME_THE_OUTCOME)
        if (case or control) and not label:
            raise UserError("Name the outcome: a case or a control needs a label column.")
        if task and not label:
            raise UserError("Name the outcome: a task needs a label column.")
        if event_value is not None and not event:
            raise UserError("Name the outcome: an event value needs a time and an event column.")
        if not kinds:
            return None
        (kind,) = kinds
        return cls.checked(
            kind=task or kind,
            column=columns[kind],
            event=event,
            time_unit=time_unit,
            case=case,
            control=control,
            event_value=None if event_value is None else str(event_value),
        )

    def as_options(self) -> dict[str, str]:
        """The reverse of `from_options`."""
        others = self.model_dump(exclude={"kind", "column"}, exclude_none=True)
        if self.kind in _OPTIONS:
            return {_OPTIONS[self.kind]: self.column, **others}
        return {"task": self.kind, "label": self.column, **others}

    @property
    def columns(self) -> list[str]:
        return [self.column, self.event] if self.event else [self.column]
