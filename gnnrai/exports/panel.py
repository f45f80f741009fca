"""What a panel adds to an exported folder, to the report and to the command that repeats it."""

import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING

from gnnrai.analysis import findings, panel_findings, panel_formula
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.csv_text import to_csv
from gnnrai.exports import tripod
from gnnrai.exports.sections import Section, table

if TYPE_CHECKING:
    from gnnrai.plots.theme import Drawing

FIGURES = ("panel_sizes", "panel_selections")


def panel_files(run: Run) -> dict[str, str | bytes]:
    """By name. Another run has none. Where there is no panel, its tables of markers have no rows."""
    if not run.method.is_locked:
        return {}
    panel = PanelRun.of(run)
    simulated = panel.manifest.about.simulated
    tables = {
        "panel": panel_formula.constants(panel),
        "panel_sizes": panel.sizes(),
        "panel_selections": panel.selections(),
        "panel_stand_ins": panel.stand_ins(),
    }
    files: dict[str, str | bytes] = {f"{name}.csv": to_csv(rows, simulated) for name, rows in tables.items()}
    lines = [findings.SIMULATED] if simulated else []
    lines.append(findings.verdict(panel))
    if panel.is_found:
        from gnnrai.exports.workbook import workbook

        files["panel.xlsx"] = workbook(panel)
        lines += ["To score one sample from the table in panel.csv:", *panel_formula.steps(panel)]
    else:
        lines.append(panel_findings.NO_PANEL)
    return files | {"panel_formula.txt": "\n".join(lines) + "\n"}


def panel_section(run: Run, figures: Mapping[str, "Drawing"]) -> Section:
    """`figures` are those of `FIGURES` that could be drawn. The section of another run is empty."""
    if not run.method.is_locked:
        return Section(tripod.PANEL)
    panel = PanelRun.of(run)
    if not panel.is_found:
        return Section(tripod.PANEL, [panel_findings.NO_PANEL], figures=figures)
    terms = panel_findings.terms(panel)
    constants = panel_formula.constants(panel).drop(columns=["forced", "reference", "units"])
    tables = [table("The locked formula", constants, terms), table("Stand-ins", panel.stand_ins(), terms)]
    return Section(tripod.PANEL, [" ".join(panel_formula.steps(panel))], tables, figures)


def panel_command(panel: PanelRun, source_name: str, name: str, home: str | None) -> str:
    """The command that makes the panel again under this name, from the run of that name."""
    settings = panel.settings
    words = ["--name", name, "--size", str(settings.size)]
    lists = {"layer": panel.spec.layers, "candidates": settings.candidates}
    lists |= {"force": settings.forced, "without": settings.without}
    for option, values in lists.items():
        for value in values:
            words += [f"--{option}", value]
    if panel.spec.prespecified:
        words.append("--prespecified")
    words = [*words, "--", source_name] if source_name.startswith("-") else [source_name, *words]
    workspace = ["--workspace", home] if home else []
    return shlex.join(["gnnrai", *workspace, "panel", *words])
