"""The command that applies a run to other samples."""

from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from typer import Option

from gnnrai import atomic
from gnnrai.analysis import kept_validations
from gnnrai.analysis.external import Validation
from gnnrai.analysis.listing import load_run
from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import Prediction, verdict
from gnnrai.api import predicting
from gnnrai.cli import outcome_options as options
from gnnrai.cli.clinical import Clinical
from gnnrai.cli.exports import ColumnWidth
from gnnrai.cli.terminal import Keep, fetch_missing, pairs, warn_of_samples
from gnnrai.csv_text import file_name, to_csv
from gnnrai.data.recoding import parse_recoding, recoded
from gnnrai.data.tasks.readings import Prevalence
from gnnrai.errors import UserError, in_plain_words, some
from gnnrai.exports.images import write_figures
from gnnrai.sources import library

commands = typer.Typer()


@commands.command()
def predict(
    run: str,
    cohort: str,
    out: Annotated[Path, Option(help="The CSV file of scores to write.")],
    keep: Keep = None,
    rescale: Annotated[bool, Option("--rescale", help="For another platform. Scores become ranks.")] = False,
    recode: options.Recode = None,
    as_is: options.AsIs = None,
    prevalence: Annotated[
        list[str] | None,
        Option(metavar="[CLASS=]SHARE", help="The share of cases among those tested. [default: the run's own]"),
    ] = None,
    clinical: Clinical = None,
    store: Annotated[bool, Option(help="Keep an external validation with the run, and in its report.")] = True,
    curves: Annotated[Path | None, Option(help="Write each sample's survival curve to this CSV file.")] = None,
    validation: Annotated[Path | None, Option(help="Write each gene set's metrics to this CSV file.")] = None,
    by: Annotated[str | None, Option(metavar="COL", help="Split the validation by this sample column.")] = None,
    explain: Annotated[Path | None, Option(help="Write each sample's 20 weightiest genes to this CSV file.")] = None,
    figures: Annotated[Path | None, Option(help="Draw the validation, and each --sample, into this folder.")] = None,
    sample: Annotated[list[str] | None, Option(metavar="ID", help="A sample whose explanation to draw.")] = None,
    width: ColumnWidth = "double",
) -> None:
    """Score a cohort with a run's models. No sample is scored by a model that trained on it."""
    fetch_missing(cohort)
    trained = load_run(run)
    rules = pairs(keep, "--keep")
    data = recoded(library.load_cohort(cohort), parse_recoding(recode), as_is or ())
    prediction = predicting.apply(trained, data, rules, rescale=rescale)
    shares = _prevalence(prevalence)
    table = prediction.table(prevalence=shares)
    is_external = len(kept_validations.external_ids(prediction)) >= kept_validations.FEWEST
    external = kept_validations.validation_of(trained, prediction, clinical or None) if is_external else None
    files = {out: table}
    if curves:
        files[curves] = prediction.survival_curves()
    if validation:
        files[validation] = prediction.validation(by)
    if explain:
        attributions = predicting.explain(trained, data, list(table["sample_id"]), rules, rescale=rescale)
        files[explain] = attributions.groupby("sample_id").head(20)
    warn_of_samples(out)
    for path, rows in files.items():
        atomic.write(path, to_csv(rows, prediction.simulated))
    print(f"Scored {table['score'].count()} of {len(table)} samples into {out}.", *prediction.notes, sep="\n")
    print(prediction.meaning(prevalence=shares), *kept_validations.cautions(trained), sep="\n")
    if external:
        print(*external.summary(), sep="\n")
        if store:
            _keep(trained, prediction, clinical)
    elif prediction.has_outcomes:
        print(verdict(prediction, trained.task.main_metric))
    if figures:
        explanations = predicting.explain(trained, data, sample, rules, rescale=rescale) if sample else None
        drawings = _draw_prediction(trained, prediction, external, by, explanations)
        notes = write_figures(drawings, figures, width)
        print(f"Drew {len(drawings)} figures into {figures}.", *notes, sep="\n")


def _prevalence(given: list[str] | None) -> Prevalence:
    """From a single SHARE, or from CLASS=SHARE options."""
    if not given:
        return None
    try:
        if len(given) == 1 and "=" not in given[0]:
            return float(given[0])
        return {name: float(shares[-1]) for name, shares in pairs(given, "--prevalence").items()}
    except ValueError:
        raise UserError(f"--prevalence takes a share such as 0.1, not {some(given)}.") from None


def _keep(run: Run, prediction: Prediction, clinical: list[str] | None) -> None:
    """The scores are written by now, so a run that can keep no more is no failure."""
    try:
        name = kept_validations.keep_validation(run, prediction, clinical or None).name
    except (UserError, OSError) as error:
        print(f"The validation was not kept. {in_plain_words(error)}")
    else:
        print(f"The run keeps this validation as '{name}', and its report shows it.")


def _draw_prediction(
    run: Run, prediction: Prediction, external: Validation | None, by: str | None, explanations: pd.DataFrame | None
) -> dict[str, Any]:
    """The validation, where outcomes are known, and each explained sample."""
    from gnnrai import plots
    from gnnrai.plots.external import validation_figures
    from gnnrai.plots.validation import marked_if_internal, survival_curve

    drawings = {}
    if prediction.has_outcomes:
        metrics = prediction.validation(by)
        if len(metrics):
            grid = plots.validation_grid(run, metrics, simulated=prediction.simulated)
            drawings["validation"] = marked_if_internal(grid, [prediction])
    if external:
        drawings |= {f"validation-{name}": figure for name, figure in validation_figures(external).items()}
    if explanations is not None:
        for sample, rows in explanations.groupby("sample_id"):
            drawings[f"explanation-{file_name(sample)}"] = plots.explanation(run, rows, simulated=prediction.simulated)
            if prediction.has_curves:
                drawings[f"survival-{file_name(sample)}"] = survival_curve(prediction, sample)
    return drawings
