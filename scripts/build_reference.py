"""Write docs/reference.md from the docstrings of the public names. Run it as `make reference`."""

import inspect
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gnnrai
from gnnrai.analysis.clinical.added_value import AddedValue
from gnnrai.analysis.external import Validation
from gnnrai.analysis.validation import Prediction

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
OPENING = """# Python reference

[Python](python.md) shows how these fit together. `make reference` writes this page from the docstrings.
"""
TOPICS = {
    "Getting data": ("sources", "data"),
    "Training and applying": ("api",),
    "Reading results": ("analysis",),
    "Exporting": ("exports",),
    "Managing the workspace": ("jobs", "store", "errors"),
}
"""Each heading, with the packages whose public names stand under it."""
MEMBERS: dict[type, str] = {
    gnnrai.Run: "name status gene_sets cohort biomarkers pathways pathway_genes interactions pairs metrics metrics_by "
    "pairwise_aucs predictions risk confounders attributions embeddings edges neighbours losses",
    gnnrai.PanelRun: "of is_found markers cut_off sizes selections stand_ins source",
    gnnrai.GeneProfile: "function results values survival rank_sources neighbours gene_sets evidence other_runs",
    gnnrai.Subtypes: "verdict warnings notes markers columns survival tables",
    gnnrai.SampleComparison: "summary",
    Prediction: "table meaning survival_curves validation",
    Validation: "summary failures metrics calls calibration baseline tables",
    AddedValue: "verdict summary coefficients performance subgroups auc_over_time decision_curve tables",
}
"""The methods and properties that programs can rely on. The others serve the pages."""
BIN_FUNCTIONS = ("entries", "restore", "empty")
LINE_WIDTH = 110


def public_objects() -> dict[str, Any]:
    """The functions and classes by name, with the results' classes that have no public name of their own."""
    objects = {name: getattr(gnnrai, name) for name in dir(gnnrai)}
    objects |= {f"bin.{name}": getattr(gnnrai.bin, name) for name in BIN_FUNCTIONS}
    objects |= {result.__name__: result for result in MEMBERS}
    return {name: objects[name] for name in sorted(objects, key=str.lower) if not inspect.ismodule(objects[name])}


def sections(documented: Any) -> dict[str, str]:
    """A docstring's parts by their headings, such as "Args". The text before the first is under ""."""
    opening, *rest = re.split(r"^(Args|Returns|Raises|Example):\n", inspect.getdoc(documented) or "", flags=re.M)
    parts = {heading: textwrap.dedent(text).strip() for heading, text in zip(rest[::2], rest[1::2], strict=True)}
    return {"": opening.strip()} | parts


def signature(name: str, function: Callable[..., Any]) -> str:
    """The call with its defaults. Annotations are left out, since the docstring says in words what each value is."""
    shown = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name != "self":
            default = ... if inspect.isfunction(parameter.default) else parameter.default
            shown.append(parameter.replace(annotation=parameter.empty, default=default))
    return f"{name}{inspect.Signature(shown)}".replace("=Ellipsis", "=...")


def table(header: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [f"| {' | '.join(header)} |", "|---|---|"]
    for row in rows:
        cells = [" ".join(text.split()).replace("|", r"\|") for text in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def code(text: str, language: str) -> str:
    return f"```{language}\n{text}\n```"


def parameter_table(arguments: str) -> str:
    """From an "Args" section, in which an entry's further lines are indented."""
    rows = []
    for entry in re.split(r"\n(?=\S)", arguments):
        names, meaning = entry.split(":", 1)
        rows.append((", ".join(f"`{name}`" for name in names.split(", ")), meaning))
    return table(("Parameter", "Meaning"), rows)


def member_table(header: tuple[str, str], owner: Any, names: list[str]) -> str:
    rows = []
    for name in names:
        member = getattr(owner, name)
        usage = signature(name, member) if callable(member) else name
        rows.append((f"`{usage}`", sections(member)[""]))
    return table(header, rows)


def example(parts: dict[str, str]) -> str:
    return code(re.sub(r"^(>>>|\.\.\.) ", "", parts["Example"], flags=re.M), "python")


def entry(name: str, documented: Any) -> list[str]:
    """The paragraphs on one function or class."""
    parts = sections(documented)
    paragraphs = [f"### `{name}`", parts[""]]
    if inspect.isfunction(documented):
        call = signature(f"gnnrai.{name}", documented)
        wrapped = textwrap.fill(call, LINE_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        paragraphs.insert(1, code(wrapped, "text"))
    if "Args" in parts:
        paragraphs.append(parameter_table(parts["Args"]))
    paragraphs += [f"**{heading}:** {parts[heading]}" for heading in ("Returns", "Raises") if heading in parts]
    if documented in MEMBERS:
        paragraphs.append(member_table(("Member", "Gives"), documented, MEMBERS[documented].split()))
    if "Example" in parts:
        paragraphs.append(example(parts))
    return paragraphs


def figures() -> list[str]:
    parts = sections(gnnrai.plots)
    listing = member_table(("In `gnnrai.plots`", "Shows"), gnnrai.plots, dir(gnnrai.plots))
    return ["## Figures", parts[""], parameter_table(parts["Args"]), example(parts), listing]


def reference() -> str:
    """The whole page."""
    topic_of = {package: topic for topic, packages in TOPICS.items() for package in packages}
    by_topic: dict[str, dict[str, Any]] = {topic: {} for topic in TOPICS}
    for name, documented in public_objects().items():
        package = documented.__module__.split(".")[1]
        by_topic[topic_of[package]][name] = documented

    contents = []
    paragraphs = []
    for topic, objects in by_topic.items():
        links = [f"[`{name}`](#{name.lower().replace('.', '')})" for name in objects]
        contents.append((topic, ", ".join(links)))
        paragraphs.append(f"## {topic}")
        for name, documented in objects.items():
            paragraphs += entry(name, documented)
    contents.append(("Drawing", "[`plots`](#figures)"))
    return "\n\n".join([OPENING.strip(), table(("Topic", "Names"), contents), *paragraphs, *figures()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
