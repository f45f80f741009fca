# Writes an invented study and what limma and survival find in it. Run it in this folder: Rscript make.R
library(limma)
library(survival)
set.seed(1)

donors <- 24
sheet <- data.frame(donor = rep(1:donors, each = 2), tissue = c("normal", "tumour"))
n <- nrow(sheet)
sheet$diagnosis <- sample(c("control", "case"), n, replace = TRUE)
sheet$subtype <- sample(c("A", "B", "C"), n, replace = TRUE)
sheet$smoker <- rep(sample(c("no", "yes"), donors, replace = TRUE), each = 2)
sheet$age <- round(rnorm(n, 70, 8) + 4 * (sheet$diagnosis == "case"))
sheet$site <- sample(c("north", "south", "west"), n, replace = TRUE)
sheet$dose <- round(rnorm(n, 20, 5), 1)
sheet$time_months <- ceiling(rexp(n, 1 / 12))
sheet$event <- rbinom(n, 1, 0.75)

genes <- 20
values <- matrix(rnorm(genes * n), genes) + matrix(rnorm(genes * donors), genes)[, sheet$donor]
values <- values * exp(rnorm(genes, 0, 0.4)) + outer(rnorm(genes, 0, 0.05), sheet$age)
values[1:4, ] <- values[1:4, ] + outer(1:4, (sheet$diagnosis == "case") - sheet$time_months / 20)
values <- round(values, 2)
values[cbind(sample(11:genes, 40, replace = TRUE), sample(n, 40, replace = TRUE))] <- NA
rownames(values) <- paste0("g", 1:genes)
sheet$diagnosis <- factor(sheet$diagnosis, c("control", "case"))

answer <- function(case, effect, low, high, p) {
  numbers <- signif(cbind(effect, low, high, p), 6)
  data.frame(case, gene = rownames(values), numbers)
}
moderated <- function(case, formula, data = sheet, measured = values) {
  fit <- eBayes(lmFit(measured, model.matrix(formula, data)))
  found <- topTable(fit, 2, Inf, sort.by = "none", confint = TRUE)
  answer(case, found$logFC, found$CI.L, found$CI.R, found$P.Value)
}
three_classes <- function() {
  # Class A against the mean of B and C is the second coefficient, and the F test takes the third as well.
  first <- ifelse(sheet$subtype == "A", 2 / 3, -1 / 3)
  second <- (sheet$subtype == "B") - (sheet$subtype == "C")
  fit <- eBayes(lmFit(values, model.matrix(~ first + second + age, sheet)))
  found <- topTable(fit, 2, Inf, sort.by = "none", confint = TRUE)
  answer("three classes", found$logFC, found$CI.L, found$CI.R, topTable(fit, 2:3, Inf, sort.by = "none")$P.Value)
}
hazards <- function() {
  found <- t(apply(values, 1, function(gene) {
    data <- na.omit(cbind(sheet, gene = as.vector(scale(gene))))
    null <- coxph(Surv(time_months, event) ~ age + strata(site), data)
    full <- coxph(Surv(time_months, event) ~ gene + age + strata(site), data)
    c(coef(full)[1], confint(full)[1, ], pchisq(2 * (full$loglik[2] - null$loglik[2]), 1, lower.tail = FALSE))
  }))
  answer("survival", found[, 1], found[, 2], found[, 3], found[, 4])
}
answers <- rbind(
  moderated("plain", ~diagnosis),
  moderated("adjusted", ~ diagnosis + age + site),
  moderated("number", ~ dose + age),
  moderated("paired", ~ tissue + factor(donor)),
  moderated("donor means", ~smoker, sheet[sheet$tissue == "normal", ], avearrays(values, sheet$donor)),
  three_classes(),
  hazards()
)
write.csv(cbind(sheet, t(values)), "study.csv", row.names = FALSE, quote = FALSE, na = "")
write.csv(answers, "answers.csv", row.names = FALSE, quote = FALSE)
