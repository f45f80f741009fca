"""Which sample columns to adjust for, with the evidence.

A link with the outcome cannot tell a cause from a consequence: age and a memory score go with dementia alike. So only
columns that are settled before any disease, or in the laboratory, are proposed. The data can still rule one out.
"""

from typing import NamedTuple

import pandas as pd

from gnnrai.data.checks import CONFOUNDED_BELOW, association
from gnnrai.data.columns import as_text, is_number, words_of
from gnnrai.data.design import Design
from gnnrai.data.selection import MAX_GROUPS
from gnnrai.errors import as_typed, listed

_BACKGROUND = {
    "age": {"age"},
    "sex": {"sex", "gender", "msex", "male", "female"},
    "post-mortem interval": {"pmi", "pmd", "postmortem", "mortem"},
    "RNA quality": {"rin"},
}
"""Each sort of column that is usually adjusted for, with the words that name it."""
_TECHNICAL = {"batch", "plate", "plex", "lane", "chip", "slide", "site", "center", "centre", "study"}
_OF_THE_DISEASE = {"onset", "symptom", "symptoms", "relapse", "recurrence", "tumor", "tumour", "disease", "gap"}
_OF_THE_END = {"death", "died", "event", "last", "followup", "censoring"}
"""An age at death is an ordinary confounder in a brain bank, but is the outcome itself in a study of survival."""
_SEXES = ({"m", "f"}, {"male", "female"}, {"man", "woman"}, {"men", "women"})
_LEAST_KNOWN = 0.5
_FEWEST_TO_JUDGE = 5


class Evidence(NamedTuple):
    column: str
    by_outcome: str
    """Its typical value in each of the outcome's groups."""
    p_value: float
    verdict: str
    is_proposed: bool


def evidence(samples: pd.DataFrame, design: Design) -> list[Evidence]:
    """For each column that is linked with the outcome, or is of a usual sort. Those that are proposed come first."""
    groups = design.task.groups(samples)
    taken = (*design.outcome_names, design.group, design.split)
    # Of several columns of one sort, such as an age and an age band, the most detailed is proposed.
    names = samples.nunique().sort_values(ascending=False, kind="stable").index.difference(taken, sort=False)
    sorts_in_use = {_sort_of(samples[name]) for name in design.task.columns}
    rows = []
    for name in names:
        column = samples[name][groups.notna()]
        if column.nunique() < 2 or not (is_number(column) or column.nunique() <= min(MAX_GROUPS, len(column) / 2)):
            continue
        is_of_the_end = design.task.is_timed and _OF_THE_END.intersection(words_of(name))
        sort = None if is_of_the_end else _sort_of(column)
        p_value = association(name, samples, design)
        is_linked = p_value < CONFOUNDED_BELOW
        objection = _objection(column, groups.dropna())
        if not (sort or is_linked or objection):
            continue
        if sort and not objection:
            objection = _practical_objection(column, sort in sorts_in_use)
        is_technical = names_something_technical(name)
        is_proposed = not objection and bool(sort or (is_technical and design.task.covariates_confound))
        if is_proposed and sort:
            sorts_in_use.add(sort)
        verdict = objection or _verdict(sort, is_technical, is_linked)
        rows.append(Evidence(name, _by_outcome(column, groups.dropna()), p_value, verdict, is_proposed))
    return sorted(rows, key=lambda row: (not row.is_proposed, row.p_value))


def names_something_technical(name: str) -> bool:
    return bool(_TECHNICAL.intersection(words_of(name))) and not _is_of_the_disease(name)


def is_sex(column: pd.Series) -> bool:
    return _sort_of(column) == "sex"


def _is_of_the_disease(name: str) -> bool:
    return bool(_OF_THE_DISEASE.intersection(words_of(name)))


def _sort_of(column: pd.Series) -> str | None:
    name = str(column.name)
    if _is_of_the_disease(name):
        return None
    if {value.casefold() for value in as_text(column.drop_duplicates().dropna())} in _SEXES:
        return "sex"
    return next((sort for sort, words in _BACKGROUND.items() if words.intersection(words_of(name))), None)


def _objection(column: pd.Series, groups: pd.Series) -> str:
    """What the data show to be a copy or a consequence of the outcome."""
    by_group = column.groupby(groups, observed=True)
    sizes = by_group.size()
    large = sizes.index[sizes >= _FEWEST_TO_JUDGE]
    if len(large) < 2:
        return ""
    if _gives_the_group_away(column, groups):
        return "It tells the outcome without fail. Adjusting for it would remove the outcome itself."
    for group in large:
        if by_group.count()[group] <= 0.1 * sizes[group] and (by_group.count() / sizes).max() > _LEAST_KNOWN:
            return f"It is hardly ever recorded for {group}, so it probably follows from the outcome."
        is_fixed = by_group.nunique()[group] == 1
        others = column[groups != group].dropna()
        if is_fixed and (others != by_group.first()[group]).mean() > 0.75:
            return f"It never varies for {group}, so it follows from the outcome or cannot be told from it."
    return ""


def _gives_the_group_away(column: pd.Series, groups: pd.Series) -> bool:
    known = column.dropna()
    if groups[known.index].nunique() < 2:
        return False
    if not is_number(known):
        return bool((groups[known.index].groupby(known).nunique() == 1).all())
    ranges = known.groupby(groups, observed=True).agg(["min", "max"]).dropna().sort_values("min")
    return bool((ranges["max"].to_numpy()[:-1] < ranges["min"].to_numpy()[1:]).all())


def _practical_objection(column: pd.Series, is_repeated: bool) -> str:
    if is_repeated:
        return "Another column already says the same."
    return "It is missing for most samples." if column.notna().mean() < _LEAST_KNOWN else ""


def _verdict(sort: str | None, is_technical: bool, is_linked: bool) -> str:
    if sort and is_linked:
        return "Confounded, and no result of the outcome."
    if sort:
        return "No clear link, but it often moves genes."
    if is_technical:
        return "A technical column that is confounded."
    return "Yours to judge: adjust for a cause, never for a result."


def _by_outcome(column: pd.Series, groups: pd.Series) -> str:
    """The median of a number, or the share of the category that differs most between the groups."""
    if is_number(column) and column.nunique() > 2:
        medians = column.groupby(groups, observed=True).median().dropna()
        return "median " + ", ".join(f"{median:.4g} in {group}" for group, median in medians.items())
    shares = pd.crosstab(groups, as_text(column), normalize="index")
    level = (shares.max() - shares.min()).idxmax()
    return f"{level}: " + ", ".join(f"{share:.0%} of {group}" for group, share in shares[level].items())


def advice(samples: pd.DataFrame, design: Design) -> list[str]:
    """For the command line: the confounded columns that would be proposed, and that the design does not use."""
    if not design.label:
        return []
    rows = [row for row in evidence(samples, design) if row.is_proposed and row.p_value < CONFOUNDED_BELOW]
    names = [row.column for row in rows if row.column not in (*design.adjust_for, *design.covariates)]
    if not names:
        return []
    option = "--adjust-for" if design.task.covariates_confound else "--covariate"
    options = " ".join(f"{option} {as_typed(name)}" for name in names)
    return [f"The outcome is linked with {listed(names)}. Consider training with {options}."]
