"""Pages speak to a biologist: no options, code names or Python errors, and one number format in each column."""

import ast
import html
import json
import re

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from gnnrai.analysis import glossary, titles
from gnnrai.analysis.controls import CONTROLS, on_page
from gnnrai.data.column_titles import column_title
from gnnrai.errors import UserError
from gnnrai.exports import sections
from gnnrai.exports.report import report_page
from gnnrai.models.gnnrai.method import Gnnrai
from gnnrai.paths import APP_ROOT
from gnnrai.ui import widgets
from gnnrai.ui.navigation import ICONS

OPTION = r"(?<![\w-])--[a-z][a-z-]+"
CODE = re.compile(
    rf"{OPTION}|`|\b[a-z][a-z0-9]*(?:_[a-z0-9]+)+\b|\b(?:mrna|mirna|cnv|nan|NaN)\b"
    r"|Value error|Input should|Field required|\b[Tt]he network (?:tells|predicts|adds|does|cannot|leans|earns)\b"
)
NOT_PROSE = re.compile(r"\]\(http[^)]*\)|https?://\S+|:material/\w+:|\S+\.(?:csv|txt|parquet)\b")
TEXTS = ("title", "header", "subheader", "markdown", "caption", "info", "warning", "success", "error")
FIGURE_TEXTS = ("text", "name", "ticktext")
ONLY_IN_A_TERMINAL = ("command.py", "exports/panel.py", "access.py", "controls.py", "adjustments.py", "recoding.py")
ONLY_IN_A_TERMINAL += ("sequenced.py", "by_name.py")


def draw_page():
    import runpy

    import streamlit as st

    from gnnrai.paths import APP_ROOT
    from gnnrai.ui import choice, navigation

    st.navigation(navigation.menu())
    with st.sidebar:
        choice.sidebar()
    runpy.run_path(str(APP_ROOT / "pages" / f"{st.session_state.title.lower()}.py"))


def figure_texts(part, is_text=False):
    if isinstance(part, dict):
        for key, value in part.items():
            if key != "template":
                yield from figure_texts(value, key in FIGURE_TEXTS)
    elif isinstance(part, list):
        for value in part:
            yield from figure_texts(value, is_text)
    elif is_text and isinstance(part, str):
        yield part


def without_markup(page):
    page = re.sub(r"<(script|style|pre)\b.*?</\1>", "", page, flags=re.DOTALL)
    return html.unescape(re.sub(r"<[^>]*>", " ", page))


def visible_texts(page):
    for node in page._tree:
        if node.type in TEXTS:
            yield node.value
        elif node.type == "html":
            yield without_markup(node.proto.body)
        elif node.type == "plotly_chart":
            yield from figure_texts(json.loads(node.proto.spec))
        elif node.type == "dataframe":
            config = json.loads(node.proto.columns or "{}")
            for column, cells in node.value.items():
                yield config.get(column, {}).get("label") or column
                yield config.get(column, {}).get("help") or ""
                yield from (cell for cell in cells if isinstance(cell, str))
        elif node.type not in ("code", "root"):
            for part in ("label", "help"):
                yield str(getattr(node.proto, part, ""))
            if node.type in ("selectbox", "multiselect", "radio"):
                yield from node.options


def code_in(texts):
    found = {}
    for text in texts:
        prose = NOT_PROSE.sub("", text.replace("\\", "").replace("\u2060", ""))
        for match in CODE.finditer(prose):
            found[match[0]] = prose[max(0, match.start() - 60) : match.end() + 40]
    return found


def every_view(run_name, pages, monkeypatch):
    """Each of these pages, with each of its tabs open in turn."""
    offered = {}
    draw_tabs = widgets.tabs

    def recorded(key, panels):
        offered[key] = list(panels)
        draw_tabs(key, panels)

    page = AppTest.from_function(draw_page, default_timeout=180)
    page.query_params["run"] = run_name
    page.session_state["advanced settings"] = True
    with monkeypatch.context() as patch:
        patch.setattr(widgets, "tabs", recorded)
        for title in pages:
            offered.clear()
            page.session_state["title"] = title
            yield title, page.run()
            for key, tabs in list(offered.items()):
                for tab in tabs[1:]:
                    page.session_state[key] = tab
                    yield f"{title}, {tab}", page.run()


