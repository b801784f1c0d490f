"""Divide a manuscript into sections of prose, displays, directives and environments."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.claims.manuscript.reading.macros import MacroExpander, tokenize_file
from verify.claims.manuscript.reading.markdown import HEADING, read_notebook, translate_markdown
from verify.claims.manuscript.reading.sources import SourceMap
from verify.errors import format_value
from verify.mathematics.expressions.latex.tokens import TexToken, split_tokens

FORMULA_MARK = "\N{OBJECT REPLACEMENT CHARACTER}"  # stands for an inline formula in prose
_DISPLAY_ENVIRONMENT = re.compile(
    r"(?:equation|align|flalign|alignat|gather|multline|eqnarray|displaymath|dmath|IEEEeqnarray|split|aligned)\*?"
)
_THEOREM_ENVIRONMENT = re.compile(r"(?i:theorem|thm|lemma|lem|prop|proposition|cor|corollary|claim|fact)\*?")
_INFORMAL_TITLE = re.compile(r"Remark|Example|Note|Notation|Comment")
_PROOF_ENVIRONMENT = re.compile(r"(?i:proof|pf|IEEEproof|solution)\*?")
_IGNORED_PROSE = re.compile(
    r"(?:abstract|tabular[xy]?|table|figure|tikzpicture|thebibliography|algorithm\w*)\*?"
)
_SECTION_LEVELS = {r"\part": 1, r"\chapter": 2, r"\section": 3}
_MINOR_HEADINGS = (r"\subsection", r"\subsubsection", r"\paragraph")
_ASIDES = re.compile(
    r"\\(?:footnote|caption|title|author|thanks|index|cite\w*|eqref|[cC]?ref|todo|usepackage)"
)
_DIRECTIVE = re.compile(r"%+\s*verify\s*:\s*(?P<kind>\w*)\s*(?P<argument>.*?)\s*", re.DOTALL)
_DIRECTIVE_KINDS = ("assume", "let", "family", "skip")


class Prose(NamedTuple):
    """Text with FORMULA_MARK in place of each of `formulas`."""

    text: str
    formulas: list[list[TexToken]]


class Directive(NamedTuple):
    """A `% verify:` comment. `tokens` are those of `argument`, with macros expanded."""

    kind: str
    argument: str
    tokens: list[TexToken]
    position: int


class Display(NamedTuple):
    """The body of a displayed formula. `problem` says why it cannot be read, if so."""

    tokens: list[TexToken]
    position: int
    environment: str
    directives: list[Directive]
    problem: str | None = None


@dataclass
class EnvironmentStart:
    """`kind` is theorem, proof or other. `reference` is the label that a proof's title refers to."""

    kind: str
    label: str | None = None
    reference: str | None = None


class EnvironmentEnd:
    """Closes the innermost environment."""


class ParagraphBreak:
    """A blank line, or a heading below the level of a section."""


type Block = Prose | Directive | Display | EnvironmentStart | EnvironmentEnd | ParagraphBreak


@dataclass
class ManuscriptSection:
    """The blocks between two headings. Level 0 is the text before the first heading."""

    level: int
    blocks: list[Block] = field(default_factory=list)


def read_sections(sources: SourceMap) -> list[ManuscriptSection]:
    """Read the manuscript at `sources.path`, as LaTeX, Markdown or a notebook according to its suffix."""
    suffix = sources.path.suffix.lower()
    if suffix == ".ipynb":
        tokens = read_notebook(sources)
    else:
        source = sources.add_source(sources.path, sources.read_text(sources.path))
        tokens = tokenize_file(source) if is_tex(sources) else list(translate_markdown(source))
    return _DocumentReader(sources, MacroExpander(sources, tokens)).read_all()


def is_tex(sources: SourceMap) -> bool:
    """Return whether the manuscript is a LaTeX file."""
    return sources.path.suffix.lower() in (".tex", ".ltx", ".latex")


