"""The closed list of textbook facts. Beside real arithmetic, the solver is given no other axiom.

Each has its instance in SMT-LIB. (x, y) and (u, v) are two points on the graph of G, or of exp.
"""

from verify.claims.kernel import shapes
from verify.claims.records import Fact

INSTANCES: dict[Fact, str] = {}


def _register_fact(name: str, text: str, instance: str) -> Fact:
    INSTANCES[Fact(name, text)] = instance
    return Fact(name, text)


CDF_RANGE = _register_fact("cdf-range", "0 <= G(x) <= 1.", "(<= 0.0 {y} 1.0)")
CDF_MONOTONE = _register_fact(
    "cdf-monotone",
    "If x <= y then G(x) <= G(y).",
    "(and (=> (<= {x} {u}) (<= {y} {v})) (=> (<= {u} {x}) (<= {v} {y})))",
)
QUANTILE = _register_fact(
    "quantile",
    "For 0 < w < 1: G(Ginv(w)) == w, and Ginv(w) <= x exactly when w <= G(x).",
    "(and (= (<= {x} {u}) (<= {y} {v})) (=> (<= {u} {x}) (<= {v} {y})))",
)

PROBABILITY_RANGE = _register_fact("probability-range", "0 <= Pr(E) <= 1.", "(<= 0.0 {y} 1.0)")
INCLUSION = _register_fact("inclusion", "If E implies F almost surely, then Pr(E) <= Pr(F).", "(<= {y} {v})")
PIVOT_LAW = _register_fact(
    "pivot-law",
    "Z has the continuous cdf G: for constants a <= b, Pr(a <= Z <= b) == G(b) - G(a), with < or <=.",
    "(=> (<= {low} {high}) (= {y} (- {high} {low})))",
)
UNIFORM_LAW = _register_fact(
    "uniform-law",
    "G(Z) is uniform: for constants 0 <= a <= b <= 1, Pr(a <= G(Z) <= b) == b - a, with < or <=.",
    "(=> (<= 0.0 {low} {high} 1.0) (= {y} (- {high} {low})))",
)
INTERIOR = _register_fact("interior", "0 < G(Z) < 1 almost surely.", "(< 0.0 {y} 1.0)")

EXP_POSITIVE = _register_fact("exp-positive", "exp(x) > 0.", "(< 0.0 {y})")
EXP_MONOTONE = _register_fact(
    "exp-monotone",
    "exp is strictly increasing, exp(0) == 1, and log is its inverse.",
    "(and (= (< {x} {u}) (< {y} {v})) (= (< {u} {x}) (< {v} {y})))",
)
EXP_CONVEX = _register_fact(
    "exp-convex",
    "exp lies above its tangents: exp(y) > exp(x)*(1 + y - x) unless x == y.",
    "(or (= {x} {u}) (> {v} (* {y} (+ 1.0 (- {u} {x})))))",
)
EXP_SUM = _register_fact(
    "exp-sum",
    "exp(z) == exp(x)*exp(y) exactly when z == x + y.",
    "(= (= (+ {x} {u}) {total}) (= (* {y} {v}) {product}))",
)
EXP_TAYLOR = _register_fact(
    "exp-taylor",
    "exp(x) >= 1 + x + x**2/2 + x**3/6, and exp(x) <= 1 + x + x**2/2 for x <= 0.",
    "(and (>= (* 6.0 {y}) (+ 6.0 (* 6.0 {x}) (* 3.0 {x} {x}) (* {x} {x} {x})))"
    " (=> (<= {x} 0.0) (<= (* 2.0 {y}) (+ 2.0 (* 2.0 {x}) (* {x} {x})))))",
)

