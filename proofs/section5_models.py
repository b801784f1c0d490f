"""Lemma 1 for each model of section 5, against quadrature of likelihood times right Haar prior.

The library starts from the sampling law of a pivot. Here the posterior is integrated from the raw
likelihood, with no pivot in it, and must give the library's interval the masses that (7) asks for.
`section5_identities` proves the same lemma for each model.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from math import prod
from typing import TypedDict, Unpack

from flint import arb, arb_mat
from mpmath import mpf
from verify.proofs.integration import (
    INFINITY,
    RealFunction,
    integrate_gaussian_power,
    integrate_line,
    integrate_range,
)

from verify import Interval, data
from verify import formulas as f
from verify.claims import Claim, Comparison, Section, evaluate

section = Section("Examples", "5")

METHOD = "Quadrature of likelihood times prior gives the interval mass 1 - alpha, and the mass (7) above it."
ALPHA = "0.1"
GUARD_DIGITS = 2
X = ("1.2", "0.4", "2.9", "1.7", "0.8")
Y = ("0.5", "-0.3", "0.9")
type Masses = Callable[[list[arb], int], list[mpf]]  # between consecutive values of tau, to some digits
type Case = tuple[Interval, str, Masses]  # the interval, the bound, and the posterior on the scale of `link`


class CommonOptions(TypedDict):
    alpha: str
    digits: int


def register_model(id: str, title: str, link: RealFunction = arb) -> Callable[[Callable[..., Case]], Claim]:
    """Return a decorator that adds a claim. `link` maps the model's parameter to tau, up to a shift."""

    def register_case(build_case: Callable[..., Case]) -> Claim:
        @section.computed(id, title, families=(), note=METHOD)
        def compare_masses(_: None, digits: int) -> Iterator[Comparison]:
            interval, bound, compute_masses = build_case(alpha=ALPHA, digits=digits + GUARD_DIGITS)
            endpoints = sorted(link(arb(endpoint)).mid() for endpoint in interval)
            knots = [-INFINITY, link(arb(bound)), *endpoints, INFINITY]
            excluded, below, inside, above = compute_masses(knots, digits)
            posterior_mass = below + inside + above
            point = {"lower": interval.lower, "upper": interval.upper}
            yield Comparison(inside / posterior_mass, "==", 1 - mpf(ALPHA), point)
            spent = evaluate(f.equal_tails, alpha=ALPHA, p=excluded / (excluded + posterior_mass))
            yield Comparison(above / posterior_mass, "==", spent, point)

        return compare_masses

    return register_case


def from_kernel(kernel: RealFunction) -> Masses:
    """Return the masses of likelihood times prior, with any nuisance parameter integrated out."""
    return lambda knots, digits: [
        integrate_range(kernel, start, stop, digits) for start, stop in pairwise(knots)
    ]


def from_tails(weight: RealFunction, upper_tail: Callable[[arb, arb], arb]) -> Masses:
    """Return the masses where tau is integrated first, in closed form, and then the nuisance parameter v.

    The integral of likelihood times prior above tau is `weight`(v) * `upper_tail`(tau, v).
    """

    def integrate_tail(tau: arb, digits: int) -> mpf:
        if not tau.is_finite():
            return integrate_line(weight, digits) if tau < 0 else mpf(0)
        return integrate_line(lambda v: weight(v) * upper_tail(tau, v).mid(), digits)

    def compute_masses(knots: list[arb], digits: int) -> list[mpf]:
        tails = [integrate_tail(tau, digits + GUARD_DIGITS) for tau in knots]
        return [first - second for first, second in pairwise(tails)]

    return compute_masses


def to_balls(values: Iterable[str | int]) -> list[arb]:
    return [arb(value) for value in values]


def sum_squares(values: Iterable[arb]) -> arb:
    return sum((value * value for value in values), arb(0))


def centre_values(values: Sequence[arb]) -> list[arb]:
    """A flat prior on a normal mean leaves the residuals about the sample's mean, and a factor sigma."""
    mean = sum(values) / len(values)
    return [value - mean for value in values]


def integrate_normal_scale(power: int, squares: arb) -> arb:
    """Integrate sigma**-`power` exp(-`squares` / (2 sigma**2)) d(sigma) / sigma, up to a constant."""
    return squares.sqrt() ** -power


