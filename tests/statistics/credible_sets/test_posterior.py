import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import ctx
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import verify
from verify import InputError, UndecidedError, posterior

BIMODAL_MIXTURE = "mixture([normal(-4, 1), normal(4, 1)])"


@pytest.fixture(autouse=True)
def set_mpmath_precision():
    with mpmath.workdps(60):
        yield


def get_endpoints(result):
    return [endpoint for interval in result.intervals for endpoint in interval]


def agrees_to_digits(actual, expected, digits=30):
    expected = [mpmath.mpf(value) for value in expected]
    return all(
        abs(a - b) <= abs(b) * mpmath.mpf(10) ** (1 - digits) for a, b in zip(actual, expected, strict=True)
    )


def normal_isf(mass):
    return mpmath.findroot(lambda z: mpmath.log(mpmath.ncdf(-z) / mass), mpmath.sqrt(-2 * mpmath.log(mass)))


# The figures come from separate mpmath code.
@pytest.mark.parametrize(
    ("dist", "options", "expected"),
    [
        ("gamma(4.5)", {}, "1.21563070738017480527451462774517 7.65678075873479025956226170428037"),
        (
            "gamma(4.5)",
            {"method": "equal-tail"},
            "1.66255642153340741203607072622076 8.45948880231022491398062591797835",
        ),
        (
            "gamma(4.5)",
            {"method": "centered", "center": 4},
            "0.633479397320669356725415903977248 7.36652060267933064327458409602275",
        ),
        ("normal", {"lower": 12}, "12 12.1891062807365842649472341369901"),
        (
            "poisson_signal(150)",
            {"alpha": "0.32"},
            "138.141417674343925061616150386675 162.518564404769209528234441931692",
        ),
        (
            BIMODAL_MIXTURE,
            {"alpha": "0.05"},
            "-5.95996395710862595583548769223532 -2.04003600121011135039171786717475 "
            "2.04003600121011135039171786717475 5.95996395710862595583548769223532",
        ),
    ],
)
def test_reference_sets(dist, options, expected):
    result = posterior(dist, **{"alpha": "0.1", **options}, digits=30)
    assert agrees_to_digits(get_endpoints(result), expected.split()) and result.certified and result.unique


@pytest.mark.parametrize(
    ("dist", "options", "expected"),
    [
        ("beta(1, 2)", {"alpha": "0.04"}, ["0", "0.8"]),
        ("beta(2, 1)", {"alpha": "0.04"}, ["0.2", "1"]),
        ("beta(2, 2)", {"alpha": "5/27", "lower": "0.25"}, ["0.25", "0.75"]),
        ("beta(1, 2)", {"alpha": "0.04", "method": "centered", "center": "0.4"}, ["0", "0.8"]),
        ("beta(1, 2)", {"alpha": "0.04", "method": "centered", "center": "-3"}, ["0", "0.8"]),
        ("uniform", {"alpha": "0.1", "method": "centered", "center": "0.45"}, ["0", "0.9"]),
        ("uniform", {"alpha": "0.1", "method": "centered", "center": "0.7"}, ["0.1", "1"]),
        ("cauchy", {"alpha": "0.75", "method": "centered", "center": "0.5"}, ["0", "1"]),
        ("cauchy", {"alpha": "2/3", "method": "equal-tail", "lower": -1}, ["0", "1"]),
        ("beta(2, 1)", {"level": 1}, ["0.5", "1"]),
    ],
)
def test_endpoints_on_a_bound_or_exactly_zero(dist, options, expected):
    assert agrees_to_digits(get_endpoints(posterior(dist, **options, digits=30)), expected)


@pytest.mark.parametrize("alpha", ["0.1", "0.999", "1e-40"])
def test_u_shape(alpha):
    crossing = mpmath.sin(mpmath.pi * (1 - mpmath.mpf(alpha)) / 4) ** 2
    result = posterior("beta(0.5, 0.5)", alpha=alpha, digits=50)
    assert agrees_to_digits(
        [*get_endpoints(result), result.volume], [0, crossing, 1 - crossing, 1, 2 * crossing], 50
    )