class _DocumentReader:
    def __init__(self, sources: SourceMap, expander: MacroExpander) -> None:
        self.sources = sources
        self.expander = expander
        self.tokens = iter(expander)
        self.lookahead: list[TexToken] = []
        self.sections = [ManuscriptSection(0)]
        self.words: list[str] = []
        self.formulas: list[list[TexToken]] = []
        self.environments: list[tuple[str, EnvironmentStart]] = []
        self.theorem_names: set[str] = set()
        self.open_braces: list[int] = []

    def read_all(self) -> list[ManuscriptSection]:
        while token := self.pop_token():
            self.read_token(token)
        self.flush_prose()
        if self.open_braces:
            self.sources.add_warning(self.open_braces[0], "unbalanced braces: a { is never closed.")
        return self.sections

    def pop_token(self) -> TexToken | None:
        return self.lookahead.pop() if self.lookahead else next(self.tokens, None)

    def accept_token(self, text: str) -> bool:
        token = self.pop_token()
        if token and token.text != text:
            self.lookahead.append(token)
        return token is not None and token.text == text

    def read_group(self, opening: str = "{", closing: str = "}") -> str:
        """Return the text of the next group, or "" if none follows."""
        texts: list[str] = []
        depth = int(self.accept_token(opening))
        while depth and (token := self.pop_token()):
            if token.text in (r"\end", r"\begin") and opening == "[":
                self.lookahead.append(token)
                break
            depth += (token.text == opening) - (token.text == closing)
            texts.append(token.text)
            if len(texts) == 1:
                self.open_braces.append(token.position)
        if texts and (not depth or opening == "["):
            self.open_braces.pop()
        return "".join(texts[:-1])

    def add_block(self, block: Block) -> None:
        self.flush_prose()
        self.sections[-1].blocks.append(block)

    def flush_prose(self) -> None:
        text = " ".join("".join(self.words).split())
        if text and not any(_IGNORED_PROSE.fullmatch(name) for name, _ in self.environments):
            self.sections[-1].blocks.append(Prose(text, self.formulas))
        self.words = []
        self.formulas = []

    def read_token(self, token: TexToken) -> None:
        text = token.text
        if _is_paragraph_break(text):
            self.add_block(ParagraphBreak())
        elif text.startswith("%"):
            if directive := self.read_directive(token):
                self.add_block(directive)
            if text.rstrip(" \t").endswith("\n") and (following := self.pop_token()):
                # The comment took its own line end, so one more makes a blank line.
                self.lookahead.append(
                    TexToken("\n\n", following.position) if following.text[0] == "\n" else following
                )
        elif text == "$":
            self.read_math(token, "$$" if self.accept_token("$") else "$")
        elif text == "{":
            self.open_braces.append(token.position)
        elif text == "}":
            if not self.open_braces:
                self.sources.add_warning(token.position, "unbalanced braces: a } closes nothing.")
            del self.open_braces[-1:]
        elif text.startswith("\\"):
            self.read_command(token)
        elif text != FORMULA_MARK:
            self.words.append(" " if text == "~" else text)

    def read_command(self, token: TexToken) -> None:
        text = token.text
        if text in (r"\[", r"\("):
            self.read_math(token, r"\]" if text == r"\[" else r"\)")
        elif text == r"\begin":
            self.begin_environment(token, self.read_group())
        elif text == r"\end":
            self.end_environment(self.read_group())
        elif text.startswith(HEADING):
            self.read_markdown_heading(text.removeprefix(HEADING))
        elif text in _SECTION_LEVELS or text in _MINOR_HEADINGS or _ASIDES.fullmatch(text):
            self.accept_token("*")
            self.read_group("[", "]")
            self.read_group()
            if text in _SECTION_LEVELS:
                self.begin_section(_SECTION_LEVELS[text])
            elif text in _MINOR_HEADINGS:
                self.add_block(ParagraphBreak())
        elif text == r"\newtheorem":
            self.accept_token("*")
            name = self.read_group()
            self.read_group("[", "]")
            if not _INFORMAL_TITLE.match(self.read_group()):
                self.theorem_names.add(name)
        elif text == r"\label":
            label = self.read_group()
            if self.environments and self.environments[-1][1].label is None:
                self.environments[-1][1].label = label
        elif text == r"\ensuremath" and self.accept_token("{"):
            self.read_math(token, "}")
        else:
            self.words.append(". " if text == r"\item" else " ")

    def begin_section(self, level: int) -> None:
        while self.environments:
            self.end_environment(self.environments[-1][0])
        self.flush_prose()
        self.sections.append(ManuscriptSection(level))

    def read_markdown_heading(self, kind: str) -> None:
        """Start a section, or a theorem or proof, which in Markdown lasts until the next one."""
        if kind.isdigit():
            self.begin_section(int(kind))
            return
        if self.environments:
            self.end_environment(self.environments[0][0])
        self.environments.append((kind, EnvironmentStart(kind)))
        self.add_block(self.environments[-1][1])

    def begin_environment(self, token: TexToken, name: str) -> None:
        if _DISPLAY_ENVIRONMENT.fullmatch(name) or name == "math":
            if name.startswith(("alignat", "IEEEeqnarray")):
                self.read_group()
            self.read_math(token, rf"\end{{{name}}}", name.removesuffix("*"))
        elif name == "document":
            self.words = []
            self.formulas = []
        else:
            is_theorem = name in self.theorem_names or _THEOREM_ENVIRONMENT.fullmatch(name)
            start = EnvironmentStart("theorem" if is_theorem else "other")
            if _PROOF_ENVIRONMENT.fullmatch(name):
                start.kind = "proof"
            if reference := re.search(r"ref\{([^{}]*)\}", self.read_group("[", "]")):
                start.reference = reference[1]
            self.add_block(start)
            self.environments.append((name, start))

    def end_environment(self, name: str) -> None:
        if name == "document" and self.sources.get_source(self.get_position()) is self.sources.sources[0]:
            self.tokens = iter(())
            self.lookahead.clear()
        while any(name == open_name for open_name, _ in self.environments):
            self.add_block(EnvironmentEnd())
            if self.environments.pop()[0] == name:
                break

    def get_position(self) -> int:
        """Return a position in the file that is being read."""
        unread = self.expander.frames[-1].tokens if self.expander.frames else []
        return unread[-1].position if unread else 0

    def read_directive(self, comment: TexToken) -> Directive | None:
        if not (match := _DIRECTIVE.fullmatch(comment.text)):
            return None
        if match["kind"] not in _DIRECTIVE_KINDS:
            remedy = f"write one of {', '.join(_DIRECTIVE_KINDS)}"
            raise self.sources.build_error(
                comment.position, f"unknown directive {format_value(match['kind'])}; {remedy}."
            )
        tokens = [
            TexToken(token.text, comment.position)
            for token in split_tokens(match["argument"])
            if token.text != "$"
        ]
        expander = MacroExpander(self.sources, tokens)
        expander.macros = self.expander.macros
        return Directive(match["kind"], match["argument"], list(expander), comment.position)

    def read_math(self, opening: TexToken, closing: str, environment: str = "") -> None:
        tokens: list[TexToken] = []
        is_closed = self.read_math_tokens(tokens, closing)
        problem = _find_brace_problem(tokens)
        if not is_closed:
            problem = opening.position, f"the formula is not closed by {closing}"
        if problem:
            self.sources.add_warning(problem[0], f"{problem[1]}, so the formula is skipped.")
        if closing in ("$", r"\)", "}") or environment == "math":
            self.words.append(FORMULA_MARK + (". " if tokens and tokens[-1].text == "." else ""))
            self.formulas.append([] if problem else tokens)
            return
        directives = [*filter(None, (self.read_directive(token) for token in tokens if token.text[0] == "%"))]
        self.add_block(Display(tokens, opening.position, environment, directives, problem and problem[1]))

    def read_math_tokens(self, tokens: list[TexToken], closing: str) -> bool:
        """Append tokens up to `closing`, and return whether it came before the formula must have ended."""
        depth = 0
        is_environment = closing.startswith(r"\end")
        while token := self.pop_token():
            text = token.text
            if text in (r"\begin", r"\end"):
                name = self.read_group()
                if f"{text}{{{name}}}" == closing:
                    return True
                group = [token, *(TexToken(part, token.position) for part in ("{", name, "}"))]
                is_nested_display = is_environment and _DISPLAY_ENVIRONMENT.fullmatch(name)
                is_outer = name == "document" or any(name == open_name for open_name, _ in self.environments)
                if (is_nested_display and name not in ("split", "aligned")) or (is_outer and text == r"\end"):
                    self.lookahead += reversed(group)
                    return False
                tokens += group
            elif (
                (_is_paragraph_break(text) and not is_environment) or text in _SECTION_LEVELS or text == r"\["
            ):
                self.lookahead.append(token)
                return False
            elif (closing == "$$" and text == "$" and self.accept_token("$")) or (
                text == closing and (depth <= 0 or closing not in ("$", "}"))
            ):
                return True
            else:
                depth += (text == "{") - (text == "}")
                tokens.append(token)
        return False


def _is_paragraph_break(text: str) -> bool:
    return text == r"\par" or (text.isspace() and text.count("\n") > 1)


def _find_brace_problem(tokens: Iterable[TexToken]) -> tuple[int, str] | None:
    positions = []
    for text, position in tokens:
        if text == "{":
            positions.append(position)
        elif text == "}" and not positions:
            return position, "unbalanced braces: a } closes nothing"
        elif text == "}":
            positions.pop()
    return (positions[0], "unbalanced braces: a { is never closed") if positions else None


def list_inline_formulas(section: ManuscriptSection) -> Iterator[list[TexToken]]:
    """Yield the tokens of each inline formula and directive of `section`."""
    for block in section.blocks:
        if isinstance(block, Prose):
            yield from block.formulas
        elif isinstance(block, Directive) and block.kind in ("assume", "let"):
            yield block.tokens
