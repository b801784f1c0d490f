"""Lemma 1 for each model of section 5, as an identity of densities, for all data of the stated size.

The parameters are written in terms of the pivot z, and of a second pivot w for a nuisance parameter.
Likelihood times right Haar prior times Jacobian is then the pivots' sampling density, times a factor that
depends on the data alone. So the posterior of z is its sampling law G. Numeric constants are left out.
"""

from collections.abc import Mapping, Sequence

from verify.claims import Section

section = Section("Examples", "5")

NOTE = "Likelihood times prior times Jacobian is the pivots' sampling density, times a factor of the data."
INDICES = (1, 2, 3)


def sum_terms(term: str, indices: Sequence[int] = INDICES) -> str:
    """Return the sum of `term`, with each index in place of #."""
    return f"({' + '.join(term.replace('#', str(index)) for index in indices)})"


def multiply_terms(term: str, indices: Sequence[int] = INDICES) -> str:
    return " * ".join(f"({term.replace('#', str(index))})" for index in indices)


def add_identity(
    id: str,
    title: str,
    *,
    posterior: str,
    parameters: Mapping[str, str],
    sampling: str,
    factor: str = "1",
    given: Sequence[str] = (),
    where: Mapping[str, str] | None = None,
) -> None:
    """Claim that `posterior` times the Jacobian of `parameters` is `factor` times `sampling`."""
    first, *others = parameters
    jacobian = f"diff({first}, z)"
    if others:
        jacobian += f" * diff({others[0]}, w) - diff({first}, w) * diff({others[0]}, z)"
    section.claim(
        f"{id}-identity",
        f"Lemma 1 for {title}",
        f"({posterior}) * abs({jacobian}) == ({factor}) * ({sampling})",
        given=given,
        where={**(where or {}), **parameters},
        note=NOTE,
    )


POSITIVE_SAMPLE = [f"x{index} > 0" for index in INDICES]
MOMENTS = {"m": f"{sum_terms('x#')} / 3", "S": sum_terms("(x# - m)^2"), "s": "sqrt(S)"}


def write_gumbel(argument: str) -> str:
    return f"exp(-({argument}) - exp(-({argument})))"


add_identity(
    "example-a",
    "a Gumbel location: the pivot is minus the noise",
    posterior=write_gumbel("x - theta"),
    parameters={"theta": "x + z"},
    sampling="exp(z - exp(z))",
)

add_identity(
    "example-a-upper",
    "a Gumbel sample with an upper bound: exp(-z) is gamma(3)",
    posterior=multiply_terms(write_gumbel("x# + tau")),
    parameters={"tau": "log(S) + z"},
    where={"S": sum_terms("exp(-x#)")},
    sampling="exp(-3*z - exp(-z))",
    factor=f"exp(-{sum_terms('x#')}) / S^3",
)

add_identity(
    "remark-2-location",
    "a Cauchy location: z is theta - X1, given the differences d",
    posterior=multiply_terms("1 / (1 + (x# - theta)^2)"),
    parameters={"theta": "x1 + z"},
    where={"x2": "x1 + d2", "x3": "x1 + d3"},
    sampling="1 / ((1 + z^2) * (1 + (d2 - z)^2) * (1 + (d3 - z)^2))",
)

# The precision matrix is [[a, b], [b, c]]. Its total is P, and m is the generalised least squares estimate.
QUADRATIC_FORM = {
    "Q": "a*(x1 - theta)^2 + 2*b*(x1 - theta)*(x2 - theta) + c*(x2 - theta)^2",
    "P": "a + 2*b + c",
    "m": "((a + b)*x1 + (b + c)*x2) / P",
    "R": "(a*c - b^2) * (x1 - x2)^2 / P",
}

add_identity(
    "remark-2-student",
    "bivariate Student(4) observations: given their difference, z is a scaled Student(5) variable",
    posterior="(1 + Q/4)^-3",
    parameters={"theta": "m + z"},
    where={"a": "2", "b": "-1/2", "c": "1", **QUADRATIC_FORM},
    sampling="(1 + P*z^2/(4 + R))^-3",
    factor="(1 + R/4)^-3",
)

add_identity(
    "remark-2-normal",
    "bivariate normal observations: z is normal with precision P",
    posterior="exp(-Q/2)",
    parameters={"theta": "m + z"},
    where=QUADRATIC_FORM,
    given=["P > 0"],
    sampling="exp(-P*z^2/2)",
    factor="exp(-R/2)",
)

