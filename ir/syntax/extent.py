"""Finds where a string, a bracket, a type or an attribute ends, without parsing it."""

from __future__ import annotations

import re

from irstep.ir.errors import InputError, Source

MAX_NESTING = 200

SPACE = re.compile(r"\s*(?://[^\n]*\s*)*")
NUMBER = re.compile(r"-?\s*(?:0x[0-9A-Fa-f]+|\d+(?:\.\d*(?:[eE][-+]?\d+)?)?)", re.ASCII)
_SEPARATING = re.compile(r'"[^"]*"|->|[][<>(),]')
_SIGNIFICANT = re.compile(r'->|//|<=|[<>(){}\[\]"]')
_SHORT_STRING = re.compile(r'"[^"\\\n]{0,400}"')
_STRING = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"')
_WORD = re.compile(r"[!#][\w$.]+(?:-[\w$.]+)*|[A-Za-z_][\w$.]*(?:\s*(?=<))?", re.ASCII)
_SYMBOL_NAME = re.compile(r"[\w$.]+(?:-[\w$.]+)*", re.ASCII)
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_NOT_CODE = re.compile(rf"{_STRING.pattern}|//[^\n]*")


class CutOffError(InputError):
    """The text ends too early."""


def open_brackets(text: str, pair: str) -> int:
    """How many more brackets of `pair` open than close, outside strings and comments."""
    code = _NOT_CODE.sub("", text)
    return code.count(pair[0]) - code.count(pair[1])


class Extents:
    """The text of `source` up to `end`. Each method takes a start and gives an end."""

    def __init__(self, source: Source, end: int) -> None:
        self.source = source
        self.text = source.text
        self.end = end

    def after_space(self, start: int) -> int:
        found = SPACE.match(self.text, start, self.end)
        return found.end() if found else start

    def expected(self, what: str, at: int) -> InputError:
        """The error for finding something other than `what` at `at`."""
        if at >= self.end:
            return self.cut_off(f"expected {what}")
        token = re.compile(r'[%@#!^]?[\w$.]{1,30}|"[^"\n]{0,30}"?|->|.', re.S).match(self.text, at)
        found = token.group() if token else ""
        return InputError(f"expected {what}, found '{found}'", self.source, at, len(found))

    def cut_off(self, detail: str) -> InputError:
        return CutOffError(f"the text ends here: {detail}", self.source, self.last_visible())

    def last_visible(self) -> int:
        last = self.end
        while last > 0 and self.text[last - 1].isspace():
            last -= 1
        return last

    def where(self, offset: int) -> str:
        return "line {}, column {}".format(*self.source.position(offset))

    def string(self, start: int) -> int:
        text = self.text
        if found := _SHORT_STRING.match(text, start, self.end):
            return found.end()
        # Weights are strings of many megabytes, which find() crosses far faster than a regex.
        close = text.find('"', start + 1, self.end)
        if close >= 0 and text.find("\\", start, close) < 0 and text.find("\n", start, close) < 0:
            return close + 1
        if found := _STRING.match(text, start, self.end):
            return found.end()
        line_end = text.find("\n", start, self.end)
        if line_end < 0 or self.after_space(line_end) >= self.end:
            raise self.cut_off(f"the string at {self.where(start)} is still open")
        raise InputError("this string is not closed on its line", self.source, start)

    def brackets(self, start: int) -> int:
        """The end of the bracket that opens at `start`."""
        text, stack, position = self.text, [start], start + 1
        while stack:
            found = _SIGNIFICANT.search(text, position, self.end)
            if found is None:
                opener = stack[-1]
                raise self.cut_off(f"the '{text[opener]}' at {self.where(opener)} is still open")
            sign, position = found.group(), found.end()
            if sign == '"':
                position = self.string(found.start())
            elif sign == "//":
                position = self.after_space(found.start())
            elif sign in _CLOSERS:
                stack.append(found.start())
                if len(stack) > MAX_NESTING:
                    raise self.too_deep(found.start())
            elif sign == _CLOSERS[text[stack[-1]]]:
                stack.pop()
            elif sign in ")]}":
                bracket = text[stack[-1]]
                closes = (
                    f"'{_CLOSERS[bracket]}' to close the '{bracket}' at {self.where(stack[-1])}"
                )
                raise self.expected(closes, found.start())
        return position

    def too_deep(self, at: int) -> InputError:
        return InputError(f"nesting is over the limit of {MAX_NESTING} levels", self.source, at)

    def symbol(self, start: int) -> int:
        if self.text.startswith('@"', start, self.end):
            return self.string(start + 1)
        found = _SYMBOL_NAME.match(self.text, start + 1, self.end)
        if found is None or self.text[start] != "@":
            raise self.expected("a symbol, such as @main", start)
        return found.end()

    def type(self, start: int) -> int:
        if not self.text.startswith("(", start, self.end):
            return self._word(start, "a type")
        arrow = self.after_space(self.brackets(start))
        if not self.text.startswith("->", arrow, self.end):
            raise self.expected("'->' and the result types", arrow)
        results = self.after_space(arrow + 2)
        if self.text.startswith("(", results, self.end):
            return self.brackets(results)
        return self._word(results, "a type")

    def attribute(self, start: int, typed: bool = True) -> int:
        """With `typed`, a `: type` that follows is part of the attribute."""
        text = self.text
        first = text[start] if start < self.end else " "
        if first in "[{":
            return self.brackets(start)
        if first == "@":
            end = self.symbol(start)
            while text.startswith("::", end, self.end):
                end = self.symbol(end + 2)
            return end
        if first == "(":
            return self.type(start)
        if first == '"':
            end = self.string(start)
        elif found := NUMBER.match(text, start, self.end):
            end = found.end()
        else:
            end = self._word(start, "an attribute")
            if text.startswith(("loc(", "distinct["), start):
                end = self.brackets(end)
                return self.brackets(end) if text.startswith("<", end, self.end) else end
            is_alias = first == "#" and text[end - 1] != ">" and "." not in text[start:end]
            if is_alias or not text.startswith(("#", "dense", "sparse"), start):
                return end
        colon = self.after_space(end)
        if typed and text.startswith(":", colon, self.end):
            return self.type(self.after_space(colon + 1))
        return end

    def _word(self, start: int, what: str) -> int:
        found = _WORD.match(self.text, start, self.end)
        if found is None:
            raise self.expected(what, start)
        end = found.end()
        return self.brackets(end) if self.text.startswith("<", end, self.end) else end


def split_members(text: str) -> list[str]:
    """The items between the commas that are outside all brackets."""
    items, depth, start = [], 0, 0
    for found in _SEPARATING.finditer(text):
        sign = found.group()
        depth += (sign in "<([") - (sign in ">)]")
        if sign == "," and depth == 0:
            items.append(text[start : found.start()].strip())
            start = found.end()
    return [*items, text[start:].strip()] if text.strip() else []
