"""The vocabulary of LaTeX mathematics, as tables."""


def _list_commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


_SPELLINGS = {
    r"\le": r"\leq \leqslant \leqq ≤ ⩽",
    r"\ge": r"\geq \geqslant \geqq ≥ ⩾",
    r"\ne": r"\neq ≠",
    "<": r"\lt",
    ">": r"\gt",
    ":=": r"\coloneqq \coloneq \triangleq \defeq ≔",
    "=:": r"\eqqcolon",
    ":": r"\colon \vcentcolon",
    "-": "\N{MINUS SIGN} \N{EN DASH}",
    "/": r"\slash",
    "*": r"\ast \star",
    r"\cdot": "· ⋅",
    r"\times": "\N{MULTIPLICATION SIGN}",
    r"\mu": "\N{MICRO SIGN}",
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
    r"\binom": r"\dbinom \tbinom",
    r"\hat": r"\widehat",
    r"\tilde": r"\widetilde",
    r"\bar": r"\overline",
    r"\mathbf": r"\boldsymbol \bm \pmb \vec \mathbfit \symbf",
    r"\mathbb": r"\mathbbm \mathds \Bbb",
    r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm \vdots \ddots …",
    r"\to": r"\rightarrow \longrightarrow",
    r"\downarrow": r"\searrow",
    r"\uparrow": r"\nearrow",
    r"\implies": r"\Rightarrow \Longrightarrow \therefore",
    r"\iff": r"\Leftrightarrow \Longleftrightarrow \leftrightarrow",
    r"\impliedby": r"\Leftarrow \Longleftarrow",
    r"\land": r"\wedge",
    r"\lor": r"\vee",
    r"\neg": r"\lnot",
    r"\top": r"\intercal",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "|": r"\vert",
    r"\|": r"\Vert",
    r"\left": r"\mleft",
    r"\right": r"\mright",
    r"\quad": r"\qquad \hfill",
    r"\mathrm{d}": r"\dd \dif \diff",
    "\\\\": r"\cr \newline",
}
SYNONYMS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
SYNONYMS |= {"\\\n": "\\ ", "\\\t": "\\ "}
DIGRAPHS = {
    (":", "="): ":=",
    ("=", ":"): "=:",
    ("<", "="): r"\le",
    (">", "="): r"\ge",
    ("=", "="): "=",
    (r"\not", "="): r"\ne",
    (r"\quad", r"\quad"): r"\quad",
    **{(r"\not", relation): r"\nleq" for relation in ("<", ">", r"\le", r"\ge", r"\in", r"\equiv")},
}

# Widths in units of 1/18 em. A run of SEPARATING_WIDTH or more separates formulas, as \quad does.
SPACES = {
    r"\,": 3,
    r"\:": 4,
    r"\>": 4,
    r"\;": 5,
    "\\ ": 6,
    "~": 6,
    r"\!": -3,
    r"\enspace": 9,
    r"\thinspace": 3,
}
SEPARATING_WIDTH = 12
IGNORED = _list_commands(
    "displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag qedhere qed "
    "allowbreak nobreak displaybreak mathstrut strut relax protect xspace "
    "small footnotesize normalsize / hline"
)
DISCARDED_WITH_ARGUMENT = _list_commands("label tag phantom hphantom vphantom hspace vspace color noalign")
TRANSPARENT = _list_commands(
    "boxed ensuremath mathrel mathbin mathop mathord mathopen mathclose smash lefteqn shoveleft shoveright "
    "mathclap mathllap mathrlap cancel bcancel"
)
PAIRED_DELIMITERS = {r"\abs": (r"\lvert", r"\rvert"), r"\norm": (r"\lVert", r"\rVert")}
TEXT_COMMANDS = _list_commands(
    "text textrm textup textnormal textit textsf mbox hbox intertext shortintertext"
)
FONT_SWITCHES = {r"\rm": r"\mathrm", r"\it": r"\mathit", r"\bf": r"\mathbf", r"\cal": r"\mathcal"}

BRACKETS = {
    "(": ")",
    "[": "]",
    r"\{": r"\}",
    r"\lvert": r"\rvert",
    r"\lVert": r"\rVert",
    r"\langle": r"\rangle",
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
}
COMPARISONS = {"=": "==", "<": "<", ">": ">", r"\le": "<=", r"\ge": ">=", r"\ne": "!="}
RELATIONS = frozenset({*COMPARISONS, ":=", "=:"}) | _list_commands(
    "approx sim simeq cong propto equiv asymp doteq to mapsto in notin ni subset subseteq supset supseteq "
    "ll gg lesssim gtrsim prec preceq succ succeq perp nleq ngeq xrightarrow rightsquigarrow gets leftarrow"
)
IMPLICATIONS = _list_commands("implies iff impliedby")
PRODUCT_OPERATORS = {r"\cdot": "*", r"\times": "*", "*": "*", "/": "/", r"\div": "/"}
CONNECTIVES = frozenset(
    {"and", "or", "not", "if", "iff", "for", "where", "when", "with", "else", "otherwise", "as", "since"}
    | {"so", "hence", "thus", "then", "whenever", "because", "by", "provided"}
)

LETTERS = _list_commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi "
    "pi varpi rho "
    "varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon "
    "Phi Psi Omega ell hbar"
)
ACCENTS = _list_commands("hat tilde bar check breve dot ddot underline")
FONTS = _list_commands("mathbf mathbb mathcal mathscr mathfrak")
BIG_OPERATORS = _list_commands("sum prod iint iiint oint sup inf limsup liminf arg det dim nabla Pr")
MATRIX_MARKS = _list_commands("top otimes det dagger odot nabla")

# LaTeX operator names, each with its function in the expression language where it has one.
FUNCTIONS = {
    **{name: name for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "min", "max")},
    **{name: name for name in ("erf", "erfc", "expm1", "log1p", "loggamma", "digamma")},
    **dict.fromkeys(("cot", "sec", "csc", "coth", "arcsin", "arccos", "lg", "pow")),
    "ln": "log",
    "arctan": "atan",
}
# Words that apply to a random variable, a matrix or an event, and so are never factors or definable.
OPERATOR_WORDS = frozenset(
    {"E", "P", "V", "Pr", "Prob", "Var", "var", "Cov", "cov", "Corr", "corr", "Cor", "Bias", "bias"}
    | {"SD", "sd", "tr", "Tr", "rank", "diag", "vec", "median", "mode", "mean"}
)
# Words that are never factors, but that a text may define as functions.
FUNCTION_WORDS = frozenset({"logit", "expit", "sign", "sgn", "sqrt"})
