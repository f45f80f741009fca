"""The layouts of matrices that programs write, each described by its header.

The shapes of tables are recognised without these. A layout only settles what would otherwise be a question.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from gnnrai.readers.row_rules import RowRule


class Layout(NamedTuple):
    """Titles are in lower case, and the best comes first. They are those of columns, or of rows of the header."""

    name: str
    marks: tuple[str, ...] = ()
    """It applies if the header has one of these."""
    ids: tuple[str, ...] = ()
    """These name the gene."""
    keys: tuple[str, ...] = ()
    """These tell one feature from another, where a gene may have several."""
    has_assays: bool = False
    """Whether a gene's features are assays that stay apart, each labelled with its key."""
    samples: tuple[str, ...] = ()
    """Patterns. The first that fits any column picks the samples' columns and names them."""
    sample_columns: tuple[str, ...] = ()
    """Where samples lie in rows, these name them."""
    value_columns: tuple[str, ...] = ()
    """A table that has one of these, and one of the `sample_columns`, is long."""
    rules: tuple[RowRule, ...] = ()
    control_wells: str = ""
    """A pattern for the names of samples that are controls."""
    layer: str = ""
    scale: Literal["logged", "unlogged"] | None = None
    scale_mark: str = ""
    """A word that the file's titles or its value column must hold for the `scale` to apply."""
    zero_is_missing: bool = False

    def scale_given(self, titles: str) -> Literal["logged", "unlogged"] | None:
        return self.scale if self.scale_mark in titles.casefold() else None


_DECOYS = "decoys or contaminants"
_CONTROL_WELLS = RowRule("control wells", ("sampletype", "sample_type", "sample type"), r"(?!sample$)")

PLAIN = Layout("table")
MUTATIONS = Layout(
    "mutation list",
    marks=("variant_classification", "variant classification", "tumor_seq_allele2"),
    ids=("hugo_symbol", "entrez_gene_id"),
    sample_columns=("tumor_sample_barcode",),
    rules=(
        RowRule("not somatic", ("mutation_status",), r"(germline|loh|wildtype|none|uncalled)$"),
        RowRule(
            "silent or non-coding",
            ("variant_classification", "variant classification", "mutation_type", "mutation type", "effect"),
            r"silent|synonymous|intron|igr|intergenic|rna|lincrna|non.?coding|splice.region|targeted.region"
            r"|(up|down)stream|[35].{0,7}(utr|flank)",
        ),
    ),
    layer="mutation",
    scale="logged",
)
LAYOUTS = (
    MUTATIONS,
    Layout(
        "MaxQuant",
        marks=("majority protein ids", "protein ids"),
        ids=("gene names", "majority protein ids", "protein ids"),
        samples=(
            r"LFQ intensity (.+)",
            r"Reporter intensity corrected (\d+ .+)",
            r"Reporter intensity corrected (.+)",
            r"Intensity (?![LMH]$)(.+)",
            r"iBAQ (?!peptides$)(.+)",
        ),
        rules=(
            RowRule(
                "decoys, contaminants or identified only by site",
                ("reverse", "potential contaminant", "contaminant", "only identified by site"),
                r"\+$",
            ),
        ),
        layer="protein",
        zero_is_missing=True,
    ),
    Layout(
        "DIA-NN",
        marks=("protein.group",),
        ids=("genes", "protein.group"),
        keys=("protein.group",),
        sample_columns=("run", "file.name"),
        value_columns=("pg.maxlfq", "pg.normalised", "pg.quantity"),
        rules=(
            RowRule(_DECOYS, ("decoy",), r"1|true"),
            RowRule("over 1% FDR in the experiment", ("global.pg.q.value",), above=0.01),
            RowRule("over 5% FDR in the run", ("pg.q.value",), above=0.05),
        ),
        layer="protein",
        zero_is_missing=True,
    ),
    Layout(
        "Spectronaut",
        marks=("pg.proteingroups", "pg.proteinaccessions", "pg.genes"),
        ids=("pg.genes", "pg.proteingroups", "pg.proteinaccessions"),
        keys=("pg.proteingroups", "pg.proteinaccessions"),
        samples=(r"(?:\[\d+\] |X\.\d+\.\.)?(.+?)(?:\.htrms)?\.PG\.Quantity$",),
        sample_columns=("r.filename", "r.label"),
        value_columns=("pg.quantity",),
        rules=(RowRule(_DECOYS, ("eg.isdecoy",), "true"),),
        layer="protein",
        zero_is_missing=True,
    ),
    Layout(
        "FragPipe",
        marks=("combined spectral count", "indistinguishable proteins", "top peptide probability"),
        ids=("gene", "gene names", "protein id"),
        samples=(
            r"(.+) Max ?LFQ Intensity$",
            r"(.+) Razor Intensity$",
            r"(.+)(?<!Total)(?<!Unique)(?<!Razor)(?<!LFQ) Intensity$",
        ),
        rules=(RowRule(_DECOYS, ("protein",), r"(contam|rev)_"),),
        layer="protein",
        zero_is_missing=True,
    ),
    Layout("FragPipe TMT", marks=("referenceintensity",), layer="protein"),
    Layout(
        "Proteome Discoverer",
        marks=("# psms", "number of psms"),
        ids=("gene symbol", "accession"),
        samples=(r"Abundances \(?Normalized\)?:? (.+)", r"Abundance:? (F\d.*)"),
        rules=(RowRule(_DECOYS, ("contaminant",), "true"),),
        layer="protein",
    ),
    Layout(
        "Olink",
        marks=("olinkid", "olink id"),
        # An assay's name can be another gene's symbol: AR is amphiregulin, and TF is tissue factor.
        ids=("uniprot", "uniprot id", "assay"),
        keys=("olinkid", "olink id"),
        has_assays=True,
        sample_columns=("sampleid", "sample id", "sample_id"),
        value_columns=("npx", "quantified_value"),
        rules=(
            _CONTROL_WELLS,
            RowRule("control assays", ("assaytype", "assay_type"), r"(?!assay$)"),
            RowRule("control assays", ("assay",), r"(inc|det|ext|amp)[a-z]*[ _](ctrl|control)"),
            RowRule("a QC warning", ("qc_warning", "qc warning", "sampleqc"), r"(manual_)?warn|fail", drops=False),
        ),
        control_wells=r"control.sample|sample.control|(neg(ative)?|plate).?(ctrl|control)|ipc(\b|_|\d)|calibrator",
        layer="protein",
        scale="logged",
        scale_mark="npx",
    ),
    Layout(
        "SomaScan",
        marks=("seqid",),
        ids=("uniprot", "entrezgenesymbol", "target"),
        keys=("seqid",),
        has_assays=True,
        sample_columns=("sampleid",),
        value_columns=("rfu",),
        rules=(
            _CONTROL_WELLS,
            RowRule("control or non-human aptamers", ("type",), r"hybridi|non-|spuriomer|deprecated"),
            RowRule("control or non-human aptamers", ("organism",), r"(?!human$)"),
            RowRule("a QC warning", ("rowcheck",), "flag", drops=False),
        ),
        layer="protein",
    ),
    Layout(
        "NanoString",
        marks=("codeclass", "code.class", "code class", "ns probe id"),
        ids=("name", "probe name"),
        samples=(r"(.+)\.RCC$",),
        rules=(
            RowRule(
                "control probes",
                ("codeclass", "code.class", "code class", "class name"),
                r"positive|negative|ligation|spike.?in|binding|purification",
            ),
        ),
    ),
    Layout("featureCounts", marks=("geneid",), ids=("geneid",), layer="mrna"),
    Layout("cBioPortal probes", marks=("entity_stable_id",), ids=("name",)),
    Layout("cBioPortal", marks=("hugo_symbol", "entrez_gene_id"), ids=("hugo_symbol", "entrez_gene_id")),
    Layout("cBioPortal proteins", marks=("composite.element.ref",), layer="protein"),
)

