"""The hypotheses and definitions in force at a point of a manuscript."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count

from verify.claims.manuscript.reading.displays import Chain, Side
from verify.claims.manuscript.records import ChainScope, Doubt, StatedHypothesis
from verify.mathematics.expressions.latex import trees
from verify.mathematics.expressions.latex.layout import Row, list_tokens
from verify.mathematics.expressions.latex.notation import (
    LatexDefinition,
    Notation,
    get_function_key,
    get_name,
    get_plain_name,
    is_operator_name,
    list_names,
    split_arguments,
)
from verify.mathematics.expressions.latex.statements import FormulaReader
from verify.mathematics.expressions.latex.terms import MAX_EXPANDED_FACTORS
from verify.mathematics.expressions.latex.tokens import UnreadableError, join_tokens
lazy from verify.models.families import Family

MAX_HYPOTHESES_IN_SCOPE = 500  # hypotheses that one section, environment or paragraph states
_BACKGROUND_COUNT = 6  # earlier equations that a link is tried against
_BACKGROUND_WINDOW = 50


@dataclass
class ContextFrame:
    """What a section, an environment, a paragraph or a display adds to the context."""

    hypotheses: list[StatedHypothesis] = field(default_factory=list)
    premises: dict[str, StatedHypothesis] = field(default_factory=dict)
    background: deque[StatedHypothesis] = field(default_factory=lambda: deque(maxlen=_BACKGROUND_WINDOW))
    definitions: dict[str, LatexDefinition] = field(default_factory=dict)  # from directives
    doubts: dict[str, Doubt] = field(default_factory=dict)
    integers: set[str] = field(default_factory=set)
    quantified: set[str] = field(default_factory=set)
    defined_names: set[str] = field(default_factory=set)
    family: Family | None = None
    level: int = 0
    kind: str = "section"
    label: str | None = None


@dataclass
class SectionState:
    """What lasts to the end of a section, and holds in its subsections."""

    notation: Notation = field(default_factory=Notation)
    definitions: dict[str, LatexDefinition] = field(default_factory=dict)
    restated: dict[str, LatexDefinition] = field(default_factory=dict)
    cases: dict[str, tuple[StatedHypothesis, ...]] = field(default_factory=dict)
    used_names: set[str] = field(default_factory=set)

    def copy(self) -> SectionState:
        return SectionState(
            self.notation, dict(self.definitions), dict(self.restated), dict(self.cases), set(self.used_names)
        )


class Context:
    """A stack of frames: sections, then environments, then the paragraph."""

    def __init__(self, family: Family | None) -> None:
        self.default_family = family
        self.frames: list[ContextFrame] = []
        self.paragraph = ContextFrame(kind="paragraph")
        self.states: list[SectionState] = []
        self.once_bounded: set[str] = set()  # in this section
        self.earlier_bounded: set[str] = set()  # in the section before it
        self.groups = count(1)

    @property
    def state(self) -> SectionState:
        return self.states[-1]

    def begin_section(self, level: int) -> None:
        """Close the sections at `level` and below, and open a new one."""
        self.frames = [frame for frame in self.frames if frame.kind == "section" and frame.level < level]
        del self.states[len(self.frames) :]
        self.states.append(self.states[-1].copy() if self.states else SectionState())
        self.frames.append(ContextFrame(level=level))
        self.earlier_bounded = self.once_bounded
        self.once_bounded = {*each.names for frame in self.frames for each in frame.hypotheses}
        self.end_paragraph()

    def end_paragraph(self) -> None:
        self.paragraph = ContextFrame(kind="paragraph")

    def get_section_frame(self) -> ContextFrame:
        return self.frames[len(self.states) - 1]

    def get_prose_frame(self) -> ContextFrame:
        """Return the frame that receives hypotheses from prose: a theorem's, or else the paragraph's."""
        environment = next(
            (frame for frame in reversed(self.frames) if frame.kind in ("theorem", "proof")), None
        )
        return environment if environment and environment.kind == "theorem" else self.paragraph

    def get_lasting_frame(self, names: frozenset[str]) -> ContextFrame:
        """Return the frame for an equation in `names`: the innermost that assumes something about them."""
        local = [*self.frames[len(self.states) :], self.paragraph]
        bounding = (
            frame for frame in reversed(local) if any(each.names & names for each in frame.hypotheses)
        )
        return next(bounding, self.get_section_frame())

    def get_family(self) -> Family | None:
        return next((frame.family for frame in reversed(self.frames) if frame.family), self.default_family)

    def find_definition(self, key: str) -> LatexDefinition | None:
        for frame in reversed(self.frames):
            if key in frame.definitions:
                return frame.definitions[key]
        return self.state.definitions.get(key)

    def add_definition(self, definition: LatexDefinition, cases: Iterable[StatedHypothesis] = ()) -> None:
        """Define a name to the end of the section. `cases` are the conditions under which it was stated."""
        for frame in self.frames[len(self.states) - 1 :]:
            frame.definitions.pop(definition.key, None)
        self.state.definitions[definition.key] = definition
        for frame in self.frames[len(self.states) :]:
            frame.defined_names.add(definition.name)
        self.state.restated.pop(definition.key, None)
        self.state.cases[definition.key] = tuple(cases)
        self.state.used_names |= list_names(definition.body) | set(definition.parameters)

    def remove_definition(self, name: str, only_constant: bool = False) -> None:
        """Forget the section's definition of `name`, which the text has put to a new use."""
        for key in self._list_keys(name):
            definition = self.state.definitions.get(key)
            if definition and not (only_constant and (definition.parameters or list_names(definition.body))):
                del self.state.definitions[key]

    def add_hypothesis(self, frame: ContextFrame, hypothesis: StatedHypothesis) -> None:
        frame.hypotheses = [
            each for each in frame.hypotheses if each.is_firm or not _replaces_hypothesis(hypothesis, each)
        ]
        if not any(_is_same(each, hypothesis) for each in frame.hypotheses):
            frame.hypotheses.append(hypothesis)
        if len(frame.hypotheses) > MAX_HYPOTHESES_IN_SCOPE:
            reason = f"more than the limit of {MAX_HYPOTHESES_IN_SCOPE} hypotheses are in scope"
            frame.doubts |= dict.fromkeys(frame.hypotheses.pop(0).names, Doubt(reason, is_final=True))
        self.once_bounded |= hypothesis.names

    def collect_definitions(self, names: Iterable[str]) -> tuple[dict[str, LatexDefinition], set[str]]:
        """Return the definitions that `names` depend on, and all the names that these bring in."""
        definitions: dict[str, LatexDefinition] = {}
        reached = set(names)
        pending = list(reached)
        while pending and len(definitions) < MAX_EXPANDED_FACTORS:
            name = pending.pop()
            for key in self._list_keys(name):
                if definition := self.find_definition(key):
                    definitions[key] = definition
                    restated = self.state.restated.get(key, definition)
                    new_names = (list_names(definition.body) | list_names(restated.body)) - reached
                    reached |= new_names
                    pending += new_names
        return definitions, reached

    def _list_keys(self, name: str) -> list[str]:
        if get_function_key(name, "x") == get_function_key(name, "y"):
            return [name, get_function_key(name, ())]
        tables = (self.state.definitions, *(frame.definitions for frame in self.frames))
        return [name, *(key for table in tables for key in table if key.startswith(f"{name}("))]

    def create_reader(self, row: Row) -> FormulaReader:
        """Return a reader that knows the definitions that `row` needs."""
        return FormulaReader(self.state.notation, self.collect_definitions(list_names(row))[0])

    def find_free_variables(self, row: Row) -> set[str] | None:
        """Return the variables of the term `row` after expansion, or None unless it is interpreted."""
        reader = self.create_reader(row)
        try:
            variables = trees.list_variables(reader.read_term(row))
        except UnreadableError:
            return None
        return None if reader.unknowns else variables

    def build_scope(self, names: set[str], display: ContextFrame) -> ChainScope:
        """Return what concerns a chain that has these `names`, in a display that adds the frame `display`."""
        frames = [*self.frames, self.paragraph, display]
        definitions, reached = self.collect_definitions(names)
        own_names = set(reached)
        hypotheses = [*frame.hypotheses for frame in frames]
        cases = [*self.state.cases.get(key, ()) for key in definitions]
        premises = [each for frame in frames for name, each in frame.premises.items() if name in reached]
        background = [each for frame in frames for each in frame.background if each.names & own_names]
        del background[:-_BACKGROUND_COUNT]
        reached |= {*each.names for each in (*cases, *premises, *background)}
        expanded = {each.text: self.collect_definitions(each.names)[1] for each in hypotheses}
        while connected := [text for text, each in expanded.items() if each & reached]:
            reached |= {*expanded.pop(text) for text in connected}
        definitions, reached = self.collect_definitions(reached)
        notation = self.state.notation
        return ChainScope(
            notation=replace(
                notation,
                variables=notation.variables & (reached | {"T"}),
                functions=notation.functions & reached,
                matrices=notation.matrices & reached,
            ),
            definitions=definitions,
            restated={key: self.state.restated[key] for key in definitions if key in self.state.restated},
            hypotheses=tuple(each for each in hypotheses if each.text not in expanded),
            cases=tuple(cases),
            premises=tuple(premises),
            background=tuple(background),
            doubts={name: frame.doubts[name] for frame in frames for name in reached if name in frame.doubts},
            integers=frozenset(name for frame in frames for name in reached if name in frame.integers),
            quantified=frozenset(name for frame in frames for name in reached if name in frame.quantified),
            once_bounded=frozenset((reached & self.once_bounded) | (reached & self.earlier_bounded)),
            family=self.get_family(),
        )

    def parse_definition(self, chain: Chain) -> LatexDefinition | None:
        """Return the definition that `chain` makes if it is read as one: a name or f(x), = and a body."""
        relation = chain.relations[0].text if chain.relations else ""
        if relation not in ("=", ":=", "=:", r"\equiv") and not (
            chain.relations and chain.relations[-1].text == "=:"
        ):
            return None
        sides = chain.sides[:-3:-1] if chain.relations[-1].text == "=:" else chain.sides
        if (head := _parse_head(sides[0].try_parse())) is None:
            return None
        name, parameters = head
        # In m = E[X] = a/b, the first side that is interpreted is the more useful body.
        equal_count = next(
            (i for i, sign in enumerate(chain.relations[1:], 1) if sign.text != "="), len(sides)
        )
        candidates = sides[1 : equal_count + 1]
        variables = [
            self.find_free_variables(row) if (row := side.try_parse()) else None for side in candidates
        ]
        index = next((index for index, names in enumerate(variables) if names is not None), 0)
        body = candidates[index].try_parse()
        names = list_names(body) if variables[index] is None else variables[index] | list_names(body)  # type: ignore[operator]
        if parameters and parameters[0] not in names and relation == "=":
            return None  # as in median(X) = log 2, where X is not a parameter
        if not parameters and name in (
            names if variables[index] is not None else self.collect_definitions(names)[1]
        ):
            return None
        text = join_tokens([*sides[0].tokens, "=", *candidates[index].tokens])
        return LatexDefinition(name, parameters, body or _UNREADABLE_BODY, text)


