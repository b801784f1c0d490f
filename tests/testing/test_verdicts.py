import numpy as np
import pytest
from scipy import special, stats

from verify import testing
from verify.testing.problems import build_problem

NORMAL = "location(normal)"
Z = stats.norm.isf(0.025)


def write_results(directory, rows, digits=17):
    path = directory / "results.csv"
    np.savetxt(path, rows, fmt=f"%.{digits}g", delimiter=",", header="a1,a2,lower,upper", comments="")
    return path


@pytest.mark.parametrize(("a1", "a2"), [(9192631770, 0.01), (299792458, 0.001), (1e13, 1)])
@pytest.mark.parametrize(
    ("lower", "upper", "expected"),
    [(-Z, Z, True), (Z, -Z, False), (0, 0, False), (-1, 1, False), (-2 * Z, 2 * Z, False), (0, 2 * Z, False)],
)
def test_a_narrow_interval_is_measured_against_its_width(tmp_path, a1, a2, lower, upper, expected):
    ends = a1 + lower * a2, a1 + upper * a2
    assert testing.measure(lambda *_: ends, NORMAL, inputs=[(a1, a2, 0.05)]).passed == expected
    for row_count in (1, 201):
        path = write_results(tmp_path, [(a1, a2, *ends)] * row_count, digits=15)
        assert len(testing.compare(path, NORMAL, alpha=0.05).failures) == (0 if expected else row_count)


@pytest.mark.parametrize(
    ("ends", "tolerance", "message"),
    [
        ((1e6 + 0.01, 1e6 - 0.01), {"atol": 1}, "greater than upper"),
        ((1e6 + 0.01, 1e6 - 0.01), {"rtol": 1e-6}, "greater than upper"),
        ((1e6, 1e6), {"rtol": 1e-6}, "zero width"),
    ],
)
def test_a_loose_tolerance_does_not_accept_a_degenerate_interval(tmp_path, ends, tolerance, message):
    (case,) = testing.cases(NORMAL, inputs=[(1e6, 0.01, 0.05)], **tolerance)
    with pytest.raises(AssertionError, match=message):
        case.check(lambda *_: ends)
    report = testing.compare(
        write_results(tmp_path, [(1e6, 0.01, *ends)] * 201), NORMAL, alpha=0.05, **tolerance
    )
    assert len(report.failures) == 201 and message in report.text()


def test_zero_width_passes_where_rounding_or_atol_covers_the_width():
    testing.assert_matches(lambda a1, *_: (a1, a1), NORMAL, inputs=[(1e20, 1, 0.05)])
    testing.assert_matches(lambda *_: (0, 0), NORMAL, inputs=[(-1e12, 1, 0.05)], atol=1e-9)


def test_a_narrow_posterior_set_is_measured_against_its_width():
    options = {"kind": "posterior", "inputs": [(0.05,)]}
    for scale, expected in ((Z, True), (-Z, False), (0, False), (1, False)):
        ends = 1e10 - 0.01 * scale, 1e10 + 0.01 * scale
        assert testing.measure(lambda _, ends=ends: ends, "normal(1e10, 0.01)", **options).passed == expected


@pytest.mark.parametrize(("relative_error", "failure_count"), [(0, 0), (1e-9, 210)])
def test_a_long_cauchy_file_has_the_expected_failures(tmp_path, relative_error, failure_count):
    t = np.geomspace(1e-9, 1e-6, 210)
    upper = (t + 1 / np.tan(0.05 * (np.pi / 2 + np.arctan(t)))) * (1 + relative_error)
    path = write_results(tmp_path, np.c_[t, np.ones(210), np.zeros(210), upper])
    assert len(testing.compare(path, "student(1)", alpha=0.05).failures) == failure_count


def test_screening_bounds_hold_when_scipy_is_wrong(monkeypatch):
    inputs = np.c_[np.linspace(-3, 9, 20), np.ones(20), np.full(20, 0.05)]
    p, q = stats.t.cdf(-inputs[:, 0], 5.25), stats.t.sf(-inputs[:, 0], 5.25)
    expected = inputs[:, 0] + stats.t.isf(np.minimum(0.05 * q, (p + 0.05 * q) / 2), 5.25)
    student_cdf = special.stdtr
    monkeypatch.setattr(special, "stdtr", lambda df, x: student_cdf(df, x) * (1 + 1e-8))
    estimates, error_bounds = build_problem("student(5.25)").enclose_references(inputs)
    assert estimates[:, 1] == pytest.approx(expected, rel=1e-13)
    assert error_bounds.max() < 1e-13