def test_endpoints_very_near_the_support_bounds():
    result = posterior("beta(0.001, 0.001)", alpha="0.1", digits=20)
    shape = mpmath.mpf("0.001")
    inner = result.intervals[0][1]
    assert agrees_to_digits(
        [mpmath.betainc(shape, shape, 0, inner, regularized=True), result.volume], ["0.45", 2 * inner], 20
    )
    ((lower, upper),) = posterior("gamma(1.001)", alpha="0.1", digits=20).intervals
    assert agrees_to_digits([lower], [upper * mpmath.exp(-1000 * upper)], 16)


@pytest.mark.parametrize("dist", ["uniform", "beta(1, 1)", "mixture([beta(1, 2), beta(2, 1)])"])
def test_a_flat_density_has_no_unique_set(dist):
    result = posterior(dist, alpha="0.1", lower="0.2", upper="0.7", digits=30)
    assert not result.unique and "not unique" in repr(result)
    assert agrees_to_digits([*get_endpoints(result), result.level], ["0.225", "0.675", 2])


@pytest.mark.parametrize("sd", ["1e-4", "1e-12", "1e-30"])
def test_a_narrow_mode_is_found(sd):
    result = posterior(
        f"mixture([normal, normal(9, {sd})], weights=[0.9999, 0.0001])", alpha="0.1", digits=45
    )
    (a, b), (c, d) = result.intervals
    spike_weight = mpmath.mpf("0.0001")
    sd = mpmath.mpf(sd)
    cdf = lambda x: (1 - spike_weight) * mpmath.ncdf(x) + spike_weight * mpmath.ncdf(x, 9, sd)  # noqa: E731
    assert agrees_to_digits([cdf(b) - cdf(a) + cdf(d) - cdf(c)], ["0.9"], 15)
    assert agrees_to_digits(
        [spike_weight * mpmath.npdf(d, 9, sd), (1 - spike_weight) * mpmath.npdf(a)], [result.level] * 2, 11
    )


def test_modes_far_apart():
    z = normal_isf(mpmath.mpf("0.05"))
    result = posterior("mixture([normal(-1e6, 1), normal(1e6, 1)])", alpha="0.1", digits=30)
    assert agrees_to_digits(get_endpoints(result), [-1e6 - z, -1e6 + z, 1e6 - z, 1e6 + z])


def test_a_quantile_between_distant_modes():
    dist = "mixture([normal(-40, 1), normal(40, 1)], weights=[0.05, 0.95])"
    lower = posterior(dist, alpha="0.1", method="equal-tail", digits=30).intervals[0][0]
    assert agrees_to_digits([mpmath.ncdf(-lower - 40)], [19 * mpmath.ncdf(lower - 40)], 27)


def test_a_set_may_end_at_a_jump():
    result = posterior("mixture([uniform, normal(50, 1)])", alpha="0.1", digits=30)
    z = normal_isf(mpmath.mpf("0.1"))
    assert agrees_to_digits(get_endpoints(result), [0, 1, 50 - z, 50 + z])


@pytest.mark.parametrize("depth", [40, 10_000])
def test_iso_11929_far_below_the_bound(depth):
    result = posterior(f"normal(-{depth}, 1)", lower=0, alpha="0.05", method="equal-tail", digits=30)
    retained_mass = mpmath.ncdf(-depth)
    assert agrees_to_digits(
        get_endpoints(result),
        [normal_isf(retained_mass * mpmath.mpf(fraction)) - depth for fraction in ("0.975", "0.025")],
    )


def test_published_limits():
    # Kraft, Burrows and Nousek (1991), tables 1-3; and an ISO 11929 example as UncertRadio computes it.
    assert get_endpoints(posterior("poisson_signal(1, 0.5)", alpha=0.05)) == pytest.approx(
        [0, 4.36], abs=0.011
    )
    assert get_endpoints(posterior("poisson_signal(6, 2)", alpha=0.1)) == pytest.approx(
        [0.81, 8.99], abs=0.011
    )
    result = posterior("normal(1.41421, 1)", lower=0, alpha=0.05, method="equal-tail")
    assert get_endpoints(result) == pytest.approx([0.142196, 3.40899], abs=1e-4)


@pytest.mark.parametrize("background", [0, 4, 100_000])
def test_no_counts_give_an_exponential_limit(background):
    result = posterior(f"poisson_signal(0, {background})", alpha="0.1", digits=30)
    assert agrees_to_digits(get_endpoints(result), [0, mpmath.log(10)])