_UNREADABLE_BODY = Side([r"\operatorname{unreadable}", "(", "1", ")"]).parse_row()


def _replaces_hypothesis(later: StatedHypothesis, earlier: StatedHypothesis) -> bool:
    """Return whether `later` repeats `earlier`, or gives another value to the same name."""
    subject, equals, _ = later.text.partition(" = ")
    is_new_value = bool(equals) and " " not in subject and earlier.text.startswith(subject + equals)
    return is_new_value or _is_same(later, earlier)


def _is_same(first: StatedHypothesis, second: StatedHypothesis) -> bool:
    return (first.text, first.row_index) == (second.text, second.row_index)


def _parse_head(row: Row) -> tuple[str, tuple[str, ...]] | None:
    """Return the name and the parameters, if `row` has the form of the left side of a definition."""
    if len(row) == 1:
        name = get_plain_name(row)
        return (name, ()) if name else None
    if len(row) != 2 or not row[1].is_bracket or row[1].has_scripts or is_operator_name(row[0]):
        return None
    name = get_plain_name(row[:1])
    parameters = [get_plain_name(argument) for argument in split_arguments(row[1])]
    if (
        name is None
        or name in ("E", "P", "V")
        or None in parameters
        or len(set(parameters)) < len(parameters)
    ):
        return None
    return name, tuple(filter(None, parameters))


def build_hypothesis(row: Row, group: int = 0, is_firm: bool = False) -> StatedHypothesis:
    """Return the hypothesis that `row` states."""
    names = (
        list_names(row) - {"mathbb_R", "mathbb_N", "mathbb_Z", "R"}
        if _has_number_set(row)
        else list_names(row)
    )
    return StatedHypothesis(row, join_tokens(list_tokens(row)), frozenset(names), group, is_firm)


def _has_number_set(row: Row) -> bool:
    return any(atom.head == r"\mathbb" and get_name(atom) for atom in row)
