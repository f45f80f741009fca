"""The command that trains a run again."""

import shlex
from collections.abc import Iterator

from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.exports.panel import panel_command
from gnnrai.jobs.choices import NO_COLUMNS
from gnnrai.names import MAX_NAME

_SUFFIX = " again"


def command(run: Run, home: str | None = None) -> str:
    """Every choice is spelled out, so that it does not depend on what a workspace has fetched."""
    if run.method.is_locked:
        return _panel_commands(PanelRun.of(run), home)
    spec = run.spec
    words = []
    for option, value in _options(run):
        words += [f"--{option.replace('_', '-')}", str(value)]
    flags = {"--no-edge-weights": not spec.edge_weights, "--complete-only": spec.complete_only, "--search": spec.search}
    flags["--prespecified"] = spec.prespecified
    flags["--connect-genes"] = spec.connect_genes
    flags["--no-connect-genes"] = not spec.connect_genes and run.method.connects_genes(spec.preset)
    words += [flag for flag, is_given in flags.items() if is_given]
    words = [*words, "--", spec.cohort] if spec.cohort.startswith("-") else [spec.cohort, *words]
    workspace = ["--workspace", home] if home else []
    return shlex.join(["gnnrai", *workspace, "train", *words])


def _panel_commands(panel: PanelRun, home: str | None) -> str:
    """The run that it was made from is trained first, if that is still here to tell how."""
    source = panel.source()
    if source is None:
        return panel_command(panel, panel.settings.source, _name_again(panel), home)
    return f"{command(source, home)} && {panel_command(panel, _name_again(source), _name_again(panel), home)}"


def _name_again(run: Run) -> str:
    return run.name[: MAX_NAME - len(_SUFFIX)].strip() + _SUFFIX


def _options(run: Run) -> Iterator[tuple[str, object]]:
    spec = run.spec
    yield "name", _name_again(run)
    if spec.outcome:
        yield from spec.outcome.as_options().items()
    for name in ("model", "preset", "gene_sets", "network"):
        yield name, getattr(spec, name)
    yield from (("domain", name) for name in spec.domains)
    yield from (("evidence", name) for name in spec.evidence)
    yield from (("layer", name) for name in spec.layers)
    for option, rules in (("keep", spec.keep), ("drop", spec.drop)):
        yield from ((option, f"{column}={value}") for column, values in rules.items() for value in values)
    # A cohort's own columns, and a preset's, apply unless they are turned down.
    has_usual_columns = run.manifest.design.check or run.method.adjusts_for(spec.preset, list(run.samples))
    turned_down = (NO_COLUMNS,) if has_usual_columns else ()
    yield from (("covariate", name) for name in spec.covariates or turned_down)
    yield from (("adjust_for", name) for name in spec.adjust_for or turned_down)
    yield from spec.corrections.as_options()
    if spec.horizon:
        yield "horizon", spec.horizon
    yield ("hold_out", spec.hold_out) if spec.hold_out else ("folds", spec.folds)
    for name in ("repeats", "ensemble", "seed"):
        yield name, getattr(spec, name)
    for name in ("loading", "gaps"):
        if getattr(spec, name) != "auto":
            yield name, getattr(spec, name)
    if spec.graph != "given":
        yield "graph", spec.graph
    usual = run.method.settings(run.manifest.about, spec.preset, {})
    yield from (("set", f"{name}={value}") for name, value in spec.settings if value != getattr(usual, name))
    if run.permutations():
        yield "permutations", run.permutations()
    yield from (("peer", name) for name in run.peers())
