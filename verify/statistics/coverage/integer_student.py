"""Student's t distribution for an integer df, whose cdf is elementary and so faster than a series."""

from flint import arb, arb_poly, ctx, fmpq, fmpq_poly
from scipy import special

from verify.mathematics.precision import arb_precision
from verify.mathematics.roots.interval_newton import refine_root

MAX_DF = 200


class IntegerStudent:
    """Enclosures at the precision of its creation (Abramowitz and Stegun, 26.7.3 and 26.7.4)."""

    def __init__(self, df: int) -> None:
        self.df = df
        self.extended_bits = 2 * ctx.prec  # a tail is a difference, which loses the bits of its smallness
        coefficients = [fmpq(1)]
        for index in range(1, df // 2):
            coefficients.append(coefficients[-1] * fmpq(2 * index - 1 + df % 2, 2 * index + df % 2))
        with arb_precision(self.extended_bits):
            self.polynomial = arb_poly(fmpq_poly(coefficients[: df // 2]))
            self.root_df = arb(df).sqrt()
            self.inverse_pi = 1 / arb.pi()
        self.exponent = arb(df + 1) / -2
        self.peak = (-self.exponent).gamma() / (arb(df) / 2).gamma() / (df * arb.pi()).sqrt()

    def pdf(self, x: arb) -> arb:
        return self.peak * (1 + x * x / self.df) ** self.exponent

    def cdf(self, x: arb) -> arb:
        with arb_precision(self.extended_bits):
            tangent = x.mid() / self.root_df
            squared_cosine = 1 / (1 + tangent * tangent)
            series = tangent * self.polynomial(squared_cosine)
            if self.df % 2:
                value = (tangent.atan() + series * squared_cosine) * self.inverse_pi + 0.5
            else:
                value = (series * squared_cosine.sqrt() + 1) / 2
        return value if x.is_exact() else value + self.pdf(x) * arb(0, x.rad())

    def ppf(self, w: arb) -> arb | None:
        """Return None if the quantile cannot be enclosed from an estimate in doubles."""
        estimate = arb(float(special.stdtrit(self.df, float(w))))
        return refine_root(lambda x: self.cdf(x) - w, self.pdf, estimate)
