"""Which value of a status column is the event."""

import re

import pandas as pd

from gnnrai.data.columns import as_text, is_one_of, words_of
from gnnrai.data.levels import yes_or_no
from gnnrai.errors import UserError, some

_EVENT = re.compile(r"dead|deaths?|died|deceased|mortality|events?|recur\w*|relaps\w*|progress\w*|metasta\w*")
_NO_EVENT = re.compile(r"alive|living|survived|survivor|diseasefree")
_CENSORED = re.compile(r"cens\w*|cnsr")
_NEGATIONS = {"no", "not", "non", "without", "free"}
_ENDPOINTS = {"status", "os", "pfs", "dfs", "rfs", "efs", "dss", "pfi", "dfi", "dmfs"}
"""By convention, 1 marks the event in a column of such a name."""
_LEGEND = re.compile(r"(\w+)\s*[=:]\s*([^\W\d][^=:,;)\]]*?)(?=\s*(?:[,;/)\]]|\w+\s*[=:]|$))")
"""One entry of a legend in a column's name, such as "1=dead"."""


def read_events(column: pd.Series, event_value: str | None, notes: list[str]) -> pd.Series:
    """1 for an event, 0 for censoring, and NaN for an empty cell."""
    text = as_text(column).str.replace(r"^(\d)\.0*$", r"\1", regex=True)
    values = sorted(text.dropna().unique())
    events = _named_events(text, event_value) if event_value else likely_events(str(column.name), values)
    if events is None:
        raise UserError(
            f"Which value of '{column.name}' is the event? It holds {some(values, 12)}, and neither they nor its name "
            "tell the event from censoring. Name the event's value (--event-value)."
        )
    censored = [value for value in values if value not in events]
    if events and censored and (events, censored) != (["1"], ["0"]):
        notes.append(f"In '{column.name}', the event is {some(events)}. Censored: {some(censored)}.")
    return text.isin(events).astype(float).where(text.notna())


def _named_events(text: pd.Series, event_value: str) -> list[str]:
    """Several values may be given with commas between them."""
    given = [event_value] if is_one_of(text, [event_value]).any() else event_value.split(",")
    for value in given:
        if not is_one_of(text, [value]).any():
            raise UserError(f"No sample has {text.name} = {value}. Its values are: {some(text.dropna().unique(), 12)}.")
    return sorted(text[is_one_of(text, given)].unique())


def likely_events(name: str, values: list[str]) -> list[str] | None:
    """The values that mark the event, if they say so themselves or the column's name does."""
    legend = {code.casefold(): meaning for code, meaning in _LEGEND.findall(name)}
    if legend:
        verdicts = {value: _is_event(legend.get(value.casefold(), "")) for value in values}
    else:
        verdicts = {value: _is_event(value) for value in values}
    if None not in verdicts.values():
        return [value for value, is_event in verdicts.items() if is_event]
    if legend:
        return None
    answers = {value: yes_or_no(value) for value in values}
    answer_for_event = _answer_for_event(name)
    if None in answers.values() or not answer_for_event:
        return None
    return [value for value, answer in answers.items() if answer == answer_for_event]


def _is_event(value: str) -> bool | None:
    """What a value says of itself."""
    # cBioPortal writes "1:DECEASED", and keeps 1 for the event whatever follows.
    if re.match(r"[01]:", value):
        return value.startswith("1")
    words = words_of(value)
    is_negated = bool(_NEGATIONS.intersection(words))
    names_event = any(map(_EVENT.fullmatch, words))
    names_none = any(_NO_EVENT.fullmatch(word) or _CENSORED.fullmatch(word) for word in words)
    if words == ["disease", "free"]:
        return False
    if names_event == names_none:
        return None
    if len(words) > 2 and is_negated:
        return None  # "Died without disease" is an event for one endpoint, and none for another.
    return names_event != is_negated


def _answer_for_event(name: str) -> str | None:
    """Whether "yes" or "no" marks the event, in a column of this name. Sheets use "censor" both ways."""
    words = words_of(name)
    if any(map(_CENSORED.fullmatch, words)):
        return None
    if any(map(_NO_EVENT.fullmatch, words)):
        is_plain = not (any(map(_EVENT.fullmatch, words)) or _NEGATIONS.intersection(words) or "status" in words)
        return "no" if is_plain else None
    if _NEGATIONS.intersection(words):
        is_endpoint = "survival" in words and words[-1] in ("event", "status")
        return "yes" if is_endpoint else None
    return "yes" if any(map(_EVENT.fullmatch, words)) or _ENDPOINTS.intersection(words) else None
