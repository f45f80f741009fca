"""The columns of the tables of added value, of validations and of predictions, as pages and the report name them."""

from functools import partial

from gnnrai.analysis import glossary, titles
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.number_formats import P_VALUE
from gnnrai.data.column_titles import column_title
from gnnrai.data.design import Design


def clinical_terms(design: Design, cohort: str = "") -> dict[str, Term]:
    task = design.task
    regression = task.regression
    no_effect = 1 if regression.is_ratio else 0
    terms = {name: Term(metric.title, metric.meaning, "%.3f") for name, metric in task.metrics.items()}
    return terms | {
        "effect": Term(
            regression.effect.capitalize(), f"With the others held fixed. {no_effect} is no effect.", "%.3g"
        ),
        "ci_low": Term("95% from", glossary.INTERVAL, "%.3g"),
        "ci_high": Term("95% to", glossary.INTERVAL, "%.3g"),
        "value": Term("Value", None, "%.3g"),
        "metric": Term("Measure", cells=partial(titles.metric, known=task.metrics)),
        "column": Term("Sample column", cells=partial(column_title, cohort=cohort)),
        "term": Term("Term", "SD is the standard deviation"),
        "measure": Term("Measure", cells=str.capitalize),
        "of": Term("Out of"),
        "chi_squared": Term("Chi-squared", "A large one says that the hazard ratio changes with time", "%.2f"),
        "freedom": Term("Degrees of freedom"),
        "interaction_p": Term("Interaction p", "A small one says that the effect differs between the groups", P_VALUE),
        "net_benefit": Term("Net benefit", None, "%.3f"),
        "right": Term("Right", "The people who were called rightly"),
        "in_run": Term("In the run", "The same share among the held-out scores on which it was locked", "%.2f"),
        "predicted": Term("Predicted", None, "%.3g"),
        "observed": Term("Observed", None, "%.3g"),
        "class": Term("Class"),
        "sensitivity": Term("Sensitivity", "The share of cases that the locked cut-off finds", "%.2f"),
        "specificity": Term("Specificity", "The share of controls that the locked cut-off clears", "%.2f"),
        "coverage": Term("Coverage", "The share of true values within their 95% interval", "%.2f"),
    }


def patient_terms(design: Design) -> dict[str, Term]:
    """In the order in which a page shows them."""
    words = design.task.words
    terms = {f"probability_{name}": Term(f"Probability of {name}", None, "%.2f") for name in design.classes}
    return terms | {
        "probability": Term(f"Probability of {words.targets[-1]}", "At the stated prevalence", "%.2f"),
        "call": Term("Call", "By the locked cut-off"),
        "risk_group": Term("Risk group", "High is above the run's median held-out score"),
        "survival": Term(f"Survival{words.when}", "The chance of no event by then", "%.2f"),
        "score": Term("Score", words.score, words.score_form),
        "low": Term("95% from", None, "%.4g"),
        "high": Term("95% to", None, "%.4g"),
        "percentile": Term("Percentile", "The percentage of the run's held-out samples that score lower", "%.0f"),
        "median_months": Term("Median months", "When that chance falls to a half. Empty if beyond follow-up.", "%.0f"),
    }


TABLE_TITLES = {
    "model": "The multivariable model",
    "performance": "With and without the score",
    "proportional_hazards": "Whether each hazard ratio changes with time",
    "auc_over_time": "AUC over time",
    "decision_curve": "Decision curve",
    "subgroups": "The score in subgroups",
    "metrics": "Measures",
    "calls": "Right and wrong calls",
    "calibration": "Calibration",
    "baseline": "The clinical baseline",
}
