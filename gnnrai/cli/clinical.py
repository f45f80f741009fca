"""The commands on a run's worth in the clinic: what it adds, and where it was validated."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gnnrai import atomic
from gnnrai.analysis import external, kept_validations
from gnnrai.analysis.listing import load_run
from gnnrai.api import clinical as api
from gnnrai.cli import outcome_options as outcome
from gnnrai.cli.exports import ColumnWidth
from gnnrai.cli.terminal import print_table
from gnnrai.csv_text import to_csv
from gnnrai.exports.images import write_figures
from gnnrai.names import ALL

commands = typer.Typer()
Clinical = Annotated[list[str] | None, Option(metavar="COL", help="A clinical column. [default: the declared ones]")]


@commands.command()
def added_value(
    run: str,
    clinical: Clinical = None,
    label: outcome.Label = None,
    case: outcome.Case = None,
    control: outcome.Control = None,
    value: outcome.Value = None,
    time: outcome.Time = None,
    event: outcome.Event = None,
    time_unit: outcome.Unit = None,
    event_value: outcome.EventValue = None,
    domain: Annotated[str, Option(metavar="SET", help="Weigh this biodomain's score.")] = ALL,
    of_class: Annotated[str | None, Option("--class", help="Of many classes, the one whose score is weighed.")] = None,
    by: Annotated[list[str] | None, Option(metavar="COL", help="Give the score's effect in its subgroups.")] = None,
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Write the tables as CSV files.")] = None,
    figures: Annotated[Path | None, Option(metavar="FOLDER", help="Draw the forest plot and other figures.")] = None,
    width: ColumnWidth = "double",
) -> None:
    """Test whether a run's held-out score adds to clinical columns, for its own outcome or another."""
    added = api.added_value(
        load_run(run),
        clinical or None,
        label=label,
        case=case,
        control=control,
        value=value,
        time=time,
        event=event,
        time_unit=time_unit,
        event_value=event_value,
        gene_set=domain,
        of_class=of_class,
    )
    subgroups = added.subgroups(by or ())
    print(*added.summary(), sep="\n")
    for table in [added.coefficients(), subgroups] if by else [added.coefficients()]:
        shown = table.rename(columns={"effect": added.regression.effect})
        print(shown.to_string(index=False, na_rep="", float_format="{:.3g}".format))
    if out:
        tables = added.tables() | {"subgroups": subgroups}
        out.mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            atomic.write(out / f"{name}.csv", to_csv(table, added.simulated))
        print(f"Wrote {len(tables)} tables into {out}.")
    if figures:
        from gnnrai.plots.added_value import added_value_figures

        drawings = added_value_figures(added, by or ())
        notes = write_figures(drawings, figures, width)
        print(f"Drew {len(drawings)} figures into {figures}.", *notes, sep="\n")


@commands.command()
def validations(
    run: str, remove: Annotated[str | None, Option(metavar="NAME", help="Take this one out of the run.")] = None
) -> None:
    """Show the external validations that a run keeps, and its results in each site that it held out."""
    trained = load_run(run)
    if remove:
        kept_validations.remove_validation(trained, remove)
        print(f"Removed the validation '{remove}'.")
        return
    sites = external.held_out_sites(trained)
    if sites:
        print_table(external.side_by_side(sites))
    for site in sites:
        if site.failures():
            print(f"{site.name}:", *site.failures())
    kept = kept_validations.validations(trained)
    for validation in kept:
        print(f"\n{validation.name}", *validation.summary(), sep="\n")
    if not kept:
        print(f"Run '{trained.name}' keeps no external validation. Predict a cohort that has outcomes to add one.")
