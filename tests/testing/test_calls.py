import math
import multiprocessing
import os

import numpy as np
import pytest
from scipy import special

from verify import InputError, testing

NORMAL_CDF = {"family": "normal", "kind": "cdf"}
THREE_POINTS = {**NORMAL_CDF, "inputs": [[-1], [0], [1]]}


def get_messages(report):
    return [outcome.error_message for outcome in report.outcomes]


def test_a_vectorised_function_gets_one_array_of_its_dtype():
    calls = []

    def compute_cdf(x):
        calls.append((x.dtype, x.shape))
        return special.ndtr(x)

    testing.assert_matches(compute_cdf, **NORMAL_CDF, vectorized=True, dtype="float32")
    assert calls == [(np.float32, (30,))]


def test_a_vectorised_interval_is_a_pair_of_arrays(make_implementation):
    def compute_endpoints(a1, a2, alpha):
        return np.vectorize(make_implementation("location(normal)"))(a1, a2, alpha)

    testing.assert_matches(compute_endpoints, "location(normal)", count=4, vectorized=True)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: special.ndtr(x)[:1], r"shape \(1,\), but the expected shape is \(3,\)"),
        (lambda x: special.ndtr(x)[:, None], r"shape \(1, 1\)"),
        (lambda x: special.ndtr(x[0]), r"shape \(\)"),
        (lambda x: special.ndtr(x) + 0j, "not made of real numbers"),
        (lambda x: special.ndtr(x) if x < 5 else 1, "raised ValueError: 'The truth value"),
    ],
)
def test_a_function_that_mishandles_arrays_fails_with_the_cause(function, message):
    with pytest.raises(AssertionError, match=f"(?s)0 passed, 3 failed.*{message}"):
        testing.assert_matches(function, **THREE_POINTS, vectorized=True)


def test_an_exception_in_a_batch_fails_only_its_case():
    def compute_cdf(x):
        return special.ndtr(x) if x.all() else 1 / 0

    report = testing.measure(compute_cdf, **THREE_POINTS, vectorized=True)
    assert [outcome.passed for outcome in report.outcomes] == [True, False, True]


@pytest.mark.parametrize(
    ("fault", "timeout", "message"),
    [
        (lambda: sum(range(10**15)), 0.5, "did not return within the timeout of 0.5 s"),  # holds the GIL
        (lambda: os._exit(3), 30, "terminated its process with exit code 3"),
    ],
)
def test_a_hang_or_a_crash_fails_only_its_case(fault, timeout, message):
    children = multiprocessing.active_children()
    report = testing.measure(lambda x: special.ndtr(x) if x else fault(), **THREE_POINTS, timeout=timeout)
    assert get_messages(report) == ["", message, ""] and len(report.failures) == 1
    assert f"timeout={timeout}" in report.text()
    assert set(multiprocessing.active_children()) <= set(children)


def test_a_function_that_always_hangs_is_abandoned():
    messages = get_messages(testing.measure(lambda x: sum(range(10**15)), **NORMAL_CDF, timeout=0.001))
    assert sum("was not called" in message for message in messages) == 20


@pytest.mark.parametrize(("error", "expected"), [(ValueError, True), (KeyError, False)])
def test_nan_may_be_rejected_with_a_value_error(error, expected):
    def compute_cdf(x):
        raise error

    assert testing.measure(compute_cdf, **NORMAL_CDF, inputs=[[math.nan]]).passed == expected
    assert not testing.measure(compute_cdf, **NORMAL_CDF, inputs=[[math.inf]])


def test_float32_has_its_own_inputs_and_tolerance():
    options = {**NORMAL_CDF, "suite": "all", "dtype": np.float32}
    report = testing.measure(special.ndtr, **options)
    assert report and len(report.outcomes) > 200
    finite = [outcome.inputs[0] for outcome in report.outcomes if math.isfinite(outcome.inputs[0])]
    assert all(x == float(np.float32(x)) for x in finite)
    assert "of 7" in testing.measure(lambda x: special.ndtr(x) * 1.001, **options).text()


def test_float32_underflow_is_not_diagnosed_as_cancellation():
    options = {"suite": "tails", "family": "normal"}
    assert list(testing.measure(lambda x: special.ndtr(np.float32(x)), kind="cdf", **options).mistakes) == [
        "single-precision"
    ]
    inputs = [[-15], [-20], [-30]]
    report = testing.measure(
        lambda x: np.log(special.ndtr(x)), "normal", kind="logcdf", inputs=inputs, dtype="float32"
    )
    assert report.mistakes == {"underflow": 3}
    report = testing.measure(lambda x: 1 - special.ndtr(x), kind="sf", dtype="float32", **options)
    assert list(report.mistakes) == ["cancellation"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtype": "float16"}, "dtype must be"),
        ({"timeout": 0}, "timeout must be"),
        ({"timeout": "1"}, "timeout must be"),
        ({"update_baseline": True}, "requires its path"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        testing.measure(special.ndtr, **NORMAL_CDF, **options)
