"""Where a report answers each item of TRIPOD+AI (Collins et al. 2024), and what only its authors can say."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

FINDINGS = "Findings"
CAVEATS = "Caveats"
DATA = "Samples and features"
PERFORMANCE = "Performance"
ADDED_VALUE = "Added value"
VALIDATION = "External validation"
PANEL = "The panel"
METHODS = "Methods"


class _Item(NamedTuple):
    number: str
    topic: str
    sections: tuple[str, ...] = ()
    to_add: str = ""
    if_absent: str = ""
    """What to add if the report has none of the sections."""


_NO_VALIDATION = "This run has no external validation. Predict another cohort with outcomes to add one."
_ITEMS = (
    _Item("1", "Title", to_add="Name the population and the outcome, and say that a model was developed."),
    _Item("2", "Abstract", (FINDINGS,), "Write the abstract."),
    _Item("3a-c", "Background", to_add="The setting, the intended users, and any known health inequalities."),
    _Item("4", "Objectives", to_add="What the study set out to do."),
    _Item("5a", "Sources of data", (METHODS,), "The study's design, and how well it represents the population."),
    _Item("5b", "Dates", to_add="When people were enrolled and followed."),
    _Item("6a-c", "Participants", (DATA,), "The centres, who was eligible, and any treatment."),
    _Item("7", "Data preparation", (DATA, METHODS), "What was done before the files were imported."),
    _Item("8a-c", "Outcome", (METHODS,), "How it was assessed, by whom, and whether blind to the measurements."),
    _Item("9a-c", "Predictors", (DATA, METHODS), "How and when they were measured, and whether blind to the outcome."),
    _Item("10", "Sample size", (DATA, CAVEATS), "How the size was arrived at."),
    _Item("11", "Missing data", (DATA, METHODS)),
    _Item("12a-c", "Use of the data, predictors and model", (METHODS,)),
    _Item("12d", "Differences between centres", (METHODS,), "Unless a site was held out, whether there were several."),
    _Item("12e", "Measures of performance", (PERFORMANCE, METHODS)),
    _Item("12f", "Model updating", to_add="The model was not updated. Say so."),
    _Item("12g", "How predictions were made in evaluation", (VALIDATION,), if_absent=_NO_VALIDATION),
    _Item("13", "Class imbalance", (METHODS,)),
    _Item("14", "Fairness", (ADDED_VALUE,), "Which groups matter, and why.", "Results by subgroup."),
    _Item("15", "Model output", (PANEL, VALIDATION), if_absent="What the score is, and any cut-off on it."),
    _Item("16", "Training against evaluation data", (VALIDATION,), "Differences of setting.", _NO_VALIDATION),
    _Item("17", "Ethical approval", to_add="The approval, and the participants' consent."),
    _Item("18a-e", "Open science", to_add="Funding, conflicts of interest, protocol, registration and data sharing."),
    _Item("18f", "Code", (METHODS,)),
    _Item("19", "Patient and public involvement", to_add="Any involvement, or that there was none."),
    _Item("20a-b", "Flow and characteristics of participants", (DATA,)),
    _Item("20c", "Characteristics of the evaluation data", (VALIDATION,), "Their make-up.", _NO_VALIDATION),
    _Item("21", "Numbers in each analysis", (DATA, PERFORMANCE)),
    _Item("22", "The model in full", (PANEL,), if_absent="Share the run's checkpoint, which holds every weight."),
    _Item("23a-b", "Performance, with intervals", (PERFORMANCE, ADDED_VALUE, VALIDATION)),
    _Item("24", "Results of updating", to_add="Nothing, since the model was not updated."),
    _Item("25", "Interpretation", (FINDINGS,), "How the results stand with earlier studies."),
    _Item("26", "Limitations", (CAVEATS,), "Those of the study's design."),
    _Item("27a-c", "Use in care, and next steps", to_add="Who would use it, how poor input is handled, what is next."),
)


def checklist(titles: Collection[str]) -> pd.DataFrame:
    """For a report whose sections have these titles. A title may go on after a colon."""
    present = {title.partition(":")[0] for title in titles}
    rows = []
    for item in _ITEMS:
        places = [section for section in item.sections if section in present]
        to_add = item.to_add if places else item.if_absent or item.to_add
        rows.append((item.number, item.topic, "; ".join(places), to_add))
    return pd.DataFrame(rows, columns=["Item", "Topic", "In this report", "For the authors to add"])
