"""The cancers of The Cancer Genome Atlas, by the id of their study on cBioPortal.

These are the Firehose Legacy studies, which give methylation by gene.
"""

CANCERS = {
    "laml_tcga": "Acute myeloid leukaemia",
    "acc_tcga": "Adrenocortical carcinoma, all genes",
    "chol_tcga": "Bile duct cancer (cholangiocarcinoma)",
    "blca_tcga": "Bladder cancer",
    "brca_tcga": "Breast cancer",
    "cesc_tcga": "Cervical cancer",
    "coadread_tcga": "Colorectal cancer",
    "dlbc_tcga": "Diffuse large B-cell lymphoma",
    "ucec_tcga": "Endometrial cancer",
    "gbm_tcga": "Glioblastoma",
    "hnsc_tcga": "Head and neck cancer",
    "kich_tcga": "Kidney chromophobe carcinoma",
    "kirc_tcga": "Kidney clear cell carcinoma",
    "kirp_tcga": "Kidney papillary carcinoma",
    "lihc_tcga": "Liver cancer (hepatocellular carcinoma)",
    "lgg_tcga": "Lower-grade glioma",
    "luad_tcga": "Lung adenocarcinoma",
    "lusc_tcga": "Lung squamous cell carcinoma",
    "skcm_tcga": "Melanoma of the skin",
    "uvm_tcga": "Melanoma of the eye (uveal)",
    "meso_tcga": "Mesothelioma",
    "esca_tcga": "Oesophageal cancer",
    "ov_tcga": "Ovarian cancer",
    "paad_tcga": "Pancreatic cancer",
    "pcpg_tcga": "Phaeochromocytoma and paraganglioma",
    "prad_tcga": "Prostate cancer",
    "sarc_tcga": "Sarcoma",
    "stad_tcga": "Stomach cancer",
    "tgct_tcga": "Testicular germ cell cancer",
    "thym_tcga": "Thymoma",
    "thca_tcga": "Thyroid cancer",
    "ucs_tcga": "Uterine carcinosarcoma",
}