@pytest.mark.parametrize("background", [0, 99_000, 100_000])
def test_huge_counts(background):
    result = posterior(f"poisson_signal(100000, {background})", alpha=0.1)
    reference = stats.gamma(100_001, loc=-background)
    lower, upper = result.intervals[0]
    assert (reference.sf(lower) - reference.sf(upper)) / reference.sf(0) == pytest.approx(0.9, rel=1e-9)
    assert (
        lower == 0
        if background == 100_000
        else reference.logpdf(lower) == pytest.approx(reference.logpdf(upper))
    )


shapes = st.floats(0.3, 30).map(lambda value: round(value, 2))
distribution_cases = st.one_of(
    shapes.map(lambda a: (f"gamma({a})", stats.gamma(a))),
    shapes.map(lambda a: (f"weibull({a})", stats.weibull_min(a))),
    shapes.map(lambda a: (f"student_t({a + 1})", stats.t(a + 1))),
    shapes.map(lambda a: (f"inverse_gaussian(1, {a})", stats.invgauss(1 / a, scale=a))),
    st.tuples(shapes, shapes).map(lambda ab: (f"beta{ab}", stats.beta(*ab))),
    st.tuples(shapes, shapes).map(lambda ab: (f"f({ab[0] + 1}, {ab[1] + 1})", stats.f(ab[0] + 1, ab[1] + 1))),
    st.sampled_from([("gumbel", stats.gumbel_r), ("laplace", stats.laplace), ("logistic", stats.logistic)]),
)
alphas = st.integers(1, 99).map(lambda percent: percent / 100)


@given(
    distribution_cases,
    alphas,
    st.sampled_from([None, 0.2, 0.7]),
    st.sampled_from(["hpd", "equal-tail", "centered"]),
)
def test_every_set_has_its_mass_and_its_shape(case, alpha, lower_quantile, method):
    text, reference = case
    lower = None if lower_quantile is None else float(reference.ppf(lower_quantile))
    center = float(reference.median()) if method == "centered" else None
    result = posterior(text, alpha=alpha, method=method, lower=lower, center=center)
    retained_mass = 1 - (lower_quantile or 0)
    a, b = result.intervals[0]
    assert sum(
        reference.cdf(d) - reference.cdf(c) for c, d in result.intervals
    ) / retained_mass == pytest.approx(1 - alpha, rel=1e-5)
    if method == "equal-tail":
        assert reference.sf(b) / retained_mass == pytest.approx(alpha / 2, rel=1e-5)
    elif method == "centered":
        assert a in (0, lower) or b == 1 or a + b == pytest.approx(2 * center, abs=1e-12)
    elif result.unique:
        points = reference.ppf(1 - retained_mass * np.linspace(0.0013, 0.9987, 97))
        inside = np.any([(c <= points) & (points <= d) for c, d in result.intervals], axis=0)
        assert np.array_equal(inside, reference.pdf(points) / retained_mass >= result.level)


@given(
    st.lists(st.tuples(st.integers(-9, 9), st.sampled_from([0.05, 0.7, 1.3])), min_size=2, max_size=4), alphas
)
def test_mixtures_against_a_grid(components, alpha):
    result = posterior(
        f"mixture([{', '.join(f'normal{component}' for component in components)}])", alpha=alpha
    )
    grid, step = np.linspace(-16, 16, 64_001, retstep=True)
    densities = np.sort(np.mean([stats.norm.pdf(grid, *component) for component in components], axis=0))[::-1]
    assert result.volume == pytest.approx(
        step * np.searchsorted(np.cumsum(densities) * step, 1 - alpha), abs=0.005
    )


@given(distribution_cases, alphas)
def test_digits_agree_with_twice_as_many(case, alpha):
    low_precision, high_precision = (posterior(case[0], alpha=alpha, digits=digits) for digits in (25, 50))
    assert agrees_to_digits(
        [*get_endpoints(low_precision), low_precision.level, low_precision.volume],
        [*get_endpoints(high_precision), high_precision.level, high_precision.volume],
        26,
    )


def test_a_thousand_digits():
    ((a, b),) = posterior("gamma(3)", alpha="0.1", digits=1000).intervals
    with mpmath.workdps(1020):
        tail = lambda x: mpmath.exp(-x) * (1 + x + x * x / 2)  # noqa: E731
        assert agrees_to_digits([tail(a) - tail(b), 2 * mpmath.log(b / a)], ["0.9", b - a], 999)


