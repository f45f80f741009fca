"""The Train form's advanced settings: cross-validation, the model's own settings, and where it trains."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, get_args

import streamlit as st
from pydantic.fields import FieldInfo

from gnnrai.errors import some
from gnnrai.jobs import devices
from gnnrai.models.settings import Preset
from gnnrai.models.spec import Device, GraphUse, RunSpec
from gnnrai.store.status import Job
from gnnrai.ui import access
from gnnrai.ui.fields import Form

_GRID_COLUMNS = 4
_CROSS_VALIDATION = {
    "folds": ("Folds", "Each sample is held out once. Unused when a column decides what is held out."),
    "repeats": ("Repeats", "Cross-validations with different folds, averaged."),
    "ensemble": ("Seeds per fold", "Models with different starting points, averaged."),
    "seed": ("Random seed", "The same seed gives the same run."),
}
_SWITCHES = {
    "edge_weights": "Use edge weights",
    "complete_only": "Only samples with every layer",
    "search": "Search settings (slow)",
}
_OPTION_TITLES = {
    "gcn": "GCN",
    "sage": "GraphSAGE",
    "gat": "GAT",
    "gin": "GIN",
    "default": "Usual",
    "paper": "The paper's",
    "pca": "PCA",
    "max": "Maximum",
    "given": "As it is",
}
_NEED_EPOCHS = ("ensemble", "search")
"""A model that is solved has no starting point to vary, and no settings to search."""


@dataclass
class _Section:
    was_opened: bool = False


def preset(form: Form, start: RunSpec) -> Preset:
    if len(start.method.presets) == 1:
        return start.preset
    explanation = (
        "The usual settings are far faster. Those of the paper follow the published method, and may change other "
        "fields. The report's methods name what still differs."
    )
    return form.select("Preset", start.method.presets, start.preset, format_func=_title, help=explanation, width=140)


def _title(option: str) -> str:
    return _OPTION_TITLES.get(option) or option.capitalize()


def ask(form: Form, start: RunSpec) -> tuple[dict[str, Any], Job]:
    """The spec's values that this section sets, and where to train."""
    expander = st.expander("Advanced settings", key="advanced settings", on_change="rerun")
    # Its many fields are slow to draw, so they wait until it is first opened. From then on their answers count.
    section = form.keep("advanced settings", _Section())
    if expander.open:
        section.was_opened = True
    if not section.was_opened:
        return {}, Job()
    with expander:
        values = _settings(form.part(start.model, start.preset), start)
        values |= _switches(form.part(start.model), start)
        job = _job(form)
    # This stands outside the section, which may be folded while its settings still apply.
    changed = _changed(values, start)
    if changed:
        st.caption(f"Changed under Advanced settings: {some(changed, 8)}.")
    return values, job


def _changed(values: dict[str, Any], start: RunSpec) -> list[str]:
    before = dict(start) | dict(start.settings)
    now = {name: value for name, value in values.items() if name != "settings"} | values["settings"]
    return [name.replace("_", " ") for name, value in now.items() if value != before[name]]


def _that_apply(names: Iterable[str], start: RunSpec) -> list[str]:
    return [name for name in names if start.method.epochs(start) or name not in _NEED_EPOCHS]


def _settings(form: Form, start: RunSpec) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for column, name in zip(st.columns(_GRID_COLUMNS), _that_apply(_CROSS_VALIDATION, start), strict=False):
        label, explanation = _CROSS_VALIDATION[name]
        with column:
            values[name] = form.number(label, getattr(start, name), help=explanation)

    settings = {}
    grid = st.columns(_GRID_COLUMNS)
    checkboxes_last = sorted(start.settings, key=lambda item: isinstance(item[1], bool))
    for index, (name, guess) in enumerate(checkboxes_last):
        with grid[index % _GRID_COLUMNS]:
            settings[name] = _setting(form, name, guess, type(start.settings).model_fields[name])
    return values | {"settings": settings}


def _setting(form: Form, name: str, guess: Any, definition: FieldInfo) -> Any:
    label = name.replace("_", " ").capitalize()
    explanation = definition.description
    if isinstance(guess, str):
        return form.select(label, get_args(definition.annotation), guess, format_func=_title, help=explanation)
    if isinstance(guess, bool):
        return form.checkbox(label, guess, help=explanation)
    if isinstance(guess, float):
        return form.number(label, guess, format="%g", step=guess / 2 or 0.1, help=explanation)
    return form.number(label, guess, help=explanation)


def _switches(form: Form, start: RunSpec) -> dict[str, Any]:
    first, *others = st.columns(_GRID_COLUMNS, vertical_alignment="bottom")
    values: dict[str, Any] = {}
    with first:
        explanation = "Shuffle the edges, or leave them out, to see whether the network helps."
        values["graph"] = form.select(
            "Network's edges", get_args(GraphUse), start.graph, format_func=_title, help=explanation
        )
    for column, name in zip(others, _that_apply(_SWITCHES, start), strict=False):
        with column:
            values[name] = form.checkbox(_SWITCHES[name], getattr(start, name))
    return values


def _job(form: Form) -> Job:
    offered: list[Device] = ["auto", "cpu"] if devices.gpu_name() else ["auto"]
    left, right = st.columns(2)
    with left:
        device = form.select("Device", offered, format_func=devices.describe)
    with right:
        scheduler = _scheduler(form)
    return Job(device=device, scheduler=scheduler)


def _scheduler(form: Form) -> str | None:
    """A scheduler can run code on this machine, so a shared server offers only its administrator's."""
    shared = access.sign_in()
    if shared:
        return shared.scheduler if shared.scheduler and form.toggle("Train on the lab's cluster") else None
    explanation = "The address of a Dask scheduler that you trust. The chosen samples' data are sent to it."
    return form.text("Or a cluster", placeholder="tcp://host:8786", help=explanation) or None
