"""Read YAML or JSON into plain data whose scalars are text and whose parts know their line."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from greedify_core.errors import InputError, InputLimitError, quoted
from greedify_core.files import decoded
from greedify_core.limits import MAX_NESTING, MAX_YAML_NODES

QUOTE_HINT = (
    'inside {} or [], a range or expression with a comma or square bracket needs quotes, as in "[0, 1)"'
)
_TOO_DEEP = f"the file is past the limit of {MAX_NESTING} levels of nesting"
_JSON_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
_USUAL_CAUSES = (
    "check the indentation and the space after each colon, and quote text that holds ': ' or signs"
)
_LIKELY_CAUSES = (
    (r"^ *```", "remove the ``` lines around it"),
    (r"(^|\s)(//|/\*)", "a comment starts with #"),
    (r"^ *\t", "indent with spaces, not tabs"),
)


class Text(str):
    __slots__ = ("is_plain", "line")
    line: int
    is_plain: bool
    """Whether it stood without quotes."""


class Sequence(list[Any]):
    line: int


class Table(dict[Any, Any]):
    line: int


@dataclass(slots=True)
class _Open:
    """A mapping or list whose end has not been read yet."""

    node: Sequence | Table
    anchor: str | None
    nodes_before: int
    aliases_before: int
    flow: bool
    key: Text | None = None
    merged: list[Table] = field(default_factory=list)


class _Reader:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.documents = Sequence()
        self.stack = [_Open(self.documents, None, 0, 0, False)]
        self.anchors: dict[str, tuple[Any, int, bool]] = {}
        self.nodes = self.aliases = 0

    def error(self, line: int, cause: str, kind: type[InputError] = InputError) -> InputError:
        return kind(f"{self.origin}, line {line}: {cause}")

    def take(self, event: Any) -> None:
        line = event.start_mark.line + 1
        # Dropping a tag would turn the condition `! p > 0` into its opposite.
        if (tag := getattr(event, "tag", None)) and not tag.startswith("tag:yaml.org"):
            raise self.error(line, "'!' starts a YAML tag; write 'not' in a condition, or quote the text")
        if isinstance(event, yaml.ScalarEvent):
            text = Text(event.value)
            text.line, text.is_plain = line, not event.style
            self.attach(text, event.anchor, 1, False)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self.stack) > MAX_NESTING:
                raise self.error(line, _TOO_DEEP, InputLimitError)
            node = Table() if isinstance(event, yaml.MappingStartEvent) else Sequence()
            node.line = line
            self.stack.append(_Open(node, event.anchor, self.nodes, self.aliases, bool(event.flow_style)))
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self.stack.pop()
            if done.merged and isinstance(done.node, Table):
                _merge(done.node, done.merged)
            size, self.nodes = self.nodes - done.nodes_before + 1, done.nodes_before
            self.attach(done.node, done.anchor, size, self.aliases > done.aliases_before)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.error(
                    line, f"*{event.anchor} is an alias of nothing before it; quote it if it is text"
                )
            node, size, holds_alias = self.anchors[event.anchor]
            if holds_alias:
                raise self.error(
                    line,
                    "nested aliases are past the limit: what an alias repeats may hold no alias",
                    InputLimitError,
                )
            self.aliases += 1
            self.attach(node, None, size, False)

    def attach(self, node: Any, anchor: str | None, size: int, holds_alias: bool) -> None:
        self.nodes += size
        if self.nodes > MAX_YAML_NODES:
            raise self.error(
                node.line,
                f"with aliases repeated, it is past the limit of {MAX_YAML_NODES:,} values",
                InputLimitError,
            )
        if anchor:
            self.anchors[anchor] = (node, size, holds_alias)
        parent = self.stack[-1]
        if isinstance(parent.node, Sequence):
            parent.node.append(node)
        elif parent.key is None:
            if not isinstance(node, Text):
                raise self.error(node.line, "a key must be a name; quote it if it starts with [ or {")
            parent.key = node
        elif parent.key == "<<" and parent.key.is_plain:
            parent.merged += node if isinstance(node, Sequence) else [node]
            if not all(isinstance(table, Table) for table in parent.merged):
                raise self.error(
                    parent.key.line, "<< merges a mapping, as in '<<: *name'; quote it if it is a name"
                )
            parent.key = None
        else:
            self.pair(parent.node, parent.key, node, parent.flow)
            parent.key = None

    def pair(self, table: Table, key: Text, value: Any, flow: bool) -> None:
        if flow and value == "" and (cause := _stray_key(key, next(reversed(table.values()), None))):
            raise self.error(key.line, cause)
        if key in table:
            first = next(other for other in table if other == key).line
            raise self.error(
                key.line, f"the key {quoted(key)} is repeated from line {first}; rename or remove one"
            )
        table[key] = value


def _merge(table: Table, defaults: list[Table]) -> None:
    """YAML's `<<`: the merged keys come first, and the table's own values win."""
    own = dict(table)
    table.clear()
    for default in defaults:
        for key, value in default.items():
            table.setdefault(key, value)
    table.update(own)


def _stray_key(key: str, previous: Any) -> str | None:
    """Why a flow mapping has a key with no value: YAML splits at commas, and needs a space after a colon."""
    if ":" in key:
        return f"{quoted(key)} needs a space after its colon; did you mean {quoted(key.replace(':', ': '))}?"
    if isinstance(previous, str) and previous.count("(") > previous.count(")"):
        return f"a comma splits {quoted(f'{previous}, {key}')} in two: {QUOTE_HINT}"
    if isinstance(previous, str) and re.search("[0-9]$", previous) and re.fullmatch(r"[0-9.]+", key):
        meant = [f"{previous}.{key}"] * key.isdigit() + [previous + key] * (len(key.split(".")[0]) == 3)
        hint = f"did you mean {' or '.join(meant)}?" if meant else "a number takes no comma"
        return f"a comma splits {quoted(f'{previous},{key}')} in two; {hint}"
    return None


def read_document(content: bytes | str, origin: str) -> Any:
    reader = _Reader(origin)
    # Text copied from a web page is indented with no-break spaces.
    text = _decoded(content, reader).replace("\N{NO-BREAK SPACE}", " ")
    if text.lstrip().startswith("{"):
        text = _JSON_ESCAPE.sub(_yaml_escape, text)
    if unreadable := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = text.count("\n", 0, unreadable.start()) + 1
        raise reader.error(line, f"the character {unreadable[0]!r} is not text; save the file as UTF-8 text")
    try:
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):
            reader.take(event)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, reader, text) from None
    except UnicodeDecodeError:
        raise InputError(
            f"{origin}: a %-escape after '!' is not UTF-8; quote text that starts with '!'"
        ) from None
    documents = [document for document in reader.documents if document != ""]
    if len(documents) > 1:
        raise reader.error(documents[1].line, "a second document starts here; a file holds one problem")
    if not documents:
        raise InputError(
            f"{origin}: the file is empty; 'greedify gallery oscillating' prints one to start from"
        )
    return documents[0]


def _decoded(content: bytes | str, reader: _Reader) -> str:
    try:
        return decoded(content)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise reader.error(
            line, f"this is not valid {error.encoding.upper()}; save the file as UTF-8 text"
        ) from None


def _yaml_escape(escape: re.Match[str]) -> str:
    """JSON writes a character past U+FFFF as two escapes, where YAML has one."""
    character = json.loads(f'"{escape[0]}"')
    return escape[0] if character == "\\" else f"\\U{ord(character):08x}"


def _syntax_error(error: yaml.MarkedYAMLError, reader: _Reader, text: str) -> InputError:
    context, problem = error.context or "", error.problem or ""
    lines = text.split("\n")
    opened, noticed = (
        min(mark.line + 1, len(lines)) if mark else 1 for mark in (error.context_mark, error.problem_mark)
    )
    # A bracket that ends its line is meant to span several, as in JSON. Any other was most likely left open.
    left_open = "flow" in context and not lines[opened - 1].rstrip().endswith(("{", "["))
    line = opened if left_open or "simple key" in context or "quoted" in context else noticed
    if "nesting" in problem:
        return reader.error(line, _TOO_DEEP, InputLimitError)
    nearby = "\n".join(lines[max(line - 3, 0) : line])
    hints = [hint for pattern, hint in _LIKELY_CAUSES if re.search(pattern, nearby, re.MULTILINE)]
    if "flow" in context or re.search(r"{.*\w\[", nearby):
        hints.append(f"check the brackets and commas; {QUOTE_HINT}")
    hint = hints[0] if hints else _USUAL_CAUSES
    return reader.error(line, f"this is not valid YAML: {problem}; {hint}")
