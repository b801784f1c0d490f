r"""Expand a manuscript's macros and `\input` commands. Nothing else of TeX is executed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from verify.claims.manuscript.reading.sources import Inclusion, Source, SourceMap
from verify.errors import format_value
from verify.mathematics.expressions.latex.tokens import TexToken, split_tokens

MAX_INPUT_FILES = 2_000  # \input and \include commands in a manuscript
MAX_MACRO_TOKENS = 200_000  # tokens that one use of a macro expands to
MAX_EXPANDED_TOKENS = 10_000_000  # tokens that all the macros of a manuscript expand to
_VERBATIM = re.compile(
    r"(?P<verbatim>\\begin\{(?P<name>[vV]erbatim\*?|lstlisting|minted|comment|filecontents\*?|Sinput|Soutput)\}"
    r"(?s:.*?)(?:\\end\{(?P=name)\}|\Z)|\\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[]).*?(?P=mark)"
    r"|\\(?:url|href)\{[^{}\n]*\})|\\.|%.*"
)
_NEW_COMMANDS = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
_DOCUMENT_COMMANDS = (r"\NewDocumentCommand", r"\RenewDocumentCommand", r"\DeclareDocumentCommand")
_PROGRAMMING = re.compile(r"\\(?:if(?!f$).*|csname|expandafter|[egx]?def|let|futurelet|loop)|@")
_PRIMITIVE = "\0"  # marks a command that \let captured before any macro of that name existed
_EXPANSION_COST = 20  # tokens charged for each expansion, so that a loop of empty expansions ends quickly


class Macro(NamedTuple):
    """`body` holds token texts, and an integer for each use of a parameter, counted from 0."""

    body: tuple[str | int, ...]
    parameter_count: int = 0
    default: tuple[str, ...] | None = None  # of the first parameter, which is then optional
    accepts_star: bool = False


class _InputFile(NamedTuple):
    """The unread tokens of a file, last first."""

    path: Path | None
    tokens: list[TexToken]


def tokenize_file(source: Source) -> list[TexToken]:
    """Return the tokens of a TeX file, without its verbatim text and URLs."""
    masked = _VERBATIM.sub(lambda match: " " * len(match[0]) if match["verbatim"] else match[0], source.text)
    return split_tokens(masked, source.start)


class MacroExpander:
    """Iterates over tokens with macros expanded. An expansion has the position of the macro's use."""

    def __init__(self, sources: SourceMap, tokens: list[TexToken]) -> None:
        self.sources = sources
        self.frames = [_InputFile(sources.path.resolve(), tokens[::-1])]
        self.pending: list[TexToken] = []  # the results of expansion, last first
        self.macros: dict[str, Macro] = {}
        self.saved_macros: list[dict[str, Macro | None]] = []  # what each open group will restore
        self.expansion_size = 0
        self.total_expansion_size = 0

    def __iter__(self) -> Iterator[TexToken]:
        while token := self._pop_token():
            text = token.text
            if text in self.macros:
                self._expand_macro(token, self.macros[text])
            elif text.startswith(_PRIMITIVE):
                yield TexToken(text[1:], token.position)
            elif text in ("{", "}"):
                self._track_group(is_opening=text == "{")
                yield token
            elif text in (r"\begin", r"\end"):
                yield from self._read_environment(token)
            elif not (text.startswith("\\") and self._run_command(token)):
                yield token

    def _pop_token(self) -> TexToken | None:
        if self.pending:
            return self.pending.pop()
        self.expansion_size = 0
        while self.frames and not self.frames[-1].tokens:
            self.frames.pop()
        return self.frames[-1].tokens.pop() if self.frames else None

    def _get_unread(self) -> list[TexToken]:
        return self.pending or (self.frames[-1].tokens if self.frames else [])

    def _peek_token(self) -> str:
        """Skip spaces and comments, but not a paragraph break, and return the next token's text."""
        while unread := self._get_unread():
            text = unread[-1].text
            if not (text.startswith("%") or (text.isspace() and text.count("\n") < 2)):
                return text
            unread.pop()
        return ""

    def _accept_token(self, text: str) -> bool:
        return self._peek_token() == text and bool(self._get_unread().pop())

    def _read_until(self, closing: str, owner: TexToken) -> list[TexToken]:
        content: list[TexToken] = []
        depth = 0
        while unread := self._get_unread():
            token = unread.pop()
            if token.text == closing and depth == 0:
                return content
            depth += (token.text == "{") - (token.text == "}")
            content.append(token)
        cause = f"unbalanced braces: an argument of {owner.text} has no closing {closing}"
        raise self.sources.build_error(owner.position, f"{cause}; add it.")

    def _read_argument(self, owner: TexToken) -> list[TexToken]:
        if self._accept_token("{"):
            return self._read_until("}", owner)
        if self._peek_token() in ("", "}"):
            return []
        unread = self._get_unread()
        text, position = unread.pop()
        if text.isalpha() and len(text) > 1:
            unread.append(TexToken(text[1:], position + 1))
            text = text[0]
        return [TexToken(text, position)]

    def _read_option(self, owner: TexToken) -> list[TexToken] | None:
        return self._read_until("]", owner) if self._accept_token("[") else None

    def _read_name(self, owner: TexToken) -> str:
        """Read a command or a braced name. After `\\makeatletter`, a command may contain @."""
        name = "".join(token.text for token in self._read_argument(owner)).strip()
        unread = self._get_unread()
        while (
            unread
            and name[:1] == "\\"
            and (unread[-1].text == "@" or (name[-1] == "@" and unread[-1].text.isalpha()))
        ):
            name += unread.pop().text
        return name

    def _expand_macro(self, use: TexToken, macro: Macro) -> None:
        if macro.accepts_star:
            self._accept_token("*")
            self._read_option(use)
        arguments = []
        if macro.default is not None:
            option = self._read_option(use)
            arguments.append(
                [TexToken(text, use.position) for text in macro.default] if option is None else option
            )
        arguments += [self._read_argument(use) for _ in range(macro.parameter_count - len(arguments))]
        size = _EXPANSION_COST + sum(
            len(arguments[part]) if isinstance(part, int) else 1 for part in macro.body
        )
        self.expansion_size += size
        self.total_expansion_size += size - _EXPANSION_COST
        if self.expansion_size > MAX_MACRO_TOKENS:
            cause = (
                f"the macro {use.text} is recursive, or expands past the limit of {MAX_MACRO_TOKENS:,} tokens"
            )
            raise self.sources.build_error(use.position, f"{cause}; correct its definition.")
        if self.total_expansion_size > MAX_EXPANDED_TOKENS:
            cause = f"the macros expand past the limit of {MAX_EXPANDED_TOKENS:,} tokens in all"
            raise self.sources.build_error(use.position, f"{cause}; check the manuscript in parts.")
        for part in reversed(macro.body):
            self.pending += (
                reversed(arguments[part]) if isinstance(part, int) else [TexToken(part, use.position)]
            )

    def _track_group(self, is_opening: bool) -> None:
        if is_opening:
            self.saved_macros.append({})
        elif self.saved_macros:
            for name, macro in self.saved_macros.pop().items():
                self._set_macro(name, macro, is_global=True)

    def _set_macro(self, name: str, macro: Macro | None, is_global: bool = False) -> None:
        if self.saved_macros and not is_global:
            self.saved_macros[-1].setdefault(name, self.macros.get(name))
        if macro is None:
            self.macros.pop(name, None)
        else:
            self.macros[name] = macro

    def _read_environment(self, command: TexToken) -> Iterator[TexToken]:
        name = self._read_name(command)
        self._track_group(is_opening=command.text == r"\begin")
        if macro := self.macros.get(f"{command.text}{{{name}}}"):
            self._expand_macro(TexToken(f"{command.text}{{{name}}}", command.position), macro)
        else:
            yield from (command, *(TexToken(text, command.position) for text in ("{", name, "}")))

    def _run_command(self, command: TexToken) -> bool:
        """Run a command that defines a macro or chooses text, and return whether `command` is one."""
        match command.text:
            case text if text in _NEW_COMMANDS:
                self._accept_token("*")
                name = self._read_name(command)
                macro = self._read_macro(command)
                if text != r"\providecommand" or name not in self.macros:
                    self._set_macro(name, macro or _build_unknown_macro(name))
            case r"\newenvironment" | r"\renewenvironment":
                self._define_environment(command)
            case r"\def" | r"\gdef" | r"\edef" | r"\xdef":
                self._define_plain_macro(command)
            case r"\let":
                name = self._read_name(command)
                self._accept_token("=")
                target = self._read_name(command)
                self._set_macro(
                    name, self.macros.get(target, Macro((_PRIMITIVE + target,) if target else ()))
                )
            case r"\DeclareMathOperator":
                self._accept_token("*")
                name = self._read_name(command)
                words = [token.text for token in self._read_argument(command)]
                self._set_macro(name, Macro((_PRIMITIVE + r"\operatorname", "{", *words, "}")))
            case r"\DeclarePairedDelimiter":
                name = self._read_name(command)
                left = self._read_name(command)
                right = self._read_name(command)
                self._set_macro(name, Macro((r"\left", left, 0, r"\right", right), 1, accepts_star=True))
            case text if text in _DOCUMENT_COMMANDS:
                name = self._read_name(command)
                signature = self._read_name(command).replace(" ", "")
                macro = _build_macro(self._read_argument(command), len(signature))
                self._set_macro(
                    name, macro if macro and set(signature) <= {"m"} else _build_unknown_macro(name)
                )
            case r"\iffalse":
                self._skip_conditional()
            case r"\input" | r"\include" | r"\subfile":
                self._include_file(command)
            case r"\endinput":
                self.frames[-1].tokens.clear()
            case _:
                return False
        return True

    def _read_macro(self, command: TexToken) -> Macro | None:
        count = "".join(token.text for token in self._read_option(command) or ()).strip()
        default = self._read_option(command)
        macro = _build_macro(self._read_argument(command), int(count) if re.fullmatch("[1-9]", count) else 0)
        if macro and macro.parameter_count and default is not None:
            return macro._replace(default=tuple(token.text for token in default))
        return macro

    def _define_environment(self, command: TexToken) -> None:
        self._accept_token("*")
        name = self._read_name(command)
        opening = self._read_macro(command)
        closing = _build_macro(self._read_argument(command), 0)
        # Only a wrapper of another environment is expanded. Any other keeps its name, as a theorem must.
        if (
            opening
            and closing
            and {r"\end", r"\]"} & set(closing.body)
            and not {"trivlist", "list"} & set(closing.body)
        ):
            self._set_macro(rf"\begin{{{name}}}", opening)
            self._set_macro(rf"\end{{{name}}}", closing)

    def _define_plain_macro(self, command: TexToken) -> None:
        name = self._read_name(command)
        parameters = ""
        while self._peek_token() not in ("{", "") and len(parameters) < 100:
            parameters += self._get_unread().pop().text
        count = parameters.count("#")
        macro = _build_macro(self._read_argument(command), count)
        is_undelimited = parameters == "".join(f"#{number}" for number in range(1, count + 1))
        if re.fullmatch(r"\\(?:[A-Za-z]+|.)", name):
            is_global = command.text in (r"\gdef", r"\xdef")
            self._set_macro(
                name, macro if macro and is_undelimited else _build_unknown_macro(name), is_global
            )

    def _skip_conditional(self) -> None:
        depth = 1
        while depth and (token := self._pop_token()):
            if token.text == r"\fi" or (token.text == r"\else" and depth == 1):
                depth -= 1
            elif token.text.startswith(r"\if") and token.text not in (r"\iff", r"\ifthenelse"):
                depth += 1

    def _include_file(self, command: TexToken) -> None:
        is_braced = self._accept_token("{")
        parts = self._read_until("}", command) if is_braced else []
        unread = self._get_unread()
        while not is_braced and unread and re.fullmatch(r"[\w./-]+", unread[-1].text):
            parts.append(unread.pop())
        name = "".join(self._get_replacement_text(token.text) for token in parts).strip().strip('"')
        root = self.sources.path.parent
        candidates = [root / f"{name}.tex", root / name]
        try:
            if not all(path.resolve().is_relative_to(root.resolve()) for path in candidates):
                cause = f"{command.text} of {format_value(name)} is outside the manuscript's directory"
                raise self.sources.build_error(
                    command.position, f"{cause}; copy the file below that directory."
                )
            path = next(filter(Path.is_file, candidates), None)
        except OSError:
            path = None
        if path is None:
            self.sources.add_warning(
                command.position, f"{command.text} finds no file {format_value(name)}, so it is left out."
            )
            return
        if path.resolve() in (frame.path for frame in self.frames):
            cause = (
                f"{command.text} of {format_value(name)} makes a cycle, as that file is already being read"
            )
            raise self.sources.build_error(command.position, f"{cause}; remove it.")
        if len(self.sources.inclusions) >= MAX_INPUT_FILES:
            cause = f"the manuscript reads more than the limit of {MAX_INPUT_FILES:,} files"
            raise self.sources.build_error(command.position, f"{cause}; check it in parts.")
        source = self.sources.add_source(path, self.sources.read_text(path))
        end = parts[-1].position + len(parts[-1].text) + is_braced
        self.sources.inclusions.append(Inclusion(command.position, end, source))
        self.frames += [
            _InputFile(None, self.pending),
            _InputFile(path.resolve(), tokenize_file(source)[::-1]),
        ]
        self.pending = []

    def _get_replacement_text(self, text: str) -> str:
        return "".join(map(str, self.macros[text].body)) if text in self.macros else text


def _build_unknown_macro(name: str) -> Macro:
    """Return a macro that no formula can be read with, for a definition that would have to be run."""
    return Macro((f"{_PRIMITIVE}{name} (a macro that is not expanded)",))


def _build_macro(tokens: list[TexToken], parameter_count: int) -> Macro | None:
    """Return the macro with this body, or None if the body uses TeX's conditionals or assignments."""
    body: list[str | int] = []
    for token in tokens:
        if _PROGRAMMING.fullmatch(token.text):
            return None
        if body and body[-1] == "#" and token.text in list("123456789")[:parameter_count]:
            body[-1] = int(token.text) - 1
        elif not token.text.startswith("%"):
            body.append(token.text)
    return Macro(tuple(body), parameter_count)
