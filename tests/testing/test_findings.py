"""The findings in docs/peers.md. Each expected value is confirmed in mpmath.

A peer's error is asserted only for the release in which it was observed.
"""

import re
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import mpmath as mp
import pytest
from scipy import stats

from verify import testing

ROOT = Path(__file__).parents[2]
ROWS = {
    call: (actual, expected)
    for call, actual, expected in re.findall(
        r"^\|[^|]*\| `([^`]+\))` \| (\S+) \| (\S+) \|$", (ROOT / "docs" / "peers.md").read_text(), re.M
    )
}
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript, from Debian's r-base-core")


def compute_beta_cdf(x, a, b):
    return mp.betainc(a, b, 0, x, regularized=True)


def compute_student_sf(x, df):
    tail = compute_beta_cdf(df / (df + mp.mpf(x) ** 2), mp.mpf(df) / 2, 0.5) / 2
    return tail if x > 0 else 1 - tail


def compute_gamma_cdf(x, shape):
    return mp.exp(shape * mp.log(x) - x - mp.loggamma(shape + 1)) * mp.hyp1f1(1, shape + 1, x, maxterms=10**6)


def compute_gamma_sf(x, shape):
    return mp.gammainc(shape, x, regularized=True)


def compute_wald_sf(x):
    return mp.ncdf((1 - x) / mp.sqrt(x)) - mp.exp(2) * mp.ncdf(-(1 + x) / mp.sqrt(x))


def compute_noncentral_sf(x):
    """P((Z + 1) / |Y| > x), for independent standard normals and x > 0."""
    with mp.workdps(20):
        return 2 * mp.quad(lambda u: mp.npdf(u / x) * mp.ncdf(1 - u), [0, 4, 14]) / x


def invert_tail(tail, probability, start):
    """Solve in logarithms, from a `start` with a few correct digits."""
    return start * mp.findroot(lambda ratio: mp.log(tail(start * ratio) / probability), (1, 1 - 1e-6))


def find_discrete_isf(sf, probability):
    return next(count for count in range(1000) if sf(count) <= probability)


# A call in the peer's language: (our model, kind, argument, the value in mpmath)
SCIPY_FINDINGS = {
    "t.cdf(7e-9, 1)": ("student_t(1)", "cdf", 7e-9, lambda x: 0.5 + mp.atan(x) / mp.pi),
    "t.cdf(-1e200, 0.02)": ("student_t(0.02)", "cdf", -1e200, lambda x: compute_student_sf(-x, 0.02)),
    "t.ppf(0.4999999999, 6)": (
        "student_t(6)",
        "ppf",
        0.4999999999,
        lambda w: -invert_tail(lambda x: compute_student_sf(x, 6), w, 2.6e-10),
    ),
    "gamma.cdf(20078580, 20100000)": (
        "gamma(20100000)",
        "cdf",
        20078580,
        lambda x: compute_gamma_cdf(x, 20100000),
    ),
    # The density decreases from 1 on, and has underflowed by 1e6.
    "gamma.pdf(inf, 2)": ("gamma(2)", "pdf", mp.inf, lambda _: 10**6 * mp.exp(-(10**6))),
    "gamma.logsf(800, 2)": ("gamma(2)", "logsf", 800, lambda x: mp.log(compute_gamma_sf(x, 2))),
    "laplace.logpdf(800)": ("laplace", "logpdf", 800, lambda x: -x - mp.log(2)),
    "beta.ppf(2.07e-128, 3.08, 4)": (
        "beta(3.08, 4)",
        "ppf",
        2.07e-128,
        lambda w: invert_tail(lambda x: compute_beta_cdf(x, 3.08, 4), w, 1.3e-42),
    ),
    "f.isf(1e-27, 26, 3)": (
        "f(26, 3)",
        "isf",
        1e-27,
        lambda w: invert_tail(lambda x: compute_beta_cdf(3 / (3 + 26 * x), 1.5, 13), w, 1.26e18),
    ),
    "fisk.sf(5139, 4.2)": ("loglogistic(4.2)", "sf", 5139, lambda x: 1 / (1 + x**4.2)),
    "fisk.pdf(3e-20, 10)": ("loglogistic(10)", "pdf", 3e-20, lambda x: 10 * x**9 / (1 + x**10) ** 2),
    "wald.isf(1e-174)": ("inverse_gaussian", "isf", 1e-174, lambda w: invert_tail(compute_wald_sf, w, 783)),
    "truncnorm.cdf(3e-25, 0, 4)": (
        "truncated(normal, 0, 4)",
        "cdf",
        3e-25,
        lambda x: mp.erf(x / mp.sqrt(2)) / mp.erf(4 / mp.sqrt(2)),
    ),
    "skewnorm.ppf(1e-204, 1)": (  # at shape 1, the cdf is the square of the normal's
        "skew_normal(1)",
        "ppf",
        1e-204,
        lambda w: invert_tail(lambda x: mp.ncdf(x) ** 2, w, -21.5),
    ),
    "nct.isf(1e-179, 1, 1)": (
        "noncentral_t(1, 1)",
        "isf",
        1e-179,
        lambda w: compute_noncentral_sf(10**100) * 10**100 / w,  # this far out, sf is proportional to 1 / x
    ),
    "poisson.logcdf(17, 1)": ("poisson(1)", "logcdf", 17, lambda x: mp.log(compute_gamma_sf(1, x + 1))),
    "poisson.isf(1e-20, 1)": (
        "poisson(1)",
        "isf",
        1e-20,
        lambda w: find_discrete_isf(lambda count: compute_gamma_cdf(1, count + 1), w),
    ),
    "binom.isf(1e-30, 200, 0.25)": (
        "binomial(200, 0.25)",
        "isf",
        1e-30,
        lambda w: find_discrete_isf(lambda count: compute_beta_cdf(0.25, count + 1, 200 - count), w),
    ),
}
R_FINDINGS = {
    "qt(1.38e-227, 1.5)": (
        "student_t(1.5)",
        "ppf",
        1.38e-227,
        lambda w: -invert_tail(lambda x: compute_student_sf(x, 1.5), w, 9.07e150),
    ),
    "qt(6.3e-24, 0.3, lower.tail = FALSE)": (
        "student_t(0.3)",
        "isf",
        6.3e-24,
        lambda w: invert_tail(lambda x: compute_student_sf(x, 0.3), w, 6.5e75),
    ),
    "qgamma(2.6e-14, 4.2, lower.tail = FALSE)": (
        "gamma(4.2)",
        "isf",
        2.6e-14,
        lambda w: invert_tail(lambda x: compute_gamma_sf(x, 4.2), w, 41.2),
    ),
    "qf(1e-140, 12, 7)": (
        "f(12, 7)",
        "ppf",
        1e-140,
        lambda w: invert_tail(lambda x: compute_beta_cdf(12 * x / (7 + 12 * x), 6, 3.5), w, 1.41e-24),
    ),
    "pbeta(0.689682, 2010, 9.75)": (
        "beta(2010, 9.75)",
        "cdf",
        0.689682,
        lambda x: compute_beta_cdf(x, 2010, 9.75),
    ),
    "pt(3e7, 1, 1, lower.tail = FALSE)": ("noncentral_t(1, 1)", "sf", 3e7, compute_noncentral_sf),
    "dcauchy(1e200, log = TRUE)": ("cauchy", "logpdf", 1e200, lambda x: -mp.log(mp.pi * (1 + x**2))),
    "dweibull(1e-60, 10, log = TRUE)": ("weibull(10)", "logpdf", 1e-60, lambda x: mp.log(10 * x**9) - x**10),
    "punif(1e-20, lower.tail = FALSE, log.p = TRUE)": ("uniform", "logsf", 1e-20, lambda x: mp.log1p(-x)),
}
FINDINGS = SCIPY_FINDINGS | R_FINDINGS


