"""The routes in Arb and the Gumbel shortcut, against closed forms and the general nested integral."""

import numpy as np

from verify import data


def test_a_ratio_agrees_with_students_law():
    expected, actual = (
        data.common_scale_combination(
            [5], [-2], noise, scale_estimate=0.8, df=4, at_least=-14, alpha=0.05, digits=25
        )
        for noise in ("normal", "density(exp(-x^2/2))")
    )
    assert actual.texts() == expected.texts() and not actual.certified


def test_a_gumbel_sample_agrees_with_the_general_route(monkeypatch):
    monkeypatch.setattr("verify.models.derived.gumbel_sample._MIN_INTERPOLATED_VALUES", 2)
    sample = np.random.default_rng(1).gumbel(3, 2, 30)
    options = {"eta": -0.4, "at_least": 1.8, "alpha": 0.05}
    expected = data.location_scale(sample, "density(exp(-x - exp(-x)))", **options)
    for digits in (8, 14):
        actual = data.location_scale(sample, "gumbel", digits=digits, **options)
        np.testing.assert_allclose([float(end) for end in actual], list(expected), rtol=1e-8)
