"""Which outcome a form proposes for a sample sheet. The user sees it and can change it."""

import re

import pandas as pd

from gnnrai.data.columns import as_text
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.task import Task
from gnnrai.sources import guesses
from gnnrai.sources.roles import is_id_name, sides

_MOST_NUMBERED_CLASSES = 4
"""A column of numbers with more different values than this is taken for a quantity."""
_SCORE = re.compile(r"mmse|moca|braak|cerad|cdr|adas|cogn|tau|amyloid|abeta|score|grade|stage", re.IGNORECASE)
_BACKGROUND = re.compile(r"(sex|gender|age|race|ethnicity|education|pmi|rin|apoe)([^a-z].*)?", re.IGNORECASE)


def split_column(sheet: pd.DataFrame) -> str | None:
    """The first column that says "train" or "test" for every sample."""
    for name in sheet:
        if set(sides(sheet[name].drop_duplicates())) == {"train", "test"}:
            return name
    return None


def likely_columns(sheet: pd.DataFrame, task: type[Task]) -> list[str]:
    """The columns that could hold this kind of outcome, the likeliest first."""
    return [name for name in _ranked(sheet) if task.could_read(sheet[name])]


def likely_kind(sheet: pd.DataFrame) -> str | None:
    """The name of the task that suits the likeliest outcome, if any column could be one."""
    with_event = [kind for kind, task in TASKS.items() if task.is_timed]
    if guesses.column(sheet, "time") and guesses.column(sheet, "event"):
        return with_event[0]
    for name in _ranked(sheet):
        kinds = [kind for kind, task in TASKS.items() if kind not in with_event and task.could_read(sheet[name])]
        if sheet[name].nunique() > _MOST_NUMBERED_CLASSES:
            kinds.sort(key=lambda kind: TASKS[kind].reads_names)
        if kinds:
            return kinds[0]
    return None


def _ranked(sheet: pd.DataFrame) -> list[str]:
    """Ids, batches and the train/test column are never proposed. Age, sex and their like come last."""
    technical = (guesses.column(sheet, "batch"), split_column(sheet))
    names = [name for name in sheet if name not in technical and not is_id_name(name)]
    names.sort(key=lambda name: not _SCORE.search(name))
    names = guesses.likeliest_first(sheet[names].apply(as_text), names)
    return sorted(names, key=lambda name: bool(_BACKGROUND.fullmatch(name)))