def check_value(call, value):
    model, kind, argument, _ = FINDINGS[call]
    return testing.measure(lambda _: value, model, kind=kind, inputs=[[argument]]).passed


def is_printed_as(value, text):
    digit_count = len(re.sub(r"e.*|\D", "", text).lstrip("0"))
    return str(float(f"{value:.{digit_count or 1}g}")) == str(float(text))


def test_the_page_lists_these_findings():
    assert ROWS.keys() == FINDINGS.keys()


@pytest.mark.parametrize("call", FINDINGS)
def test_mpmath_confirms_the_reference(call):
    *_, argument, compute_expected = FINDINGS[call]
    with mp.workdps(50):
        expected = float(compute_expected(mp.mpf(argument)))
    assert check_value(call, expected)
    assert is_printed_as(expected, ROWS[call][1]), expected


@pytest.mark.skipif(version("scipy") != "1.18.1", reason="the findings are for SciPy 1.18.1")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("call", SCIPY_FINDINGS)
def test_scipy_gives_the_listed_value(call):
    actual = float(eval(f"stats.{call}", {"stats": stats, "inf": float("inf")}))
    assert not check_value(call, actual)
    assert is_printed_as(actual + 0.0, ROWS[call][0]), actual


@needs_r
def test_r_gives_the_listed_values():
    program = f'cat(format(getRversion()), sprintf("%.17g", c({", ".join(R_FINDINGS)})))'
    release, *values = subprocess.check_output(["Rscript", "-e", program], text=True, timeout=60).split()
    if release != "4.2.2":
        pytest.skip("the findings are for R 4.2.2")
    for call, actual in zip(R_FINDINGS, map(float, values), strict=True):
        assert not check_value(call, actual), call
        assert is_printed_as(actual + 0.0, ROWS[call][0]), (call, actual)


@needs_r
def test_the_r_example(run, tmp_path):
    paths = [tmp_path / "cases.csv", tmp_path / "results.csv"]
    run("vectors", "gamma(shape)", "--kind", "logsf", "--out", paths[0])
    subprocess.run(["Rscript", ROOT / "examples" / "distributions.R", *paths], check=True, timeout=60)
    assert run("compare", paths[1], "--rtol", 1e-7).stdout == "Compared 30 rows: 30 passed, 0 failed.\n"