ANNOTATION = re.compile(
    r"""(entrez|ncbi|locus|gene|hgnc|tax(on(omy)?)?).?(gene)?.?(ids?)? | chr(om(osome)?)?(.name)? | strand | cytoband
    | (gene.|tx.)?(start|end|stop|pos)(.?position)? | (gene.|effective.|sequence.|transcript.)?(length|width)
    | (\#.?|n\.|number.of.)?((unique|razor|proteotypic|total)\W*)*(peptides|psms|sequences|aas) | gc.?content
    | (sequence.)?coverage.* | mol\W*weight.* | mw(\W.*)? | calc\W*pi | score | rank | fdr | basemean | aveexpr
    | (adj\W?)?[pq]\W?(val(ue)?|adj) | log2?.?(fc|fold.?change|cpm) | fold.?change | lfcse | stat | stdev | median
    | id | index | protein.length | .*\bprobability | (precursor.)?charge | numberpsm | maxpepprob | referenceintensity
    | (row.|average.)?(m.?z|rt|retention.time)(\W*min\W*)? | (avg|min|max).count | %.?cv | stddev | pg\.[pq]value""",
    re.IGNORECASE | re.VERBOSE,
)
"""Numeric columns that describe a gene, and are no samples."""
TOTAL = re.compile(
    r"(grand )?totals?|sum|mean|average|n_(unmapped|multimapping|nofeature|ambiguous)|__[a-z_]+", re.IGNORECASE
)
"""Rows and columns that sum up others."""
LIMIT = re.compile(r"((max|plate)[ _]?)?(lod|[lu]?loq)( \(.*)?|missing data freq\.?", re.IGNORECASE)
"""Rows and columns that give an assay's range."""
AUXILIARY = re.compile(
    r"""(\b|_)([pq][\W_]?val(ues?)?|fdr|lod|loq|flags?|calls?)(\b|_)
    | detection | stde?v | stderr | beads | peptides | precursors | psms | coverage | probabilit | quality""",
    re.IGNORECASE | re.VERBOSE,
)
"""Words in the titles of numbers that accompany a measurement, and are none themselves."""
QUANTITY = re.compile(r"count|reads|tpm|[fr]pkm|cpm|intensit|abundance|area|height|signal|quant|normali[sz]ed|\braw\b")
"""Words, in lower case, that say what was measured and not in which sample."""
_MARKED_COLUMNS = 100


def layout_of(header: Sequence[str]) -> Layout:
    """The first layout that has a mark among the header's first columns."""
    names = {name.casefold() for name in header[:_MARKED_COLUMNS]}
    for layout in LAYOUTS:
        if names.intersection(layout.marks):
            return layout
    return PLAIN
