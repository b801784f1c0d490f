"""Walk a manuscript in reading order, and turn each display into tasks that carry their context."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile

from verify.claims.manuscript.context import Context, ContextFrame, build_hypothesis
from verify.claims.manuscript.conventions import find_topics, infer_section_notation, parse_inline
from verify.claims.manuscript.reading.displays import Chain, Side, find_labels, split_display
from verify.claims.manuscript.reading.document import (
    Block,
    Directive,
    Display,
    EnvironmentEnd,
    EnvironmentStart,
    ManuscriptSection,
    ParagraphBreak,
    Prose,
    is_tex,
)
from verify.claims.manuscript.reading.prose import (
    Cue,
    Mention,
    find_display_cue,
    list_mentions,
    may_introduce_object,
    reports_contradiction,
)
from verify.claims.manuscript.reading.sources import SourceMap
from verify.claims.manuscript.records import ChainTask, Doubt, StatedHypothesis
from verify.errors import InputError, format_value
from verify.mathematics.expressions import syntax
from verify.mathematics.expressions.latex import commands, trees
from verify.mathematics.expressions.latex.layout import MathAtom, Row, list_tokens, split_row
from verify.mathematics.expressions.latex.notation import (
    LatexDefinition,
    get_name,
    get_plain_name,
    is_matrix_atom,
    list_names,
)
from verify.mathematics.expressions.latex.statements import split_conjunction, strip_punctuation
from verify.mathematics.expressions.latex.tokens import TexToken, UnreadableError, normalize_tokens
from verify.mathematics.expressions.notations import is_latex
lazy from verify.models import catalog
lazy from verify.models.families import Family

_BOUNDS = {
    "positive": [(">", "0")],
    "negative": [("<", "0")],
    "nonnegative": [(r"\ge", "0")],
    "nonpositive": [(r"\le", "0")],
    "nonzero": [(r"\ne", "0")],
    "natural": [(r"\ge", "1")],
    **{word: [(r"\ge", "0"), (r"\le", "1")] for word in ("probability", "probabilities")},
}
_INTEGER_WORDS = frozenset({"integer", "integers", "natural", "whole"})
_UNIVERSAL_WORDS = frozenset({"all", "any", "every", "each", "real"})
_CLASS_OF_G = re.compile(r"(?:symmetric|unimodal|logconcave)\s*\([^()]*\)")
_BUILT_IN_KEYS = ("G()", "g()", "Phi()", "phi()", "varphi()", "Gamma()", "psi()", "e", "pi")
_CONTRADICTION_DOUBT = Doubt("the text derives it as a contradiction", is_final=True)
_DISPLAY_DOUBTS = {
    Cue.CONDITION: Doubt("the text introduces it as a condition, which need not hold for all values", True),
    **dict.fromkeys(
        (Cue.PROPERTY, Cue.LET, Cue.WHERE),
        Doubt("the text may introduce it as a condition, which need not hold for all values"),
    ),
}


@dataclass
class DisplayPlan:
    """A display's tasks, or the reason why it is skipped whole."""

    position: int
    labels: list[tuple[int, str]]  # each with the position at which its row ends
    theorem_label: str | None
    chains: list[Chain]
    tasks: list[ChainTask] = field(default_factory=list)
    skip_reason: str | None = None

    def get_label(self, position: int) -> str | None:
        """Return the label of the row at `position`, or else the nearest of the display, or the theorem's."""
        following = (label for row_end, label in self.labels if row_end >= position)
        return next(following, self.labels[-1][1] if self.labels else self.theorem_label)


def plan_manuscript(
    sections: Sequence[ManuscriptSection], sources: SourceMap, family: Family | None
) -> list[DisplayPlan]:
    """Return a plan for each display of `sections`. `family` holds until a directive names another."""
    planner = _Planner(sources, family)
    for section in sections:
        planner.read_section(section)
    return planner.plans


