"""Syntax colours. Lines are lexed one at a time, so a part of a long text costs only itself."""

from collections.abc import Iterable
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

from iosm.engine.text import Span, clean
from iosm.packs.pack import kept, packed
from iosm.widgets.theme import Theme

if TYPE_CHECKING:
    from pygments.lexer import Lexer

MAX_LINE = 400  # a longer line stays plain: some lexers take quadratic time
PLAIN_ROLE = "mdCodeBlock"
ROLES = {
    "Comment": "syntaxComment",
    "Comment.Preproc": "syntaxKeyword",
    "Generic.Deleted": "toolDiffRemoved",
    "Generic.Heading": "mdHeading",
    "Generic.Inserted": "toolDiffAdded",
    "Generic.Subheading": "mdHeading",
    "Keyword": "syntaxKeyword",
    "Keyword.Type": "syntaxType",
    "Literal.Number": "syntaxNumber",
    "Literal.String": "syntaxString",
    "Name.Attribute": "syntaxType",
    "Name.Builtin": "syntaxFunction",
    "Name.Class": "syntaxType",
    "Name.Decorator": "syntaxFunction",
    "Name.Exception": "syntaxType",
    "Name.Function": "syntaxFunction",
    "Name.Tag": "syntaxFunction",
    "Name.Variable": "syntaxVariable",
    "Operator": "syntaxOperator",
    "Operator.Word": "syntaxKeyword",
    "Punctuation": "syntaxPunctuation",
}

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
    if not name:
        return ""
    extension = name.rpartition(".")[2]
    return _languages().get(name) or _languages().get(extension, "")


def left_open(code: str, language: str) -> str:
    """The opener of the string or comment that `code` ends inside, judged by delimiters alone."""
    for opener in OPENERS.get(language, ()):
        if opener in CLOSERS:
            at = code.rfind(opener)
            starts_a_word = not code[at - 1 : at].strip()  # unlike the one in "src/*"
            is_open = at > code.rfind(CLOSERS[opener]) and starts_a_word
        else:
            is_open = code.count(opener) % 2 == 1
        if is_open:
            return opener
    return ""


def highlight(code: str, language: str, theme: Theme, opener: str = "") -> list[Span]:
    """Colour code, as spans with newlines. `opener` is what the text before it left open."""
    if not language:
        return [theme.span(PLAIN_ROLE, code)]
    spans = []
    for line in clean(code).split("\n"):
        still_open = left_open(f"{opener} {line}", language)
        if len(line) > MAX_LINE:
            spans.append(theme.span(PLAIN_ROLE, line))
        else:
            tokens = _tokens(line, language, opener, still_open)
            spans += [Span(text, theme.style(role)) for role, text in tokens]
        spans.append(Span("\n"))
        opener = still_open
    return spans[:-1]


@lru_cache(maxsize=1024)
def _tokens(line: str, language: str, opener: str, still_open: str) -> tuple[tuple[str, str], ...]:
    """The role and the text of each part of a line.

    The lexer sees the line between the delimiters that it lacks, which are then cut off again.
    """
    enclosed = f"{opener}{line}{CLOSERS.get(still_open, still_open)}\n"
    tokens: list[tuple[str, str]] = []
    at = -len(opener)
    for _, kind, value in lexer_for(language).get_tokens_unprocessed(enclosed):
        text = line[max(0, at) : max(0, at + len(value))]
        at += len(value)
        if not text:
            continue
        role = _role(kind)
        if tokens and (tokens[-1][0] == role or text.isspace()):  # fewer spans paint faster
            role, before = tokens.pop()
            text = before + text
        tokens.append((role, text))
    return (*tokens, (PLAIN_ROLE, line[max(0, at) :]))


@cache
def _role(kind: tuple[str, ...]) -> str:
    return ROLES.get(".".join(kind[:2])) or ROLES.get("".join(kind[:1]), PLAIN_ROLE)


@cache
def lexer_for(language: str) -> "Lexer":
    """Load a language's lexer, which compiles its rules."""
    import pygments.lexer
    from pygments.lexers import get_lexer_by_name

    vars(pygments.lexer)["regex_opt"] = _pattern_for_words
    with packed(f"lexer-for-{language}"):
        return get_lexer_by_name(language)


def _pattern_for_words(words: Iterable[str], prefix: str = "", suffix: str = "") -> str:
    """Pygments' own pattern for a list of keywords, kept in the pack. Finding it is most of a lexer's loading."""
    from pygments.regexopt import regex_opt

    source = (*sorted(words), prefix, suffix)
    pattern: str = kept(source, partial(regex_opt, source[:-2], prefix, suffix))
    return pattern


@cache
def _languages() -> dict[str, str]:
    """The language for each name and file extension. A name wins over an extension."""
    from pygments.lexers import get_all_lexers

    by_file: dict[str, str] = {}
    by_name: dict[str, str] = {}
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        if not aliases:
            continue
        for pattern in patterns:
            by_file[pattern.lower().removeprefix("*.")] = aliases[0]
        for alias in aliases:
            by_name[alias] = aliases[0]
    return by_file | by_name | {"h": "c"}
