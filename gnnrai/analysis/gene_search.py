"""Finding genes by what a biologist types or pastes, and pathways by the words of their names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.data import genes
from gnnrai.data.feature_names import genes_of, label_of
from gnnrai.errors import some

_SEPARATORS = tuple(
    map(re.compile, (r"[;\n\r\t\uff1b]", r"[,\uff0c\u3001]", r"\s", r"[|/\\+&:()\[\]{}]", r"[._]", "-"))
)
"""From the surest to the least sure. A piece of text is cut only for as long as it is not a name itself."""
_WRAPPING = " \t\r\n\"'`\u2018\u2019\u201c\u201d\u2022*-.[]{}\u00a0\u200b\ufeff"
_GREEK = str.maketrans("\u0391\u0392\u0393\u0394\u039a", "ABGDK")
_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")
_SMALL_WORDS = {"AND", "BY", "IN", "OF", "THE", "TO", "PATHWAY"}
_MOST_NAMED = 20


@dataclass(frozen=True)
class Name:
    """One name in a search: the `symbols` that it can mean, the `features` that match, and the `absent` symbols."""

    typed: str
    symbols: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()

    @property
    def is_known(self) -> bool:
        return bool(self.symbols or self.features)

    @property
    def is_other_name(self) -> bool:
        """Whether it is an alias, a previous symbol or an id, so that the reader must be told what it was taken for."""
        return bool(self.symbols) and self.typed.upper() not in map(str.upper, self.symbols)


@dataclass(frozen=True)
class Search:
    """Each of the `names` in a text. If there is only one, `similar` features have it as a part of their names."""

    names: tuple[Name, ...]
    similar: tuple[str, ...] = ()

    @property
    def exact(self) -> list[str]:
        return list(dict.fromkeys(feature for name in self.names for feature in name.features))

    @property
    def absent(self) -> list[str]:
        """The symbols of the genes that were named, but match no feature."""
        return list(dict.fromkeys(symbol for name in self.names for symbol in name.absent))

    def rows(self, table: pd.DataFrame, column: str = "gene") -> pd.DataFrame:
        """The table's matching rows, with the exact ones first."""
        is_exact = table[column].isin(self.exact)
        return pd.concat([table[is_exact], table[table[column].isin(self.similar) & ~is_exact]])

    def readings(self) -> str:
        """What each alias was taken for. It is empty if there was none."""
        taken = [f"{name.typed} as {' or '.join(name.symbols)}" for name in self.names if name.is_other_name]
        return f"Read {some(taken, _MOST_NAMED)}." if taken else ""

    def failures(self, absence: str, kind: str = "gene") -> str:
        """What matched nothing. `absence` says why a real gene does not, such as "Not measured in this run"."""
        sentences = []
        if self.absent:
            sentences.append(f"{absence}: {some(self.absent, _MOST_NAMED)}.")
        unknown = [name.typed for name in self.names if not name.is_known]
        if unknown and not self.similar:
            sentences.append(f"No {kind} of that name: {some(unknown, _MOST_NAMED)}.")
        if self.absent and self.similar and not self.exact:
            sentences.append("The table shows other names that contain the same letters.")
        return " ".join(sentences)


def _bare(name: str) -> str:
    """Without letter case, Greek letters or punctuation, so that IL-1β and IL1B are one."""
    return _NOT_LETTER_OR_DIGIT.sub("", name.upper().translate(_GREEK))


@cache
def _symbols_by_other_name() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """By each name in upper case, and by its bare form."""
    as_written = defaultdict(list)
    bare = defaultdict(list)
    for symbol, names in genes.other_names().items():
        for name in filter(None, names.split(", ")):
            as_written[name.upper()].append(symbol)
            bare[_bare(name)].append(symbol)
    return dict(as_written), dict(bare)


def symbols_for(name: str) -> list[str]:
    """The approved symbols that a name can mean. A gene's own symbol never stands for another gene."""
    gene = genes.table("human").get(name.upper())
    if gene and genes.Gene(*gene).is_current:
        return [gene[0]]
    rodent = genes.rodent_of(name)
    orthologue = genes.look_up(name, rodent) if rodent else None
    as_written, bare = _symbols_by_other_name()
    symbols = list(genes_of(orthologue.name)) if orthologue else []
    symbols += as_written.get(name.upper(), [])
    if not symbols and genes.members(name) != [name] and len(genes.members(name)) == 1:
        return symbols_for(genes.members(name)[0])
    if not symbols and _is_one_word(name):
        symbols = [_bare(name)] if genes.is_approved(_bare(name)) else bare.get(_bare(name), [])
    return list(dict.fromkeys(symbols))


def _is_one_word(name: str) -> bool:
    """Dropping the separator from a list such as "C3, AR1" would make up a gene."""
    return not any(separator.search(name) for separator in _SEPARATORS[:4])


