# Build data/tcga-acc/, in cBioPortal's layout, from miniACC (Debian: r-bioc-multiassayexperiment).
#   Rscript scripts/build_tcga_acc.R
suppressMessages(library(MultiAssayExperiment))
data(miniACC)
dir.create("data/tcga-acc", showWarnings = FALSE)
save_table <- function(rows, name) {
  write.table(rows, file.path("data/tcga-acc", name), sep = "\t", quote = FALSE, row.names = FALSE)
}

files <- c(RNASeq2GeneNorm = "data_mrna_seq_v2_rsem.txt", gistict = "data_cna.txt", RPPAArray = "data_rppa.txt")
for (experiment in names(files)) {
  values <- round(assay(miniACC[[experiment]]), 3)
  colnames(values) <- substr(colnames(values), 1, 15)
  if (experiment == "RPPAArray") {
    # The antibody TTF1 binds thyroid transcription factor 1, which is not the gene TTF1.
    rownames(values)[rownames(values) == "TTF1"] <- "NKX2-1"
  }
  save_table(data.frame(Hugo_Symbol = rownames(values), values, check.names = FALSE), files[[experiment]])
}

patients <- as.data.frame(colData(miniACC))
days <- ifelse(patients$vital_status == 1, patients$days_to_death, patients$days_to_last_followup)
save_table(data.frame(
  PATIENT_ID = patients$patientID, OS_STATUS = patients$vital_status, OS_MONTHS = round(days / 30.4375, 2),
  AGE = patients$years_to_birth, SEX = patients$gender, STAGE = patients$pathologic_stage,
  HISTOLOGY = patients$Histology, RESIDUAL_TUMOUR = patients$residual_tumor, PURITY = patients$purity
), "data_clinical_patient.txt")
save_table(
  data.frame(PATIENT_ID = patients$patientID, SAMPLE_ID = paste0(patients$patientID, "-01")),
  "data_clinical_sample.txt"
)
