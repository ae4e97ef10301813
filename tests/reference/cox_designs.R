# R's Cox models with strata, late entry, competing events, start-stop rows and a ridge penalty.
# Run in this folder: Rscript cox_designs.R. It rewrites answers/cox_designs.json, with the tables.
library(survival); library(prodlim); library(jsonlite)
set.seed(2)
n <- 240
rows <- data.frame(matrix(round(rnorm(n * 4), 2), n), site = sample(c("p", "q", "r"), n, TRUE, 1:3))
own <- rexp(n, exp(0.7 * rows$X1 - 0.4 * rows$X2 + (rows$site == "q")) / 25)
others <- cbind(rexp(n, exp(0.6 * rows$X2) / 50), rexp(n, exp(-0.5 * rows$X3) / 70), runif(n, 0, 60))
rows$time <- ceiling(pmin(own, apply(others, 1, min)))
rows$outcome <- c("ill", "dead", "moved", "censored")[apply(cbind(own, others), 1, which.min)]
rows$status <- as.integer(rows$outcome == "ill")
rows$entry <- floor(runif(n) * rows$time * rbinom(n, 1, 0.6))
rows$weight <- sample(c(1, 2, 3), n, TRUE)

tight <- coxph.control(eps = 1e-12, toler.chol = 1e-14)
estimates <- function(fit) list(coef = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))))
model <- function(formula, weighted = FALSE) {
  fit <- do.call(coxph, c(list(formula, rows, control = tight), if (weighted) list(weights = rows$weight)))
  kept <- if ("site" %in% all.vars(formula)) ~ strata(site) else ~ 1
  path <- step(fit, scope = list(lower = kept), direction = "backward", trace = 0)$anova
  c(estimates(fit), list(
    c_index = unname(concordance(fit)$concordance), zph = unname(cox.zph(fit)$table[, "chisq"]),
    steps = I(as.character(path$Step[-1])), criterion = I(path$AIC),
    risks = t(sapply(1:6, function(i) 1 - summary(survfit(fit, rows[i, ]), times = c(5, 12))$surv))))
}
rows$state <- factor(rows$outcome, c("censored", "ill", "dead", "moved"))
# From a coxph for each cause. Its own model of several states uses Breslow's ties, whatever is asked.
incidence <- function(formula) {
  fits <- lapply(c("ill", "dead", "moved"), function(cause) {
    do.call(coxph, list(formula, transform(rows, status = outcome == cause), control = tight))
  })
  t(sapply(1:6, function(i) {
    steps <- sapply(fits, function(fit) diff(c(0, summary(survfit(fit, rows[i, ]), times = 1:12)$cumhaz)))
    all <- rowSums(steps)
    cumsum(exp(all - cumsum(all)) * ifelse(all > 0, steps[, 1] / all * (1 - exp(-all)), 0))[c(5, 12)]
  }))
}
observed <- function(formula) {
  curve <- summary(survfit(formula, rows, id = seq_len(n)), times = 12)
  list(risk = curve$pstate[, 2], se = curve$std.err[, 2])
}
scored <- riskRegression::Score(list(plogis(rows$X1)), Hist(time, cause) ~ 1, times = 12.5, cause = 1,
  data = transform(rows, cause = as.integer(state) - 1), null.model = FALSE)
scaled <- scale(rows[1:4]) * sqrt(n / (n - 1))
shrunk <- coxph(Surv(time, status) ~ ridge(scaled, theta = 20, scale = FALSE), rows, control = tight)

# Each subject's follow-up is cut where a treatment starts. With `again`, the event may recur.
parts <- data.frame(subject = 1:n, X1 = rows$X1)
parts <- tmerge(parts, parts, id = subject, status = event(rows$time, rows$status))
parts <- tmerge(parts, data.frame(subject = 1:n), id = subject, treated = tdc(sample(20, n, TRUE)))
parts <- with(parts, data.frame(subject, start = tstart, time = tstop, status, X1, treated))
parts$again <- pmax(parts$status, rbinom(nrow(parts), 1, 0.3))
once <- coxph(Surv(start, time, status) ~ X1 + treated, parts, id = subject, control = tight)

write_json(list(
  table = rows[names(rows) != "state"], parts = parts,
  strata = model(Surv(time, status) ~ X1 + X2 + X3 + X4 + strata(site)),
  entry = model(Surv(entry, time, status) ~ X1 + X2 + X3 + X4),
  both = model(Surv(entry, time, status) ~ X1 + X2 + X3 + X4 + strata(site)),
  weighted = model(Surv(entry, time, status) ~ X1 + X2 + X3 + X4 + strata(site), weighted = TRUE),
  incidence = incidence(Surv(time, status) ~ X1 + X2 + X3 + X4),
  incidence_both = incidence(Surv(entry, time, status) ~ X1 + X2 + X3 + X4 + strata(site)),
  observed = observed(Surv(time, state) ~ 1), observed_entry = observed(Surv(entry, time, state) ~ 1),
  roc_auc = scored$AUC$score$AUC, brier = scored$Brier$score$Brier,
  ridge = unname(coef(shrunk)),
  slope = unname(coef(coxph(Surv(entry, time, status) ~ I(X1 - X3) + strata(site), rows, weights = weight))),
  once = c(estimates(once), list(c_index = unname(concordance(once)$concordance))),
  again = estimates(coxph(Surv(start, time, again) ~ X1 + treated, parts, id = subject, control = tight))
), "answers/cox_designs.json", dataframe = "columns", auto_unbox = TRUE, digits = 12)
