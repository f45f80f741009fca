"""What a layer measures, and what follows from that. Nothing else reads a meaning into a layer's name."""

from dataclasses import dataclass

from gnnrai.errors import UserError, some


@dataclass(frozen=True)
class LayerKind:
    title: str
    file_words: str = ""
    """A pattern in the names of such files, for a form's first guess."""
    is_genes: bool = False
    """Whether its features are always genes. Those of other kinds are mapped to genes only if most look like them."""
    is_amount: bool | None = True
    """Whether it measures amounts, which have a loading and a detection limit. With None, the values tell."""
    may_need_log: bool = True
    may_be_counts: bool = False
    """Whether whole numbers are read counts, to be divided by each sample's total."""
    zero_is_undetected: bool = False
    """Whether an unlogged zero is a gap."""
    averages_repeats: bool = False
    """Whether the features of one gene are averaged. Otherwise the most complete one is kept."""
    strangers_can_match: bool = False
    """Whether unrelated samples can have nearly the same values."""
    is_regulated: bool = False
    """Whether transcription factors act on it."""
    effect_on_expression: float = 0
    """The weight of the edge from a gene in this layer to the same gene in the regulated layer."""


LAYER_KINDS: dict[str, LayerKind] = {
    "methylation": LayerKind(
        "methylation",
        file_words="methyl|450k|epic|beta",
        is_amount=False,
        may_need_log=False,
        averages_repeats=True,
        effect_on_expression=-1,
    ),
    "mirna": LayerKind("miRNA", file_words="mirna", may_be_counts=True),
    "cnv": LayerKind(
        "CNV",
        file_words="cnv|cna|copy.?n|gistic",
        is_genes=True,
        is_amount=False,
        may_need_log=False,
        strangers_can_match=True,
        effect_on_expression=1,
    ),
    "protein": LayerKind("protein", file_words="prot|tmt|rppa|lfq|pg.matrix", is_genes=True, zero_is_undetected=True),
    "mrna": LayerKind(
        "mRNA", file_words="rna|expr|count|tpm|fpkm|hiseq", is_genes=True, may_be_counts=True, is_regulated=True
    ),
    "metabolite": LayerKind("metabolite", file_words="metabol|lipid", zero_is_undetected=True),
    "mutation": LayerKind(
        "mutation", file_words="mutation", is_genes=True, is_amount=False, may_need_log=False, strangers_can_match=True
    ),
    "rna": LayerKind("other RNA", may_be_counts=True),
    "other": LayerKind("other", is_amount=None, may_be_counts=True),
}
"""A form tries the `file_words` in this order."""


def kind_of_layer(layer: str, given: str | None = None) -> str:
    """The name of a layer's kind: the one given, or else the one that the layer is named after, or else "other"."""
    if given:
        if given.lower() not in LAYER_KINDS:
            raise UserError(f"There is no kind of layer called {given}. Choose from: {some(LAYER_KINDS, 20)}.")
        return given.lower()
    return layer if layer in LAYER_KINDS else "other"


def layer_title(layer: str) -> str:
    """A layer that is named after its kind is written as the field writes that."""
    kind = LAYER_KINDS.get(layer)
    return kind.title.removeprefix("other ") if kind else layer