def test_no_page_shows_code(run, monkeypatch):
    faults = {}
    for view, page in every_view(run.name, ICONS, monkeypatch):
        assert not page.exception, view
        texts = list(visible_texts(page))
        assert page.title[0].value in texts
        faults |= {f"{view}: {code}": place for code, place in code_in(texts).items()}
    assert faults == {}


def test_the_report_shows_no_code_but_its_command(run):
    text = without_markup(report_page(run))
    assert "Usable by the model" in text
    assert code_in([text]) == {}


def messages(path):
    """The text of each string in a module, with a value in each gap. Docstrings are left out."""
    tree = ast.parse(path.read_text("utf-8"))
    skipped = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            skipped |= set(node.values)
            yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in skipped:
            yield node.value


def test_every_option_in_a_message_gives_way_to_a_control_that_exists():
    sources = [path for path in (APP_ROOT / "gnnrai").rglob("*.py") if path.parent.name != "cli"]
    for path in sources:
        if not path.as_posix().endswith(ONLY_IN_A_TERMINAL) and "--" in path.read_text("utf-8"):
            assert [text for text in messages(path) if re.search(OPTION, on_page(text))] == [], path
    pages = [*(APP_ROOT / "pages").glob("*.py"), *(APP_ROOT / "gnnrai" / "ui").glob("*.py")]
    source = "".join(path.read_text("utf-8") for path in pages)
    assert [label for label in CONTROLS.values() if label and f'"{label}' not in source] == []


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("cnv: keep it (--loading keep).", "CNV: keep it (see “Loading and missing values”)."),
        ('Say so (--as-is "age (years)"). Done (really).', "Say so (see “Sample columns”). Done (really)."),
        ("Name them (--case and --control).", "Name them (see “Case” and “Control”)."),
        ("Say what it is (--recode sex:M=Male).", "Say what it is."),
        ("My run (--mine) of old_mrna: fine", "My run (--mine) of old_mrna: fine"),
    ],
)
def test_a_page_names_the_control_in_place_of_the_option(message, shown):
    assert on_page(message) == shown


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"learning_rate": 0}, "Learning rate must be more than 0, not 0."),
        ({"epochs": 2.5}, "Epochs must be a whole number, not 2.5."),
        ({"embedding": 17, "heads": 2}, "Embedding must be a multiple of heads."),
    ],
)
def test_a_bad_setting_is_refused_in_plain_words(change, reason):
    settings = Gnnrai.presets["default"]
    with pytest.raises(UserError) as refusal:
        settings.checked(**dict(settings) | change)
    assert str(refusal.value) == f"A setting is not valid. {reason}"


def test_each_column_has_one_number_format_and_titles_for_its_code_names():
    rows = pd.DataFrame(
        {
            "layer": ["mrna", "my_layer"],
            "metric": ["auc_minus_ridge", "balanced_accuracy"],
            "score": [12.3456, 0.5],
            "p_value": [0.5, 0.0012],
            "q_value": [0.5, 0.000012],
        }
    )
    assert sections.table("", rows).rows == [
        ["mRNA", "AUC, lead over ridge regression", "12.35", "0.500", "5.0e-01"],
        ["my_layer", "Balanced accuracy", "0.50", "0.001", "1.2e-05"],
    ]
    effects = pd.DataFrame({"effect": [0.0123], "effect_low": [-0.5], "effect_high": [0.52]})
    formats = glossary.formats(effects, {"effect": glossary.Term("Effect", form="%.3g")})
    assert set(formats.values()) == {"%.4f"}


def test_only_what_is_built_in_is_renamed():
    assert column_title("pmi", "uw-brain") == "post-mortem interval"
    assert column_title("RESIDUAL_TUMOUR", "tcga-acc") == "residual tumour"
    assert column_title("AJCC_PATHOLOGIC_TUMOR_STAGE", "brca_tcga") == "AJCC pathologic tumor stage"
    assert column_title("RESIDUAL_TUMOUR", "mine") == "RESIDUAL_TUMOUR"
    assert column_title("pmi", "my brains") == "pmi"
    assert titles.prior("ad-biodomains") == "Alzheimer's biodomains"
    assert titles.prior("my_sets") == "my_sets"
