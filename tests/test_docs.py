"""The manual's examples run, page by page, with training cut short. The references name everything."""

import inspect
import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

import gnnrai
from gnnrai import cli
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.jobs import queue
from gnnrai.models.table import LOCKED_METHODS, MAIN_METHODS, METHODS
from gnnrai.nn.convolutions import CONVOLUTIONS
from gnnrai.plots.by_name import OF_COHORTS, OF_RUNS
from gnnrai.sources.examples import example_files
from gnnrai.ui import access

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path.read_text("utf-8") for path in sorted(ROOT.glob("docs/*.md"))}
COMMANDS = typer.main.get_command(cli.commands).commands


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.S)


def lines(page):
    """The arguments of each `gnnrai` command in a page's shell examples."""
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    return [shlex.split(line, comments=True)[1:] for line in script.splitlines() if line.startswith("gnnrai ")]


def unnamed(page, names):
    """The names that a page never gives as code."""
    return [name for name in names if not re.search(rf"`{name}\b", PAGES[page])]


def executed(code):
    """The variables that it leaves."""
    variables = {}
    exec(code, variables)
    return variables


@pytest.fixture
def reader(monkeypatch, tmp_path):
    """The files that the examples name, short training, and a server that only records how it was started."""
    monkeypatch.chdir(tmp_path)
    for name, content in example_files().items():
        Path(name).write_bytes(content)
    cancer = gnnrai.simulate_genes(40, 20, survival=True).cohort
    cancer.layers["mrna"].T.to_csv("genes.tsv", sep="\t")
    cancer.samples.to_csv("clinical.tsv", sep="\t")
    Path("sign-in.toml").write_text(blocks("deployment", "toml")[0].replace("REPLACE-ME", "c" * 64))
    for method in MAIN_METHODS.values():
        usual = method.presets["default"]
        short = {name: 2 for name in ("epochs", "attribution_steps", "mask_steps") if hasattr(usual, name)}
        monkeypatch.setitem(method.presets, "default", usual.model_copy(update=short))
        monkeypatch.setattr(type(method), "repetitions", lambda *_: {"folds": 2, "ensemble": 1})
    monkeypatch.setitem(queue.DEFAULT_PERMUTATIONS, "default", 1)
    monkeypatch.setenv(access.VARIABLE, "")
    started = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda *_: started.append(access.sign_in().host))
    return started


@pytest.mark.parametrize("page", [page for page in PAGES if lines(page)])
def test_the_commands_run(page, reader, command, request, monkeypatch):
    if page == "tutorial":
        for name, *arguments in lines(page):
            COMMANDS[name].make_context(name, arguments)
        monkeypatch.setenv("GNNRAI_MIRROR", str(request.getfixturevalue("public_data") / "mirror"))
    for words in lines(page):
        if "HOST" in "".join(words):
            assert COMMANDS[words[0]].make_context(words[0], words[1:]).params["scheduler"]
        else:
            command(shlex.join(words))
            for file in (
                word for word in words if re.search(r"\.(csv|html|pdf|zip|gnnrai)$", word) and "=" not in word
            ):
                assert Path(file).stat().st_size
    assert {run.status().state for run in gnnrai.list_runs()} <= {"finished"}
    assert reader == (["gnnrai.example.org"] if page == "deployment" else [])


def test_the_python_example_runs(reader):
    example, _ = blocks("python", "python")
    assert executed(example)["run"].biomarkers()["gene"][0] in Path("report.html").read_text("utf-8")
    assert "by predicted risk" in Path("survival.html").read_text("utf-8")


def test_the_example_of_data_in_memory_runs(reader):
    _, example = blocks("python", "python")
    variables = executed(example)
    values = variables["values"]
    ages = variables["sheet"]["age"]
    assert list(variables["scores"]["sample_id"]) == list(values.index[50:])
    assert variables["scores"]["score"].between(ages.min(), ages.max()).all()
    assert variables["graph"].num_nodes == values.shape[1]
    assert variables["run"].manifest.design.label == "diagnosis"


def test_the_cluster_examples_imports_come_with_the_cluster_extra():
    (example,) = blocks("cluster", "python")
    extra = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]["cluster"]
    required = {re.match(r"[\w-]+", requirement)[0].replace("-", "_") for requirement in extra}
    assert set(re.findall(r"^(?:from|import) (\w+)", example, re.M)) - required == {"gnnrai"}
    imports = re.findall(r"^(?:from|import) .*", example, re.M)
    assert callable(executed("\n".join(imports))["SLURMCluster"])


def test_the_references_name_every_command_option_and_figure():
    parameters = [parameter for command in COMMANDS.values() for parameter in command.params]
    options = {(parameter.secondary_opts or parameter.opts)[0] for parameter in parameters}
    everything = "".join(PAGES.values())
    assert [name for name in options if name.startswith("--") and not re.search(rf"{name}\b", everything)] == []
    assert unnamed("cli", COMMANDS) == []
    assert unnamed("exports", [*OF_RUNS, *OF_COHORTS]) == []


def test_the_python_reference_is_current_and_explains_every_parameter():
    script = runpy.run_path(str(ROOT / "scripts" / "build_reference.py"))
    assert PAGES["reference"] == script["reference"](), "Run `make reference`."
    assert "|  |" not in PAGES["reference"], "A method or a figure has no docstring."
    for name, documented in script["public_objects"]().items():
        if inspect.isfunction(documented):
            parts = script["sections"](documented)
            signature = inspect.signature(documented)
            explained = re.findall(r"`\**(\w+)`", script["parameter_table"](parts.get("Args", ":")))
            assert set(signature.parameters) <= set(explained), name
            assert "Returns" in parts or signature.return_annotation is None, name
            assert "Example" in parts, name


def test_the_references_name_every_method_convolution_and_kind_of_layer():
    assert unnamed("exports", MAIN_METHODS) == []
    assert unnamed("comparisons", METHODS.keys() - MAIN_METHODS.keys() - LOCKED_METHODS.keys()) == []
    assert unnamed("models", CONVOLUTIONS) == []
    assert unnamed("values", LAYER_KINDS) == []


def test_the_architecture_names_every_package_and_only_files_that_exist():
    package = ROOT / "gnnrai"
    assert unnamed("architecture", [path.parent.name for path in package.glob("*/__init__.py")]) == []
    files = re.findall(r"`(\w+/[\w/]+\.(?:pyi?|toml))`", PAGES["architecture"])
    assert files
    assert [name for name in files if not (package / name).exists() and not (ROOT / name).exists()] == []


def test_every_link_has_its_file_and_heading():
    for source in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", source.read_text("utf-8")):
            target = source.parent / (name or source.name)
            assert target.exists(), (source.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in anchors, source.name
