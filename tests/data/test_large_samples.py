"""Large samples of doubles are reduced with error bounds. The same values as fractions are the reference."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from flint import arb, fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from verify import data
from verify.data import moments
from verify.data.enclosures import enclose_moments, enclose_whitened_gram
from verify.mathematics.precision import arb_precision

NOISE = np.random.default_rng(1).normal(size=(1200, 4))
X, Y = NOISE.T[:2]
to_fractions = np.vectorize(lambda value: Fraction(repr(float(value))), otypes=[object])


def to_rational(value):
    return fmpq(*value.as_integer_ratio())


def assert_accurate(result, expected):
    size = max(map(abs, expected))
    for actual, text, reference in zip(result, result.texts(), expected, strict=True):
        assert abs(actual - reference) <= 1e-12 * size
        if reference:
            unit = 10.0 ** (np.floor(np.log10(abs(float(text)))) + 1 - result.digits)
            assert abs(reference - Fraction(text)) <= unit
    assert result.certified


@settings(max_examples=12)
@given(st.sampled_from([0, 1, -1e4, 1e9]), st.sampled_from([1e-30, 1, 1e30]), st.integers(1, 70))
def test_the_enclosures_contain_every_rounding_of_the_data(shift, scale, repeats):
    """The worst case moves each value by half a unit in the last place, in one direction or outwards."""
    values = (X[:600] + shift) * scale
    with arb_precision(128):
        mean, squares = enclose_moments(np.tile(values, repeats))
        for signs in (np.ones(600), np.sign(values - values.mean())):
            steps = signs * np.abs(np.spacing(values)) / 2
            moved = [
                to_rational(value) + to_rational(step) for value, step in zip(values, steps, strict=True)
            ]
            expected = sum(moved) / 600
            assert mean.contains(arb(expected))
            assert squares.contains(arb(repeats * sum((value - expected) ** 2 for value in moved)))


@pytest.mark.parametrize("shift", [0, 1e3, 1e6])
def test_the_gram_enclosure_contains_that_of_the_decimals(shift):
    matrix = (NOISE + shift) * [1, 1e-9, 1e9, 1]
    with arb_precision(128):
        gram, basis = enclose_whitened_gram(matrix[:, :-1], matrix[:, -1])
        exact = fmpq_mat([list(map(to_rational, row)) for row in to_fractions(matrix)])
        exact *= fmpq_mat(4, 4, [entry.mid().fmpq() for entry in basis.entries()])
        expected = (exact.transpose() * exact).entries()
        assert all(ball.contains(arb(entry)) for ball, entry in zip(gram.entries(), expected, strict=True))


@pytest.mark.parametrize(
    ("model", "sample", "bounds"),
    [
        (data.normal_mean, X, {"at_least": 0}),
        (data.normal_mean, X - 0.3, {"at_least": 0}),
        (data.normal_mean, X + 50, {"at_most": 0}),
        (data.normal_mean, X + 1e9, {"at_least": 1e9}),
        (data.normal_mean, X, {"at_least": -0.05, "at_most": 0.01, "spending": "hpd"}),
        (data.normal_variance, X + 10, {"at_least": 1}),
        (data.location, X, {"at_most": 0}),
        (data.variance_ratio, NOISE.T + np.arange(4)[:, None], {}),
        (lambda x, **k: data.location_combination(x, [1, -2], **k), NOISE.T[:2], {"at_least": 0}),
        (lambda x, **k: data.common_scale_combination(x, [1, -1], **k), NOISE.T[:2], {"at_least": 0}),
    ],
)
def test_doubles_suffice_for_well_conditioned_data(monkeypatch, model, sample, bounds):
    expected = model(to_fractions(sample), alpha=0.05, digits=20, **bounds)
    assert model(sample, alpha=0.05, digits=20, **bounds).texts() == expected.texts()
    monkeypatch.delattr(moments, "parse_exact_values")
    assert_accurate(model(sample, alpha=0.05, **bounds), expected)


@pytest.mark.parametrize(
    ("model", "sample"),
    [
        (data.normal_variance, X + 1e9),
        (data.normal_mean, np.append(X, [1e17, -1e17])),
        (data.normal_mean, 1 + np.round(X) * 2.0**-52),
        (data.normal_mean, X * 1e200),
        (data.normal_mean, X * 1e-200),
        (data.normal_mean, X.astype(np.float32)),
    ],
)
def test_ill_conditioned_samples(model, sample):
    options = {"alpha": 0.05, "at_least": 1e-250}
    assert_accurate(model(sample, **options), model(to_fractions(sample), digits=20, **options))


@pytest.mark.parametrize("separation", [1, 1e-2, 1e-5, 1e-9, 1e-14])
def test_a_contrast_of_nearly_collinear_columns(separation):
    design = np.column_stack([np.ones(1200), X, X + separation * Y])
    response = design @ [3, 1, 2] + NOISE[:, 2]
    options = {"coefficients": [0, 1, -1], "at_least": -1e30, "alpha": 0.05}
    expected = data.contrast(to_fractions(design), to_fractions(response), digits=20, **options)
    assert_accurate(data.contrast(design, response, **options), expected)
    assert data.contrast(design, response, digits=20, **options).texts() == expected.texts()


def test_containers_give_the_same_result():
    samples = X, X.tolist(), list(X), pd.Series(X), np.ma.array(X)
    assert len({data.normal_mean(sample, at_least=0, alpha=0.05).texts() for sample in samples}) == 1


@pytest.mark.parametrize(
    ("model", "arguments", "cause"),
    [
        (data.normal_mean, (np.append(X, np.nan),), "Observation 1201: the value is missing"),
        (data.normal_mean, ([*X, np.inf],), "Observation 1201: .* finite"),
        (data.normal_mean, (np.ma.masked_equal(X, X[7]),), "Observation 8: the value is missing"),
        (data.normal_mean, (np.full(1200, 0.1),), "all equal"),
        (data.normal_mean, (NOISE,), "flat list"),
        (data.location_combination, ([X, np.append(Y, np.nan)], [1, 0]), "1201 of sample 2"),
        (data.contrast, (np.column_stack([X, X]), Y, [1, 0]), "singular: column 2"),
        (data.contrast, (NOISE, X, [1, 0, 0, 0]), "fits the response exactly"),
        (data.contrast, (NOISE, X[1:], [1, 0, 0, 0]), "1199 rows"),
        (data.contrast, (np.where(NOISE == NOISE[4, 1], np.nan, NOISE), X, [1] * 4), "Row 5, column 2"),
    ],
)
def test_bad_data(model, arguments, cause):
    with pytest.raises(verify.InputError, match=cause):
        model(*arguments, at_least=0, alpha=0.05)
