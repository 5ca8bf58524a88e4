"""Whether a sed or awk program does more than print."""

import re

from iosm.agent.tools.tool import Level

SED_ADDRESS = r"(?:[\s;{}!,~+\d]|\$\{\w+\}|\$|/(?:\\.|[^/\\])*+/[IM]*)*+"
SED_COMMAND = re.compile(
    SED_ADDRESS
    + r"""(?:
        [sy](?P<mark>[^\\\n])(?:(?:\\.|(?!(?P=mark))[^\\])*+(?P=mark)){2}[gpiImM\d]*  # an e or w flag is read next
      | [aic](?:\\.|[^\n\\])*+
      | [rR\#][^\n]*
      | (?P<write>[wW])[^\n]*
      | [:btT][ \t]*[^\s;}]*
      | [=dDFgGhHlnNpPqQxz]
      | \Z
    )""",
    re.VERBOSE | re.DOTALL,
)
AWK_LITERAL = re.compile(r'"(?:\\.|[^"\\\n])*+"|(?:^|(?<=[(,~!&|{};=\n]))[ \t]*+/(?:\\.|[^/\\\n])*+/')


def sed_level(script: str) -> Level:
    """`w` writes a file. `e`, or anything that is not understood, is high."""
    level: Level = "minimal"
    position = 0
    while position < len(script):
        if not (command := SED_COMMAND.match(script, position)):
            return "high"
        level = "low" if command["write"] else level
        position = command.end()
    return level


def awk_level(program: str) -> Level:
    """A `>` in a condition or in brackets compares; after `print` it redirects."""
    code = AWK_LITERAL.sub("0", program.replace("\\\n", ""))
    if re.search(r"\bsystem\b|@|(?<!\|)\|(?!\|)", code):
        return "high"
    depth, opened_at = 0, None
    for token in re.findall(r"\b(?:printf?|getline)\b|(?:,|&&|\|\|)\s*|[()<>;}\n]", code):
        depth += (token == "(") - (token == ")")
        if token.isalpha():
            opened_at = depth
        elif token in ("<", ">") and depth == opened_at:
            return "high"
        elif token in (";", "}", "\n"):
            opened_at = None
    return "minimal"
