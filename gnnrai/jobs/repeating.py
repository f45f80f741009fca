"""Repeating a command or a call resumes its run. This tells a repetition from a conflict."""

from gnnrai.analysis.overview import settings_as_text
from gnnrai.analysis.run import Run
from gnnrai.errors import UserError, some
from gnnrai.models.spec import RunSpec
from gnnrai.names import NO_GENE_SETS
from gnnrai.store import workspace


def with_earlier_defaults(spec: RunSpec, name: str, gene_sets: object = None, network: object = None) -> RunSpec:
    """The spec, with the default priors as they were when the run of this name began.

    `gene_sets` and `network` are what the user asked for. A prior that was asked for is never replaced.
    """
    folder = workspace.location("runs", name)
    if not folder.exists():
        return spec
    run = Run(folder)
    earlier = run.spec
    # The priors that become a default once they are fetched, each with what is used until then.
    stand_ins = {
        earlier.method.usual_gene_sets(run.manifest.design): NO_GENE_SETS,
        earlier.method.usual_network: earlier.method.learned_networks[0],
    }
    changes = {}
    for field, asked in (("gene_sets", gene_sets), ("network", network)):
        then = getattr(earlier, field)
        now = getattr(spec, field)
        if asked is None and (stand_ins.get(now) == then or stand_ins.get(then) == now):
            changes[field] = then
    if changes and spec.method.connects_genes(spec.preset):
        return spec.model_copy(update=changes | {"connect_genes": earlier.connect_genes})
    return spec.model_copy(update=changes)


def require_same_spec(run: Run, spec: RunSpec) -> None:
    if run.spec == spec:
        return
    stored = settings_as_text(run.spec)
    asked = settings_as_text(spec)
    differences = [
        f"{setting} is '{stored[setting]}' there and '{asked[setting]}' here"
        for setting in stored
        if setting in asked and stored[setting] != asked[setting]
    ]
    raise UserError(
        f"A run called '{run.name}' exists with other settings: {some(differences)}. "
        "Choose another name, delete that run, or resume it as it is."
    )
