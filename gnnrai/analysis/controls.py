"""One message names an option on the command line, and the matching control on a page.

A message is written, and stored, for the command line. Its sentence is whole without the options, which follow in
brackets: "If nearly everything truly rises, keep it (--loading keep)." `on_page` names their controls there instead.
"""

import re

from gnnrai.data.layer_kinds import LAYER_KINDS, layer_title
from gnnrai.errors import listed

_COLUMNS = "Sample columns"
_LAYOUT = "Name the columns yourself"
CONTROLS: dict[str, str | None] = {
    "--adjust-for": "Adjust for",
    "--as-is": _COLUMNS,
    "--case": "Case",
    "--column": None,
    "--column-type": _COLUMNS,
    "--complete-only": "Advanced settings",
    "--control": "Control",
    "--counts": "Values are",
    "--covariate": "Covariates",
    "--event-value": "Value that marks the event",
    "--id-column": _LAYOUT,
    "--ids": "Features are",
    "--kind": "Measures",
    "--label": "Outcome",
    "--layer": None,
    "--loading": "Loading and missing values",
    "--log": "Values are",
    "--missing-value": _COLUMNS,
    "--no-log": "Values are",
    "--recode": None,
    "--rescale": "Rescale",
    "--sample-column": _LAYOUT,
    "--samples-in": "Samples are in",
    "--sequenced": "Every sample of the sheet was sequenced",
    "--set-column": "Sets are named by",
    "--sheet-id-column": "Sample id column",
    "--species": "Species",
    "--time-unit": "Time unit",
    "--value": "Outcome",
    "--value-column": _LAYOUT,
}
"""How the label of each option's control starts. With None, a page asks its own question beside the message."""
_OPTION = re.compile(r"--[a-z][a-z-]*")
# A quoted value may hold brackets of its own.
_IN_BRACKETS = re.compile(r' \((?:such as )?--(?:"[^"]*"|[^()"])*\)')
_LAYER_HEADING = re.compile(rf"(?<!\S)({'|'.join(LAYER_KINDS)})(?=: )")


def on_page(message: str) -> str:
    """The message with the controls in place of the options, and with the title of a layer that heads a note."""
    message = _LAYER_HEADING.sub(lambda name: layer_title(name[0]), message)
    return _IN_BRACKETS.sub(_controls, message)


def _controls(brackets: re.Match[str]) -> str:
    options = [option for option in _OPTION.findall(brackets[0]) if option in CONTROLS]
    if not options:
        return brackets[0]
    labels = dict.fromkeys(f"“{CONTROLS[option]}”" for option in options if CONTROLS[option])
    return f" (see {listed(list(labels))})" if labels else ""
