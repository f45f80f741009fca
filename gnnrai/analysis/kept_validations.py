"""External validations, kept in their run's folder. Each is a table of scores and outcomes that names nobody."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gnnrai import atomic
from gnnrai.analysis import findings
from gnnrai.analysis.external import Validation, held_out_sites, usable_columns
from gnnrai.analysis.reading import reading_of
from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import Prediction
from gnnrai.data.columns import find_columns, is_number
from gnnrai.data.design import Design
from gnnrai.data.layer_kinds import layer_title
from gnnrai.data.selection import MAX_GROUPS
from gnnrai.errors import UserError, counted
from gnnrai.frozen import Frozen
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.spelling import matches, spelled
from gnnrai.store import workspace
from gnnrai.store.layout import MAX_VALIDATIONS

FEWEST = 5
"""The samples that a validation needs."""
_DONOR = "(donor)"


class _About(Frozen):
    """Stored with the table, whose columns are the outcome's, the clinical ones, `_DONOR` and "(MODEL) SCORE"."""

    name: str
    design: Design
    models: tuple[str, ...]
    clinical: tuple[str, ...]
    ranked: bool
    simulated: bool
    notes: tuple[str, ...]


def _name(prediction: Prediction) -> str:
    """The cohort, and the rules that chose its samples."""
    return ", ".join([prediction.cohort, *(_rule(prediction, *rule) for rule in prediction.keep.items())])


def _rule(prediction: Prediction, typed: str, values: Sequence[str]) -> str:
    """Values that could name people are not repeated."""
    column = matches([typed], prediction.samples).get(typed)
    if column is None or column == prediction.design.group:
        return f"chosen by {typed}"
    is_range = is_number(prediction.samples[column]) and all(".." in value for value in values)
    if not is_range and len(prediction.samples) < FEWEST * len(values):
        return f"chosen by {column}"
    return f"{column} {' or '.join(values)}"


def external_ids(prediction: Prediction) -> pd.Index:
    """The samples that have a score and an outcome, and are neither the run's own nor its donors'."""
    samples = prediction.samples
    scored = prediction.table().dropna(subset="score")[SAMPLE_ID]
    is_external = ~samples.index.isin(prediction.in_run)
    return samples.index[prediction.design.task.is_known(samples) & samples.index.isin(scored) & is_external]


def declared_columns(prediction: Prediction) -> tuple[str, ...]:
    """The run's and the cohort's clinical columns that the external samples have."""
    samples = prediction.samples.loc[external_ids(prediction)]
    return usable_columns(samples, prediction.design, list(matches(prediction.clinical, samples).values()))


def _notes(run: Run, prediction: Prediction, validated: int) -> tuple[str, ...]:
    """Written afresh, since a prediction's own notes can quote a sheet."""
    notes = []
    if prediction.cohort == run.spec.cohort:
        notes.append("These samples were left out of the run, but belong to the same cohort.")
    in_run = len(prediction.in_run)
    if in_run:
        notes.append(f"{counted(in_run, 'sample')} of the run, or of its donors, had to be left out.")
    unusable = len(prediction.samples) - in_run - validated
    if unusable:
        notes.append(f"{counted(unusable, 'sample')} without an outcome or a score had to be left out.")
    for row in prediction.coverage[prediction.coverage["gene_set"] == ALL].itertuples():
        if row.share < 1:
            layer = layer_title(row.layer)
            notes.append(f"These samples have {row.found:,} of the run's {row.genes:,} {layer} features.")
    return tuple(notes)


def _anonymous(run: Run, prediction: Prediction, clinical: Sequence[str] | None) -> pd.DataFrame:
    """The rows are in the order of their scores, and the donors are numbered."""
    ids = external_ids(prediction)
    if len(ids) < FEWEST:
        raise UserError(
            f"A validation takes {FEWEST} samples with the run's outcome, from people who are not in the run. "
            f"'{prediction.cohort}' has {len(ids)}."
        )
    scores = prediction.scores[prediction.scores["gene_set"] == ALL].set_index(SAMPLE_ID).loc[ids]
    models = [model for model in run.manifest.stored_models if model in set(scores["model"])]
    by_model = {model: scores[scores["model"] == model].drop(columns=["model", "gene_set"]) for model in models}
    samples = prediction.samples.loc[by_model[models[0]].sort_values("score").index]
    design = prediction.design
    columns = declared_columns(prediction) if clinical is None else _chosen_columns(samples, design, clinical)

    table = samples[[*design.task.columns, *columns]].assign(**{_DONOR: design.donors(samples)})
    for model, rows in by_model.items():
        table = table.join(rows.add_prefix(f"({model}) "))
    about = _About(
        name=_name(prediction),
        design=design.model_copy(update={"group": _DONOR}),
        models=tuple(models),
        clinical=columns,
        ranked=prediction.ranked,
        simulated=prediction.simulated,
        notes=_notes(run, prediction, len(ids)),
    )
    table = table.reset_index(drop=True)
    table.attrs = about.model_dump(mode="json")
    return table


