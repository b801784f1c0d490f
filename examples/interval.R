# The equal-tails interval for a nonnegative normal mean, checked through a CSV file:
#
#   verify vectors "location(normal)" --suite ordinary --out cases.csv
#   Rscript interval.R cases.csv results.csv
#   verify compare results.csv

files <- commandArgs(trailingOnly = TRUE)
cases <- read.csv(files[1])

# The posterior mass above the upper end, in logarithms so that it cannot underflow.
t <- cases$a1 / cases$a2
one_sided <- log(cases$alpha) + pnorm(t, log.p = TRUE)
two_sided <- log(cases$alpha * pnorm(t) + pnorm(-t)) - log(2)
from_zero <- t <= qnorm(cases$alpha / (1 + cases$alpha), lower.tail = FALSE)
z <- qnorm(ifelse(from_zero, one_sided, two_sided), lower.tail = FALSE, log.p = TRUE)

cases$lower <- ifelse(from_zero, 0, cases$a1 - cases$a2 * z)
cases$upper <- cases$a1 + cases$a2 * z
write.csv(cases, files[2])