def gumbel_pdf(u: arb) -> arb:
    return (-u - (-u).exp()).exp()


def gamma_likelihood(sample: Sequence[arb], theta: arb) -> arb:
    """The likelihood of gamma observations of shape 2."""
    return prod(value / theta**2 for value in sample) * (-sum(sample) / theta).exp()


def gamma_cdf(shape: int, point: arb) -> arb:
    """The integral of u**(`shape` - 1) exp(-u) up to `point`, by parts, over its total."""
    return 1 - (-point).exp() * sum(point**k / arb.fac_ui(k) for k in range(shape))


def build_quadratic_form(matrix: Sequence[Sequence[float]]) -> RealFunction:
    """Return theta -> (X - theta)' inverse(`matrix`) (X - theta)."""
    inverse = arb_mat(matrix).inv()
    sample = to_balls(X)

    def evaluate_form(theta: arb) -> arb:
        residuals = arb_mat([[value - theta] for value in sample])
        return (residuals.transpose() * inverse * residuals)[0, 0]

    return evaluate_form


@register_model("example-a", "Example A: a location with a lower bound")
def build_example_a(**options: Unpack[CommonOptions]) -> Case:
    interval = data.location(5, "gumbel", at_least=-2, **options)
    return interval, "-2", from_kernel(lambda theta: gumbel_pdf(5 - theta))


@register_model(
    "example-a-upper", "Example A: an upper bound is a lower bound on minus the location", arb.neg
)
def build_example_a_upper(**options: Unpack[CommonOptions]) -> Case:
    sample = to_balls(X)
    interval = data.location(X, "gumbel", at_most=2, **options)
    return interval, "2", from_kernel(lambda tau: prod(gumbel_pdf(value + tau) for value in sample))


@register_model("remark-2-location", "Remark 2: a location, given the differences of a sample")
def build_remark_2_location(**options: Unpack[CommonOptions]) -> Case:
    sample = to_balls(X)
    interval = data.location(X, "cauchy", at_least=0, **options)
    return interval, "0", from_kernel(lambda theta: 1 / prod(1 + (x - theta) * (x - theta) for x in sample))


@register_model("remark-2-student", "Remark 2: dependent observations that are multivariate Student")
def build_remark_2_student(**options: Unpack[CommonOptions]) -> Case:
    matrix = [[0.5 ** abs(row - column) for column in range(5)] for row in range(5)]
    form = build_quadratic_form(matrix)
    interval = data.dependent_location(X, matrix, df=3, at_least="-0.5", **options)
    return interval, "-0.5", from_kernel(lambda theta: (1 + form(theta) / 3) ** -4)


@register_model("remark-2-normal", "Remark 2: dependent observations that are multivariate normal")
def build_remark_2_normal(**options: Unpack[CommonOptions]) -> Case:
    matrix = [[0.5 + (1 + row % 3) * (row == column) for column in range(5)] for row in range(5)]
    form = build_quadratic_form(matrix)
    interval = data.dependent_location(X, matrix, at_least="-0.5", **options)
    return interval, "-0.5", from_kernel(lambda theta: (-form(theta) / 2).exp())


@register_model("example-b", "Example B: a gamma scale", arb.log)
def build_example_b(**options: Unpack[CommonOptions]) -> Case:
    sample = to_balls(X)
    interval = data.scale(X, "gamma(2)", at_least="0.4", **options)
    return interval, "0.4", from_kernel(lambda tau: gamma_likelihood(sample, tau.exp()))


@register_model(
    "example-b-ratios", "Example B: an inverse Gaussian scale, given the ratios of a sample", arb.log
)
def build_example_b_ratios(**options: Unpack[CommonOptions]) -> Case:
    sample = to_balls(X)

    def compute_kernel(tau: arb) -> arb:
        theta = tau.exp()
        noises = [value / theta for value in sample]
        return arb(prod(noises)).rsqrt() * arb(-sum((u - 1) * (u - 1) / u for u in noises)).exp()

    interval = data.scale(X, "inverse_gaussian(1, 2)", at_least="0.7", **options)
    return interval, "0.7", from_kernel(compute_kernel)


