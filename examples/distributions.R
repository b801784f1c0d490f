# R's d, p and q functions, checked through a CSV file:
#
#   verify vectors "gamma(shape)" --kind logcdf --suite all --out cases.csv
#   Rscript distributions.R cases.csv results.csv
#   verify compare results.csv

files <- commandArgs(trailingOnly = TRUE)
cases <- read.csv(files[1])

# For each family: R's name, and the columns that follow the first argument.
families <- list(
  "normal(mean, sd)" = c("norm", "mean", "sd"),
  "cauchy" = "cauchy",
  "exponential" = "exp",
  "logistic" = "logis",
  "uniform" = "unif",
  "student_t(df)" = c("t", "df"),
  "gamma(shape)" = c("gamma", "shape"),
  "chi_squared(df)" = c("chisq", "df"),
  "weibull(shape)" = c("weibull", "shape"),
  "lognormal(meanlog, sdlog)" = c("lnorm", "meanlog", "sdlog"),
  "poisson(mean)" = c("pois", "mean"),
  "binomial(n, p)" = c("binom", "n", "p"),
  "beta(a, b)" = c("beta", "a", "b"),
  "f(df1, df2)" = c("f", "df1", "df2"),
  "noncentral_t(df, noncentrality)" = c("t", "df", "noncentrality")
)
# For each kind: the prefix of R's function, the column of its first argument, and its options.
kinds <- list(
  pdf = list("d", "x"),
  logpdf = list("d", "x", log = TRUE),
  cdf = list("p", "x"),
  logcdf = list("p", "x", log.p = TRUE),
  sf = list("p", "x", lower.tail = FALSE),
  logsf = list("p", "x", lower.tail = FALSE, log.p = TRUE),
  quantile = list("q", "probability"),
  ppf = list("q", "probability"),
  isf = list("q", "probability", lower.tail = FALSE)
)

for (rows in split(seq_len(nrow(cases)), cases[c("family", "kind")], drop = TRUE)) {
  family <- families[[cases$family[rows[1]]]]
  kind_name <- cases$kind[rows[1]]
  kind <- kinds[[kind_name]]
  arguments <- unname(as.list(cases[rows, c(kind[[2]], family[-1]), drop = FALSE]))
  cases[rows, kind_name] <- suppressWarnings(do.call(paste0(kind[[1]], family[1]), c(arguments, kind[-(1:2)])))
}
write.csv(cases, files[2], row.names = FALSE)
