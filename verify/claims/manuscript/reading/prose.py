"""Find what the words around a formula say about it."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from verify.claims.manuscript.reading.document import FORMULA_MARK, Prose


class Cue(Enum):
    """The role that words give the formula after them."""

    NONE = auto()  # an assertion, or a mention
    LET = auto()  # a definition if it has that form, and otherwise an assumption
    WHERE = auto()  # the same, but it does not redefine a name
    ASSUME = auto()
    CASE = auto()  # a hypothesis, never a definition
    POINT = auto()  # "at x = 0", which the next display may or may not be about
    REASON = auto()
    UNCLEAR = auto()  # existential, negated or one of several alternatives
    CONDITION = auto()  # an equation to solve or a requirement, which need not hold for all values
    PROPERTY = auto()  # either a requirement or a claim


class Mention(NamedTuple):
    """An inline formula with its cue.

    `adjectives` are the words that describe it, as in "x is positive". `group` is shared by the formulas
    that one cue governs. A postfix mention also qualifies the display before it.
    """

    formula_index: int
    cue: Cue
    group: int
    adjectives: frozenset[str]
    is_postfix: bool
    is_lasting: bool  # "throughout" extends it to the section
    is_introduced: bool  # as f is in "let f be a function"
    follows_comma: bool  # only a comma joins it to the previous hypothesis, so it may be the conclusion


_CUES = {
    Cue.UNCLEAR: "for some|(?<!we )find|there (?:is|are|exists?)|unless|except"
    "|largest|smallest|least|greatest|neither|nor|not(?! only)|either",
    Cue.LET: "let|letting|define[ds]?|defining|denotes?|denoting|put|putting|set|setting"
    "|write|writing|take|taking"
    "|fix|choose|choosing|substitute|substituting|plugging",
    Cue.WHERE: "where|with|here|consider",
    Cue.ASSUME: "assume[ds]?|assuming|suppose|supposing|given|throughout|such that|satisfying",
    Cue.CASE: "if|iff|for|when|whenever|provided|as long as|on|case|under|while|once",
    Cue.POINT: "at",
    Cue.REASON: "since|because|as|using|recall|recalling",
    Cue.NONE: "then|hence|thus|therefore|so|implies|imply|gives?|yields?|shows?|follows"
    "|get|obtain|we find|see|conclude"
    "|(?:can|may) write|note|observe|(?:we|one) (?:also )?(?:have|has)|means|becomes|claim|prove|holds?",
}
_CUE = re.compile("|".join(rf"\b(?P<{cue.name}>{words})\b" for cue, words in _CUES.items()), re.IGNORECASE)
_SENTENCE_END = re.compile(
    r"(?<!\bi\.e)(?<!\be\.g)(?<!\bcf)(?<!\bresp)(?<!\b[eE]q)(?<!\bal)(?<!i\.i\.d)[.?!](?:\s|$)"
)
_LASTING = re.compile(
    r"\b(?:throughout|from now on|henceforth|in (?:this section|what follows|the sequel))\b", re.I
)
_NEW_CLAUSE = re.compile(
    r"^\W*(?:and|while|but|whereas|so|then|hence|thus|which (?:gives|implies|yields))\b|;"
)
_ADJECTIVE = (
    r"non-?negative|non-?positive|non-?zero|positive|negative|real|integers?|natural|whole|probabilit(?:y|ies)"
    r"|all|any|every|each|large|small|matri(?:x|ces)|vectors?|complex|symmetric|unimodal|log-?concave"
)
_FILLER = (
    r"(?:an?|both|two|the|strictly|arbitrary|fixed|known|given|sufficiently|numbers?|constants?"
    r"|reals|random|variables?|square|invertible|definite|semi-?definite|column|row|design|covariance"
    r"|continuous|cdf|density)"
)
_DESCRIPTION = rf"(?:(?:{_ADJECTIVE}|{_FILLER})\b[ ,]*)"
_NAMES = rf"{FORMULA_MARK}(?:(?:,| and|, and) {FORMULA_MARK}){{0,9}}"
_COPULA = rf"(?:(?:be|is|are|denotes?) (?:an? (?:{FORMULA_MARK} )?)?)?"
_DESCRIBED = re.compile(
    rf"(?:\b(?P<before>{_DESCRIPTION}{{1,6}})(?<!, ))?(?P<names>{_NAMES})"
    rf"(?: {_COPULA}(?P<after>{_DESCRIPTION}{{1,6}}))?",
    re.IGNORECASE,
)
_QUANTIFIER = re.compile(
    rf"(?:[\s,(]|\b(?:and|or|also|that|each|every|instead|further|moreover|case|{_ADJECTIVE}|{_FILLER})\b)*",
    re.I,
)
_NO_CONCLUSION = r"(?:(?!\b(?:we|then|gives?|yields?)\b)[^,;]){0,40}"
_DISPLAY_CUES = (
    (Cue.LET, r"\b(?:let|define|put|set|defined (?:as|by)|denote)"),
    (Cue.WHERE, r"\b(?:where|with)"),
    (Cue.ASSUME, r"\b(?:assume|assuming|suppose)(?: (?:further|also|now))?(?: that)?"),
    (
        Cue.CONDITION,
        r"\b(?:iff|only if|when|unless|such that|subject to|(?:is|are) equivalent to"
        r"|solves?|solving|requires?(?: that)?)"
        r"|\b(?:(?:solutions?|roots?) (?:of|to)|solve)(?: the(?: \w+)? (?:equation|inequality))?"
        r"|\b(?:condition|constraint|restriction)(?: is| that| reads)?"
        r"|\b(?:reject|accept|stop|choose|prefer)\w*\b.*\bif",
    ),
    (Cue.CASE, r"\b(?:if|provided(?: that)?|whenever)"),
    (
        Cue.PROPERTY,
        rf"\b(?:satisf\w+|equations?|system|must|need|event|region|curve|model|hypothesis|conditions?)\b{_NO_CONCLUSION}"
        r"|\b(?:setting|set)\b.*\b(?:zero|equal)\b.*|\b(?:equating|solving|equivalently)\b.*",
    ),
)
_INTRODUCTION = re.compile(
    r"\b(?:is|are|given by|reads|becomes|reduces to|consider|has density)$"
    r"|\b(?:special case|another|instead)\b",
    re.I,
)
_MAX_NOUN_GAP = 4  # words between "if" or "for" and a formula that it governs
_MAX_GAP = 12


def list_mentions(prose: Prose) -> Iterator[Mention]:
    """Yield each inline formula of `prose` with the role that its sentence gives it."""
    index = group = 0
    is_postfix = not prose.text[0].isupper() and prose.text[0] != FORMULA_MARK
    for sentence in _SENTENCE_END.split(prose.text):
        gaps = sentence.split(FORMULA_MARK)
        adjectives = _find_adjectives(sentence)
        is_lasting = _LASTING.search(sentence) is not None
        cue = Cue.NONE
        for number, gap in enumerate(gaps[:-1]):
            matches = list(_CUE.finditer(gap))
            if matches:
                cue = _choose_cue(cue, gap, matches)
                group += 1
                is_postfix &= not _NEW_CLAUSE.search(gap) or (number > 0 and cue is Cue.WHERE)
            elif not _keeps_cue(cue, gap):
                cue = Cue.NONE
            is_alternative = any(re.fullmatch(r"\W*or\W*", text) for text in gaps[number : number + 2])
            follows_comma = not matches and "," in gap and not re.search(r"\band\b", gap)
            is_listed = re.match(r"\W*(?:and|then)\b|,\s*$", gaps[number + 1]) is not None
            is_introduced = cue is Cue.LET and re.match(r" be (?:an?|any)\b", gaps[number + 1]) is not None
            role = Cue.UNCLEAR if is_alternative and cue is not Cue.NONE else cue
            yield Mention(
                index,
                role,
                group,
                adjectives[number],
                is_postfix,
                is_lasting,
                is_introduced,
                follows_comma and not is_listed,
            )
            index += 1
        is_postfix = False


def _keeps_cue(cue: Cue, gap: str) -> bool:
    """Return whether `cue` still governs a formula after the words `gap`."""
    if cue in (Cue.CASE, Cue.POINT, Cue.REASON):
        return _QUANTIFIER.fullmatch(gap) is not None
    return len(gap.split()) <= _MAX_GAP and ";" not in gap


def _choose_cue(previous: Cue, gap: str, matches: list[re.Match[str]]) -> Cue:
    """Return the cue that governs the formula after `gap`, whose cue words are `matches`."""
    cue = previous if _keeps_cue(previous, gap) else Cue.NONE
    for match in matches:
        word = match[0].lower()
        rest = gap[match.end() :]
        new_cue = Cue[str(match.lastgroup)]
        if word in ("such that", "with", "satisfying") and Cue.UNCLEAR in (cue, previous):
            cue = Cue.UNCLEAR
        elif word in ("such that", "satisfying"):
            cue = Cue.CASE
        elif (
            word.endswith("have")
            and match is not matches[0]
            and not re.search(r"(?:,|then) *$", gap[: match.start()])
        ):
            continue  # as in "suppose that we have"
        elif new_cue not in (Cue.CASE, Cue.POINT, Cue.REASON, Cue.UNCLEAR):
            cue = new_cue if len(rest.split()) <= _MAX_GAP and ";" not in rest else Cue.NONE
        elif _QUANTIFIER.fullmatch(rest.replace(",", "!")) and not rest.lstrip().startswith("and"):
            cue = new_cue
        elif (
            len(rest.split()) <= _MAX_NOUN_GAP
            and not re.search(r",|\b(?:is|are|and)\b", rest)
            and word not in ("as", "at")
        ):
            # In "for a rate b > 0" and "for the mean m = a/b", the formula belongs to the noun.
            cue = Cue.WHERE if new_cue is Cue.CASE and word != "if" else new_cue
    return cue


def _find_adjectives(sentence: str) -> list[frozenset[str]]:
    """Return the adjectives of each formula in `sentence`."""
    adjectives = [frozenset[str]()] * sentence.count(FORMULA_MARK)
    index = offset = 0
    for match in _DESCRIBED.finditer(sentence):
        index += sentence.count(FORMULA_MARK, offset, match.start())
        offset = match.start()
        before = re.sub(r"probabilit\w+", "", match["before"] or "")  # "probability P(A)" bounds nothing
        words = re.findall(rf"\b(?:{_ADJECTIVE})\b", f"{before} {match['after'] or ''}".lower())
        count = match["names"].count(FORMULA_MARK)
        adjectives[index : index + count] = [frozenset(word.replace("-", "") for word in words)] * count
    return adjectives


def may_introduce_object(text: str) -> bool:
    """Return whether the last sentence of `text` may present a new object or a special case."""
    return _INTRODUCTION.search(_SENTENCE_END.split(text[-400:])[-1].rstrip(" :,")) is not None


def reports_contradiction(text: str) -> bool:
    """Return whether `text`, which follows a display, starts by calling it a contradiction."""
    return re.search(r"contradict|absurd|impossible", _SENTENCE_END.split(text[:400])[0]) is not None


def find_display_cue(text: str) -> Cue:
    """Return the role that the last sentence of `text` gives the display after it."""
    sentence = _SENTENCE_END.split(text[-400:])[-1].rstrip(" :,")
    for cue, pattern in _DISPLAY_CUES:
        if re.search(rf"(?:{pattern})$", sentence, re.IGNORECASE):
            return cue
    return Cue.NONE