add_identity(
    "example-b",
    "a gamma(2) scale: exp(-z) is gamma(6)",
    posterior=f"{multiply_terms('x# * exp(-x#/theta) / theta^2')} / theta",
    parameters={"theta": "S * exp(z)"},
    where={"S": sum_terms("x#")},
    given=POSITIVE_SAMPLE,
    sampling="exp(-6*z - exp(-z))",
    factor="x1*x2*x3 / S^6",
)

add_identity(
    "example-b-ratios",
    "an inverse Gaussian scale: exp(-z) is X1 / theta, given the ratio r",
    posterior=f"{multiply_terms('(x#/theta)^-1.5 * exp(2 - x#/theta - theta/x#) / theta', (1, 2))} / theta",
    parameters={"theta": "x1 * exp(z)"},
    where={"x2": "r * x1"},
    given=["x1 > 0", "r > 0"],
    sampling="exp(z - (1 + r)*exp(-z) - (1 + 1/r)*exp(z))",
    factor="exp(4) * r^-1.5 / x1^2",
)

add_identity(
    "example-b-anova",
    "a variance ratio, from the sums of squares B and W of 3 groups of 3: w exp(-z) is chi-squared(2), "
    "and w is chi-squared(6)",
    posterior="exp(-B/(2*v*k)) / (v*k) * W^2 * exp(-W/(2*v)) / v^3 / (v*k)",  # k is 1 + 3 times the ratio
    parameters={"k": "B/W * exp(z)", "v": "W / w"},
    given=["B > 0", "W > 0", "w > 0"],
    sampling="w^3 * exp(-z - w*exp(-z)/2 - w/2)",
    factor="1 / (B*W)",
)

add_identity(
    "remark-3-pareto",
    "a Pareto shape: exp(-z) is gamma(3)",
    posterior=f"{multiply_terms('k * x#^(-k - 1)')} / k",
    parameters={"k": "exp(-z) / S"},
    where={"S": sum_terms("y#"), **{f"x{index}": f"exp(y{index})" for index in INDICES}},
    given=[f"y{index} > 0" for index in INDICES],
    sampling="exp(-3*z - exp(-z))",
    factor="exp(-S) / S^3",
)

# In the models with an unknown sigma, w is s / sigma, where s**2 is the residual sum of squares.
NORMAL_SAMPLE = f"exp(-{sum_terms('(x# - mu)^2')} / (2*sigma^2)) / sigma^4"

add_identity(
    "example-c",
    "a normal mean: sqrt(3) z w is standard normal, and w is chi(2)",
    posterior=NORMAL_SAMPLE,
    parameters={"mu": "m + s*z", "sigma": "s / w"},
    where=MOMENTS,
    given=["S > 0", "w > 0"],
    sampling="w^2 * exp(-3*(z*w)^2/2 - w^2/2)",
    factor="s^-2",
)

add_identity(
    "example-c-variance",
    "a normal variance: exp(-z) is chi-squared(2), and sqrt(3) w is standard normal",
    posterior=NORMAL_SAMPLE,
    parameters={"mu": "m + s*exp(z/2)*w", "sigma": "s * exp(z/2)"},
    where=MOMENTS,
    given=["S > 0"],
    sampling="exp(-z - exp(-z)/2 - 3*w^2/2) / 2",
    factor="s^-2",
)


def write_integrated_mean(residuals: Sequence[str]) -> str:
    """Return the normal likelihood of `residuals` about a common mean, integrated over that mean."""
    mean = f"({' + '.join(residuals)}) / {len(residuals)}"
    squares = " + ".join(f"({residual} - {mean})^2" for residual in residuals)
    return f"exp(-({squares}) / (2*sigma^2)) / sigma^{len(residuals) - 1}"


add_identity(
    "example-c-contrast",
    "the slope on the doses -1, 0, 1, with the intercept integrated out: sqrt(2) z w is standard normal, "
    "and w is chi(1)",
    posterior=f"{write_integrated_mean(['x1 + b', 'x2', 'x3 - b'])} / sigma",
    parameters={"b": "(x3 - x1)/2 + s*z", "sigma": "s / w"},
    given=["s > 0", "w > 0", "s^2 == (x1 - 2*x2 + x3)^2 / 6"],
    sampling="w * exp(-(z*w)^2 - w^2/2)",
    factor="1 / s",
)