def test_the_decision_rule():
    result = posterior("exponential", level="0.1", digits=30)
    length = mpmath.log(10)
    assert agrees_to_digits(
        [*get_endpoints(result), result.mass, result.risk], [0, length, "0.9", (1 + length) / 10]
    )


@pytest.mark.parametrize(("dist", "level"), [("gamma(4.5)", 5), ("exponential", 1), ("beta(2, 2)", 1.5)])
def test_a_level_at_or_over_the_peak_gives_an_empty_set(dist, level):
    result = posterior(dist, level=level)
    assert (result.intervals, result.mass, result.volume, result.risk) == ((), 0, 0, 1)


def test_a_level_on_a_plateau_is_a_tie():
    assert not posterior("uniform", level=1).unique and posterior("uniform", level=0.5).unique


@pytest.mark.parametrize(
    ("dist", "options", "expected", "unique"),
    [
        ("x*(1-x)^0, lower=0, upper=1", {"alpha": 0.04}, [0.2, 1], True),
        ("x^2, lower=-1, upper=1", {"alpha": 0.008}, [-1, -0.2, 0.2, 1], True),
        ("max(0, 1 - abs(x - 0.5))", {"alpha": 0.25}, [0, 1], True),
        ("min(1, 2 - abs(x)), lower=-2, upper=2", {"alpha": 0.5}, [-0.75, 0.75], False),
        ("min(1, 2 - abs(x)), lower=-2, upper=2", {"alpha": "1/3"}, [-1, 1], True),
        ("2 if x < 1 else 1, lower=0, upper=2", {"alpha": 0.1}, [0, 1.7], False),
        ("exp(-abs(x)) if abs(x) > 1 else 0", {"alpha": np.exp(-1)}, [-2, -1, 1, 2], True),
        ("1, lower=0, upper=3", {"alpha": 0.1, "method": "centered", "center": 1.35}, [0, 2.7], True),
    ],
)
def test_a_user_defined_density(dist, options, expected, unique):
    result = posterior(f"density({dist})", **options)
    assert get_endpoints(result) == pytest.approx(expected, rel=1e-13, abs=0)
    assert (result.unique, result.certified) == (unique, "method" in options)


def test_a_spike_in_a_user_defined_density():
    assert len(posterior("density(exp(-x^2/2) + 1000*exp(-1e8*(x - 7)^2))", alpha=0.1).intervals) == 2


def test_a_level_at_a_very_flat_peak_is_undecided():
    with pytest.raises(UndecidedError, match="nearly flat"):
        posterior("mixture([normal(-1, 1), normal(1, 1)])", alpha=0.999)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": None}, "either alpha"),
        ({"level": 1}, "not both"),
        ({"alpha": 1}, "between 0 and 1"),
        ({"alpha": None, "level": 0}, "positive"),
        ({"alpha": None, "level": 1, "method": "equal-tail"}, "give alpha"),
        ({"method": "hdp"}, "did you mean 'hpd'"),
        ({"method": "centered"}, "needs a center"),
        ({"center": 1}, "no other method"),
        ({"lower": 2, "upper": 2}, "below upper"),
        ({"upper": 0}, "no part of the support"),
        ({"lower": "nan"}, "finite number"),
        ({"lower": "inf"}, "finite number"),
        ({"digits": 0}, "digits"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        posterior("gamma(2)", **{"alpha": 0.1, **options})


def test_spellings_and_infinite_bounds():
    expected = posterior("normal", alpha=Fraction(1, 10), method="equal-tail")
    assert (
        posterior(verify.distribution("normal"), alpha=0.1, method="Equal_Tails", lower=-np.inf, upper="inf")
        == expected
    )


def test_threads_leave_global_state_unchanged_and_results_pickle():
    before = ctx.prec, mpmath.mp.prec, np.geterr()
    with ThreadPoolExecutor(3) as pool:
        result = list(
            pool.map(lambda digits: posterior(BIMODAL_MIXTURE, alpha=0.1, digits=digits), (20, 40, 20))
        )
    assert (ctx.prec, mpmath.mp.prec, np.geterr()) == before
    assert pickle.loads(pickle.dumps(result[0])) == result[2]
