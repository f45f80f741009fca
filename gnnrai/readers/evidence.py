"""Outside evidence: a table of genes with effects, p-values or scores, as limma or DESeq2 write it, or a plain list."""

import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.data.columns import is_number
from gnnrai.data.evidence import Evidence, by_part
from gnnrai.errors import UserError, some
from gnnrai.readers.gene_sets import gene_list
from gnnrai.readers.sheet import read_sheet
from gnnrai.readers.source import Source
from gnnrai.readers.wrappers import unwrap
from gnnrai.stats.feature_tests import z_of

# Titles are compared in lower case, without anything but their letters and digits.
_GENE = r"(gene|hgnc)?(symbol|name)s?|genes?|features?|proteins?|geneid"
_PART = r"layer|modality|class"
_STATISTIC = r"z|t|stat|statistic|[zt](stat|statistic|value)"
_EFFECT = r"(avg)?log(2|10)?(fc|foldchange|ratio|hr|or)|lfc|effect(size)?|beta|coef(ficient)?|estimate|smd|slope"
_RATIO = r"fc|foldchange|hr|hazardratio|or|oddsratio"
_P = r"(plain)?p(val|value)?"
_ADJUSTED_P = r"fdr|q(val|value)?|padj|adjp(val|value)?|pvaladj"
_SCORE = r"score|weight|evidence"
_MOST_PARTS = 24
_OPENING_LINES = 20


def read_evidence(place: str | Path | Source) -> Evidence:
    source = Source.of(place)
    opening = islice(unwrap(source).lines, _OPENING_LINES)
    if not any(re.search(r"[\t,;]|\s-?\d*\.\d", line.strip()) for _, line in opening):
        text = " ".join(line for _, line in unwrap(source).lines)
        (listed,) = gene_list(source.stem, text).sets.values()
        return Evidence(source.stem, pd.DataFrame({"": 1.0}, listed))

    sheet = read_sheet(source)
    gene_column = next(iter(_titled(sheet.cells, _GENE)), sheet.cells.columns[0])
    table = sheet.typed([gene_column]).dropna(subset=gene_column)
    if "gene_set" in table and (table["gene_set"] == "all").any():
        table = table[table["gene_set"] == "all"]
    names = table[gene_column].astype(str)
    symbols = genes.to_symbols(names)
    if len(symbols) > names.nunique() / 2:
        names = names.map(lambda name: symbols.get(name, name))
    values = by_part(names, _parts(table), _values(source.name, table))
    if values.empty:
        raise UserError(f"{source.name} gives no gene a number.")
    return Evidence(source.stem, values)


def _titled(table: pd.DataFrame, pattern: str) -> list[str]:
    return [name for name in table.columns if re.fullmatch(pattern, re.sub(r"[\W_]", "", name.lower()))]


def _parts(table: pd.DataFrame) -> pd.Series:
    parts = pd.Series("", table.index)
    for name in _titled(table, _PART):
        finer = (parts + " " + table[name].fillna("").astype(str)).str.strip()
        if finer.nunique() <= _MOST_PARTS:
            parts = finer
    return parts


def _values(file_name: str, table: pd.DataFrame) -> pd.Series:
    """A test statistic if there is one, and else what comes closest to that."""
    numbers = table[[name for name, column in table.items() if is_number(column) and column.notna().any()]]

    def first(pattern: str) -> pd.Series | None:
        return next((numbers[name] for name in _titled(numbers, pattern)), None)

    statistic = first(_STATISTIC)
    if statistic is not None:
        return _finite(statistic)
    effect = first(_EFFECT)
    ratio = first(_RATIO)
    if effect is None and ratio is not None:
        effect = ratio if (ratio < 0).any() else np.log(ratio.where(ratio > 0))
    p_values = first(_P)
    if effect is None and p_values is None:
        p_values = first(_ADJUSTED_P)
    if p_values is not None:
        if not p_values.dropna().between(0, 1).all():
            raise UserError(f"{file_name}: the p-values in '{p_values.name}' must lie between 0 and 1.")
        return pd.Series(z_of(p_values.to_numpy(), np.array(1 if effect is None else effect)), table.index)
    score = first(_SCORE) if effect is None else effect
    if score is not None:
        return _finite(score)
    if numbers.shape[1] == 1:
        return _finite(numbers.iloc[:, 0])
    unread = _titled(table, "|".join([_STATISTIC, _EFFECT, _RATIO, _P, _ADJUSTED_P, _SCORE]))
    if unread:
        raise UserError(f"{file_name}: the column {some(unread)} must hold numbers, and nothing else.")
    if numbers.shape[1] > 1:
        raise UserError(
            f"{file_name} has several columns of numbers: {some(numbers.columns)}. Call the one to use 'effect' if its "
            "sign gives a direction, or 'score' if a higher number only means a likelier gene."
        )
    return pd.Series(1.0, table.index)


def _finite(numbers: pd.Series) -> pd.Series:
    return numbers.where(np.isfinite(numbers))