class _Planner:
    def __init__(self, sources: SourceMap, family: Family | None) -> None:
        self.sources = sources
        self.context = Context(family)
        self.plans: list[DisplayPlan] = []
        self.topics = find_topics(source.text for source in sources.sources)
        self.theorems: dict[str | None, ContextFrame] = {}  # by label; the key None holds the latest
        self.should_skip = False
        self.last_chain: Chain | None = None
        self.early_chains: list[Chain] = []  # of the current display, read before the chain that uses them

    def read_section(self, section: ManuscriptSection) -> None:
        context = self.context
        context.begin_section(section.level)
        self.last_chain = None
        blocks = _drop_breaks_around_displays(section.blocks, is_tex(self.sources))
        plans = {
            index: self.create_plan(block) for index, block in enumerate(blocks) if isinstance(block, Display)
        }
        chains = [*plan.chains for plan in plans.values()]
        context.state.notation = infer_section_notation(section, chains, context.state.notation, self.topics)
        for index, block in enumerate(blocks):
            previous = blocks[index - 1] if index else None
            match block:
                case Prose():
                    self.read_prose(block, follows_display=isinstance(previous, Display))
                case Directive():
                    self.read_directive(block, context.frames[-1])
                case Display():
                    self.read_display(block, plans[index], previous, blocks[index + 1 : index + 2])
                case EnvironmentStart():
                    self.begin_environment(block)
                case EnvironmentEnd():
                    self.end_environment()
                case ParagraphBreak():
                    context.end_paragraph()

    def begin_environment(self, start: EnvironmentStart) -> None:
        frame = ContextFrame(kind=start.kind, label=start.label)
        if start.kind == "proof" and (
            theorem := self.theorems.get(start.reference) or self.theorems.get(None)
        ):
            # The proof may be about any of the theorem's cases, so none of them is the latest.
            hypotheses = [each._replace(group=0) if each.group else each for each in theorem.hypotheses]
            frame = replace(
                theorem, kind="proof", hypotheses=hypotheses, definitions=dict(theorem.definitions)
            )
            frame.doubts = dict(theorem.doubts)
            frame.premises = {}
            frame.defined_names = set()
        if start.kind != "other":
            self.context.end_paragraph()
        self.context.frames.append(frame)

    def end_environment(self) -> None:
        frame = self.context.frames.pop()
        for name in frame.defined_names if frame.kind == "proof" else ():
            self.context.remove_definition(name, only_constant=True)  # a value that one proof chose
        if frame.kind == "theorem":
            self.theorems |= {None: frame, frame.label: frame}
        if frame.kind != "other":
            self.context.end_paragraph()

    def read_directive(self, directive: Directive, frame: ContextFrame) -> None:
        try:
            if directive.kind == "skip":
                self.should_skip = True
            elif directive.kind == "family":
                frame.family = catalog.family(directive.argument)
            elif directive.kind == "let":
                self.read_let_directive(directive, frame)
            else:
                self.read_assume_directive(directive, frame)
        except InputError as error:
            cause = f"cannot read the directive {format_value(f'{directive.kind} {directive.argument}')}"
            raise self.sources.build_error(
                directive.position, f"{cause}: {str(error).rstrip('.')}."
            ) from None

    def read_let_directive(self, directive: Directive, frame: ContextFrame) -> None:
        chains = split_display(_spell_greek_letters(directive.tokens))
        for chain in chains or [Chain([Side()], [], 0)]:
            if not (definition := self.context.parse_definition(chain)):
                raise UnreadableError(
                    "write let NAME = MATH or let f(x) = MATH, where MATH does not use NAME"
                )
            chain.sides[1].parse_row()
            if frame.kind == "section":
                self.context.add_definition(definition)
            else:
                frame.definitions[definition.key] = definition

    def read_assume_directive(self, directive: Directive, frame: ContextFrame) -> None:
        if _CLASS_OF_G.search(directive.argument) and not is_latex(directive.argument):
            for part in re.split(r",(?![^()]*\))", directive.argument):
                tree = syntax.parse_syntax_tree(part)
                names = frozenset(
                    {*trees.list_variables(tree), *(["G", "g"] if _CLASS_OF_G.search(part) else [])}
                )
                self.context.add_hypothesis(frame, StatedHypothesis(tree, part.strip(), names, is_firm=True))
            return
        tokens = normalize_tokens(_spell_greek_letters(directive.tokens))
        row = Side([token.text for token in tokens]).parse_row()
        reader = self.context.create_reader(row)
        reader.read_statement(row)
        frame.integers |= reader.declared_integers
        for part in split_conjunction(row):
            self.context.add_hypothesis(frame, build_hypothesis(part, is_firm=True))

    def read_prose(self, prose: Prose, follows_display: bool) -> None:
        for mention, group in self.number_groups(list(list_mentions(prose))):
            if not (follows_display and _qualifies_display(mention)):
                self.read_mention(prose, mention, group)

    def number_groups(self, mentions: list[Mention]) -> Iterator[tuple[Mention, int]]:
        numbers = {group: next(self.context.groups) for group in sorted({each.group for each in mentions})}
        return ((mention, numbers[mention.group]) for mention in mentions)

    def read_mention(self, prose: Prose, mention: Mention, group: int) -> None:
        context = self.context
        tokens = prose.formulas[mention.formula_index]
        row = strip_punctuation(parse_inline(tokens))
        frame = context.get_section_frame() if mention.is_lasting else context.get_prose_frame()
        is_firm = frame.kind == "theorem" and mention.cue in (Cue.LET, Cue.ASSUME)
        is_mapping = len(row) > 2 and row[1].head == ":" and r"\to" in list_tokens(row)
        if ((is_mapping and mention.cue is not Cue.NONE) or (mention.is_introduced and len(row) == 1)) and (
            name := get_name(row[0])
        ):
            context.remove_definition(name)
        if mention.adjectives and row:
            self.read_adjectives(row, mention, frame, group)
        if not any(atom.head in commands.RELATIONS for atom in row):
            if mention.cue is Cue.UNCLEAR and (name := get_plain_name(row)):
                frame.doubts[name] = Doubt(f"the text may only claim it for some {name}")
            return
        with suppress(UnreadableError):
            chains = split_display(tokens)
            if (
                mention.follows_comma
                and mention.cue is Cue.CASE
                and not all(map(_is_plain_condition, chains))
            ):
                mention = mention._replace(cue=Cue.NONE)  # as in "for x > 0, f(x) = 1/x"
            if any(chain.arrow for chain in chains):
                return
            for chain in chains:
                cue = Cue.UNCLEAR if chain.is_alternative else mention.cue
                for part in (chain, *chain.remarks):
                    cases = [*chain.remarks] if part is chain else []
                    self.read_statement(
                        part, cue if part is chain else Cue.CASE, frame, group, is_firm, cases
                    )

    def read_adjectives(self, row: Row, mention: Mention, frame: ContextFrame, group: int) -> None:
        """Turn "positive x" into a hypothesis, and "large n" into a doubt."""
        subject = split_row(row, *commands.RELATIONS)[0]
        for item in split_row(subject, ","):
            if (name := get_plain_name(item)) is None:
                continue
            if name in ("G", "g"):
                for word in mention.adjectives & {"symmetric", "unimodal", "logconcave"}:
                    text = f"{word}({name if word == 'logconcave' else 'G'})"
                    self.context.add_hypothesis(
                        frame, StatedHypothesis(syntax.parse_syntax_tree(text), text, frozenset("Gg"), group)
                    )
                continue
            if mention.adjectives & _UNIVERSAL_WORDS:
                frame.quantified.add(name)
            if mention.adjectives & _INTEGER_WORDS:
                frame.integers.add(name)
            for word in mention.adjectives & {"large", "small", "complex"}:
                frame.doubts[name] = Doubt(f"the text speaks of {word} {name}", is_final=True)
            if mention.cue is not Cue.UNCLEAR and (
                mention.cue is not Cue.NONE or name not in self.context.state.definitions
            ):
                for relation, bound in [*_BOUNDS.get(word, ()) for word in sorted(mention.adjectives)]:
                    self.context.add_hypothesis(
                        frame, build_hypothesis((*item, MathAtom(relation), MathAtom(bound)), group)
                    )

    def read_statement(
        self,
        chain: Chain,
        cue: Cue,
        frame: ContextFrame,
        group: int,
        is_firm: bool = False,
        remarks: Sequence[Chain] = (),
    ) -> None:
        """Record a formula that is not judged: a definition, a hypothesis, or a reason for doubt."""
        context = self.context
        row = Side(chain.tokens).try_parse()
        if not row or not chain.relations:
            return
        if cue is Cue.POINT:
            context.paragraph.premises |= dict.fromkeys(_list_chain_names(chain), build_hypothesis(row))
            return
        definition = context.parse_definition(chain)
        is_explicit = _is_explicit_definition(chain)
        if definition and (is_explicit or cue not in (Cue.CASE, Cue.UNCLEAR)):
            is_point = not definition.parameters and list_tokens(definition.body) in (("0",), ("1",))
            if (
                is_explicit
                or cue is Cue.LET
                or (self.is_new(definition, cue) and not (is_point and cue is not Cue.ASSUME))
            ):
                context.add_definition(definition, self.list_cases(remarks))
                return
            if context.find_definition(definition.key):
                context.state.restated[definition.key] = definition
            if cue is Cue.NONE:
                context.paragraph.premises[definition.name] = build_hypothesis(row)
                return
        if cue is Cue.NONE:
            hypothesis = build_hypothesis(row)
            is_equation = chain.relations[0].text == "="
            (
                context.get_lasting_frame(hypothesis.names) if is_equation else context.paragraph
            ).background.append(hypothesis)
            return
        subject = get_plain_name(chain.sides[len(chain.sides) > 2].try_parse())
        if subject and chain.is_range() and cue in (Cue.LET, Cue.CASE):
            context.remove_definition(
                subject, only_constant=True
            )  # as in "let h > 0", some time after "take h = 1/2"
        self.read_hypothesis(row, cue, frame, group, is_firm)

    def read_hypothesis(
        self, row: Row, cue: Cue, frame: ContextFrame, group: int, is_firm: bool = False
    ) -> None:
        hypothesis = build_hypothesis(row, group, is_firm)
        tokens = list_tokens(row)
        reader = self.context.create_reader(row)
        if cue is Cue.UNCLEAR:
            reason = f"the text qualifies {hypothesis.text} in a way that is not interpreted"
            frame.doubts |= dict.fromkeys(hypothesis.names, Doubt(reason))
            return
        try:
            reader.read_statement(row)
        except UnreadableError:
            subjects = {get_name(item[0]) for item in split_row(row, ",") if item and get_name(item[0])}
            frame.integers |= set(filter(None, subjects)) if r"\dots" in tokens else set()
            if r"\sim" not in tokens:
                is_membership = r"\dots" in tokens or r"\in" in tokens
                names = (
                    list_names(split_row(row, *commands.RELATIONS)[0]) if is_membership else hypothesis.names
                )
                doubt = Doubt(
                    f"the hypothesis {hypothesis.text} is not interpreted", is_final=r"\to" in tokens
                )
                frame.doubts |= dict.fromkeys(names, doubt)
            return
        frame.integers |= reader.declared_integers
        for part in split_conjunction(row):
            self.context.add_hypothesis(frame, build_hypothesis(part, group, is_firm))

    def is_new(self, definition: LatexDefinition, cue: Cue) -> bool:
        """Return whether `name = ...` defines the name, and does not say something about it."""
        state = self.context.state
        if self.context.find_definition(definition.key):
            return False
        if definition.key in _BUILT_IN_KEYS and definition.name not in state.notation.shadowed:
            # An arbitrary cdf equals no formula, so such an equation can only introduce another G or g.
            if definition.name in ("G", "g"):
                return not self.context.get_family() and not {"G", "g"} & list_names(definition.body)
            return definition.name in ("phi", "varphi") and "normal" not in self.topics
        if definition.parameters or cue is Cue.WHERE:
            return True
        return definition.name not in state.used_names and not self.is_in_equation(definition.name)

    def is_in_equation(self, name: str) -> bool:
        """Return whether a hypothesis in scope is an equation that has `name`."""
        frames = [*self.context.frames, self.context.paragraph]
        hypotheses = [*frame.hypotheses for frame in frames]
        return any(name in each.names and " = " in each.text for each in hypotheses)

    def list_cases(self, remarks: Sequence[Chain]) -> list[StatedHypothesis]:
        """Return the conditions that a definition made here may be restricted to."""
        rows = [row for remark in remarks if remark.is_range() and (row := Side(remark.tokens).try_parse())]
        return [*self.context.paragraph.hypotheses[-3:], *map(build_hypothesis, rows)]

    def create_plan(self, display: Display) -> DisplayPlan:
        plan = DisplayPlan(
            display.position, find_labels(display.tokens), None, [], skip_reason=display.problem
        )
        try:
            plan.chains = (
                [] if display.problem else split_display(display.tokens, display.environment == "multline")
            )
        except UnreadableError as error:
            plan.skip_reason = str(error)
        return plan

    def read_display(
        self, display: Display, plan: DisplayPlan, previous: Block | None, following: Sequence[Block]
    ) -> None:
        context = self.context
        frame = ContextFrame(kind="display")
        context.frames.append(frame)
        for directive in display.directives:
            self.read_directive(directive, frame)
        labels = (each.label for each in reversed(context.frames) if each.kind in ("theorem", "proof"))
        plan.theorem_label = next(labels, None)
        self.plans.append(plan)
        introduction = previous.text if isinstance(previous, Prose) else ""
        if self.should_skip:
            plan.skip_reason = "a directive skips it"
        elif plan.chains and self.has_matrices(plan.chains):
            plan.skip_reason = "the display has matrices or vectors"
        self.should_skip = False
        for prose in following:
            if isinstance(prose, Prose):
                for mention, group in self.number_groups(list(list_mentions(prose))):
                    if _qualifies_display(mention):
                        self.read_mention(prose, mention, group)
        is_contradiction = any(
            isinstance(each, Prose) and reports_contradiction(each.text) for each in following
        )
        if plan.chains and isinstance(previous, Display):
            self.continue_display(plan.chains[0])
        for index in range(len(plan.chains)):
            if task := self.read_chain(plan.chains, index, introduction):
                plan.tasks.append(task._replace(doubt=_CONTRADICTION_DOUBT) if is_contradiction else task)
        self.last_chain = plan.chains[-1] if plan.chains else None
        self.early_chains = []
        context.frames.pop()

    def has_matrices(self, chains: list[Chain]) -> bool:
        rows = [side.try_parse() for chain in chains for side in chain.sides]
        return any(
            is_matrix_atom(atom, self.context.state.notation.variables) for row in rows for atom in row
        )

    def continue_display(self, chain: Chain) -> None:
        """Give a display that starts with a relation the last side of the display just before it."""
        if self.last_chain and not chain.sides[0].tokens:
            chain.sides[0] = self.last_chain.sides[-1]

    def read_chain(self, chains: list[Chain], index: int, introduction: str) -> ChainTask | None:
        """Record what chain `index` defines or assumes, and return the task of judging its links, if any."""
        context = self.context
        chain = chains[index]
        cue = find_display_cue(introduction)
        local = ContextFrame(kind="chain")
        group = next(context.groups)
        remarks = _list_remarks(chains, index)
        for remark in remarks:
            if re.search(r"\bfor (?:all|any|every|each)\b", remark.words):
                local.quantified |= _list_chain_names(remark)
            start = len(local.hypotheses)
            self.read_statement(remark, _find_remark_cue(remark), local, group)
            if re.search(r"\b(?:as|since|because|using)\b", remark.words):
                row_index = max((row for row in chain.relation_rows if row <= remark.row_index), default=None)
                local.hypotheses[start:] = [
                    each._replace(row_index=row_index) for each in local.hypotheses[start:]
                ]
        if cue in (Cue.ASSUME, Cue.CASE) or (cue in (Cue.LET, Cue.WHERE) and chain.is_range()):
            self.read_statement(chain, cue, context.get_prose_frame(), group, remarks=remarks)
            return None
        names = _list_chain_names(chain)
        subject = get_plain_name(chain.sides[0].try_parse())
        for other in _list_neighbours(chains, index):  # as in `y = c x, \quad c = a + b`
            if not other.arrow and get_plain_name(other.sides[0].try_parse()) in names - {subject}:
                self.read_statement(other, Cue.WHERE, local, group)
                self.early_chains.append(other)
        follows_row = index > 0 and bool(chain.arrow or chains[index - 1].row_index < chain.row_index)
        definition = None if chain.is_alternative else context.parse_definition(chain)
        is_definition = definition is not None and self.define_head(chain, definition, cue, remarks)
        premise_names = {
            *_list_chain_names(other) for other in (*chains[:1], *chains[max(index - 8, 0) : index])
        }
        scope = context.build_scope(names | premise_names if follows_row else names, local)
        doubt = _find_chain_doubt(chains, index, cue)
        if definition and not is_definition and context.find_definition(definition.key):
            context.state.restated[definition.key] = definition
            if may_introduce_object(introduction) and not follows_row:
                doubt = doubt or Doubt(
                    f"it may give {definition.name} a new meaning; write := for that", concerns_head=True
                )
        first_link = int(is_definition and chain.relations[-1].text != "=:")
        context.state.used_names |= names
        self.remember_links(chain, first_link, cue)
        return ChainTask(chain, scope, first_link, follows_row, doubt)

    def define_head(self, chain: Chain, definition: LatexDefinition, cue: Cue, remarks: list[Chain]) -> bool:
        """Record `definition`, the head of `chain`, if it is one and not a link, and return whether it is."""
        if not (_is_explicit_definition(chain) or cue is Cue.LET or self.is_new(definition, cue)):
            is_recorded = any(chain is other for other in self.early_chains)
            return is_recorded and self.context.find_definition(definition.key) == definition
        self.context.add_definition(definition, self.list_cases(remarks))
        return True

    def remember_links(self, chain: Chain, first_link: int, cue: Cue) -> None:
        """Keep the links that may hold only for particular values, as later displays may rely on them."""
        context = self.context
        for index, relation in list(enumerate(chain.relations))[first_link:]:
            left, right = (side.try_parse() for side in chain.sides[index : index + 2])
            if not (left and right and relation.text in commands.COMPARISONS):
                continue
            hypothesis = build_hypothesis((*left, MathAtom(relation.text), *right))
            name = get_plain_name(left)
            if (
                relation.text == "="
                and name
                and not context.find_definition(name)
                and name not in list_names(right)
            ):
                frame = (
                    context.get_lasting_frame(hypothesis.names) if list_names(right) else context.paragraph
                )
                frame.premises[name] = hypothesis
            elif cue in (Cue.CONDITION, Cue.LET) and len(chain.relations) == 1:
                context.paragraph.premises |= dict.fromkeys(hypothesis.names, hypothesis)
            elif index == 0 and relation.text == "=" and list_names(left) != list_names(right):
                context.get_lasting_frame(hypothesis.names).background.append(hypothesis)
            elif chain.is_range():
                context.paragraph.background.append(hypothesis)


