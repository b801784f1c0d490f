import pytest
from flint import arb

import verify
from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import BALLS, ESTIMATED_BALLS
from verify.mathematics.precision import arb_precision

x = verify.parse("x")


@pytest.mark.parametrize(
    ("text", "truth"),
    [("x < 1", None), ("not x < 1", None), ("x == 1", None), ("x < 2", True), ("x < 1 and x > 2", False)],
)
def test_comparison_of_overlapping_balls_is_none(text, truth):
    with arb_precision(64):
        assert BALLS.evaluate(verify.parse(text), {x: arb(1, 0.5)}) is truth


def test_error_estimate_is_rejected_as_an_enclosure():
    estimate = nodes.make_computed_node("Estimate", lambda _: arb.exp, is_rigorous=False)(x)
    with pytest.raises(TypeError, match="error estimate"):
        BALLS.compile(estimate, [x])
    assert ESTIMATED_BALLS.evaluate(estimate, {x: arb(0)}) == 1
