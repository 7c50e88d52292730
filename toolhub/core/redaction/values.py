"""How far the value after a field's name reaches, in JSON, YAML, a Python error, XML, a link or a log."""

import re
from functools import cache

from toolhub.core.redaction.scanning import BORDER, count_quotes, line_start
from toolhub.core.secrets.masking import MASK

Value = tuple[int, int, str]  # its start, its end, and what to put there

# A closing mark is optional, since a text may have been cut short.
_QUOTED = (
    r""""(?:[^"\\\0]++|\\[^\0])*+"?|'(?:[^'\\\0\n]++|\\[^\0]|'')*+'?"""
    r"|\\'(?:[^\\\0\n]++|\\[^'\0])*+(?:\\')?"
)
_STRING = re.compile(_QUOTED)
_BRACKET = re.compile(rf"(?<!\w)(?:{_QUOTED})|[\[\]{{}}()\0]")
# A number, a word or a call such as `Decimal('1.5')`, up to its bracket.
_LITERAL = re.compile(rf"(?:[bru]?(?:{_QUOTED})|[^\s,\"\0()\[\]{{}}]++(?: (?=\w))?)*+")
_NEXT_FIELD = r"""[,;] ?["']?[^\W\d][\w -]{0,30}+["']?(?:=|:(?!//))|[ &][^\W\d][\w.-]{0,30}+=[^=\s]"""
# The rest of the line, but for another field or the bracket that they are in.
_WORDS = re.compile(
    r"(?:[^\r\n\0,; &\\()\[\]{}]++|[(\[{][^\r\n\0()\[\]{}]{0,200}+[)\]}]|[(\[{]|[)\]}](?=\w)|\\(?![nr])"
    rf"|(?!{_NEXT_FIELD})(?:[,;&]| (?: *+(?=[^\s\0)\]}}]))))*+"
)
_IN_A_LINK = re.compile(r"""[^\s\0&#"'<>\\)]*+""")
_TAG_START = re.compile(r"<(?:\w{1,20}:)?\Z")
_INDENT = re.compile(r"[ \t]*+(?:- )?")
_REST_OF_STRING = re.compile(r'(?:[^"\\\n\0]++|\\.)*+(?="(?:[\s,:\]}\0]|\Z))')
_DEEPEST_INDENT = 200


class Values:
    """Of one text. Ask from its start to its end."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._read = 0
        self._is_in_string = False
        self._string_end: int | None = None

    def of_key(self, name_at: int, start: int, quote: str) -> Value:
        """After `"name":`."""
        text = self._text
        limit = len(text) if quote == '"' else self._limit(name_at)
        end = _end(_STRING, start, limit, text)
        if end == start:
            end = _end(_LITERAL, start, limit, text)
            if text.startswith(("(", "[", "{"), end, limit):
                end = self._end_of_brackets(end, limit)
        return start, end, f"{quote}{MASK}{quote}"

    def of_label(self, name_at: int, start: int, sign: str) -> Value:
        """After `name:` or `name=`."""
        text, limit = self._text, self._limit(name_at)
        if text.startswith(("'", '"'), start, limit):
            return start, _end(_STRING, start, limit, text), f"{text[start]}{MASK}{text[start]}"
        if sign == "=" and text.endswith(("?", "&"), 0, name_at):
            return start, _end(_IN_A_LINK, start, limit, text), MASK
        end = self._end_of_brackets(start, limit) if text.startswith(("[", "{"), start, limit) else start
        end = _end(_WORDS, end, limit, text)
        if sign == ":" and text.startswith(("\n", "\r"), end, limit):
            end = self._end_of_block(name_at, end)
        return start, end, f" {MASK}" if text.startswith((":\n", ":\r"), start - 1) else MASK

    def of_element(self, name_at: int, start: int, tags: re.Pattern[str]) -> Value | None:
        """After `<name>`, if the next of its `tags` ends it. In a line of usage, none does."""
        text, limit = self._text, self._limit(name_at)
        tag = _TAG_START.search(text, max(name_at - 22, 0), name_at) and tags.search(text, start, limit)
        return (start, tag.start(), MASK) if tag and tag[1] else None

    def _end_of_block(self, name_at: int, line_end: int) -> int:
        """In YAML and in mail headers, a value goes on in the lines that are indented under it."""
        text = self._text
        line = line_start(text, name_at, max(name_at - _DEEPEST_INDENT, 0))
        if not (indent := _INDENT.fullmatch(text, line, name_at)):
            return line_end
        # Only a name with nothing after it can have a list at its own depth.
        deeper = r"(?:[ \t]|- )" if text[name_at:line_end].rstrip().endswith(":") else r"[ \t]"
        return _end(_lines_under(len(indent[0]), deeper), line_end, len(text), text)

    def _end_of_brackets(self, start: int, limit: int) -> int:
        depth = 0
        for token in _BRACKET.finditer(self._text, start, limit):
            if token[0] == BORDER:
                return token.start()
            depth += (token[0] in "([{") - (token[0] in ")]}")
            if not depth:
                return token.end()
        return limit

    def _limit(self, at: int) -> int:
        """No value runs past the end of a JSON string that its name is in."""
        text = self._text
        line = line_start(text, at, self._read)
        quotes = count_quotes(text[line:at])
        if quotes or line > self._read:
            self._is_in_string = bool(quotes % 2) != (self._is_in_string and line == self._read)
            self._string_end = None
        self._read = at
        if self._is_in_string and self._string_end is None:
            rest = _REST_OF_STRING.match(text, at)
            self._string_end = rest.end() if rest else len(text)
        return self._string_end or len(text)


@cache
def _lines_under(indent: int, deeper: str) -> re.Pattern[str]:
    return re.compile(rf"(?:[\r\n]++[ \t]{{{indent}}}{deeper}[^\r\n\0]*+)*+")


def _end(pattern: re.Pattern[str], start: int, limit: int, text: str) -> int:
    match = pattern.match(text, start, limit)
    return match.end() if match else start
