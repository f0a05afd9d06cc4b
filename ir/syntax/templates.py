"""Expands the templates in TensorFlow's quantized function libraries.

`for op in ["A", "B"] { … }` repeats its body, and `parameters[{…}, {…}]` the function after it,
with each `${key}` filled in. Two macros then make function names from the names of ops.
"""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from irstep.ir.errors import InputError, Source

from .extent import MAX_NESTING, open_brackets

_LOOP = re.compile(r"\s*for\s+(\w+)\s+in\s+(\[.*\])\s*\{\s*(?://.*)?")
_TABLE = re.compile(r"\s*parameters\s*(?=\[)")
_KEY = re.compile(r"\$\{(\w+)\}")
_MACRO = re.compile(r"Generate(Impl|Quantized)FunctionName\(([^()]*)\)")
_WORD_START = re.compile(r"(?<=[^\d_])(?=[A-Z])|(?<=\d)(?=[A-CE-Z])")
_SHORTER = {"mat_mul": "matmul", "bias_add": "bias"}
_MOST_LINES = 1 << 20


class _TemplateLine(NamedTuple):
    number: int
    text: str


def expand_templates(source: Source) -> Source:
    """The expanded text, whose lines have the numbers of those they were made from.
    A text without templates gives `source` itself."""
    # The test for one character takes next to no time in a file of weights.
    if "$" not in source.text or "${" not in source.text:
        return source
    lines = [_TemplateLine(*pair) for pair in enumerate(source.text.split("\n"), 1)]
    if not any(_LOOP.fullmatch(line.text) or _TABLE.match(line.text) for line in lines):
        return source
    expander, texts, numbers = _Expander(source), [], []
    for line in expander.expand(lines, 0):
        texts.append(expander.finish(line))
        numbers.append(line.number)
        if len(texts) > len(lines) + _MOST_LINES:
            raise expander.error(f"templates add over the limit of {_MOST_LINES} lines", line)
    return Source(source.name, "\n".join(texts), tuple(numbers))


def _fill(lines: Sequence[_TemplateLine], values: Mapping[str, object]) -> list[_TemplateLine]:
    texts = {
        key: v if isinstance(v, str) else json.dumps(v, default=str) for key, v in values.items()
    }
    return [
        _TemplateLine(
            number, _KEY.sub(lambda found: texts.get(found.group(1), found.group()), text)
        )
        for number, text in lines
    ]


def _snake_case(op_name: object) -> str:
    name = _WORD_START.sub("_", str(op_name).strip()).lower()
    for long, short in _SHORTER.items():
        name = name.replace(long, short)
    return name


class _Expander:
    def __init__(self, source: Source) -> None:
        self._source = source

    def error(self, message: str, line: _TemplateLine) -> InputError:
        indent = len(line.text) - len(line.text.lstrip())
        return InputError(message, self._source, self._source.offset(line.number, indent + 1))

    def expand(self, lines: Sequence[_TemplateLine], depth: int) -> Iterator[_TemplateLine]:
        index = 0
        while index < len(lines):
            line = lines[index]
            rows: list[Mapping[str, object]]
            if loop := _LOOP.fullmatch(line.text):
                end = self._end(lines, index, "{}")
                rows = [{loop.group(1): value} for value in self._list(loop.group(2), line)]
                body = lines[index + 1 : end - 1]
            elif table := _TABLE.match(line.text):
                start = self._end(lines, index, "[]")
                rows = self._rows(lines[index:start], table.end())
                end = self._end(lines, min(start, len(lines) - 1), "{}")
                body = lines[start:end]
            else:
                yield line
                index += 1
                continue
            if depth >= MAX_NESTING:
                raise self.error(f"nesting is over the limit of {MAX_NESTING} levels", line)
            for row in rows:
                yield from self.expand(_fill(body, row), depth + 1)
            index = end

    def _end(self, lines: Sequence[_TemplateLine], start: int, pair: str) -> int:
        """The index after the line that closes what opens from `start` on."""
        depth, has_opened = 0, False
        for index in range(start, len(lines)):
            depth += open_brackets(lines[index].text, pair)
            has_opened = has_opened or depth > 0
            if depth <= 0 and (has_opened or pair == "[]"):
                return index + 1
        raise self.error(f"the text ends with this template's '{pair[0]}' still open", lines[start])

    def _list(self, text: str, line: _TemplateLine) -> list[object]:
        try:
            value = ast.literal_eval(text.strip())
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            value = None
        if not isinstance(value, list):
            raise self.error("expected a list of strings, lists or dictionaries here", line)
        return value

    def _rows(self, lines: Sequence[_TemplateLine], skip: int) -> list[Mapping[str, object]]:
        code = "\n".join(line.text for line in lines if not line.text.lstrip().startswith("//"))
        rows = self._list(code[skip:], lines[0])
        if not all(isinstance(row, dict) for row in rows):
            raise self.error('each row of parameters is a dictionary: {"key": "value"}', lines[0])
        return [row for row in rows if isinstance(row, dict)]

    def finish(self, line: _TemplateLine) -> str:
        if line.text.lstrip().startswith("//"):
            return line.text
        if unfilled := _KEY.search(line.text):
            raise self.error(f"no template gives a value to {unfilled.group()}", line)
        return _MACRO.sub(lambda found: self._function_name(found, line), line.text)

    def _function_name(self, macro: re.Match[str], line: _TemplateLine) -> str:
        if macro.group(1) == "Impl":
            return f"internal_{_snake_case(macro.group(2))}_fn"
        ops, *output = self._list(f"[{macro.group(2)}]", line) or [None]
        if not isinstance(ops, list) or not ops:
            raise self.error("GenerateQuantizedFunctionName needs a list of ops", line)
        main, *fused = map(_snake_case, ops)
        name = f"quantized_{main}" + (f"_with_{'_and_'.join(fused)}" if fused else "")
        return name + ("_float_output_fn" if output == ["f32"] else "_fn")
