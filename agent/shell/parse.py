"""A command line as its simple commands and redirections. Where the parser may disagree with bash, it says so."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from iosm.agent.shell.words import unquote

if TYPE_CHECKING:
    from tree_sitter import Language, Node

UNREADABLE = "cannot be parsed with certainty"
SUBSTITUTES = "runs a command substitution"

# The grammar takes some escapes and odd bytes for blanks, and then joins two commands or sees a comment where bash
# does not. It gets a copy with those masked; words are read from the original, at the same offsets.
MASKED = re.compile(rb"(<<-?[ \t]*\\\w|\\['\n])|\\.|[^\t\n -~]")
SUBSTITUTION = re.compile(r"`([^`]*)|\$\((?!\()(.*)")
LINE_END = re.compile(rb"(?<!\\)\n")
SEARCHED = {"word", "string_content", "regex", "extglob_pattern", "expansion", "arithmetic_expansion", "subscript"}
COMMANDS = {"command", "declaration_command", "unset_command"}
NOT_WORDS = {"file_redirect", "herestring_redirect", "heredoc_redirect", "subshell", "comment"}
ENDS_IN_COMMAND = {"pipeline", "list", "negated_command", "redirected_statement"}


@dataclass(frozen=True)
class Command:
    words: list[str]
    piped: bool = False


@dataclass
class Line:
    commands: list[Command] = field(default_factory=list)
    redirections: list[tuple[str, str]] = field(default_factory=list)  # operator and target
    doubts: list[tuple[str, str]] = field(default_factory=list)  # a part, and why its effect is unknown
    fork_bombs: list[str] = field(default_factory=list)


def parse(text: str) -> Line:
    from tree_sitter import Parser

    reader = _Reader(text.encode(errors="replace"))
    root = Parser(_bash()).parse(reader.masked).root_node
    pending = [(root, False)]
    while pending:
        node, piped = pending.pop()
        reader.visit(node, piped)
        inside = []
        for child in node.children:
            piped = piped or (node.type == "pipeline" and child.type in ("|", "|&"))
            inside.append((child, piped))
        pending += reversed(inside)
    if root.has_error or reader.misread:
        reader.line.doubts.append((text, UNREADABLE))
        reader.line.commands += _guess_commands(text)
    return reader.line


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _guess_commands(text: str) -> Iterator[Command]:
    """A rough reading of text that is high anyway, so that a dangerous command in it still shows."""
    for piece in re.split(r"[\n;&|(){}`]", text.replace("\\\n", "")):
        if words := re.sub(r"""['"\\]""", "", piece).split():
            yield Command(words)


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.masked = MASKED.sub(lambda match: match[1] or b"." * len(match[0]), source)
        self.line = Line()
        self.misread = False
        self._late_words: defaultdict[int, list[Node]] = defaultdict(list)

    def visit(self, node: "Node", piped: bool) -> None:
        match node.type:
            case kind if kind in COMMANDS:
                self._command(node, piped)
            case kind if kind in SEARCHED:
                text = self._masked(node)
                self._search(re.sub(r"[<>]\(", "$(", text) if kind == "expansion" else text)
                self.misread |= kind == "word" and "\n" in text.replace("\\\n", "")
            case "command_substitution" | "process_substitution":
                self.line.doubts.append((self._text(node), SUBSTITUTES))
            case "variable_assignment":
                self.line.commands.append(Command([unquote(self._text(node))]))
            case "for_statement" if variable := node.child_by_field_name("variable"):
                self.line.commands.append(Command([f"{self._text(variable)}="]))
            case "redirected_statement":
                self._redirected(node)
            case "file_redirect":
                operator = next((child.type for child in node.children if not child.is_named), "")
                if targets := self._words(node.children_by_field_name("destination")):
                    self.line.redirections.append((operator, targets[0]))
            case "heredoc_redirect":
                self._here_document(node)
            case "test_command":
                self._test(node)
            case "function_definition":
                self._function(node)
            case "comment":
                before = self.masked[: node.start_byte].replace(b"\\\n", b"")
                self.misread |= before[-1:] not in b" \t\n;&|("

    def _command(self, node: "Node", piped: bool) -> None:
        self.misread |= bool(self._outside_children(node).strip(b" \t"))
        parts = [child for child in node.children if child.type not in NOT_WORDS] + self._late_words.pop(node.id, [])
        self.line.commands.append(Command(self._words(parts), piped))

    def _redirected(self, node: "Node") -> None:
        """In `sort <in -o out`, the grammar gives the last two words to the redirection."""
        late, redirects = [], [child for child in node.children if child.type.endswith("_redirect")]
        for redirect in redirects:
            closes = any(child.type in (">&-", "<&-") for child in redirect.children)
            late += redirect.children_by_field_name("destination")[0 if closes else 1 :]
            late += redirect.children_by_field_name("argument")
            redirects += redirect.children_by_field_name("redirect")
            self.misread |= redirect.type == "file_redirect" and b"\n" in self._outside_children(redirect)
        owner = node.child_by_field_name("body")
        while owner and owner.type in ENDS_IN_COMMAND:
            owner = owner.children[0 if owner.type == "redirected_statement" else -1]
        if owner and owner.type in COMMANDS:
            self._late_words[owner.id] += late
        elif late:
            self.line.commands.append(Command(self._words(late)))

    def _here_document(self, node: "Node") -> None:
        parts = {child.type: child for child in node.children}
        if not {"heredoc_start", "heredoc_body", "heredoc_end"} <= parts.keys():
            self.misread = True
            return
        opening = self._text(parts["heredoc_start"])
        line_end = LINE_END.search(self.masked, parts["heredoc_start"].end_byte)
        start = line_end.end() if line_end else 0
        self.misread |= bool(self.masked[start : parts["heredoc_body"].start_byte].strip())
        end = parts["heredoc_end"].end_byte
        body = self.source[start : end + 1].decode(errors="replace").removesuffix("\n")
        if unquote(opening) == opening:
            self._search(self.masked[start:end].decode())
            body = body.replace("\\\n", "")
        *lines, last = [line.lstrip("\t") if "<<-" in parts else line for line in body.split("\n")]
        self.misread |= last != unquote(opening) or last in lines

    def _test(self, node: "Node") -> None:
        text = self._masked(node)
        self._search(text)
        if not text.startswith("[["):  # `[` is an ordinary command, so these are the shell's operators
            self.misread |= bool(re.search(r"[|&;<>\n]", re.sub(r"""\\.|'[^']*'|"[^"]*\"""", "", text, flags=re.S)))
        self.line.commands.append(Command(["[[" if text.startswith("[[") else "[", *self._text(node).split()[1:]]))

    def _function(self, node: "Node") -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        self.line.doubts.append((self._text(node), "defines a function"))
        if name and body:
            forks = rf"(?<![\w.-]){re.escape(self._text(name))}\s*(?:\|(?!\|)|&(?!&))"
            if re.search(forks, self._text(body)):
                self.line.fork_bombs.append(self._text(node))

    def _search(self, text: str) -> None:
        """The grammar misses substitutions in here-documents and inside `${...}`."""
        for found in SUBSTITUTION.finditer(text.replace("\\\n", "")):
            self.line.doubts.append((found[0], SUBSTITUTES))
            self.line.commands += _guess_commands(found[1] or found[2] or "")

    def _words(self, nodes: list["Node"]) -> list[str]:
        """Pieces with nothing but a line continuation between them are one word."""
        words: list[str] = []
        for index, node in enumerate(nodes):
            joined = (
                index > 0 and nodes[index - 1].end_byte <= node.start_byte and not self._gap(nodes[index - 1], node)
            )
            words.append((words.pop() if joined else "") + self._text(node))
        return [unquote(word) for word in words]

    def _gap(self, left: "Node", right: "Node") -> bytes:
        return self.masked[left.end_byte : right.start_byte].replace(b"\\\n", b"")

    def _outside_children(self, node: "Node") -> bytes:
        return b"".join(map(self._gap, node.children, node.children[1:]))

    def _text(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def _masked(self, node: "Node") -> str:
        return self.masked[node.start_byte : node.end_byte].decode()
