"""What the descriptions of the neural networks have in common."""

from typing import TYPE_CHECKING, Any

from gnnrai.data.design import Design
from gnnrai.errors import counted
from gnnrai.models.method import Cite, MainMethod
from gnnrai.models.settings import NetworkSettings, Preset

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec

_CONVOLUTIONS = {"gcn": "GCN", "sage": "GraphSAGE", "gat": "GAT", "gin": "GIN", "chebyshev": "Chebyshev"}
_MANY_GENE_SETS = 500
_BRIEF_TRAINING = {"ensemble": 1, "epochs": 6, "batch_size": 128, "attribution_steps": 4}


class NetworkMethod(MainMethod):
    def epochs(self, spec: "RunSpec") -> int:
        return spec.settings_as(NetworkSettings).epochs

    def economies(self, preset: Preset, samples: int, gene_sets: int) -> dict[str, int]:
        if preset == "paper":
            return {}
        if self.models_each_gene_set and gene_sets > _MANY_GENE_SETS:
            return dict(_BRIEF_TRAINING)
        return super().economies(preset, samples, gene_sets)

    def describe_economies(self, spec: "RunSpec") -> list[str]:
        epochs = self.epochs(spec)
        if not self.models_each_gene_set or epochs != _BRIEF_TRAINING["epochs"]:
            return []
        return [
            f"The GNNs were trained for only {epochs} epochs, which is the default beyond {_MANY_GENE_SETS} gene sets. "
            "Longer training may change the predictions and the gene scores, but not the genes' tests."
        ]

    def experiments(self, spec: "RunSpec") -> dict[str, dict[str, dict[str, Any]]]:
        return {"search": {"searched settings": {"search": True}}}

    def describe_optimisation(self, spec: "RunSpec", design: Design, cite: Cite) -> list[str]:
        settings = spec.settings_as(NetworkSettings)
        sentences = []
        if settings.convolution in _CONVOLUTIONS:
            layers = _CONVOLUTIONS[settings.convolution]
            sentences.append(
                f"Its graph layers were replaced by the {layers} layers of PyTorch Geometric{cite('pyg')}."
            )
        if settings.linear_path:
            sentences.append(
                "Unlike in the published model, a penalised linear model was solved first and added to the GNN's "
                "output."
            )
            if settings.coupling_path:
                sentences.append(
                    "So was a bilinear layer of products along the graph's edges and of squared genes, whose terms and "
                    "weight were chosen in inner folds."
                )
        details = [
            f"learning rate {settings.learning_rate:g}",
            f"batches of up to {settings.batch_size}",
            f"weight decay {settings.norm_penalty:g}",
        ]
        if settings.input_noise:
            details.append(f"input noise {settings.input_noise:g}")
        words = design.task.words
        loss = words.loss if settings.cox_loss else words.published_loss or words.loss
        training = f"Training minimised {loss} with Adam for {counted(settings.epochs, 'epoch')} ({', '.join(details)})"
        if spec.ensemble > 1:
            training += f", and {spec.ensemble} initialisations were averaged"
        sentences.append(f"{training}.")
        if spec.search:
            sentences.append("Starting from these values, settings were searched within each training fold.")
        return sentences

    def describe_gradients(self, spec: "RunSpec", cite: Cite) -> str:
        return f"integrated gradients{cite('gradients')} ({spec.settings_as(NetworkSettings).attribution_steps} steps)"