def _is_explicit_definition(chain: Chain) -> bool:
    return chain.relations[0].text == ":=" or chain.relations[-1].text == "=:"


def _list_chain_names(chain: Chain) -> set[str]:
    return {*list_names(side.try_parse()) for side in chain.sides}


def _list_neighbours(chains: list[Chain], index: int) -> list[Chain]:
    """Return the chains after chain `index` in its row."""
    return list(
        takewhile(lambda other: other.row_index == chains[index].row_index, islice(chains, index + 1, None))
    )


def _list_remarks(chains: list[Chain], index: int) -> list[Chain]:
    """Return the remarks on chain `index`: those in its row, or else a range that ends the display."""
    remarks = [*chain.remarks for chain in (chains[index], *_list_neighbours(chains, index))]
    return remarks or [remark for remark in chains[-1].remarks if remark.is_range()]


def _find_chain_doubt(chains: list[Chain], index: int, cue: Cue) -> Doubt | None:
    chain = chains[index]
    if chain.is_alternative or any(each.arrow == r"\impliedby" for each in chains[index : index + 2]):
        return Doubt("it is one of several alternatives, or part of a reversed implication", is_final=True)
    if chain.arrow and index == 0:
        return Doubt("it follows from a formula outside the display")
    if len(chain.relations) > 1 or cue not in _DISPLAY_DOUBTS:
        return None
    return _DISPLAY_DOUBTS[cue]._replace(concerns_identity=True)


