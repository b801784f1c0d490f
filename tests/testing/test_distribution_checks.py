import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

from verify import InputError, testing

ALL_METHODS = ["pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf"]
QUICK = {"suite": "ordinary", "count": 3}


class Tensor(np.ndarray):
    """Stands in for PyTorch's."""


class TorchDistribution:
    __module__ = "torch.distributions.distribution"

    def icdf(self, value):
        raise NotImplementedError


class TorchNormal(TorchDistribution):
    """Like PyTorch's, it takes tensors only, and inherits a stub for a method that it lacks."""

    def __init__(self, loc, scale, validate_args=None):
        self.loc = loc
        self.scale = scale

    def standardize_value(self, value):
        if not isinstance(value, Tensor):
            raise ValueError("The value argument must be a Tensor")
        return (value - self.loc) / self.scale

    def log_prob(self, value):
        return -(self.standardize_value(value) ** 2) / 2 - np.log(self.scale * (2 * np.pi) ** 0.5)

    def cdf(self, value):
        return (1 + special.erf(self.standardize_value(value) / 2**0.5)) / 2


@pytest.mark.parametrize(
    ("distribution", "family"),
    [
        (stats.gamma, "gamma(shape)"),
        (stats.gamma, "gamma(shape, scale=scale)"),
        (lambda shape, rate: stats.gamma(shape, scale=1 / rate), "gamma(shape, rate)"),
        (stats.gamma(2.5), "gamma(2.5)"),
        (stats.gamma(2.5, scale=3), stats.gamma(2.5, scale=3)),
        (stats.Normal, "normal(mean, sd)"),
        (stats.binom, "binomial(n, p)"),
        (stats.Binomial, "binomial(n, p)"),
        (stats.truncnorm, "truncated(normal, low, high)"),
    ],
)
def test_scipys_forms(distribution, family):
    report = testing.check_distribution(distribution, family, **QUICK)
    assert report, report.text()
    assert list(report.methods) == ALL_METHODS and len(report.outcomes) == 24


@pytest.mark.parametrize("vectorized", [False, True])
def test_pytorchs_names(monkeypatch, vectorized):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(as_tensor=lambda array: array.view(Tensor)))
    options = {"dtype": "float32", "vectorized": vectorized}
    report = testing.check_distribution(TorchNormal, "normal(mean, sd)", **options, **QUICK)
    assert report and list(report.methods) == ["logpdf", "cdf"]
    assert "Not implemented, and not checked: icdf" in report.text()
    report = testing.check_distribution(TorchNormal, "normal(mean, sd)", **options, suite="tails")
    assert report.methods["logpdf"] and list(report.mistakes) == ["cancellation"]


def test_an_argument_may_have_the_name_of_a_parameter():
    distribution = SimpleNamespace(ppf=lambda p, n, probability: stats.binom.ppf(p, n, probability))
    assert testing.check_distribution(distribution, "binomial(n, p)", **QUICK)


def test_the_map_locates_a_fault_and_the_line_reproduces_it():
    def compute_isf(probability, shape):
        return np.power(probability, -1 / shape) * (1 + 1e-6 * (100 <= shape < 1000))

    distribution = SimpleNamespace(isf=compute_isf)
    report = testing.check_distribution(distribution, "pareto(shape)", suite="decades")
    assert {decade: row["isf"] for decade, row in report.digit_map["shape"].items() if row["isf"]} == {
        "100": 10
    }
    assert re.search(r"^ +10 +\.\n +100 +10\n +1000 +\.$", report.text(), re.M)
    lines = []
    exec(
        re.search("reproduce: (.*)", report.text())[1], {"distribution": distribution, "print": lines.append}
    )
    assert [failure.inputs for failure in lines[0].outcomes] == [report.get_worst_failures()[0].inputs]


@pytest.mark.parametrize(
    ("distribution", "options", "message"),
    [
        ("gamma", {}, "has none of the methods"),
        (stats.gamma.cdf, {}, "Cannot build a distribution"),
        (stats.gamma, {"kind": "cdf"}, "use methods"),
        (stats.gamma, {"methods": ["cfd"]}, "did you mean 'cdf'"),
        (stats.gamma, {"methods": []}, "nothing was checked"),
        (SimpleNamespace(cdf=special.ndtr), {"methods": ["sf"]}, "has no sf"),
    ],
)
def test_bad_input(distribution, options, message):
    with pytest.raises(InputError, match=message):
        testing.check_distribution(distribution, "gamma(shape)", **options)