FUNCTION_RANGE = _register_fact(
    "function-range",
    "Each declared function lies within its declared bounds, and g(x) >= 0.",
    "(<= {low} {y} {high})",
)
FUNCTION_MONOTONE = _register_fact(
    "function-monotone",
    "A function that is declared monotone is strictly so.",
    "(and (= (< {x} {u}) (< {y} {v})) (= (< {u} {x}) (< {v} {y})))",
)
FUNCTION_REFLECTION = _register_fact(
    "function-reflection",
    "f(x) + f(-x) is constant for atan, Phi and Student's cdf.",
    INSTANCES[FUNCTION_MONOTONE],  # at x and -u
)
PYTHAGOREAN = _register_fact(
    "pythagorean", "sin(x)**2 + cos(x)**2 == 1.", "(= (+ (* {y} {y}) (* {v} {v})) 1.0)"
)
CALCULUS = _register_fact(
    "calculus", "The calculus rules hold. They have no instance for the solver.", "true"
)

SYMMETRY = _register_fact(
    "symmetry",
    "If the named family's pivot is symmetric about m, then G(m + x) + G(m - x) == 1.",
    # The mirror image of (u, v) is on the graph too, so cdf-monotone and strictly-increasing apply to it.
    "(and (=> (<= (+ {x} {u}) (* 2.0 {centre})) (<= (+ {y} {v}) 1.0))"
    " (=> (>= (+ {x} {u}) (* 2.0 {centre})) (>= (+ {y} {v}) 1.0))"
    " (=> (and (< 0.0 {y} 1.0) (= (+ {y} {v}) 1.0)) (= (+ {x} {u}) (* 2.0 {centre}))))",
)
SUPPORT = _register_fact(
    "support",
    "The named family's G is 0 below its support, 1 above it, and strictly between inside it.",
    "(and (= {above_start} (< 0.0 {y})) (= {below_end} (< {y} 1.0)))",
)
STRICT = _register_fact(
    "strictly-increasing",
    "If the named family's support has no gaps, its G is strictly increasing inside it.",
    "(=> (and (< 0.0 {y} 1.0) (= {y} {v})) (= {x} {u}))",
)
LOG_CONCAVE = _register_fact(
    "log-concave-tail",
    "If the named family's log-density has a negative second derivative on the whole line, 1 - G is "
    "strictly log-concave: (1 - G(x))*(1 - G(y)) < (1 - G(u))*(1 - G(v)) if x < u < y and x + y == u + v.",
    "(=> (and (< (* (- {u} {x}) (- {u} {y})) 0.0) (= (+ {x} {y}) (+ {u} {v}))) (< {outer} {inner}))",
)
CLOSED_FORM = _register_fact(
    "closed-form", "Inside its support, the named family's G is its formula.", "(= {y} {v})"
)
COVERAGE = _register_fact(
    "coverage-congruence",
    "coverage has equal values at equal arguments.",
    "(=> (and (= {tau} {other_tau}) (= {alpha} {other_alpha})) (= {y} {v}))",
)

CLASS_MEMBERSHIP = _register_fact(
    "class-membership",
    "A concrete G is in each class that is proved of it, and in none whose inequality it violates.",
    "(= {is_member} {value})",
)
CLASS_INCLUSION = _register_fact(
    "class-inclusion",
    "logconcave(g) implies unimodal(G), logconcave(G) and logconcave(1 - G). With symmetric(G), the last two "
    "are equivalent.",
    "(and (=> {density} (and {unimodal} {cdf} {survival})) (=> {symmetric} (= {cdf} {survival})))",
)
CLASS_STRICT = _register_fact(
    "class-strictly-increasing",
    "If unimodal(G), logconcave(G) or logconcave(1 - G), G is strictly increasing where 0 < G < 1.",
    INSTANCES[STRICT],
)
SYMMETRIC_CDF = _register_fact(
    "symmetric-cdf",
    "If symmetric(G), then G(x) + G(-x) == 1.",
    "(and (=> (<= (+ {x} {u}) 0.0) (<= (+ {y} {v}) 1.0)) (=> (>= (+ {x} {u}) 0.0) (>= (+ {y} {v}) 1.0))"
    " (=> (and {is_strict} (< 0.0 {y} 1.0) (= (+ {y} {v}) 1.0)) (= (+ {x} {u}) 0.0)))",
)
CENTRAL_MODE = _register_fact(
    "central-mode", "A symmetric unimodal G has a mode at its centre.", "(= {mode} {centre})"
)

