"""The papers and public data that a methods paragraph cites."""

from gnnrai.sources import catalogue
from gnnrai.sources.built_in import REACTOME

PAPERS = {
    "gnnrai": "Effective integration of multi-omics with prior knowledge to identify biomarkers "
    "via explainable graph neural networks. npj Systems Biology and Applications, 2025. doi:10.1038/s41540-025-00519-9",
    "multilevel": "Yan H, et al. Prior knowledge-guided multilevel graph neural network for tumor risk prediction and "
    "interpretation via multi-omics data integration. Briefings in Bioinformatics, 2024. doi:10.1093/bib/bbae184",
    "gradients": "Sundararajan M, Taly A, Yan Q. Axiomatic attribution for deep networks. ICML, 2017: 3319-3328",
    "hessians": "Janizek JD, Sturmfels P, Lee S-I. Explaining explanations: axiomatic feature interactions for deep "
    "networks. Journal of Machine Learning Research, 2021; 22(104): 1-54",
    "limma": "Smyth GK. Linear models and empirical Bayes methods for assessing differential expression in microarray "
    "experiments. Statistical Applications in Genetics and Molecular Biology, 2004; 3: Article 3",
    "cox": "Cox DR. Regression models and life-tables. Journal of the Royal Statistical Society B, 1972; 34: 187-220",
    "patterns": "Haufe S, et al. On the interpretation of weight vectors of linear models in multivariate "
    "neuroimaging. NeuroImage, 2014; 87: 96-110",
    "weights": "Genovese CR, Roeder K, Wasserman L. False discovery control with p-value weighting. Biometrika, 2006; "
    "93(3): 509-524",
    "masks": "Ying Z, et al. GNNExplainer: generating explanations for graph neural networks. NeurIPS, 2019: 9240-9251",
    "pyg": "Fey M, Lenssen JE. Fast graph representation learning with PyTorch Geometric. ICLR Workshop on "
    "Representation Learning on Graphs and Manifolds, 2019",
    "mogonet": "Wang T, et al. MOGONET integrates multi-omics data using graph convolutional networks allowing patient "
    "classification and biomarker identification. Nature Communications, 2021. doi:10.1038/s41467-021-23774-w",
    "pathcnn": "Oh JH, et al. PathCNN: interpretable convolutional neural networks for survival prediction and pathway "
    "analysis applied to glioblastoma. Bioinformatics, 2021; 37(Supplement 1): i443-i450",
    "minet": "Hao J, Masum M, Oh JH, et al. Gene- and pathway-based deep neural network for multi-omics data "
    "integration to predict cancer survival outcomes. ISBRA, 2019: 113-124",
    "tripod": "Collins GS, et al. TRIPOD+AI statement: updated guidance for reporting clinical prediction models that "
    "use regression or machine learning methods. BMJ, 2024; 385: e078378. doi:10.1136/bmj-2023-078378",
}
_BUILT_IN = {
    REACTOME: "Reactome, January 2025. https://reactome.org",
    "tcga-acc": "The Cancer Genome Atlas, as miniACC in Bioconductor's MultiAssayExperiment 1.24",
}


def of_data(name: str) -> str | None:
    """A cohort's or prior's reference, if it is public."""
    entry = catalogue.entries().get(name)
    return f"{entry.reference or entry.citation}. Obtained from {entry.source}" if entry else _BUILT_IN.get(name)
