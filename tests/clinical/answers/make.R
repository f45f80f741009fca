# Invents patients.csv, and writes R's answers for it to r.csv. Run it in this folder: Rscript make.R
library(survival)
set.seed(1)
n <- 150
d <- data.frame(age = round(rnorm(n, 60, 10)), stage = sample(c("I", "II", "III"), n, TRUE, c(0.5, 0.3, 0.2)))
d$score <- round(rnorm(n) + (d$age - 60) / 20, 3)
risk <- 0.6 * d$score + (d$age - 60) / 25 + 0.8 * (d$stage == "III")
onset <- rweibull(n, ifelse(d$stage == "III", 0.7, 1.3), 30 * exp(-risk))
end <- runif(n, 5, 90)
d$exact_months <- round(pmin(onset, end), 5)
d$time_months <- ceiling(d$exact_months)
d$event <- as.integer(onset <= end)
d$status <- ifelse(risk + rlogis(n) > 0.5, "case", "control")
d$level <- round(10 + 2 * risk + rnorm(n, 0, 3), 2)
write.csv(d, "patients.csv", row.names = FALSE, quote = FALSE)

answers <- list()
keep <- function(name, values) answers[[name]] <<- data.frame(name = name, value = signif(as.vector(values), 8))
d$z <- as.vector(scale(d$score))
d$a <- as.vector(scale(d$age))
fitters <- list(
  survival = function(terms) coxph(reformulate(terms, "Surv(time_months, event)"), d),
  classes = function(terms) glm(reformulate(terms, "status == 'case'"), binomial, d, control = list(epsilon = 1e-12)),
  number = function(terms) lm(reformulate(terms, "level"), d)
)
for (kind in names(fitters)) {
  fit <- fitters[[kind]]
  compare <- function(smaller, larger) {
    table <- anova(fit(smaller), fit(larger), test = if (kind == "number") "F" else "Chisq")
    table[2, ncol(table)]
  }
  both <- fit(c("z", "a", "stage"))
  terms <- c("z", "a", "stageII", "stageIII")
  shown <- if (kind == "number") identity else exp
  ends <- if (kind == "number") confint(both) else confint.default(both)
  table <- coef(summary(both))
  keep(paste(kind, "model"), t(cbind(shown(cbind(coef(both), ends)), table[, ncol(table)])[terms, ]))
  keep(paste(kind, "p"), compare(c("a", "stage"), c("z", "a", "stage")))
  keep(paste(kind, "interaction"), compare(c("z", "a", "stage"), c("z * stage", "a")))
  keep(paste(kind, "stage II"), shown(coef(local({
    everyone <- d
    d <<- d[d$stage == "II", ]
    on.exit(d <<- everyone)
    fit(c("z", "a"))
  }))["z"]))
}
keep("proportional hazards", t(cox.zph(coxph(Surv(time_months, event) ~ z + a + stage, d))$table))
keep("Kaplan-Meier", summary(survfit(Surv(time_months, event) ~ 1, d), c(6, 24, 48))$surv)
alone <- coxph(Surv(exact_months, event) ~ score, d)
keep("curve of a score of 1", summary(survfit(alone, data.frame(score = 1)), c(6, 24, 48))$surv)
write.csv(do.call(rbind, answers), "r.csv", row.names = FALSE, quote = FALSE)
