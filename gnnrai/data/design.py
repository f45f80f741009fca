"""What a sample sheet's columns mean. No other column ever reaches a model."""

import json
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from gnnrai.data.column_types import settled
from gnnrai.data.columns import aside_name, find_columns
from gnnrai.data.corrections import Corrections
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.tasks.task import Task
from gnnrai.errors import UserError, some
from gnnrai.frozen import Frozen
from gnnrai.spelling import spelled

_SINGLE_ROLES = ("group", "batch", "split")
_LIST_ROLES = ("covariates", "adjust_for", "check")


class Design(Frozen):
    """A cohort's outcome, and its other declared columns.

    Args:
        kind: "classes", "survival" or "number".
        label: The outcome's column. It is empty in a cohort that has none. For survival it is `time_months`, which an
            import or `train(time=..., event=...)` makes, with `event` and `survivor`.
        classes: The values of `label` to tell apart. Of two, the control comes first.
        horizon: For survival, the month at which long survivors are told from short ones.
        group, batch, split: The columns that name each sample's donor, its batch or site, and whether it is for "train"
            or "test".
        covariates, adjust_for, check: Columns that are fed to the model, that are regressed out of every feature, and
            that no model sees. All are checked for confounding, and make up the clinical baseline.
        read_from: The columns of the user's file from which the outcome was read.
        hold_out: In a run, the column each of whose values is a fold.
        lacks_control: Whether there are more than two classes, and none of them is known to be the reference.
        corrections: What the user said of the columns' types, and of the values that mean "missing".

    Example:
        >>> Design(label="diagnosis", classes=("control", "AD"), check=("age",))
        >>> Design(kind="number", label="mmse", group="donor")
    """

    kind: str = "classes"
    label: str = ""
    classes: tuple[str, ...] = ()
    horizon: float | None = None
    group: str | None = None
    batch: str | None = None
    split: str | None = None
    covariates: tuple[str, ...] = ()
    adjust_for: tuple[str, ...] = ()
    check: tuple[str, ...] = ()
    read_from: tuple[str, ...] = ()
    hold_out: str | None = None
    lacks_control: bool = False
    corrections: Corrections = Corrections()

    @model_validator(mode="after")
    def _describes_one_outcome(self) -> Self:
        if self.kind not in TASKS:
            raise ValueError(f"the kinds of outcome are {some(TASKS)}")
        if self.horizon and self.classes:
            raise ValueError("survival has the kind 'survival' and a horizon, and no classes")
        return self

    @property
    def task(self) -> Task:
        return TASKS[self.kind](self)

    @property
    def possible_confounders(self) -> list[str]:
        names = dict.fromkeys([*self.check, *self.covariates, *self.adjust_for, self.batch])
        return [name for name in names if name]

    @property
    def clinical(self) -> list[str]:
        """The columns of the clinical baseline."""
        return [name for name in self.possible_confounders if name != self.batch or name in self.covariates]

    @property
    def roles(self) -> list[str]:
        """The declared columns other than the outcome's."""
        return [name for name in (self.group, self.split, *self.possible_confounders) if name]

    @property
    def columns(self) -> list[str]:
        """All declared columns."""
        return [*self.task.columns, *self.roles]

    @property
    def outcome_names(self) -> list[str]:
        """Every name that the outcome's columns have had, also where another outcome has taken their place."""
        return [*self.task.columns, *self.read_from, *map(aside_name, self.task.columns)]

    @property
    def identity(self) -> str:
        """What a cohort's checksum knows of its design."""
        roles = {role: getattr(self, role) for role in (*_SINGLE_ROLES, *_LIST_ROLES)}
        if self.corrections != Corrections():
            roles["corrections"] = self.corrections.model_dump()
        return json.dumps(self.task.identity | roles, separators=(",", ":"), ensure_ascii=False)

    def donors(self, samples: pd.DataFrame) -> np.ndarray:
        """A number per sample that is shared by the samples of one donor."""
        return pd.factorize(samples[self.group] if self.group else samples.index)[0]

    def spelled_as(self, sheet: pd.DataFrame) -> Self:
        """With the column of each role in the sheet's own letter case."""
        spelling = dict(zip(self.roles, find_columns(sheet, self.roles), strict=True))
        single = {role: spelling.get(getattr(self, role)) for role in _SINGLE_ROLES}
        lists = {role: tuple(spelling[name] for name in getattr(self, role)) for role in _LIST_ROLES}
        return self.model_copy(update=single | lists | {"corrections": self.corrections.spelled_as(sheet)})

    def is_read_from(self, choice: OutcomeChoice) -> bool:
        """Whether the choice names this very outcome, whose own columns a sheet may no longer have."""
        named = [name.casefold() for name in choice.columns]
        is_plain = not (choice.case or choice.control)
        own = self.read_from or (self.label,)
        return choice.kind == self.kind and is_plain and named == [name.casefold() for name in own]

    def with_outcome(
        self, sheet: pd.DataFrame, choice: OutcomeChoice, notes: list[str]
    ) -> tuple[pd.DataFrame, "Design"]:
        """The sheet with the chosen outcome in its stored form, and this design with that outcome in place of its own.

        The outcome's columns lose any role that would let a model or a baseline see them.
        """
        choice = spelled_choice(choice, sheet)
        task = TASKS[choice.kind]
        sheet = settled(sheet, choice.columns, self.corrections | task.corrections(sheet, choice), notes)
        sheet, outcome = task.read(sheet, choice, notes)
        roles = {role: getattr(self, role) for role in _SINGLE_ROLES}
        if self.batch in choice.columns:
            roles["batch"] = None
        for role in _LIST_ROLES:
            roles[role] = [name for name in getattr(self, role) if name not in choice.columns]
        design = Design.checked(
            **roles | outcome | {"kind": choice.kind, "read_from": choice.columns, "corrections": self.corrections}
        )
        design.task.require_no_doubt()
        return sheet, design


def spelled_choice(choice: OutcomeChoice, sheet: pd.DataFrame) -> OutcomeChoice:
    """With its columns in the sheet's own letter case. A choice that its task cannot read is refused."""
    (kind,) = spelled([choice.kind], list(TASKS), "task")
    options = TASKS[kind].options
    given = choice.model_dump(exclude={"kind", "column"}, exclude_none=True)
    unread = [option for option in given if option not in options]
    if unread:
        raise UserError(f"Name the outcome: the task '{kind}' takes no {some(unread)}.")
    columns = find_columns(sheet, choice.columns)
    return choice.model_copy(update={"kind": kind} | dict(zip(("column", "event"), columns, strict=False)))
