"""Section 4: the band (8), the displays in the proof of Corollary 1, and Remark 1."""

from verify.proofs.notation import MODEL, NOTATION, PAST_Y0, alpha, c, p, s, t, y0

from verify import formulas as f
from verify.claims import UNIFORM, AllOf, G, Greatest, Least, Section, chain, equal, example, iff

section = Section("Frequentist coverage properties", "4")

IN_BAND = chain(f.band_lower, "<=", s, "<=", f.band_upper)
PAST = (*MODEL, PAST_Y0)

equation_8 = section.claim(
    "equation-8",
    "(8), corrected: where t > y0 the band lies inside (0, alpha) and holds (7)",
    chain(0, "<", f.band_lower, "<", alpha / 2 + p / (2 * (1 - p)), "<", f.band_upper, "<", alpha),
    given=PAST,
    where=NOTATION,
)

section.claim(
    "equation-8-printed",
    "(8) as printed, for all x: some spending lies in the band",
    chain(f.band_lower, "<=", f.band_upper),
    given=MODEL,
    where=NOTATION,
    example=example("location(normal)", alpha="0.1", a1=0, a2=1),
    corrected_by=equation_8,
    note="The band is empty where G(-t) > alpha / (1 + alpha), so (8) can be asked only for t > y0.",
)

section.claim(
    "equation-8-empty",
    "The band (8) is empty exactly where p > c",
    iff(f.band_lower > f.band_upper, p > c),
    given=MODEL,
    where=NOTATION,
)

section.claim(
    "equation-8-meaning",
    "(8) says that the pivot has mass at most c beyond each end",
    AllOf(iff(f.band_lower <= s, f.lower_level <= c), iff(s <= f.band_upper, 1 - f.upper_level <= c)),
    given=MODEL,
    where=NOTATION,
)

section.claim(
    "equation-8-midpoint",
    "(7) is the midpoint of the band (8)",
    equal(f.equal_tails, (f.band_lower + f.band_upper) / 2),
    given=PAST,
    where=NOTATION,
)

spent = f.equal_tails * (1 - p)
section.claim(
    "corollary-1-first-display",
    "Corollary 1, first display: (7) is at most the top of the band",
    chain(spent, "==", alpha / 2 + (1 - alpha) * p / 2, "<=", alpha / 2 + (1 - alpha) * G(-y0) / 2, "==", c),
    given=[*MODEL, t >= y0],
    where=NOTATION,
)

gap = alpha * (1 - alpha) / (2 * (1 + alpha))
section.claim(
    "corollary-1-second-display",
    "Corollary 1, second display: (7) is at least the bottom of the band",
    chain(
        *(spent - (1 - alpha) * p - alpha**2 / (1 + alpha), "==", gap - (1 - alpha) * p / 2),
        *(">=", gap - (1 - alpha) * G(-y0) / 2, "==", 0),
    ),
    given=[*MODEL, t >= y0],
    where=NOTATION,
)

remark_1 = section.claim(
    "remark-1",
    "Remark 1, corrected: (8) allows no one-tailed interval where t > y0",
    chain(0, "<", s, "<", alpha),
    given=[*PAST, IN_BAND],
    where=NOTATION,
)

section.claim(
    "remark-1-printed",
    "Remark 1 as printed: no one-tailed interval where t >= y0",
    chain(0, "<", s, "<", alpha),
    given=[*MODEL, t >= y0, IN_BAND],
    where=NOTATION,
    example=example(UNIFORM, alpha="1/9", a1="-1/10", a2=1, s="1/9"),
    corrected_by=remark_1,
    note="At t = y0 the band is the single point alpha, which is one-tailed.",
)

section.claim(
    "remark-1-band-lower",
    "Remark 1: band-lower moves l as far up as (8) allows",
    equal(f.lower_level, Greatest(p, c)),
    given=MODEL,
    where=NOTATION | {s: f.spending_functions["band-lower"]},
)

section.claim(
    "remark-1-band-upper",
    "Remark 1: band-upper moves u as far down as (8) allows",
    equal(1 - f.upper_level, Least(alpha * (1 - p), c)),
    given=MODEL,
    where=NOTATION | {s: f.spending_functions["band-upper"]},
)