class _Features:
    """The features that can be found, each under its whole name, its genes and its label."""

    def __init__(self, features: tuple[str, ...]) -> None:
        self.features = features
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_bare_name: dict[str, list[str]] = defaultdict(list)
        for feature in features:
            for name in {feature, *genes_of(feature), label_of(feature)} - {""}:
                self._by_name[name.upper()].append(feature)
                self._by_bare_name[_bare(name)].append(feature)

    def match(self, typed: str) -> Name:
        if typed.upper() in self._by_name:
            return Name(typed, features=tuple(self._by_name[typed.upper()]))
        symbols = symbols_for(typed)
        found = {symbol: self._of_gene(symbol) for symbol in symbols}
        features = [feature for of_gene in found.values() for feature in of_gene]
        if not features and _is_one_word(typed) and self._is_spelled_otherwise(typed):
            return Name(typed, features=tuple(self._by_bare_name[_bare(typed)]))
        absent = [symbol for symbol in symbols if not found[symbol]]
        return Name(typed, tuple(symbols), tuple(features), tuple(absent))

    def _is_spelled_otherwise(self, typed: str) -> bool:
        """Whether a feature differs from it only in punctuation, and is not another gene for that."""
        alike = self._by_bare_name.get(_bare(typed), [])
        are_two_genes = genes.is_approved(typed.upper()) and any(map(genes.is_approved, alike))
        return bool(alike) and not are_two_genes

    def _of_gene(self, symbol: str) -> list[str]:
        """A cohort may itself name the gene by a previous symbol."""
        older = [name for name in genes.other_names().get(symbol, "").split(", ") if genes.names_a_gene(name)]
        own = [name for name in older if genes.look_up(name) == (symbol, "previous")]
        return [feature for name in (symbol, *own) for feature in self._by_name.get(name.upper(), [])]

    def names_in(self, text: str, level: int = 0) -> Iterator[Name]:
        """The text as one name if it is one, and else its pieces. An unknown word is not cut into unknown pieces."""
        typed = text.strip(_WRAPPING)
        if not _bare(typed):
            return
        whole = self.match(typed)
        if whole.is_known or level == len(_SEPARATORS):
            yield whole
            return
        pieces = [name for piece in _SEPARATORS[level].split(typed) for name in self.names_in(piece, level + 1)]
        is_a_list = not _is_one_word(typed) or all(name.features for name in pieces)
        yield from pieces if is_a_list else [whole]

    def holding(self, part: str) -> tuple[str, ...]:
        part = part.upper()
        return tuple(feature for feature in self.features if part in feature.upper())

    def described_as(self, words: str) -> tuple[str, ...]:
        """Those whose full name has these words, as "presenilin 1" has "presenilin"."""
        pattern = re.compile(rf"\b{re.escape(words)}", re.IGNORECASE)
        return tuple(feature for feature in self.features if pattern.search(genes.full_name(feature)))


_indexed = lru_cache(maxsize=4)(_Features)


def search_genes(features: Iterable[str], text: str) -> Search:
    """The features that a name or a list of names means, in any letter case and with any separator."""
    index = _indexed(tuple(dict.fromkeys(features)))
    by_upper_case = {name.typed.upper(): name for name in index.names_in(text)}
    names = tuple(by_upper_case.values())
    phrase = text.strip(_WRAPPING)
    if not names or (len(names) > 1 and all(name.features for name in names)):
        return Search(names)
    similar = index.holding(names[0].typed if len(names) == 1 else phrase)
    if len(names) > 1 or not names[0].is_known:
        similar += index.described_as(phrase)
    if similar and len(names) > 1:
        return Search((Name(phrase),), similar)
    return Search(names, similar)


def search_pathways(pathways: Iterable[str], text: str) -> Search:
    """A pathway must have each main word of a name, whole or begun. Semicolons or commas part several names."""
    words_by_pathway = {pathway: _words(pathway) for pathway in pathways}

    def match(typed: str) -> Name:
        wanted = [word for word in _words(typed) if word not in _SMALL_WORDS] or _words(typed)
        found = [
            pathway
            for pathway, words in words_by_pathway.items()
            if all(any(word.startswith(start) for word in words) for start in wanted)
        ]
        return Name(typed.strip(), features=tuple(found))

    names: list[Name] = []
    for phrase in filter(_words, _SEPARATORS[0].split(text)):
        whole = match(phrase)
        names += [whole] if whole.features else map(match, filter(_words, _SEPARATORS[1].split(phrase)))
    if len(names) != 1:
        return Search(tuple(names))
    exact = [pathway for pathway in names[0].features if words_by_pathway[pathway] == _words(text)]
    return Search((Name(names[0].typed, features=tuple(exact)),), names[0].features)


def _words(text: str) -> list[str]:
    """In upper case, and with one spelling of the word that British and American names most often differ in."""
    return _NOT_LETTER_OR_DIGIT.sub(" ", text.upper()).replace("SIGNALLING", "SIGNALING").split()


def find_genes(run: Run, names: str | Iterable[str]) -> pd.DataFrame:
    """Look genes up in a run's list, by symbol, previous symbol, alias, or Ensembl, Entrez or UniProt id.

    Args:
        run: A run that has its gene list. Its models need not be trained.
        names: Several names, or one text with any separators. Letter case does not matter.

    Returns:
        For each name, as it was `searched`, the rows of `run.biomarkers()` that it means. A name that matches nothing
        has one row, which is empty but for that.

    Example:
        >>> gnnrai.find_genes(run, "APP; apoe, PS1")[["searched", "gene", "rank", "q_value"]]
    """
    table = run.biomarkers()
    search = search_genes(table["gene"], names if isinstance(names, str) else "\n".join(names))
    pairs = [(name.typed, feature) for name in search.names for feature in name.features or [None]]
    return pd.DataFrame(pairs, columns=["searched", "gene"], dtype=object).merge(table, "left", "gene")
