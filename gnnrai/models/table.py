"""Every method. Nothing outside this package asks which one it has."""

from gnnrai.models.gnnrai.method import Gnnrai
from gnnrai.models.linear.method import GraphGuidedLinear
from gnnrai.models.method import Baseline, MainMethod, Method, Peer
from gnnrai.models.multilevel.method import Multilevel
from gnnrai.models.panel.method import Panel

PANEL = "panel"
RIDGE = "ridge"
CLINICAL = "clinical"

METHODS: dict[str, Method] = {
    "gnnrai": Gnnrai(),
    "multilevel": Multilevel(),
    "linear": GraphGuidedLinear(),
    PANEL: Panel(),
    RIDGE: Baseline("Ridge regression", "gnnrai.models.baselines:RidgeLearner"),
    CLINICAL: Baseline("Clinical columns", "gnnrai.models.baselines:ClinicalLearner"),
    "elastic-net": Peer("Elastic net", "gnnrai.models.peers.elastic_net:elastic_net", "an elastic net"),
    "svm": Peer("SVM", "gnnrai.models.peers.svm:svm", "a support vector machine"),
    "mlp": Peer("Plain neural network", "gnnrai.models.peers.mlp:mlp", "a plain neural network"),
    "mogonet": Peer("MOGONET", "gnnrai.models.peers.mogonet:mogonet", paper="mogonet"),
    "pathcnn": Peer("PathCNN", "gnnrai.models.peers.path_cnn:path_cnn", paper="pathcnn"),
    "minet": Peer("MiNet", "gnnrai.models.peers.minet:minet", paper="minet"),
}

LOCKED_METHODS = {
    name: method for name, method in METHODS.items() if isinstance(method, MainMethod) and method.is_locked
}
"""Those that are made from a finished run."""
MAIN_METHODS = {
    name: method for name, method in METHODS.items() if isinstance(method, MainMethod) and not method.is_locked
}
"""Those that are trained on a cohort."""
PEERS = tuple(name for name, method in METHODS.items() if isinstance(method, Peer))
MODEL_TITLES = {name: method.title for name, method in METHODS.items()}
