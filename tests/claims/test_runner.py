import pickle
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest

import verify
from verify.claims import Comparison, Section, cite, example, step

NORMAL = "location(normal)"
FILE = """
from verify.claims import Comparison, Section, enclose

section = Section("Mine")
section.claim("cancels", "x/x", "x/x == 1", expect="refuted")
section.claim("monotone", "G rises", "G(x) <= G(x + 1)", cites="y0")

@section.computed("tail", "A tail")
def tail(family, digits):
    yield Comparison(enclose("G(-1)", family), "<", 0 + 1)
"""


@pytest.fixture
def section():
    return Section("Test")


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "my claims.py"
    path.write_text(FILE.replace("\n", "\r\n"), encoding="utf-8-sig")
    return path


def test_a_claim_is_no_stronger_than_what_it_cites(section):
    @section.computed("numbers", "Numbers", families=())
    def compare_numbers(family, digits):
        yield Comparison(mpmath.mpf(1), "==", 1)

    false = section.claim("false", "False", "x > x", expect="refuted")
    ranged = section.claim("ranged", "Ranged", "exp(1) > 2.718281828459045235360287")
    section.claim("on-numbers", "A", "x**2 >= 0", cites=compare_numbers)
    section.claim("on-ranged", "B", "x**2 >= 0", cites=ranged)
    section.claim("on-false", "C", "x > x + 1 or x == x", cites=false)
    section.claim("on-that", "D", "x**2 >= 0", cites="on-numbers")
    report = verify.check(section, only="on-*")
    assert [each.verdict for each in report] == ["checked", "certified", "undecided", "checked"]
    assert report["on-false"].cites == (("false", "refuted"),)
    assert report.exit_status == 3


def test_a_lemma_is_used_only_where_its_hypotheses_hold(section):
    lemma = section.claim("lemma", "L", "1 - G(x) <= exp(-x**2/2)", given="0 <= x <= 5", family=NORMAL)
    options = {"family": NORMAL, "cites": cite(lemma, x="2*y")}
    section.claim("inside", "I", "1 - G(2*y) <= exp(-(2*y)**2/2)", given="0 <= y <= 1", **options)
    section.claim("outside", "O", "1 - G(2*y) <= exp(-(2*y)**2/2)", given="-1 <= y <= 1", **options)
    section.claim("any-G", "A", "G(x) <= 1", cites=lemma, families=())
    report = verify.check(section)
    assert [each.verdict for each in report] == ["certified", "certified", "refuted", "undecided"]
    assert report["inside"].steps[-1].reason == "from the above"


def test_a_false_step_is_named_though_the_statement_is_true(section):
    section.claim("claim", "C", "x**2 + 1 > 0", steps=[step("x**2 > 0", "a square")])
    outcome = verify.check(section)["claim"]
    assert (outcome.verdict, outcome.counterexample) == ("undecided", {"x": "0"})
    assert outcome.reason.startswith("step 1: x**2 > 0 is false")


def test_an_erratum_that_holds_is_a_failure(section):
    right = section.claim("right", "R", "x**2 >= 0")
    section.claim("wrong", "W", "x**2 > 0", corrected_by=right, example=example(x=0))
    section.claim("not-wrong", "N", "x**2 > -1", corrected_by=right, example=example(x=0))
    report = verify.check(section)
    assert [each.id for each in report.failures] == ["not-wrong"]
    assert [(printed.id, fixed.id) for printed, fixed in report.errata] == [
        ("wrong", "right"),
        ("not-wrong", "right"),
    ]
    assert report.exit_status == 1


def test_wide_claims_and_families_run_only_on_request(section):
    section.claim("slow", "S", "x**2 >= 0", wide=True)

    @section.computed("swept", "S", families=NORMAL, wide_families="student(2)")
    def compare_per_family(family, digits):
        yield Comparison(0, "<", 1)

    assert [(each.id, each.points) for each in verify.check(section)] == [("swept", 1)]
    assert [(each.id, each.points) for each in verify.check(section, wide=True)] == [
        ("slow", 0),
        ("swept", 2),
    ]


def test_workers_give_the_same_report(file):
    serial_report = verify.check(file, families=[NORMAL, "student(3)"])
    assert [each.verdict for each in serial_report] == ["refuted", "proved", "certified"]
    assert verify.check(file, families=[NORMAL, "student(3)"], jobs=2) == serial_report
    with ThreadPoolExecutor(2) as pool:
        assert verify.check(file, families=[NORMAL, "student(3)"], executor=pool) == serial_report
    assert pickle.loads(pickle.dumps(serial_report)) == serial_report


def test_terms_that_cancel_or_overflow_do_not_invalidate_a_proof(section):
    section.claim("cancels", "C", "(G(x) + 1e-80) - G(x) == 1e-80")
    section.claim("overflows", "O", "G(t) < exp(exp(exp(t*t)))")
    section.claim("underflows", "U", "G(-1e9*(1 + t*t)) <= G(t)")
    assert verify.check(section, families=["location(cauchy)", "scale(exponential)"])


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("x = 1", "has no claims"),
        ("\ndef (", "line 2: SyntaxError"),
        ("\n\nraise SystemExit", "line 3: SystemExit"),
        ("section.claim('a', 'A', 'x >')", "line 1: Column 4"),
        ("section.claim('a b', 'A', 'x > 0')", "letters, digits"),
        ("section.claim('a', 'A', 'x > 0', cites='theorem-1c')", "did you mean 'theorem-1"),
        ("section.claim('a', 'A', 'x > 0', cites='a')", "cites itself"),
        ("section.claim('a', 'A', 'x > 0', expect='proven')", "did you mean 'proved'"),
        ("section.claim('a', 'A', 'x > 0', where={'x': 'x + 1'})", "Circular definition"),
        ("[section.claim('a', 'A', 'x > 0') for _ in 'ab']", "Two claims"),
    ],
)
def test_a_bad_claim_file(tmp_path, program, cause):
    path = tmp_path / "claims.py"
    path.write_text("from verify.claims import Section; section = Section('S');" + program)
    with pytest.raises(verify.InputError, match=cause):
        verify.check(path)


def test_a_report_is_a_table_in_a_notebook(section):
    section.claim("wrong", "<b>Bold</b>", "x < 0")
    table = verify.check(section)._repr_html_()
    assert "&lt;b&gt;Bold&lt;/b&gt;; expected proved, but x &lt; 0 is false at x = 0" in table
