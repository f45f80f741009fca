"""The training loss."""

from gnnrai.analysis.run import Run
from gnnrai.errors import UserError
from gnnrai.plots import naming, theme
from gnnrai.plots.theme import Drawing


def losses(run: Run, gene_set: str | None = None) -> Drawing:
    """The training loss of a finished gene set's fits or, by default, of the fits that are training now."""
    rows = run.losses(gene_set)
    if gene_set and not run.method.epochs(run.spec):
        raise UserError(f"Run '{run.name}' was solved without epochs of training, so it has no loss to draw.")
    curves = {}
    if gene_set is None:
        title = "Fits training now"
        for (name, fold, member), part in rows.groupby(["gene_set", "fold", "member"]):
            seed = f", seed {member + 1}" if run.method.members(run.spec) > 1 else ""
            curves[f"{run.title(name)}, fold {fold + 1}{seed}"] = part
    else:
        title = naming.title("Training loss", gene_set)
        curves = {f"Fold {fold + 1}": part for fold, part in rows.groupby("fold")}
    caption = "The error on the training samples. It should fall, but proves no accuracy."
    if gene_set:
        caption += " Each line is the mean of a fold's fits."
    figure = theme.new_figure(title, run.manifest.about.simulated, rows, caption, "Epoch", "Training loss", height=320)
    for name, part in curves.items():
        mean = part.groupby("epoch")["loss"].mean()
        figure.add_scatter(x=mean.index, y=mean, mode="lines", name=theme.plain(name))
    figure.update_yaxes(showticklabels=bool(curves))
    return theme.legend_below(figure.update_xaxes(range=[0, run.method.epochs(run.spec)]))
