"""The options that name an outcome and correct sample columns, which several commands share."""

from typing import Annotated, Any

from typer import Option

from gnnrai.cli.terminal import pairs
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.choice import TimeUnit

Label = Annotated[str | None, Option(metavar="COL", help="The outcome's column, if it holds classes.")]
Task = Annotated[str | None, Option(metavar="|".join(TASKS), help="Read the label column as this kind of outcome.")]
Case = Annotated[str | None, Option(help="The case class. Other classes than it and the control are unused.")]
Control = Annotated[str | None, Option(help="The reference class. Two classes need one, unless their names tell it.")]
Value = Annotated[str | None, Option(metavar="COL", help="The outcome's column, if it holds numbers.")]
Time = Annotated[str | None, Option(metavar="COL", help="For survival, the time of the event or of censoring.")]
Event = Annotated[str | None, Option(metavar="COL", help="For survival, whether the event happened.")]
Unit = Annotated[TimeUnit | None, Option(help="[default: from the time column's name or range]")]
EventValue = Annotated[
    str | None,
    Option(metavar="VALUE", help="The event column's value that marks the event. Part several by commas."),
]
SheetIdColumn = Annotated[str | None, Option(metavar="COL", help="The sample sheet's column of sample ids.")]
ColumnTypes = Annotated[
    list[str] | None, Option(metavar="COL=number|categories|feature", help="Correct a sample column's type.")
]
MissingValues = Annotated[list[str] | None, Option(metavar="COL=VALUE", help="A value that means missing.")]
AsIs = Annotated[list[str] | None, Option(metavar="COL", help="A sample column whose odd values are real.")]
Recode = Annotated[
    list[str] | None,
    Option(metavar="COL:OLD=NEW", help="Put a sample column in the run's terms, as in sex:W=Female or age:days=years."),
]


def corrections(
    column_types: list[str] | None, missing_values: list[str] | None, as_is: list[str] | None
) -> dict[str, Any]:
    """The options that correct sample columns, as Python's functions take them."""
    return {
        "column_types": {name: types[-1] for name, types in pairs(column_types, "--column-type").items()},
        "missing_values": pairs(missing_values, "--missing-value"),
        "as_is": as_is or (),
    }
