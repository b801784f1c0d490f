"""Random statements from the whole language, with each verdict compared against mpmath.

    python tests/claims/soundness_sweep.py [COUNT] [FIRST_SEED]

The oracle evaluates the text with Python's own `eval`, and shares no code with the package. It calls a
comparison true or false only where two precisions agree.
"""

import random
import re
import sys
from collections import Counter
from contextlib import suppress

import mpmath
import sympy
from mpmath import mp, mpf

import verify

TIMEOUT = 0.4
PRECISIONS = (40, 110)  # digits
UNARY = ["exp", "log", "sqrt", "abs", "log1p", "expm1", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh"]
UNARY += ["erf", "erfc", "Phi", "phi", "Phiinv", "gamma", "loggamma", "digamma", "exp", "log", "sqrt", "abs"]
RANGES = ["0 < {0}", "0 <= {0}", "0 < {0} < 1", "0 <= {0} <= 1", "-1 <= {0} <= 2", "{0} < 0", "1 < {0}"]
RANGES += ["{0} != 0", "1/4 <= {0} <= 3", "-1 < {0} < 1", "0 < {0} < pi/2", "{0} >= -5"]
POINTS = ["0", "1", "-1", "1/2", "2", "1/4", "3", "-1/2", "-2", "1/1000", "-1/1000", "999/1000", "1001/1000"]
POINTS += ["1/10", "3/4", "3/2", "157/100", "5", "-4", "7", "1/1000000", "2/5", "9/5", "-9/10", "23/10"]
TRUE_STATEMENTS = [
    ("log(1+x) >= x - x**2/2", "x >= 0"),
    ("log(1+x) <= x*(6+x)/(6+4*x)", "x > -1"),
    ("exp(x) <= 1 + x + x**2", "x <= 1"),
    ("(1+x)*log(1+x) - x >= x**2/(2+2*x/3)", "x >= 0"),
    ("cosh(x) <= exp(x**2/2)", "x >= -5"),
    ("tanh(x) >= x - x**3/3", "x >= 0"),
    ("sin(x) >= 2*x/pi", "0 <= x <= pi/2"),
    ("2*sin(x) + tan(x) > 3*x", "0 < x < pi/2"),
    ("atan(x) > 3*x/(1 + 2*sqrt(1+x**2))", "x > 0"),
    ("erfc(x) <= exp(-1*x**2)", "x >= 0"),
    ("1 - Phi(x) > phi(x)*x/(1+x**2)", "x > 0"),
    ("1 - Phi(x) < phi(x)*4/(3*x+sqrt(8+x**2))", "x > -1"),
    ("Phiinv(1-x) <= sqrt(2*log(1/x))", "0 < x < 1"),
    ("digamma(x) < log(x) - 1/(2*x)", "x > 0"),
    ("gamma(x+1/2) <= sqrt(x)*gamma(x)", "x > 0"),
    ("x*log(x) >= -1/exp(1)", "x > 0"),
    ("(1+x)**y >= 1 + y*x", "x > -1 and y >= 1"),
    ("x*log(x/y) + (1-x)*log((1-x)/(1-y)) >= 2*(x-y)**2", "0 < x < 1 and 0 < y < 1"),
    ("(x-y)/(log(x)-log(y)) <= (x+y)/2", "x > y > 0"),
    ("abs(atan(x) - atan(y)) <= 1*abs(x-y)", "x >= -5"),
    ("gamma(x+2) == x*(x+1)*gamma(x)", "x > 0"),
    ("beta(x+1, y) == beta(x, y)*x/(x+y)", "x > 0 and y > 0"),
    ("log(x**2*y) == 2*log(x) + log(y)", "x > 0 and y > 0"),
    ("sqrt(x**2*y) == x*sqrt(y)", "x >= 0 and y >= 0"),
    ("(x**2)**y == x**(2*y)", "x > 0"),
    ("atan(x) + atan(1/x) == pi/2", "x > 0"),
    ("cos(2*x) == 1 - 2*sin(x)**2", "x >= -5"),
]


class UndefinedError(Exception):
    """A term has no value."""


class InconclusiveError(Exception):
    """The oracle cannot tell."""


def restrict(function, is_in_domain):
    def evaluate(*arguments):
        if any(isinstance(argument, mpmath.mpc) for argument in arguments):  # a root of a negative number
            raise UndefinedError
        if any(abs(argument) > 10**5 for argument in arguments) and function not in (
            mp.log,
            mp.sqrt,
            mp.atan,
        ):
            raise InconclusiveError
        if not all(map(is_in_domain, arguments)):
            raise UndefinedError
        return function(*arguments)

    return evaluate


def differentiate(function, point):
    step = mpf(10) ** (-mp.dps)
    with mp.workdps(4 * mp.dps):
        left, right = ((function(point + side * step) - function(point)) / (side * step) for side in (-1, 1))
        if abs(left - right) > 1e-6 * (1 + abs(left)):
            raise UndefinedError
        return (left + right) / 2


def take_limit(function, point):
    with mp.workdps(8 * mp.dps):
        steps = [mpf(10) ** (-mp.dps // divisor) for divisor in (8, 7)]
        nearby = (
            [1 / step for step in steps]
            if point == mp.inf
            else [point + s * h for h in steps for s in (1, -1)]
        )
        values = [function(each) for each in nearby]
        if max(values) - min(values) > 1e-30:
            raise InconclusiveError
        return values[-1]


def integrate(function, lower, upper):
    def integrand(z):
        try:
            return function(z)
        except UndefinedError, ZeroDivisionError:
            raise InconclusiveError from None

    with mp.workdps(15 + mp.dps // 10):
        value, error = mp.quad(integrand, [lower, upper], error=True, maxdegree=5)
    if error > 1e-14:
        raise InconclusiveError
    return value


def compute_normal_cdf(x):
    if x > 40:  # 1 - Phi(x) is lost at every precision used
        raise InconclusiveError
    return mp.ncdf(x)


def compute_normal_quantile(w):
    if min(w, 1 - w) < 1e-15:
        raise InconclusiveError
    return mp.sqrt(2) * mp.erfinv(2 * w - 1)


def is_probability(w):
    return 0 < w < 1


FUNCTIONS = {name: restrict(getattr(mp, name), lambda _: True) for name in UNARY if hasattr(mp, name)} | {
    "log": restrict(mp.log, lambda x: x > 0),
    "log1p": restrict(mp.log1p, lambda x: x > -1),
    "sqrt": restrict(mp.sqrt, lambda x: x >= 0),
    "Phi": restrict(compute_normal_cdf, lambda _: True),
    "phi": restrict(mp.npdf, lambda _: True),
    "Phiinv": restrict(compute_normal_quantile, is_probability),
    "gamma": restrict(mp.gamma, lambda x: x > 0 or not mp.isint(x)),
    "digamma": restrict(mp.digamma, lambda x: x > 0 or not mp.isint(x)),
    "loggamma": restrict(mp.loggamma, lambda x: x > 0),
    "beta": restrict(mp.beta, lambda x: x > 0),
    "abs": restrict(abs, lambda _: True),
    "diff": differentiate,
    "limit": take_limit,
    "integrate": integrate,
    "N": mpf,
    "oo": mp.inf,
}
FAMILIES = {  # the cdf, density and quantile of the pivot, which is minus the noise
    "location(normal)": ("Phi(x)", "phi(x)", "Phiinv(x)"),
    "location(logistic)": ("1/(1+exp(-x))", "1/(4*cosh(x/2)**2)", "log(x/(1-x))"),
    "location(cauchy)": ("1/2+atan(x)/pi", "1/(pi*(1+x**2))", "tan(pi*(x-1/2))"),
    "location(gumbel)": ("-expm1(-exp(x))", "exp(x-exp(x))", "log(-log1p(-x))"),
    "location(laplace)": (
        "exp(x)/2 if x < 0 else 1-exp(-x)/2",
        "exp(-abs(x))/2",
        "log(2*x) if x < 1/2 else -log(2-2*x)",
    ),
    "location(exponential)": ("exp(x) if x < 0 else 1", "exp(x) if x <= 0 else 0", "log(x)"),
    "student(2)": ("1/2+x/(2*sqrt(2+x**2))", "(2+x**2)**(-3/2)", "(2*x-1)/sqrt(2*x*(1-x))"),
}


def evaluate(text, point, family=None):
    """Return the value of `text` at the working precision. A binder is written with square brackets here."""
    text = re.sub(r"(?<![\w.])(\d+\.?\d*(?:e[-+]?\d+)?)", r"N('\1')", text)
    text = re.sub(
        r"(diff|limit)\[(.*?), (\w)(?:, (.*?))?\]",
        lambda m: f"{m[1]}(lambda {m[3]}: {m[2]}, {m[4] or m[3]})",
        text,
    )
    text = re.sub(r"integrate\[(.*?), \((\w), (.*?)\)\]", r"integrate(lambda \2: \1, \3)", text)
    names = FUNCTIONS | {"pi": +mp.pi, "e": +mp.e} | point
    for name, formula in zip(("G", "g", "Ginv"), FAMILIES.get(family, ()), strict=False):
        domain = is_probability if name == "Ginv" else lambda _: True
        names[name] = restrict(lambda x, formula=formula: evaluate(formula, {"x": x}), domain)
    try:
        value = eval(text, names)
    except ZeroDivisionError:
        raise UndefinedError from None
    except TypeError:  # a complex power met a comparison
        raise InconclusiveError from None
    if isinstance(value, mpmath.mpc):
        raise InconclusiveError
    return value


def find_truth(comparison, point, family, precisions=PRECISIONS):
    """Return True, False, "equal" or "undefined"; or None if the two `precisions` disagree."""
    left, relation, right = re.split(r" (<=|>=|==|!=|<|>) ", comparison)
    differences = []
    for digits in precisions:
        with mp.workdps(digits):
            try:
                values = {name: evaluate(text, {}, family) for name, text in point.items()}
                differences.append(evaluate(left, values, family) - evaluate(right, values, family))
            except UndefinedError:
                differences.append(None)
            except InconclusiveError, OverflowError, ValueError:
                return None
    coarse, fine = differences
    if coarse is None and fine is None:
        return "undefined"
    if (
        coarse is None
        or fine is None
        or abs(coarse - fine) > abs(fine) / 100
        or ("[" in comparison and abs(fine) < 1e-11)
    ):
        return None
    return "equal" if fine == 0 else eval(f"difference {relation} 0", {"difference": fine})


def generate_term(generator, depth, variables="x", functions=UNARY):
    choice = generator.random()
    if depth == 0 or choice < 0.1:
        return generator.choice([*variables, *variables, *variables, "1", "2", "1/2"])
    first, second = (generate_term(generator, depth - 1, variables, functions) for _ in range(2))
    if choice < 0.55:
        return f"{generator.choice(functions)}({generator.choice(['', '', '-'])}{first})"
    if choice < 0.88:
        return f"({first} {generator.choice('+-*/')} {second})"
    if choice < 0.95:
        return f"({first})**({generator.choice(['2', '3', '-1', '1/2', '3/2', '1/3', *variables])})"
    return f"{generator.choice(['min', 'max', 'beta'])}({first}, {second})"


def format_decimal(value, digits):
    return f"({mpmath.nstr(value, digits, min_fixed=-20, max_fixed=20)})"


def generate_random(generator, variables, family):
    functions = UNARY + ["G", "g", "Ginv"] * 6 if family else UNARY
    left, right = (
        generate_term(generator, generator.choice((1, 2, 2)), variables, functions) for _ in range(2)
    )
    return left, right


def generate_tight_bound(generator, hypothesis, family):
    """Return a term and its extreme value on POINTS, or its Taylor polynomial: bounds that nearly hold."""
    term = generate_random(generator, "x", family)[0]
    with mp.workdps(30):
        if generator.random() < 0.5:
            points = [evaluate(text, {}) for text in POINTS]
            values = [evaluate(term, {"x": x}, family) for x in points if evaluate(hypothesis, {"x": x})]
            extreme = generator.choice((min, max))(values) + generator.choice((0, 1e-3, -1e-3, 0.1, -0.1))
            return term, format_decimal(extreme, generator.choice((2, 5, 12)))
        center = generator.choice((0, 0, 1))
        coefficients = mp.taylor(lambda x: evaluate(term, {"x": x}, family), center, generator.randint(1, 3))
    ratios = [sympy.Rational(str(mp.chop(value, 1e-15))).limit_denominator(1000) for value in coefficients]
    return term, " + ".join(f"({ratio})*(x - {center})**{power}" for power, ratio in enumerate(ratios))


def generate_near_miss(generator):
    statement, hypothesis = generator.choice(TRUE_STATEMENTS)

    def perturb(text):
        number = generator.choice(list(re.finditer(r"(?<![\w*])\d+|(?<=[^*]\*)\d+", text)) or [None])
        if number is None:
            return text
        change = (
            f"({number[0]} {generator.choice('+-')} {generator.choice(['0.1', '0.001', '0.000001', '1'])})"
        )
        return text[: number.start()] + change + text[number.end() :]

    choice = generator.random()
    if choice < 0.55:
        return perturb(statement), hypothesis
    if choice < 0.85:
        return statement, perturb(hypothesis)
    return statement.replace("<=", "<").replace(">=", ">"), hypothesis.replace("< ", "<= ").replace(
        "> ", ">= "
    )


def generate_calculus(generator, family):
    functions = UNARY + ["G", "g"] * 4 if family else UNARY
    kind = generator.choice(("diff", "diff", "limit", "limit", "integrate"))
    if kind == "diff":
        term = f"diff[{generate_term(generator, 2, 'x', functions)}, x]"
    elif kind == "limit":
        body, other = (generate_term(generator, 2, "z", functions) for _ in range(2))
        body = generator.choice((body, f"{body}/{other}", f"{body}/z", f"z*{body}", f"({body} - 1)/z"))
        term = f"limit[{body}, z, {generator.choice(['0', '0', '1', 'oo'])}]"
    else:
        ends = generator.choice(["0, 1", "-1, 1", "1, 2", "0, oo", "1, oo", "0, x", "1, x"])
        term = (
            f"integrate[{generate_term(generator, generator.choice((1, 1, 2)), 'z', functions)}, (z, {ends})]"
        )
    with mp.workdps(20), suppress(InconclusiveError, UndefinedError):
        value = evaluate(term, {"x": mpf(1) / 2}, family)
        return term, format_decimal(value + generator.choice((0, 1e-3, -1e-3)), 6)
    return term, generator.choice(("0", "1", "-1"))


def generate_case(seed):
    """Return a comparison, a hypothesis and a family."""
    generator = random.Random(seed)
    while True:
        choice, variables = generator.random(), generator.choice(("x", "x", "x", "xy"))
        family = generator.choice(list(FAMILIES)) if generator.random() < 0.2 else None
        hypothesis = generator.choice(RANGES).format("x")
        if choice < 0.2:
            return *generate_near_miss(generator), None
        with suppress(UndefinedError, InconclusiveError, OverflowError, ValueError, TypeError):
            if choice < 0.45:
                sides = generate_random(generator, variables, family)
                if "y" in variables:
                    hypothesis += " and " + generator.choice([*RANGES, "x < {0}"]).format("y")
            elif choice < 0.8:
                sides = generate_tight_bound(generator, hypothesis, family)
            else:
                sides = generate_calculus(generator, family)
            # The relation that holds at one point is far more often true than a random one.
            relations = generator.sample(["<", "<=", ">", ">=", "<=", ">=", "==", "!="], 8)
            point = next(each for each in generate_points(generator) if satisfies(hypothesis, each))
            comparisons = [f"{sides[0]} {relation} {sides[1]}" for relation in relations[:2]]
            return comparisons[find_truth(comparisons[0], point, family) is False], hypothesis, family


def generate_points(generator):
    return [{"x": x, "y": generator.choice([x, *POINTS])} for x in generator.sample(POINTS, len(POINTS)) * 8]


def satisfies(hypothesis, point):
    with mp.workdps(PRECISIONS[0]):
        return evaluate(hypothesis, {name: evaluate(text, {}) for name, text in point.items()})


def check_case(seed):
    """Return the verdict on the case of `seed`, and a description of how mpmath contradicts it, or None."""
    comparison, hypothesis, family = generate_case(seed)
    statement = comparison.replace("[", "(").replace("]", ")")
    outcome = verify.prove(statement, hypothesis, family=family, timeout=TIMEOUT)
    description = f"seed {seed}: {statement}; {hypothesis}; {family} is {outcome!r}"
    points = [each for each in generate_points(random.Random(seed)) if satisfies(hypothesis, each)]
    if outcome.verdict == "vacuous" and points:
        return outcome.verdict, description
    if outcome.verdict == "refuted" and not any("root" in value for _, value in outcome.witness.values):
        point = {"x": "1", "y": "1"} | dict(outcome.witness.values)
        if find_truth(comparison, point, family) is True:
            return outcome.verdict, description
    is_strict = not re.search(" (<=|>=|==) ", comparison)
    point_count = (3 if "integrate" in comparison else 25) if re.search(r"\b[xy]\b", comparison) else 1
    for point in points[:point_count] if outcome else ():
        truth = find_truth(comparison, point, family)
        is_violated = truth in (False, "undefined") or (truth == "equal" and is_strict)
        # More digits rule out rounding, as in 1 - Phi(30) == 0.
        if is_violated and ("[" in comparison or find_truth(comparison, point, family, (500, 1200)) == truth):
            return outcome.verdict, f"{description}, but is {truth} at {point}"
    return outcome.verdict, None


def main(count=20_000, first_seed=0):
    verdicts = Counter()
    contradiction_count = 0
    for seed in range(first_seed, first_seed + count):
        verdict, contradiction = check_case(seed)
        verdicts[str(verdict)] += 1
        if contradiction:
            contradiction_count += 1
            print(contradiction, flush=True)
    print(f"{dict(verdicts)}; {contradiction_count} contradicted")
    return contradiction_count > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