def _chosen_columns(samples: pd.DataFrame, design: Design, names: Sequence[str]) -> tuple[str, ...]:
    columns = tuple(dict.fromkeys(find_columns(samples, names)))
    for name in columns:
        values = samples[name]
        could_name_people = not is_number(values) and values.nunique() > min(MAX_GROUPS, len(values) / 2)
        if name in (*design.outcome_names, design.group) or could_name_people:
            raise UserError(f"'{name}' holds the outcome, or tells people apart, so it cannot be a clinical column.")
    return columns


def _opened(run: Run, table: pd.DataFrame) -> Validation:
    about = _About(**table.attrs)
    reading = reading_of(run)
    table = pd.DataFrame(table).rename_axis(SAMPLE_ID)
    table.attrs = {}
    parts = []
    for model in about.models:
        columns = {f"({model}) {name}": name for name in reading.held_out}
        parts.append(table[list(columns)].rename(columns=columns).assign(model=model).dropna(subset="score"))
    return Validation(
        name=about.name,
        samples=table[[*about.design.task.columns, *about.clinical, _DONOR]],
        scores=pd.concat(parts).reset_index(),
        design=about.design,
        reading=reading,
        clinical=about.clinical,
        ranked=about.ranked,
        simulated=about.simulated,
        notes=about.notes,
    )


def validation_of(run: Run, prediction: Prediction, clinical: Sequence[str] | None = None) -> Validation:
    """As `keep_validation` would store it."""
    return _opened(run, _anonymous(run, prediction, clinical))


def _files(run: Run) -> dict[str, Path]:
    """By the validation's name."""
    files = {}
    for path in filter(Path.exists, map(run.validation_file, range(MAX_VALIDATIONS))):
        with workspace.reading(path):
            files[run.stored(path).attrs["name"]] = path
    return files


def keep_validation(run: Run, prediction: Prediction, clinical: Sequence[str] | None = None) -> Validation:
    """It replaces an earlier one of the same cohort and choice of samples."""
    table = _anonymous(run, prediction, clinical)
    if run.root != run.path:
        raise UserError(f"Run '{run.name}' lies in a folder that cannot be written, so it can keep no validation.")
    with workspace.lock("validations"):
        free = (path for path in map(run.validation_file, range(MAX_VALIDATIONS)) if not path.exists())
        path = _files(run).get(table.attrs["name"]) or next(free, None)
        if path is None:
            raise UserError(f"Run '{run.name}' already keeps {MAX_VALIDATIONS} validations. Remove one first.")
        path.parent.mkdir(exist_ok=True)
        atomic.write(path, table.to_parquet())
    return _opened(run, table)


def stamps(run: Run) -> list[tuple[str, int]]:
    """Changes whenever a validation is kept, replaced or removed."""
    return [(name, path.stat().st_mtime_ns) for name, path in _files(run).items()]


def validations(run: Run) -> list[Validation]:
    """The external validations that a run keeps.

    Args:
        run: A run.

    Returns:
        Each validation, with its `name`, its `summary()` and its `tables()`.

    Example:
        >>> [validation.name for validation in gnnrai.validations(run)]
    """
    kept = []
    for path in _files(run).values():
        with workspace.reading(path):
            kept.append(_opened(run, run.stored(path)))
    return kept


def cautions(run: Run) -> list[str]:
    """What is known against the run's predictions, for whoever reads one person's."""
    sentences = []
    if not findings.beats_chance(run, findings.headline(run)):
        sentences.append(
            "In its own held-out samples this run was not clearly better than chance. Trust no call of it."
        )
    if run.manifest.not_held_out:
        sentences.append(
            "Its genes were chosen on its own samples, so its predictions look more certain than they are."
        )
    failed = [validation.name for validation in (*validations(run), *held_out_sites(run)) if validation.failures()]
    if failed:
        sentences.append(f"This run's predictions were not confirmed in {'; '.join(failed)}. They may not hold here.")
    return sentences


def remove_validation(run: Run, name: str) -> None:
    """Take a validation out of a run and its report. Predicting that cohort again brings it back.

    Args:
        run: A run.
        name: The name of one of its `validations`.

    Example:
        >>> gnnrai.remove_validation(run, "demo-alzheimers, site west")
    """
    with workspace.lock("validations"):
        files = _files(run)
        if not files:
            raise UserError(f"Run '{run.name}' keeps no validation.")
        (name,) = spelled([name], list(files), "validation")
        files[name].unlink()
