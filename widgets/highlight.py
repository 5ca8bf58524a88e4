"""Syntax colours. Lines are lexed one at a time, so any part of a long or growing text costs only itself."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from iosm.engine.text import Span, clean
from iosm.widgets.theme import Theme

if TYPE_CHECKING:
    from pygments.lexer import Lexer

MAX_LINE = 400  # a longer line stays plain: some lexers take quadratic time
PLAIN_ROLE = "mdCodeBlock"
ROLES = {
    "Comment.Preproc": "syntaxKeyword", "Comment": "syntaxComment", "Keyword.Type": "syntaxType",
    "Keyword": "syntaxKeyword", "Operator.Word": "syntaxKeyword", "Operator": "syntaxOperator",
    "Name.Function": "syntaxFunction", "Name.Decorator": "syntaxFunction", "Name.Builtin": "syntaxFunction",
    "Name.Tag": "syntaxFunction", "Name.Class": "syntaxType", "Name.Exception": "syntaxType",
    "Name.Attribute": "syntaxType", "Name.Variable": "syntaxVariable", "Literal.String": "syntaxString",
    "Literal.Number": "syntaxNumber", "Punctuation": "syntaxPunctuation", "Generic.Inserted": "toolDiffAdded",
    "Generic.Deleted": "toolDiffRemoved", "Generic.Heading": "mdHeading", "Generic.Subheading": "mdHeading",
}  # fmt: skip

# What can stay open from one line to the next, by language.
SLASH_STAR = "c cpp csharp css dart java kotlin php rust scala scss sql swift"
OPENERS = {
    **dict.fromkeys(SLASH_STAR.split(), ("/*",)),
    **dict.fromkeys(("go", "javascript", "jsx", "tsx", "typescript"), ("/*", "`")),
    **dict.fromkeys(("python", "toml"), ('"""', "'''")),
    **dict.fromkeys(("html", "xml"), ("<!--",)),
}
CLOSERS = {"/*": "*/", "<!--": "-->"}


def language_of(name: str) -> str:
    """The language for a fence's label or a file's path, or "" if there is none."""
    name = name.lower().rpartition("/")[2]
    return (_languages().get(name) or _languages().get(name.rpartition(".")[2], "")) if name else ""


def left_open(code: str, language: str) -> str:
    """The opener of the string or comment that `code` ends inside, judged by its delimiters alone."""
    for opener in OPENERS.get(language, ()):
        if opener not in CLOSERS:
            if code.count(opener) % 2:
                return opener
        elif (at := code.rfind(opener)) > code.rfind(CLOSERS[opener]) and not code[at - 1 : at].strip():
            return opener
    return ""


def highlight(code: str, language: str, theme: Theme, opener: str = "") -> list[Span]:
    """Spans with newlines. `opener` is what the text before `code` left open."""
    if not language:
        return [theme.span(PLAIN_ROLE, code)]
    spans = []
    for line in clean(code).split("\n"):
        still_open = left_open(f"{opener} {line}", language)
        tokens = _tokens(line, language, opener, still_open) if len(line) <= MAX_LINE else ((PLAIN_ROLE, line),)
        spans += [*(Span(text, theme.style(role)) for role, text in tokens), Span("\n")]
        opener = still_open
    return spans[:-1]


@lru_cache(maxsize=1024)
def _tokens(line: str, language: str, opener: str, still_open: str) -> tuple[tuple[str, str], ...]:
    tokens: list[tuple[str, str]] = []
    at = -len(opener)
    for _, kind, value in _lexer(language).get_tokens_unprocessed(
        f"{opener}{line}{CLOSERS.get(still_open, still_open)}\n"
    ):
        if text := line[max(0, at) : max(0, at + len(value))]:
            role = _role(kind)
            if tokens and (tokens[-1][0] == role or text.isspace()):
                role, before = tokens.pop()
                text = before + text
            tokens.append((role, text))
        at += len(value)
    return (*tokens, (PLAIN_ROLE, line[max(0, at) :]))


@cache
def _role(kind: tuple[str, ...]) -> str:
    return ROLES.get(".".join(kind[:2])) or ROLES.get("".join(kind[:1]), PLAIN_ROLE)


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language)


@cache
def _languages() -> dict[str, str]:
    from pygments.lexers import get_all_lexers

    lexers = [(aliases, patterns) for _, aliases, patterns, _ in get_all_lexers(plugins=False) if aliases]
    by_file = {pattern.lower().removeprefix("*."): aliases[0] for aliases, patterns in lexers for pattern in patterns}
    return by_file | {alias: aliases[0] for aliases, _ in lexers for alias in aliases} | {"h": "c"}
