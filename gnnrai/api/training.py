"""Training from Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.data.corrections import ColumnType, Corrections
from gnnrai.data.design import Design
from gnnrai.data.priors import GeneSets, Network
from gnnrai.data.tasks.choice import NAME_THE_OUTCOME, OutcomeChoice, TimeUnit
from gnnrai.data.treatment import GapRule, LoadingRule
from gnnrai.errors import UserError
from gnnrai.jobs import queue
from gnnrai.jobs.choices import NO_COLUMNS, build_spec
from gnnrai.jobs.repeating import with_earlier_defaults
from gnnrai.models.settings import Preset
from gnnrai.models.spec import Device, GraphUse
from gnnrai.sources import frames, library
from gnnrai.store.status import Job

_IN_MEMORY = "data"
"""The name under which data in memory are stored. Other data of that name get a number."""


def train(
    cohort: str | Cohort | frames.InMemory,
    name: str | None = None,
    *,
    label: str | None = None,
    case: str | None = None,
    control: str | None = None,
    value: str | None = None,
    time: str | None = None,
    event: str | None = None,
    event_value: str | float | None = None,
    time_unit: TimeUnit | None = None,
    task: str | None = None,
    samples: pd.DataFrame | None = None,
    group: str | None = None,
    batch: str | None = None,
    split: str | None = None,
    model: str | None = None,
    preset: Preset = "default",
    convolution: str | None = None,
    gene_sets: str | Path | GeneSets | None = None,
    domains: Sequence[str] = (),
    prespecified: bool = False,
    network: str | Path | Network | None = None,
    connect_genes: bool | None = None,
    infer_edges: bool | None = None,
    edge_weights: bool = True,
    graph: GraphUse = "given",
    evidence: str | Path | Run | Sequence[str | Path | Run] = (),
    layers: Sequence[str] = (),
    complete_only: bool = False,
    keep: Mapping[str, Any] | None = None,
    drop: Mapping[str, Any] | None = None,
    drop_outliers: bool = False,
    covariates: Sequence[str] | None = None,
    adjust_for: Sequence[str] | None = None,
    column_types: Mapping[str, ColumnType] | None = None,
    missing_values: Mapping[str, Any] | None = None,
    as_is: Sequence[str] = (),
    loading: LoadingRule | None = None,
    gaps: GapRule | None = None,
    horizon: float | None = None,
    hold_out: str | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    ensemble: int | None = None,
    seed: int | None = None,
    search: bool = False,
    permutations: int = 0,
    peers: Sequence[str] = (),
    device: Device = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Run:
    """Train and explain a model, with cross-validation. A stopped run of the same name and choices is resumed.

    Args:
        cohort: A cohort or a stored one's name; or an AnnData, a MuData, a data frame with samples in rows, or a
            dictionary of those by layer. Data in memory are read by the rules of an import, and stored as a cohort.
        name: The run's name. By default it is named after its cohort.
        label: A sample column of classes, to predict in place of the cohort's own outcome.
        case: One class of `label` to tell from the control. By default, all classes are told apart.
        control: The reference class of `label`.
        value: A sample column of numbers to predict.
        time: For survival, the sample column with the time of the event or of censoring.
        event: For survival, the sample column that says whether the event happened.
        event_value: The value of `event` that marks the event. By default its values or its name tell that.
        time_unit: "days", "weeks", "months" or "years". By default the column's name or range tells it.
        task: The kind of outcome as which to read `label`, such as "number". By default, "classes".
        samples: For data in memory, a sample sheet indexed by sample id.
        group: For data in memory, the donor column. A donor's samples share a fold.
        batch: For data in memory, the batch or site column.
        split: For data in memory, a column of "train" and "test" that replaces cross-validation.
        model: "gnnrai", "multilevel" or "linear". By default Multilevel-GNN for survival, and else GNNRAI.
        preset: "default", or "paper" to follow the published method as nearly as it can be.
        convolution: The graph layer: "tuned", or PyTorch Geometric's "gcn", "sage", "gat", "gin" or "chebyshev".
        gene_sets: A stored collection's name, a file, a `GeneSets`, or "none" for one graph of each layer.
        domains: The gene sets to train. By default, the collection's usual ones.
        prespecified: Whether the gene sets were chosen without these samples, even if they match their top genes.
        network: A stored network's name, a file, a `Network`, "correlation" or "inferred".
        connect_genes: Whether shortest paths join each set's genes. By default, only in GNNRAI's preset "paper".
        infer_edges: For Multilevel-GNN, whether to infer edges from expression in each training fold, and keep those
            that `network` lists, as evidence of binding. By default, only the "paper" preset does.
        edge_weights: Whether the network's weights count.
        graph: "given", or as a control, "shuffled" or "none".
        evidence: Outside evidence for the gene list: "ad-effects", a table of genes, a run on other people, or several.
        layers: The layers to use. By default, all.
        complete_only: Whether to use only the samples that have every layer.
        keep: By sample column, the values that a sample must have. "60..90" is a range.
        drop: By sample column, the values of samples to leave out.
        drop_outliers: Whether to leave out samples that lie far from the rest.
        covariates: Sample columns to feed to the model. By default, the cohort's own.
        adjust_for: Sample columns to regress out of every feature. By default, the cohort's own.
        column_types: By sample column, "number" or "categories", where its values would be read otherwise.
        missing_values: By sample column, the values that mean "missing", such as {"age": [999]}.
        as_is: Sample columns whose values are all real, even those that look like a code.
        loading: "remove" or "keep" each sample's overall level. By default it is removed where a large layer shows one.
        gaps: Whether missing values are "undetected" or "random". By default that is judged for each feature.
        horizon: For survival, the month at which long survivors are told from short ones.
        hold_out: A site, batch or study column. Each of its values is left out in turn, in place of random folds.
        folds: The number of folds. By default 3, or 5 for Multilevel-GNN.
        repeats: How many cross-validations, with different folds, are averaged.
        ensemble: How many seeds are averaged in each fold.
        seed: The same seed gives the same run.
        search: Whether to search a network's settings inside each training fold.
        permutations: How many permutations of the outcome test the model's genes and interactions. By default, none.
        peers: Other methods to train on the same folds, such as "svm".
        device: "auto", "cpu" or "cuda".
        workers: How many worker processes. By default, one per core.
        scheduler: The address of a Dask scheduler, whose workers then do the fits.
        settings: Any of the model's advanced settings, by name.
        **more_settings: The same as keywords, such as `epochs=20`.

    Returns:
        The finished run.

    Example:
        >>> run = gnnrai.train("bader-csf", value="t_tau", adjust_for=["age", "sex"])
        >>> run = gnnrai.train(adata, label="diagnosis", group="donor")
    """
    outcome = OutcomeChoice.from_options(label, value, time, event, time_unit, case, control, task, event_value)
    corrections = Corrections.from_options(column_types, missing_values, as_is)
    job = Job.checked(device=device, workers=workers, permutations=permutations, peers=peers, scheduler=scheduler)
    if not isinstance(cohort, str | Cohort):
        if outcome is None:
            raise UserError(NAME_THE_OUTCOME)
        roles = Design.checked(group=group, batch=batch, split=split, corrections=corrections)
        named = [column for column in (*(covariates or ()), *(adjust_for or ())) if column != NO_COLUMNS]
        named += [*(keep or ()), *(drop or ()), *filter(None, [hold_out])]
        data = frames.cohort_from(_IN_MEMORY, cohort, samples, roles, outcome, named)
        cohort = library.store_beside(data)
        outcome = None
        corrections = Corrections()
    elif samples is not None or group or batch or split:
        raise UserError(
            "samples, group, batch and split are for data in memory. A cohort has its own, from its import."
        )

    spec = build_spec(
        cohort,
        outcome=outcome,
        corrections=corrections,
        model=model,
        preset=preset,
        convolution=convolution,
        gene_sets=gene_sets,
        domains=domains,
        prespecified=prespecified,
        network=network,
        connect_genes=connect_genes,
        infer_edges=infer_edges,
        edge_weights=edge_weights,
        graph=graph,
        evidence=evidence,
        layers=layers,
        complete_only=complete_only,
        keep=keep,
        drop=drop,
        drop_outliers=drop_outliers,
        covariates=covariates,
        adjust_for=adjust_for,
        horizon=horizon,
        loading=loading,
        gaps=gaps,
        hold_out=hold_out,
        folds=folds,
        repeats=repeats,
        ensemble=ensemble,
        seed=seed,
        search=search,
        settings=settings,
        **more_settings,
    )
    if not name:
        return queue.finish(queue.submit_new(spec, f"{spec.cohort} run", job))
    return queue.finish(queue.submit(with_earlier_defaults(spec, name, gene_sets, network), name, job))