@register_model(
    "example-b-anova", "Example B: the variance ratio of a one-way model", lambda r: (3 * r).log1p()
)
def build_example_b_anova(**options: Unpack[CommonOptions]) -> Case:
    groups = [[1, 2, 3], [4, 5, 7], [2, 2, 3], [3, 5, 4]]
    residuals = centre_values(to_balls(value for group in groups for value in group))
    squares = sum_squares(residuals)
    group_squares = sum_squares(arb(sum(residuals[start : start + 3])) for start in range(0, 12, 3))

    def compute_kernel(tau: arb) -> arb:
        # A group's covariance is sigma**2 (I + r J), whose inverse is (I - r J / (1 + 3 r)) / sigma**2.
        determinant = tau.exp()  # 1 + 3 r
        form = squares - (1 - 1 / determinant) / 3 * group_squares
        # The flat prior on the mean leaves its standard deviation, sigma sqrt((1 + 3 r) / 12).
        return integrate_normal_scale(11, form) * determinant.sqrt() / determinant**2

    return data.variance_ratio(groups, **options), "0", from_kernel(compute_kernel)


@register_model("remark-3-pareto", "Remark 3: a Pareto shape with an upper bound", lambda shape: -shape.log())
def build_remark_3_pareto(**options: Unpack[CommonOptions]) -> Case:
    observations = ("2.2", "1.4", "3.9", "2.7", "1.8")
    sample = to_balls(observations)

    def compute_kernel(tau: arb) -> arb:
        shape = (-tau).exp()
        return shape ** len(sample) * prod(sample) ** (-shape - 1)

    return data.pareto_shape(observations, at_most="2.5", **options), "2.5", from_kernel(compute_kernel)


@register_model("example-c", "Example C: a normal mean with unknown variance")
def build_example_c(**options: Unpack[CommonOptions]) -> Case:
    sample = to_balls(X)
    masses = from_kernel(lambda mu: integrate_normal_scale(5, sum_squares(value - mu for value in sample)))
    return data.normal_mean(X, at_least=0, **options), "0", masses


@register_model("example-c-variance", "Example C: a normal variance with unknown mean", arb.log)
def build_example_c_variance(**options: Unpack[CommonOptions]) -> Case:
    squares = sum_squares(centre_values(to_balls(X)))

    def compute_kernel(tau: arb) -> arb:
        variance = tau.exp()
        return (-squares / (2 * variance)).exp() / variance**2

    return data.normal_variance(X, at_least="0.3", **options), "0.3", from_kernel(compute_kernel)


@register_model("example-c-contrast", "Example C: a contrast in a linear model")
def build_example_c_contrast(**options: Unpack[CommonOptions]) -> Case:
    doses = (1, 0, 4, 2, 2)
    sample = to_balls(X)

    def compute_kernel(slope: arb) -> arb:
        residuals = [value - slope * dose for value, dose in zip(sample, doses, strict=True)]
        return integrate_normal_scale(4, sum_squares(centre_values(residuals)))

    interval = data.contrast([[1, dose] for dose in doses], X, [0, 1], at_least="0.2", **options)
    return interval, "0.2", from_kernel(compute_kernel)


@register_model("example-d", "Example D: a combination of locations, by quadrature")
def build_example_d(**options: Unpack[CommonOptions]) -> Case:
    interval = data.location_combination([9, 1], [1, -2], ["logistic", "gumbel"], at_least=0, **options)
    # v is theta_2, and the logistic likelihood is integrated over theta_1 > tau + 2 v.
    masses = from_tails(lambda v: gumbel_pdf(1 - v), lambda tau, v: 1 / (1 + (tau + 2 * v - 9).exp()))
    return interval, "0", masses


@register_model("example-d-normal", "Example D: a difference of normal means with known variances")
def build_example_d_normal(**options: Unpack[CommonOptions]) -> Case:
    first, second = to_balls(X), to_balls(Y)

    def compute_kernel(tau: arb) -> arb:
        # An observation with a quarter of the variance counts four times.
        residuals = [value - tau for value in first] + 4 * second
        return (-sum_squares(centre_values(residuals)) / 2).exp()

    interval = data.location_combination([X, Y], [1, -1], sigma=["1", "0.5"], at_least=0, **options)
    return interval, "0", from_kernel(compute_kernel)