def _is_plain_condition(chain: Chain) -> bool:
    return chain.is_range() or (
        get_plain_name(chain.sides[0].try_parse()) is not None and len(chain.sides[-1].tokens) < 4
    )


def _qualifies_display(mention: Mention) -> bool:
    return mention.is_postfix and (mention.cue not in (Cue.NONE, Cue.LET) or bool(mention.adjectives))


def _find_remark_cue(remark: Chain) -> Cue:
    if remark.is_alternative or re.search(r"\b(?:some|exists|unless|not|except)\b", remark.words):
        return Cue.UNCLEAR
    return Cue.WHERE if re.search(r"\b(?:where|with)\b", remark.words) else Cue.CASE


def _spell_greek_letters(tokens: list[TexToken]) -> list[TexToken]:
    """Accept `alpha`, `and` and `!=` in a directive, as in the text notation."""
    spelled = []
    for text, position in tokens:
        if f"\\{text}" in commands.LETTERS:
            spelled.append(TexToken(f"\\{text}", position))
        elif text == "=" and spelled and spelled[-1].text == "!" and spelled[-1].position == position:
            spelled[-1] = TexToken(r"\ne", position)
        else:
            spelled.append(TexToken({"and": r"\land", "or": r"\lor"}.get(text, text), position))
    return spelled


def _drop_breaks_around_displays(blocks: list[Block], is_latex_file: bool) -> list[Block]:
    """Drop the blank lines that only set a display apart from the sentence that it belongs to."""
    kept: list[Block] = []
    for index, block in enumerate(blocks):
        if isinstance(block, ParagraphBreak):
            upcoming = (
                each
                for each in blocks[index + 1 : index + 20]
                if not isinstance(each, ParagraphBreak | Directive)
            )
            following = next(upcoming, None)
            is_continued = isinstance(following, Prose) and following.text.lstrip(", ")[:1].islower()
            ends_sentence = (
                is_latex_file
                and bool(kept)
                and not (isinstance(kept[-1], Prose) and kept[-1].text[-1] != ".")
            )
            if (isinstance(following, Display) and not ends_sentence) or (
                is_continued and kept and isinstance(kept[-1], Display)
            ):
                continue
        kept.append(block)
    return kept