# These are asserted only at the terms x, y, u and v that a tactic chooses. Gx is G(x), and gx is g(x).
CLASS_BY_FACT: dict[Fact, str] = {}
_IS_INNER_PAIR = "(and (<= {x} {u} {y}) (= (+ {x} {y}) (+ {u} {v})))"


def _register_class_fact(name: str, class_name: str, text: str, instance: str) -> Fact:
    fact = _register_fact(name, f"If {class_name}, {text}", instance)
    CLASS_BY_FACT[fact] = class_name
    return fact


LOG_CONCAVE_CDF = _register_class_fact(
    "log-concave-cdf",
    shapes.LOG_CONCAVE_CDF,
    "x <= u <= y and x + y == u + v, then G(x)*G(y) <= G(u)*G(v).",
    "(=> " + _IS_INNER_PAIR + " (<= (* {Gx} {Gy}) (* {Gu} {Gv})))",
)
LOG_CONCAVE_SURVIVAL = _register_class_fact(
    "log-concave-survival",
    shapes.LOG_CONCAVE_SURVIVAL,
    "x <= u <= y and x + y == u + v, then (1 - G(x))*(1 - G(y)) <= (1 - G(u))*(1 - G(v)).",
    "(=> " + _IS_INNER_PAIR + " (<= (* (- 1.0 {Gx}) (- 1.0 {Gy})) (* (- 1.0 {Gu}) (- 1.0 {Gv}))))",
)
LOG_CONCAVE_DENSITY = _register_class_fact(
    "log-concave-density",
    shapes.LOG_CONCAVE_DENSITY,
    "x <= u <= y and x + y == u + v, then g(x)*g(y) <= g(u)*g(v).",
    "(=> " + _IS_INNER_PAIR + " (<= (* {gx} {gy}) (* {gu} {gv})))",
)
REVERSED_HAZARD = _register_class_fact(
    "reversed-hazard-rate",
    shapes.LOG_CONCAVE_CDF,
    "g/G is nonincreasing, and positive where 0 < G < 1.",
    "(and (=> (<= {x} {y}) (<= (* {gy} {Gx}) (* {gx} {Gy}))) (=> (< 0.0 {Gx} 1.0) (< 0.0 {gx})))",
)
HAZARD = _register_class_fact(
    "hazard-rate",
    shapes.LOG_CONCAVE_SURVIVAL,
    "g/(1 - G) is nondecreasing, and positive where 0 < G < 1.",
    "(and (=> (<= {x} {y}) (<= (* {gx} (- 1.0 {Gy})) (* {gy} (- 1.0 {Gx}))))"
    " (=> (< 0.0 {Gx} 1.0) (< 0.0 {gx})))",
)
UNIMODAL_CHORD = _register_class_fact(
    "unimodal-chord",
    shapes.UNIMODAL,
    "G is convex up to a mode, and concave from it.",
    "(let ((arc (* (- {Gu} {Gx}) (- {y} {x}))) (chord (* (- {Gy} {Gx}) (- {u} {x}))))"
    " (and (=> (<= {x} {u} {y} {mode}) (<= arc chord)) (=> (<= {mode} {x} {u} {y}) (>= arc chord))))",
)
UNIMODAL_TANGENT = _register_class_fact(
    "unimodal-tangent",
    shapes.UNIMODAL,
    "G lies above its tangents up to a mode, and below them from it.",
    # g may jump at the mode, unless that is a centre of symmetry.
    "(let ((tangent (+ {Gx} (* {gx} (- {y} {x})))) (is-regular (or {is_symmetric} (distinct {x} {mode}))))"
    " (and (=> (and is-regular (<= {x} {mode}) (<= {y} {mode})) (>= {Gy} tangent))"
    " (=> (and is-regular (>= {x} {mode}) (>= {y} {mode})) (<= {Gy} tangent))))",
)
SYMMETRIC_DENSITY = _register_class_fact(
    "symmetric-density",
    shapes.SYMMETRIC,
    "then g(x) == g(-x).",
    "(=> (= (+ {x} {y}) 0.0) (= {gx} {gy}))",
)

ENCLOSURE = _register_fact(
    "enclosure", "A constant lies in the ball that Arb computes for it.", "(<= {low} {y} {high})"
)
