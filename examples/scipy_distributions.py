"""Every distribution that SciPy shares with us: python scipy_distributions.py [NAME]..."""

import sys
import warnings

import scipy
from scipy import stats

from verify import testing

PEERS = {
    "norm": "normal(loc=loc, scale=scale)",
    "cauchy": "cauchy",
    "expon": "exponential",
    "gumbel_r": "gumbel",
    "laplace": "laplace",
    "logistic": "logistic",
    "uniform": "uniform",
    "wald": "inverse_gaussian",
    "t": "student_t(df)",
    "gamma": "gamma(shape)",
    "chi2": "chi_squared(df)",
    "invgamma": "inverse_gamma(shape)",
    "weibull_min": "weibull(shape)",
    "pareto": "pareto(shape)",
    "fisk": "loglogistic(shape)",
    "lognorm": "lognormal(0, sdlog)",
    "invgauss": "inverse_gaussian(mean)",
    "truncnorm": "truncated(normal, low, high)",
    "poisson": "poisson(mean)",
    "bernoulli": "binomial(1, p)",
    "binom": "binomial(n, p)",
    "beta": "beta(a, b)",
    "f": "f(df1, df2)",
    "skewnorm": "skew_normal(shape)",
    "nct": "noncentral_t(df, noncentrality)",
}
CASES_PER_SUITE = {"skewnorm": 30, "nct": 5}  # their references are slow, so their suites are sampled

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("SciPy", scipy.__version__)
    for name in sys.argv[1:] or PEERS:
        count = CASES_PER_SUITE.get(name)
        report = testing.check_distribution(
            getattr(stats, name), PEERS[name], count=count, vectorized=True, timeout=100
        )
        print(f"\n== {name}\n{report.text(worst=8)}")
