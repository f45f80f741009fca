"""Classes, as sample sheets record them."""

import re
from collections.abc import Sequence

import pandas as pd

from gnnrai.data.columns import as_numbers, words_of
from gnnrai.data.levels import matched_levels, rank_of, yes_or_no
from gnnrai.data.odd_values import likely_codes
from gnnrai.errors import UserError, some
from gnnrai.spelling import matches

MAX_CLASSES = 20
MIN_PER_CLASS = 3
_CONTROL = re.compile(r"controls?|ctr?l|con|ct|cn|hc|normal|healthy|nci|wt|wild(type)?|placebo|vehicle|sham|benign")
_CASE = re.compile(r"cases?|patients?|diseased?|tumou?r|cancer|mutant|treated|affected")
_NEGATION = re.compile(r"no[nt]?|un|without")
_OPPOSITES = {"negative": "positive", "neg": "pos", "low": "high", "absent": "present", "pre": "post"}
_AS_A_NUMBER = "To predict it as a number, choose that kind of outcome (--value on the command line)."


def likely_control(values: Sequence[str]) -> str | None:
    """The one class whose name shows it to be the reference, if there is one."""
    named = [value for value in values if any(map(_CONTROL.fullmatch, words_of(value)))]
    if len(named) > 1:
        named = [value for value in named if _CONTROL.fullmatch(value.casefold())]
    if len(named) == 1 and not any(map(_NEGATION.fullmatch, words_of(named[0]))):
        return named[0]
    if len(values) == 2:
        first, second = values
        references = [one for one, other in ((first, second), (second, first)) if _is_reference(one, other)]
    else:
        references = [value for value in values if value.casefold() in ("0", "no", "false", "negative")]
    return references[0] if len(references) == 1 else None


def _is_reference(one: str, other: str) -> bool:
    """Whether it is the absence of the other, or a lower grade, or stands beside a class that is plainly the case."""
    if _negates(other, one):
        return False
    if _negates(one, other) or one == "0" or (yes_or_no(one), yes_or_no(other)) == ("no", "yes"):
        return True
    # Bare numbers are codes, and sheets use 1 and 2 both ways.
    own_rank = None if one.isdecimal() else rank_of(one)
    other_rank = rank_of(other)
    if own_rank and other_rank:
        return own_rank < other_rank
    return bool(_CASE.fullmatch(other.casefold()))


def _negates(one: str, other: str) -> bool:
    """As "non-responder" does "responder", and "ER-" does "ER+"."""
    if other.endswith("+") and one == f"{other[:-1]}-":
        return True
    letters = "".join(words_of(one))
    other_letters = "".join(words_of(other))
    if other_letters and letters.endswith(other_letters):
        return bool(_NEGATION.fullmatch(letters.removesuffix(other_letters)))
    opposite = [_OPPOSITES.get(word, word) for word in words_of(one)]
    return opposite != words_of(one) and opposite == words_of(other)


def classes_of(labels: pd.Series, case: str | None, control: str | None, notes: list[str]) -> tuple[str, ...]:
    """The classes to tell apart, with the control first."""
    counts = labels.value_counts().sort_index()
    values = list(counts.index)
    spelling = matches(filter(None, [case, control]), values)
    for given in filter(None, [case, control]):
        if given not in spelling:
            raise UserError(f"No sample has {labels.name} = {given}. Its values are: {some(values, 12)}.")
    case = spelling.get(case or "")
    control = spelling.get(control or "")
    if len(values) < 2 or (case and case == control):
        raise UserError(f"Two different classes are needed. '{labels.name}' has: {some(values) or 'no values'}.")

    if not control:
        control = _guess_control(str(labels.name), values, case)
        if control and (case or len(values) == 2):
            notes.append(f"'{control}' was taken as the reference class.")
    cases = [case] if case else [value for value in values if value != control]
    classes = (control, *cases) if control else tuple(cases)

    are_numbers = len(classes) > 2 and as_numbers(labels).count() == labels.count()
    _require_sizes(str(labels.name), counts[list(classes)], _AS_A_NUMBER if are_numbers else "")
    if are_numbers:
        notes.append(f"The {len(classes)} values of '{labels.name}' count as classes, in no order. {_AS_A_NUMBER}")
    unused = (~labels.isin(classes)).sum()
    if unused:
        notes.append(f"{unused:,} samples have another {labels.name} or none, and are not trained on.")
    return classes


def _guess_control(column: str, values: list[str], case: str | None) -> str | None:
    """More than two classes need no control."""
    others = [value for value in values if value != case]
    if len(others) == 1:
        return others[0]
    control = likely_control(values)
    if control in others:
        return control
    if case or len(values) == 2:
        raise UserError(f"Which value of '{column}' is the control? Name one of: {some(others, 12)} (--control).")
    return None


def coded_classes(labels: pd.Series) -> list[str]:
    """Among numbered classes, those that look like a code for a missing value, as 9 does beside 0 and 1."""
    return [f"{code:.15g}" for code in likely_codes(pd.to_numeric(labels, errors="coerce"))]


def _require_sizes(column: str, sizes: pd.Series, hint: str) -> None:
    if len(sizes) > MAX_CLASSES:
        problem = f"'{column}' has {len(sizes)} different values. An outcome has at most {MAX_CLASSES} classes."
        raise UserError(f"{problem} {hint}".strip())
    small = [f"{name} ({size})" for name, size in sizes.items() if size < MIN_PER_CLASS]
    if small:
        problem = f"Each class needs at least {MIN_PER_CLASS} samples, but these have fewer: {some(small)}."
        remedy = "Add samples, or name the case and the control to leave other classes out."
        raise UserError(f"{problem} {remedy} {hint}".strip())


def matched_classes(theirs: Sequence[str], ours: Sequence[str]) -> dict[str, str]:
    """Our name for each of another cohort's classes that has one.

    Classes match by name. Two classes that do not are matched control to control, unless a name speaks against that.
    """
    names = matched_levels(theirs, ours)
    if len(theirs) != 2 or len(ours) != 2:
        return names
    by_role = dict(zip(theirs, ours, strict=True))
    if names.items() <= by_role.items():
        return by_role
    # The same code can stand for the control in one cohort, and for the case in another.
    are_codes = any(name.isdecimal() for name in names)
    return {} if are_codes else names
