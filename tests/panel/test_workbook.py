"""The workbook gives the product's scores, both in a small interpreter of its formulas and in LibreOffice."""

import io
import math
import re
import shutil
import subprocess
from functools import cache

import numpy as np
import openpyxl
import pytest

import gnnrai
from gnnrai.exports.workbook import SAMPLE, workbook

FUNCTIONS = {
    "OR": lambda *conditions: any(conditions),
    "ISNUMBER": lambda value: isinstance(value, int | float),
    "TRIM": lambda value: "" if value is None else str(value).strip(),
    "UPPER": str.upper,
    "EXACT": lambda first, second: first == second,
    "IF": lambda condition, if_true, if_false: if_true() if condition() else if_false(),
    "LOG": math.log,
    "EXP": math.exp,
    "ABS": abs,
    "MIN": min,
    "MAX": max,
}


def as_python(formula):
    """The arguments of IF become functions, since only one branch may be worked out."""
    parts = []
    calls = []
    for token in re.findall(r'"[^"]*"|(?:\w+!)?[A-Z]+\d+|[A-Z]+\(|.', formula):
        if token.endswith("(") and not token.startswith('"'):
            calls.append(token)
        elif token == ")":
            calls.pop()
        if token == "IF(" or (token == "," and calls[-1] == "IF("):
            token += "lambda: "
        elif re.fullmatch(r"(\w+!)?[A-Z]+\d+", token):
            token = f"cell({token!r})"
        parts.append("==" if token == "=" else token)
    return "".join(parts)


def interpreted(book):
    """The first sheet's second column, by its first."""

    @cache
    def value(sheet, place):
        name, _, coordinate = place.rpartition("!")
        sheet = book[name] if name else sheet
        if sheet[coordinate].data_type != "f":
            return sheet[coordinate].value
        return eval(as_python(sheet[coordinate].value[1:]), FUNCTIONS | {"cell": lambda place: value(sheet, place)})

    return {row[0].value: value(book[SAMPLE], row[1].coordinate) for row in book[SAMPLE].iter_rows()}


def filled(content, entries):
    book = openpyxl.load_workbook(io.BytesIO(content))
    for row in book[SAMPLE].iter_rows():
        if row[0].value in entries:
            row[1].value = entries[row[0].value]
    return book


def cases(panel, study, imported):
    """For new people, what is typed into the workbook and what the product says. Its cohort has only the markers."""
    layers, sheet = study(1, "N", 20)
    sheet.loc["N001", ["age", "centre"]] = np.nan
    layers["protein"].loc[["N003", "N004"], "MAPT"] = 0
    markers = panel.markers().groupby("layer")["gene"].agg(list)
    layers = {layer: layers[layer][genes] for layer, genes in markers.items()}
    if len(layers) > 1:
        layers["metabolite"] = layers["metabolite"].drop("N002")
    sheet = sheet[["age", "sex", "centre", "weight"]]
    scores = gnnrai.predict(panel, imported("new", layers, sheet)).set_index("sample_id")
    entries = sheet.join(list(layers.values())).astype(object)
    entries = entries.where(entries.notna(), "NA")
    if "MAPT" in entries:
        entries.loc["N004", "MAPT"] = " nd"
    content = workbook(panel)
    return [(filled(content, entries.loc[sample].to_dict()), scores.loc[sample]) for sample in entries.index[:8]]


def assert_same(panel, results, expected):
    columns = {f"Score for {name}": f"score_{name}" for name in panel.marked_classes} or {"Score": "score"}
    for title, column in columns.items():
        assert results[title] == pytest.approx(expected[column], abs=1e-4)
    if panel.marked_classes:
        assert results["Call"] == expected[list(columns.values())].astype(float).idxmax().removeprefix("score_")
    elif panel.cut_off is not None:
        assert (results["Call"] in ("case", "high risk")) == (expected["score"] > panel.cut_off)


@pytest.mark.parametrize("outcome", ["classes", "subtypes", "number", "survival"])
def test_the_formulas_give_the_products_scores(outcome, panel_of, study, imported):
    panel = panel_of(outcome)
    for book, expected in cases(panel, study, imported):
        assert_same(panel, interpreted(book), expected)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed.")
def test_libreoffice_gives_them_too(panel_of, study, imported, tmp_path):
    panel = panel_of("classes")
    people = cases(panel, study, imported)[:6]
    for number, (book, _) in enumerate(people):
        book.save(tmp_path / f"{number}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    options = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out"]
    subprocess.run(["soffice", profile, *options, *tmp_path.glob("*.xlsx")], check=True, capture_output=True)
    for number, (_, expected) in enumerate(people):
        sheet = openpyxl.load_workbook(tmp_path / "out" / f"{number}.xlsx", data_only=True)[SAMPLE]
        assert_same(panel, {row[0]: row[1] for row in sheet.values}, expected)


def test_a_mistake_gives_no_score(panel_of):
    panel = panel_of("classes")
    content = workbook(panel)
    right = {"APP": 5000, "MAPT": 5000, "lactate, total": 0, "age": 70, "sex": "F", "centre": "west", "weight": 70}
    right = dict.fromkeys(panel.markers()["gene"], "NA") | right
    assert interpreted(filled(content, right))["Check"] == "Fine."
    for mistake in ({"APP": None}, {"APP": "low"}, {"APP": -3}, {"sex": "female"}, {"age": "old"}):
        results = interpreted(filled(content, right | mistake))
        assert (results["Score"], results["Call"]) == ("", "")
    assert "Check their units" in interpreted(filled(content, right | {"APP": 12.3}))["Check"]


def test_a_name_stays_text(panel_of):
    panel = gnnrai.panel(panel_of("number").source(), size=2, force=["=1+1"])
    book = openpyxl.load_workbook(io.BytesIO(workbook(panel)))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value == "=1+1"]
    assert [cell.data_type for cell in cells] == ["s", "s"]
