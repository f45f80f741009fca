"""The methods of a paper, from a run's manifest and from what its folder holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gnnrai.analysis import connectors, gene_findings, left_out, sampling, set_findings, titles
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_titles
from gnnrai.errors import counted, listed
from gnnrai.exports import clinical, references
from gnnrai.models.table import METHODS
from gnnrai.names import ALL, CORRELATION, INFERRED, LINEAR, NO_GENE_SETS, set_without_genes

_LEARNED = {
    CORRELATION: "each feature's strongest correlations in the training fold",
    INFERRED: "regulation inferred in the training fold by randomised trees (without motif pruning)",
}


@dataclass
class Methods:
    sections: dict[str, str] = field(default_factory=dict)
    references: list[str] = field(default_factory=list)

    @property
    def paragraph(self) -> str:
        """The sections as one paragraph, without their headings."""
        return " ".join(self.sections.values())

    def text(self) -> str:
        numbered = [f"[{number}] {reference}" for number, reference in enumerate(self.references, 1)]
        paragraphs = [f"{heading}. {text}\n" for heading, text in self.sections.items()]
        return "\n".join([*paragraphs, *numbered, ""])

    def _mark(self, reference: str | None) -> str:
        if not reference:
            return ""
        if reference not in self.references:
            self.references.append(reference)
        return f" [{self.references.index(reference) + 1}]"

    def cite(self, paper: str) -> str:
        return self._mark(references.PAPERS.get(paper))

    def source(self, name: str) -> str:
        """A cohort's or prior's name, with its reference if it is public."""
        return f"'{titles.prior(name)}'{self._mark(references.of_data(name))}"


def methods(run: Run) -> Methods:
    """What was really trained and tested, in the words of a paper.

    Args:
        run: A finished run.

    Returns:
        The `sections` by their headings, and their `references`. `text()` gives both, and `paragraph` runs the
        sections together.

    Example:
        >>> print(gnnrai.methods(run).text())
    """
    run.finished(ALL)
    result = Methods()
    parts = {
        "Samples and measurements": _samples,
        "Prior knowledge": _priors,
        "Model": _model,
        "Validation": _validation,
        "Gene list": _gene_list,
        "Explaining the model": _explanations,
        "Software": _versions,
    }
    for heading, part in parts.items():
        text = " ".join(part(run, result))
        if text:
            result.sections[heading] = text
    return result


def _columns(run: Run, names: Sequence[str]) -> str:
    return listed(column_titles(names, run.spec.cohort))


def _rules(run: Run, rules: dict[str, tuple[str, ...]], joint: str) -> str:
    phrases = []
    for column, values in rules.items():
        if column in run.identifying:
            phrases.append(f"one of {counted(len(values), 'named id')}")
        else:
            phrases.append(f"{_columns(run, [column])} {' or '.join(values)}")
    return joint.join(phrases)


def _samples(run: Run, methods: Methods) -> Iterator[str]:
    spec = run.spec
    group = run.manifest.design.group
    samples = "simulated samples" if run.manifest.about.simulated else "samples"
    if group:
        samples += f" from {counted(run.samples[group].nunique(), 'donor')}"
    sizes = {layer: len(names) for layer, names in run.features(ALL).items()}
    if run.method.is_locked:
        sizes = {layer: treatment.chosen for layer, treatment in run.manifest.treatments.items()}
    layers = listed([f"{size:,} {titles.layer(layer)}" for layer, size in sizes.items()])
    yield (
        f"We analysed {len(run.samples):,} {samples} of the cohort {methods.source(spec.cohort)} "
        f"({run.task.counts(run.samples)}), with {layers} features."
    )
    if spec.outcome:
        yield f"The outcome was read from {_columns(run, spec.outcome.columns)}."
    if spec.keep:
        yield f"Only samples with {_rules(run, spec.keep, ', and with ')} were used."
    if spec.drop:
        yield f"Samples with {_rules(run, spec.drop, ', or with ')} were left out."
    if spec.complete_only:
        yield "Only samples measured in every layer were used."
    for layer, flow in run.manifest.flow.layers.items() if run.manifest.flow else ():
        if flow.renamed:
            features = counted(flow.renamed, f"{titles.layer(layer)} feature")
            yield f"The ids of {features} were mapped to current human gene symbols."
    yield from left_out.method_sentences(run)
    treatment = "centred on their median"
    if spec.adjust_for:
        treatment = f"replaced by their residuals on {_columns(run, spec.adjust_for)}"
    if spec.settings.standardise:
        treatment += " and scaled to unit variance"
    share = "about a tenth or more" if run.manifest.treatments else "half"
    yield (
        f"Features that varied and were measured in {share} of the training samples were {treatment}, and any values "
        "still missing were then set to zero."
    )


def _priors(run: Run, methods: Methods) -> Iterator[str]:
    spec = run.spec
    if run.method.is_locked:
        return
    if spec.gene_sets == NO_GENE_SETS:
        yield "No gene sets were used."
    else:
        others = [name for name in run.manifest.gene_sets if name in map(set_without_genes, run.manifest.layers)]
        count = counted(len(run.manifest.gene_sets) - len(others), "gene set")
        yield f"Genes were grouped into {count} of {methods.source(spec.gene_sets)}."
        if spec.connect_genes:
            yield (
                "Each set's genes were joined by a minimum spanning tree of shortest paths through the measured genes "
                f"of {methods.source(spec.network)}, which added {counted(connectors.count(run), 'connector gene')}."
            )
        if others:
            yield "A layer's features without a gene formed one more set."
    if spec.graph == "none":
        yield "The graphs had no edges, as a control."
        return
    layers_by_source: dict[str, list[str]] = {}
    for layer, name in run.manifest.networks.items():
        layers_by_source.setdefault(_LEARNED.get(name) or methods.source(name), []).append(layer)
    origins = ", and ".join(f"from {source} for {titles.layers(layers)}" for source, layers in layers_by_source.items())
    if origins:
        yield f"Edges came {origins}." if spec.edge_weights else f"Edges came {origins}, without their weights."
    if spec.graph == "shuffled":
        yield "The edges were shuffled, as a control."


def _model(run: Run, methods: Methods) -> Iterator[str]:
    yield from run.method.describe_training(run.spec, run.manifest.design, len(run.manifest.gene_sets), methods.cite)
    yield from sampling.brief_training(run)
    if run.spec.covariates:
        yield f"The model was also given {_columns(run, run.spec.covariates)}."


def _validation(run: Run, methods: Methods) -> Iterator[str]:
    design = run.manifest.design
    words = run.task.words
    if design.split:
        scheme = f"on {(run.folds[0] == 0).sum():,} test samples that were fixed beforehand"
    elif run.spec.hold_out:
        scheme = f"by leaving out each of the {run.manifest.folds} values of {run.spec.hold_out} in turn"
    else:
        scheme = f"by stratified {run.manifest.folds}-fold cross-validation"
        if design.group:
            scheme += ", grouped by donor"
    if run.spec.repeats > 1:
        scheme += f", repeated {run.spec.repeats} times"
    yield f"Performance ({words.measures}) was measured {scheme}."
    yield run.manifest.not_held_out or "Everything that a prediction learned was learned on training samples alone."
    rivals = [words.ridge]
    if run.method.epochs(run.spec) and LINEAR in set(run.metrics(ALL)["model"]):
        rivals.append("a graph-guided linear model")
    if design.clinical:
        rivals.append(f"a model of {_columns(run, design.clinical)} alone")
    for peer in map(METHODS.__getitem__, run.peers()):
        rivals.append((peer.phrase or peer.title) + methods.cite(peer.paper))
    yield f"It was compared, on the same folds, with {'; '.join(rivals)}."
    yield f"The 95% intervals come from resampling {'donors' if design.group else 'samples'}, paired for differences."
    if words.analyses:
        yield words.analyses
    yield from clinical.methods_sentences(run)


def _gene_list(run: Run, methods: Methods) -> Iterator[str]:
    if run.has_gene_list and not run.method.is_locked:
        yield from gene_findings.method_sentences(run, methods.cite)
        yield "What the model leans on is reported apart from that list."


def _explanations(run: Run, methods: Methods) -> Iterator[str]:
    yield run.method.describe_ranking(run.spec, methods.cite)
    if len(run.pairs()):
        yield (
            f"Each of {counted(run.pairs().at[0, 'edges_tested'], 'edge')} was tested for a correlation that changes "
            "with the outcome, after its genes' means were freed of the outcome, with Benjamini-Hochberg q-values."
        )
    if run.has_interactions:
        yield run.method.describe_interactions(run.spec, methods.cite)
    yield from set_findings.methods(run)
    if not run.permutations():
        yield "The model's own rankings were not tested for significance."
        return
    yield gene_findings.permutation_sentence(run)
    if run.has_interactions:
        yield "Those of the pairs came from as many outcomes drawn from an additive model."


def _versions(run: Run, _: Methods) -> Iterator[str]:
    versions = dict(run.manifest.versions)
    own = versions.pop("gnnrai")
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items())
    yield f"The analysis used gnnrai {own} ({libraries}), seed {run.spec.seed}."