@register_model("example-e", "Example E: a difference of normal means with a common unknown variance")
def build_example_e(**options: Unpack[CommonOptions]) -> Case:
    first, second = to_balls(X), to_balls(Y)

    def compute_kernel(tau: arb) -> arb:
        return integrate_normal_scale(
            7, sum_squares(centre_values([value - tau for value in first] + second))
        )

    interval = data.common_scale_combination([X, Y], [1, -1], at_least="-0.5", **options)
    return interval, "-0.5", from_kernel(compute_kernel)


@register_model("example-e-gumbel", "Example E: a Gumbel location with an independent estimate of the scale")
def build_example_e_gumbel(**options: Unpack[CommonOptions]) -> Case:
    interval = data.common_scale_combination(
        [3], [1], "gumbel", scale_estimate=2, scale_noise="gamma(4)", at_least=0, **options
    )
    masses = from_tails(  # v is -log(sigma)
        lambda v: (4 * v - 2 * v.exp()).exp(), lambda theta, v: (-((theta - 3) * v.exp()).exp()).exp()
    )
    return interval, "0", masses


@register_model("example-f", "Example F: a ratio of gamma scales", arb.log)
def build_example_f(**options: Unpack[CommonOptions]) -> Case:
    total = sum(to_balls(X))

    def compute_kernel(tau: arb) -> arb:
        # The integral over theta_1 of theta_1**-14 exp(-b / theta_1) is proportional to b**-14.
        ratio = tau.exp()
        return ratio**-4 * (total + (4 + 7) / ratio) ** -14

    interval = data.scale_product([X, [4, 7]], [-1, 1], "gamma(2)", at_least=1, **options)
    return interval, "1", from_kernel(compute_kernel)


@register_model("example-f-product", "Example F: a product of gamma scales, by quadrature", arb.log)
def build_example_f_product(**options: Unpack[CommonOptions]) -> Case:
    first, second = to_balls(X), to_balls([4, 7])
    interval = data.scale_product([X, [4, 7]], [1, 1], "gamma(2)", at_least="0.6", **options)
    masses = from_tails(  # v is log(theta_2), and the integral over theta_1 is in u = sum(first) / theta_1
        lambda v: gamma_likelihood(second, v.exp()),
        lambda tau, v: gamma_cdf(10, sum(first) * (v - tau).exp()),
    )
    return interval, "0.6", masses


def build_normal_quantile_case(eta: str, bound: str, **options: Unpack[CommonOptions]) -> Case:
    sample = to_balls(X)

    def compute_kernel(tau: arb) -> arb:
        """The integral over v = 1 / sigma of v**4 exp(-sum(((x - tau) v + eta)**2) / 2)."""
        residuals = [value - tau for value in sample]
        return integrate_gaussian_power(5, sum_squares(residuals), arb(eta) * sum(residuals))

    return data.normal_quantile(X, eta, at_least=bound, **options), bound, from_kernel(compute_kernel)


@register_model("example-g", "Example G: an upper normal quantile")
def build_example_g(**options: Unpack[CommonOptions]) -> Case:
    return build_normal_quantile_case("1.5", "1.5", **options)


@register_model("example-g-lower", "Example G: a lower normal quantile, whose noncentrality is negative")
def build_example_g_lower(**options: Unpack[CommonOptions]) -> Case:
    return build_normal_quantile_case("-1", "-3", **options)


@register_model("example-g-gumbel", "Example G: a quantile of a Gumbel sample, given its configuration")
def build_example_g_gumbel(**options: Unpack[CommonOptions]) -> Case:
    sample = to_balls(X)

    def sum_exponentials(tau: arb, rate: arb) -> arb:
        return arb(sum(((tau - value) * rate - arb("0.7")).exp() for value in sample))

    def compute_weight(v: arb) -> arb:
        """The integral over tau, in u = `sum_exponentials`, of the likelihood at sigma = exp(-v)."""
        rate = v.exp()
        return rate**4 / sum_exponentials(arb(sum(sample)) / 5, rate) ** 5

    interval = data.location_scale(X, "gumbel", eta="0.7", at_least="0.5", **options)
    return (
        interval,
        "0.5",
        from_tails(compute_weight, lambda tau, v: 1 - gamma_cdf(5, sum_exponentials(tau, v.exp()))),
    )
