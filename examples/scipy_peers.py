"""SciPy's truncated normals and a few of its distribution functions, suite by suite."""

import warnings

import scipy
from scipy import stats

from verify import testing


def compute_truncnorm_limit(a1, a2, alpha):
    """The upper limit for a nonnegative normal mean, from `scipy.stats.truncnorm`."""
    return 0, stats.truncnorm.isf(alpha, -a1 / a2, float("inf"), loc=a1, scale=a2)


def compute_iccdf_limit(a1, a2, alpha):
    """The same limit from `scipy.stats.truncate`."""
    return 0, a1 + a2 * stats.truncate(stats.Normal(), lb=-a1 / a2).iccdf(alpha)


def compute_icdf_limit(a1, a2, alpha):
    """The same again, through the lower tail."""
    return 0, a1 + a2 * stats.truncate(stats.Normal(), lb=-a1 / a2).icdf(1 - alpha)


def compute_noncentral_t_cdf(x, n, eta):
    """The cdf of a normal quantile's pivot, which is a scaled noncentral Student variable."""
    return scipy.special.nctdtr(n - 1, eta * n**0.5, x * n**0.5)


PEERS = {
    "truncnorm": (compute_truncnorm_limit, "location(normal)", {"spending": "upper-limit"}),
    "truncate.iccdf": (compute_iccdf_limit, "location(normal)", {"spending": "upper-limit"}),
    "truncate.icdf": (compute_icdf_limit, "location(normal)", {"spending": "upper-limit"}),
    "stdtrit": (lambda w, df: scipy.special.stdtrit(df, w), "student_t(df)", {"kind": "quantile"}),
    "gammainc": (lambda x, k: scipy.special.gammainc(k, x), "gamma(shape)", {"kind": "cdf"}),
    "nctdtr": (compute_noncentral_t_cdf, "normal_quantile(n, eta)", {"kind": "cdf"}),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("SciPy", scipy.__version__)
    for name, (function, family, options) in PEERS.items():
        for suite in testing.suites_of(family, kind=options.get("kind")):
            report = testing.measure(function, family, suite=suite, count=30, **options)
            print(f"\n== {name}, {suite}\n{report.text(worst=1)}")
