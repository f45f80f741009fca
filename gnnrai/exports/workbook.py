"""A panel as a workbook, whose live formulas score one sample as `predict` does.

The formulas use only functions that every spreadsheet has. Names from users are cells of text, and never part of one.
"""

import io
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.worksheet import Worksheet

from gnnrai.analysis import confounding, findings, panel_formula
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.panel_formula import NOT_DETECTED, NOT_MEASURED, Code, Entry
from gnnrai.errors import UserError
from gnnrai.models.preprocessing import ColumnCode

SAMPLE = "Sample"
_FORMULA = "Formula"
_FAR = 4
"""In standard deviations. A value this far out is more often in other units than real."""
_INPUT = PatternFill("solid", fgColor="FFF4CC")
_BOLD = Font(bold=True)


class _Live(str):
    """A formula of ours, without its equals sign."""


class _Sheet:
    """Writes a sheet row by row."""

    def __init__(self, sheet: Worksheet, widths: list[int]) -> None:
        self.sheet = sheet
        self.row = 0
        for letter, width in zip("ABCDEFGHIJ", widths, strict=False):
            sheet.column_dimensions[letter].width = width

    def add(self, *values: Any, bold: bool = False) -> list[Cell]:
        self.row += 1
        cells = [self.sheet.cell(self.row, column) for column in range(1, len(values) + 1)]
        for cell, value in zip(cells, values, strict=True):
            _write(cell, value)
            if bold:
                cell.font = _BOLD
        return cells

    def paragraph(self, text: str) -> None:
        self.add(text)[0].alignment = Alignment(wrap_text=True, vertical="top")
        self.sheet.merge_cells(f"A{self.row}:E{self.row}")
        self.sheet.row_dimensions[self.row].height = 15 * (1 + len(text) // 120)


def _write(cell: Cell, value: Any) -> None:
    if isinstance(value, _Live):
        cell.value = f"={value}"
    elif isinstance(value, str):
        cell.value = ILLEGAL_CHARACTERS_RE.sub("", value)
        cell.data_type = "s"
    elif pd.notna(value):
        cell.value = float(value)


def _place(cell: Cell) -> str:
    return f"{cell.parent.title}!{cell.coordinate}"


def _says(cell: Cell, word: str) -> str:
    return f'UPPER(TRIM({_place(cell)}))="{word}"'


def workbook(panel: PanelRun) -> bytes:
    """The file's content. It holds no sample."""
    if not panel.is_found:
        raise UserError(f"'{panel.name}' found no panel, so it has no formula.")
    book = Workbook()
    book.active.title = SAMPLE
    _Calculator(panel, book).write()
    about = _Sheet(book.create_sheet("About"), [24] * 5)
    about.add("How it was made", bold=True)
    for sentence in (findings.description(panel), findings.verdict(panel), confounding.confounding_warning(panel)):
        if sentence:
            about.paragraph(sentence)
    about.add()
    about.add("The formula in words", bold=True)
    for sentence in panel_formula.steps(panel):
        about.paragraph(sentence)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


class _Calculator:
    """The sheet for entries and results, and the sheet of constants and intermediate steps."""

    def __init__(self, panel: PanelRun, book: Workbook) -> None:
        self.panel = panel
        self.front = _Sheet(book[SAMPLE], [24, 16, 14, 16, 58])
        self.back = _Sheet(book.create_sheet(_FORMULA), [24, *[14] * 9])
        self.weight_titles = [f"Weight for {name}" for name in panel.marked_classes] or ["Weight"]
        self.terms: list[list[str]] = [[] for _ in self.weight_titles]
        """For each sum, its products of a weight and a value."""
        self.checks: list[str] = []
        """Each is 1 for an entry that can be used."""

    def write(self) -> None:
        self._introduce()
        preprocessor = self.panel.formula.preprocessor
        markers = panel_formula.constants(self.panel)
        self.front.add("Marker", "Value", "Layer", "Typical value", "Units", bold=True)
        entries = [self._ask_for_marker(marker) for _, marker in markers.iterrows()]
        columns = {column.name: column for column in (*preprocessor.adjusters, *preprocessor.covariates)}
        answers = {name: self._ask_for_column(column) for name, column in columns.items()}
        coded = self._code_columns(answers)
        slopes = {f"slope_{code.name}": coded[code] for code in panel_formula.codes_of(preprocessor.adjusters)}
        titles = ["Marker", "Centre", "Spread", "If undetected", "Usable", "Log value", "z", "Limited z"]
        self.back.add(*titles, *self.weight_titles, *(name.replace("_", " on ", 1) for name in slopes), bold=True)
        rows = zip(markers.iterrows(), entries, strict=True)
        distances = [self._standardise(marker, entry, slopes) for (_, marker), entry in rows]
        self._conclude(distances)

    def _introduce(self) -> None:
        panel = self.panel
        self.front.add(panel.name, bold=True)
        if panel.manifest.about.simulated:
            self.front.paragraph(findings.SIMULATED)
        if panel.manifest.not_held_out:
            self.front.paragraph(panel.manifest.not_held_out)
        self.front.paragraph(
            f"Fill the yellow cells for one sample. Enter {NOT_DETECTED} for a marker that was measured but not "
            f"detected, and {NOT_MEASURED} for anything that was not measured, which then counts as typical. The "
            "formula holds only for the assay and the units that it was made from. It is for research use."
        )
        self.front.add()

    def _ask_for_marker(self, marker: pd.Series) -> Cell:
        entry = panel_formula.entry_of(self.panel, marker["layer"])
        typical = 2 ** marker["centre"] - 1 if entry.takes_log else marker["centre"]
        return self._ask(marker["gene"], marker["layer"], float(f"{typical:.4g}"), entry.units)

    def _ask_for_column(self, column: ColumnCode) -> Cell:
        if column.levels is None:
            return self._ask(column.name, None, float(f"{column.means[0]:.4g}"), "a number, as in the sample sheet")
        return self._ask(column.name, None, None, f"one of: {', '.join(column.levels)}")

    def _ask(self, name: str, layer: str | None, typical: float | None, units: str) -> Cell:
        answer = self.front.add(name, None, layer, typical, units)[1]
        answer.fill = _INPUT
        return answer

    def _code_columns(self, answers: dict[str, Cell]) -> dict[Code, Cell]:
        """The cell that holds each coded column."""
        preprocessor = self.panel.formula.preprocessor
        covariates = panel_formula.codes_of(preprocessor.covariates)
        weights = dict(zip(covariates, self.panel.linear.weights, strict=False))
        codes = dict.fromkeys([*panel_formula.codes_of(preprocessor.adjusters), *covariates])
        if not codes:
            return {}
        self.back.add("Sample column", "Level", "Mean", "Scale", "Given", "Coded", *self.weight_titles, bold=True)
        rows = {code: self.back.add(*code, None, None, *weights.get(code, [])) for code in codes}
        for name, answer in answers.items():
            own = {code: cells for code, cells in rows.items() if code.column == name}
            given = "+".join(cells[4].coordinate for cells in own.values())
            for code, cells in own.items():
                level, mean, scale, is_given = (cell.coordinate for cell in cells[1:5])
                if code.level is None:
                    _write(cells[4], _Live(f"IF(ISNUMBER({_place(answer)}),1,0)"))
                else:
                    _write(cells[4], _Live(f"IF(EXACT(TRIM({_place(answer)}),{level}),1,0)"))
                value = _place(answer) if code.level is None else is_given
                _write(cells[5], _Live(f"IF({given}>0,({value}-{mean})/{scale},0)"))
                self._weigh(cells[5], cells[6:])
            is_usable = _Live(f"IF(OR({given}>0,{_says(answer, NOT_MEASURED)}),1,0)")
            self.checks.append(self.back.add(name, "is usable", None, None, is_usable)[4].coordinate)
        self.back.add()
        return {code: cells[5] for code, cells in rows.items()}

    def _weigh(self, value: Cell, weights: list[Cell]) -> None:
        for terms, weight in zip(self.terms, weights, strict=False):
            terms.append(f"{weight.coordinate}*{value.coordinate}")

    def _standardise(self, marker: pd.Series, answer: Cell, slopes: dict[str, Cell]) -> Cell:
        """Write a marker's row, and return the cell of its z."""
        weights = [marker[f"weight_{name}"] for name in self.panel.marked_classes] or [marker["weight"]]
        constants = marker[["gene", "centre", "spread", "undetected"]]
        cells = self.back.add(*constants, None, None, None, None, *weights, *marker[list(slopes)])
        centre, spread, undetected, usable, logged, z = (cell.coordinate for cell in cells[1:7])
        for cell, coded in zip(cells[8 + len(weights) :], slopes.values(), strict=True):
            centre += f"+{cell.coordinate}*{coded.coordinate}"
        entry = panel_formula.entry_of(self.panel, marker["layer"])
        is_word = f"{_says(answer, NOT_DETECTED)},{_says(answer, NOT_MEASURED)}"
        is_in_range = f"IF({_place(answer)}<0,0,1)" if entry.takes_log else "1"
        limit = self.panel.formula.limit
        _write(cells[4], _Live(f"IF(ISNUMBER({_place(answer)}),{is_in_range},IF(OR({is_word}),1,0))"))
        _write(cells[5], _Live(f'IF({usable}=1,{_log_value(answer, entry, undetected)},"")'))
        _write(cells[6], _Live(f"IF(ISNUMBER({logged}),({logged}-({centre}))/{spread},0)"))
        _write(cells[7], _Live(f"MAX(-{limit:g},MIN({limit:g},{z}))"))
        self._weigh(cells[7], cells[8 : 8 + len(weights)])
        self.checks.append(usable)
        return cells[6]

    def _conclude(self, distances: list[Cell]) -> None:
        back = self.back
        back.add()
        biases = back.add("Intercept", *self.panel.linear.bias)[1:]
        totals = [_Live("+".join([bias.coordinate, *terms])) for bias, terms in zip(biases, self.terms, strict=True)]
        sums = [_place(cell) for cell in back.add("Sum", *totals)[1:]]
        lacking = _place(back.add("Entries lacking", _Live(f"{len(self.checks)}-({'+'.join(self.checks)})"))[1])
        far = "+".join(f"IF(ABS({cell.coordinate})>{_FAR},1,0)" for cell in distances)
        far = _place(back.add("Values far out", _Live(far))[1])

        def result(title: str, formula: str) -> str:
            cell = self.front.add(title, _Live(f'IF({lacking}>0,"",{formula})'), bold=True)[1]
            return str(cell.coordinate)

        self.front.add()
        if self.panel.marked_classes:
            total = "+".join(f"EXP({each})" for each in sums)
            classes = self.panel.marked_classes
            scores = [
                result(f"Score for {name}", f"EXP({own})/({total})") for name, own in zip(classes, sums, strict=True)
            ]
            names = [_place(cell) for cell in back.add("Class", *classes)[1:]]
            call = names[-1]
            for score, name in zip(scores[-2::-1], names[-2::-1], strict=True):
                call = f"IF({score}=MAX({','.join(scores)}),{name},{call})"
            result("Call", call)
        else:
            score = result("Score", f"1/(1+EXP(-{sums[0]}))" if self.panel.outcome.is_categorical else sums[0])
            if self.panel.cut_off is not None:
                cut_off = self.front.add("Cut-off", self.panel.cut_off)[1].coordinate
                above, below = back.add("Above the cut-off, or not", *_calls(self.panel))[1:]
                result("Call", f"IF({score}>{cut_off},{_place(above)},{_place(below)})")
        unfinished = "Some yellow cells are empty, or hold what cannot be used."
        suspect = "Some values lie far from all that the panel has seen. Check their units."
        self.front.add("Check", _Live(f'IF({lacking}>0,"{unfinished}",IF({far}>0,"{suspect}","Fine."))'))
        self.front.paragraph(_meaning(self.panel))


def _log_value(answer: Cell, entry: Entry, undetected: str) -> str:
    """A formula for a usable entry. It gives empty text for one that counts as typical."""
    place = _place(answer)
    if_undetected = f'IF(ISNUMBER({undetected}),{undetected},"")'
    of_number = f"LOG({place}+1,2)" if entry.takes_log else place
    if entry.zero_is_undetected:
        of_number = f"IF({place}=0,{if_undetected},{of_number})"
    return f'IF(ISNUMBER({place}),{of_number},IF({_says(answer, NOT_DETECTED)},{if_undetected},""))'


def _calls(panel: PanelRun) -> tuple[str, ...]:
    """For a score above the cut-off, and for any other."""
    return tuple(reversed(panel.manifest.design.classes)) or ("high risk", "low risk")


def _meaning(panel: PanelRun) -> str:
    if panel.outcome.is_categorical:
        return "A score is a probability only where the classes are equally common."
    return f"Score: {panel.task.words.score}"