add_identity(
    "example-d",
    "tau = theta1 - 2 theta2: w is the Gumbel noise, and 2 w - z the logistic one",
    posterior=f"{write_gumbel('x2 - theta2')} / (2 + exp(x1 - theta1) + exp(theta1 - x1))",
    parameters={"theta1": "x1 - 2*x2 + z + 2*theta2", "theta2": "x2 - w"},
    sampling="exp(-w - exp(-w)) / (2 + exp(2*w - z) + exp(z - 2*w))",
)

add_identity(
    "example-d-normal",
    "a difference of normal means with variances 1 and 1/4: z has variance 5/4, independently of w",
    posterior="exp(-(x1 - theta1)^2/2 - 2*(x2 - theta2)^2)",
    parameters={"theta1": "x1 - x2 + z + theta2", "theta2": "x2 + w - z/5"},
    sampling="exp(-2*z^2/5) * exp(-5*w^2/2)",
)

add_identity(
    "example-e",
    "a difference of the normal means of (x1, x2) and x3, with the second integrated out: sqrt(2/3) z w is "
    "standard normal, and w is chi(1)",
    posterior=f"{write_integrated_mean(['x1 - tau', 'x2 - tau', 'x3'])} / sigma",
    parameters={"tau": "(x1 + x2)/2 - x3 + s*z", "sigma": "s / w"},
    given=["s > 0", "w > 0", "s^2 == (x1 - x2)^2 / 2"],
    sampling="w * exp(-(z*w)^2/3 - w^2/2)",
    factor="1 / s",
)

add_identity(
    "example-e-gumbel",
    "a Gumbel location with a scale estimate s: -z w is Gumbel, and w is gamma(4)",
    posterior=f"{write_gumbel('(x - theta)/sigma')} / sigma * s^3 * exp(-s/sigma) / sigma^4 / sigma",
    parameters={"theta": "x + s*z", "sigma": "s / w"},
    given=["s > 0", "w > 0"],
    sampling="w * exp(z*w - exp(z*w)) * w^3 * exp(-w)",
    factor="1 / s",
)

GAMMA_PAIR = multiply_terms("x# * exp(-x#/theta#) / theta#^3", (1, 2))

add_identity(
    "example-f",
    "a ratio of gamma(2) scales: w and w exp(-z) are the two noises",
    posterior=GAMMA_PAIR,
    parameters={"theta1": "x1 / w", "theta2": "theta1 * x2/x1 * exp(z)"},
    given=["x1 > 0", "x2 > 0", "w > 0"],
    sampling="w * exp(-w) * (w*exp(-z))^2 * exp(-w*exp(-z))",
    factor="1 / (x1*x2)",
)

add_identity(
    "example-f-product",
    "a product of gamma(2) scales: w and exp(-z) / w are the two noises",
    posterior=GAMMA_PAIR,
    parameters={"theta1": "x1 / w", "theta2": "x1*x2 * exp(z) / theta1"},
    given=["x1 > 0", "x2 > 0", "w > 0"],
    sampling="w * exp(-w) * (exp(-z)/w)^2 * exp(-exp(-z)/w)",
    factor="1 / (x1*x2)",
)

add_identity(
    "example-g",
    "mu + eta sigma, for eta of either sign: sqrt(3) (z w - eta) is standard normal, and w is chi(2)",
    posterior=NORMAL_SAMPLE,
    parameters={"mu": "m + s*z - eta*sigma", "sigma": "s / w"},
    where=MOMENTS,
    given=["S > 0", "w > 0"],
    sampling="w^2 * exp(-3*(z*w - eta)^2/2 - w^2/2)",
    factor="s^-2",
)

add_identity(
    "example-g-gumbel",
    "mu + eta sigma with Gumbel noise: the noises are (y - z) w + eta, given the configuration y",
    posterior=f"{multiply_terms(write_gumbel('(x# - mu)/sigma') + ' / sigma')} / sigma",
    parameters={"mu": "m + s*z - eta*sigma", "sigma": "s / w"},
    where={f"x{index}": f"m + s*y{index}" for index in INDICES},
    given=["s > 0", "w > 0"],
    sampling=f"w^2 * {multiply_terms(write_gumbel('(y# - z)*w + eta'))}",
    factor="s^-2",
)
